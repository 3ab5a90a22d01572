"""Files of messages, encrypted records and tagged messages."""

from binascii import a2b_hex
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import msgspec
import numpy as np

from harness.formats.jsonl import Entry, Fields, Hex, convert, device_field, minding_fields
from harness.formats.keys import Holder, device_scheme
from harness.formats.lines import OVERHEAD_BYTES, Line, Lines
from harness.formats.text import Origin
from harness.support import limits
from harness.support.names import quoted
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.graph import Representation
from mpc_programs.pipeline.records import Batch, Record
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

WRONG_TAG = "the tag is wrong"

_MOST_SHAPES = 1 << 16


class _Message(msgspec.Struct):
    message: Hex
    ad: Hex = Hex()
    nonce: Hex | None = None


class _Encrypted(msgspec.Struct, kw_only=True):
    scheme: str
    nonce: Hex = Hex()
    ad: Hex = Hex()
    payload: Hex = msgspec.field(name="ciphertext")
    tag: Hex


class _Tagged(_Encrypted, kw_only=True):
    payload: Hex = msgspec.field(name="message")


def size_in_a_run(record: Record | None) -> int:
    return OVERHEAD_BYTES + (len(record.ad) + len(record.payload) if record else 0)


def check_mpc_size(scheme: Scheme, size: int) -> None:
    limit = limits.MPC_SERIAL_RECORD_BYTES if scheme.mode.serial else limits.MPC_RECORD_BYTES
    if size > limit:
        raise ValueError(f"in MPC, a record of {scheme.name} has at most {limit} bytes, not {size}")


def check_field_size(scheme: Scheme, size: int, representation: Representation = "bits") -> None:
    """A record cannot be split over runs, and runs in a field are small."""
    if size > limits.TABLE_RECORD_BYTES and representation == "tables":
        raise ValueError(f"with tables, a record has at most {limits.TABLE_RECORD_BYTES} bytes, not {size}")
    if size > limits.FIELD_RECORD_BYTES and (representation == "cells" or scheme.mode.prime):
        raise ValueError(f"in cells or on MiMC, a record has at most {limits.FIELD_RECORD_BYTES} bytes, not {size}")


def parse_record(fields: Fields, holders: Mapping[str, Holder], kind: str = "aead") -> Record:
    """A record for the parties, of the kind "aead" or "mac". Raises ValueError with the reason for a bad one."""
    device = device_field(fields)
    scheme = device_scheme(holders, device, kind)
    line = convert(fields, _Encrypted if kind == "aead" else _Tagged)
    if line.scheme != scheme.name:
        raise ValueError(f"the key of {quoted(device)} is for {scheme.name}, not {quoted(line.scheme)}")
    nonce, ad, payload, tag = map(bytes, (line.nonce, line.ad, line.payload, line.tag))
    scheme.check_record(nonce, ad, payload, tag)
    check_mpc_size(scheme, len(ad) + len(payload))
    return Record(device, scheme.name, nonce, ad, payload, tag)


def parse_message(fields: Fields, holders: Mapping[str, Holder], kind: str) -> Record:
    """Without a nonce of its own, the message gets zeros of the size that the host chooses."""
    device = device_field(fields)
    scheme = device_scheme(holders, device, kind)
    line = convert(fields, _Message)
    nonce = bytes(scheme.nonce_bytes if line.nonce is None else line.nonce)
    scheme.check_lengths(len(nonce), len(line.ad), len(line.message))
    return Record(device, scheme.name, nonce, bytes(line.ad), bytes(line.message))


def _line(entry: Entry, parse: Callable[[Fields], Record]) -> Line:
    number, fields = entry
    if isinstance(fields, ValueError):
        return Line(number, None, None, str(fields))
    try:
        record = parse(fields)
    except ValueError as error:
        device = fields.get("device")
        return Line(
            number, device[: limits.DEVICE_NAME_CHARACTERS] if isinstance(device, str) else None, None, str(error)
        )
    return Line(number, record.device, record, "", fields.get("nonce") is None and bool(record.nonce))


class _RecordReader:
    """`parse_record` decides. An entry in plain hexadecimal need not ask it again, once records with the same names,
    and with the same lengths under that scheme, have passed."""

    def __init__(self, holders: Mapping[str, Holder], kind: str) -> None:
        self._parse = partial(parse_record, holders=holders, kind=kind)
        self._payload = "ciphertext" if kind == "aead" else "message"
        self._names: dict[tuple[str, str], tuple[str, str]] = {}  # each to itself, so that records share the texts
        self._shapes: set[tuple[str, int, int, int, int]] = set()

    def _approve(self, record: Record) -> None:
        device, scheme, nonce, ad, payload, tag = record
        self._names[device, scheme] = device, scheme
        if not SCHEMES[scheme].mode.reads_payloads and len(self._shapes) < _MOST_SHAPES:
            self._shapes.add((scheme, len(nonce), len(ad), len(payload), len(tag)))

    def read(self, entries: Iterator[Entry], room: int) -> Lines:
        """The next entries, until they fill a run."""
        cells: list[Any] = []  # the fields of one record after those of another
        has_record, numbers, rejected = [], [], []
        fields: Any
        for number, fields in entries:
            try:
                device, scheme = self._names[fields["device"], fields["scheme"]]
                nonce, ad = a2b_hex(fields.get("nonce", "")), a2b_hex(fields.get("ad", ""))
                payload, tag = a2b_hex(fields[self._payload]), a2b_hex(fields["tag"])
                passes = (scheme, len(nonce), len(ad), len(payload), len(tag)) in self._shapes
            except (KeyError, TypeError, ValueError):
                passes = False
            if not passes and (record := (line := _line((number, fields), self._parse)).record):
                self._approve(record)
                passes, (device, scheme, nonce, ad, payload, tag) = True, record
            has_record.append(passes)
            if passes:
                numbers.append(number)
                cells += device, scheme, nonce, ad, payload, tag
                room -= len(ad) + len(payload)
            else:
                rejected.append(line)
            if (room := room - OVERHEAD_BYTES) <= 0:
                break
        devices, schemes, *data = (cells[column :: len(Record._fields)] for column in range(len(Record._fields)))
        batch = Batch(devices, schemes, *map(Strings, data))
        return Lines(np.array(has_record, np.bool_), np.array(numbers, np.int64), batch, rejected)


def record_lines(
    entries: Iterable[Entry], holders: Mapping[str, Holder], kind: str = "aead", size: int = 1 << 20
) -> Iterator[Lines]:
    """In stretches with about `size` bytes of data and overhead. No entry is read before it is needed."""
    reader, remaining = _RecordReader(holders, kind), iter(entries)
    while lines := reader.read(remaining, size):
        yield lines


def message_lines(entries: Iterable[Entry], origin: Origin, holders: Mapping[str, Holder], kind: str) -> Iterator[Line]:
    known = ("device", *_Message.__struct_fields__)
    parse = minding_fields(lambda fields: parse_message(fields, holders, kind), known, origin)
    return (_line(entry, parse) for entry in entries)


def record_fields(record: Record) -> Fields:
    fields = {"device": record.device, "scheme": record.scheme, "nonce": record.nonce.hex()}
    if SCHEMES[record.scheme].kind == "aead":
        return fields | {"ad": record.ad.hex(), "ciphertext": record.payload.hex(), "tag": record.tag.hex()}
    return fields | {"message": record.payload.hex(), "tag": record.tag.hex()}
