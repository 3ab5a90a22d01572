"""Files of messages, encrypted records and tagged messages."""

from binascii import a2b_hex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain, repeat
from typing import Annotated, Any

import msgspec
import numpy as np

from harness.formats.fields import Hex, convert, device_field, minding_fields
from harness.formats.jsonl import Entry, Fields
from harness.formats.keys import Holder, device_scheme, name_among
from harness.formats.lines import OVERHEAD_BYTES, Line, Lines, recut
from harness.formats.text import Origin
from harness.support import limits
from harness.support.names import quoted
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.graph import Representation
from mpc_programs.pipeline.records import Batch, Record
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

WRONG_TAG = "the tag is wrong"

_FEW_ENTRIES = 16
_Zoned = Annotated[datetime, msgspec.Meta(tz=True)]


class _Message(msgspec.Struct):
    message: Hex
    ad: Hex | None = None
    nonce: Hex | None = None


class _Encrypted(msgspec.Struct, kw_only=True):
    scheme: str
    nonce: Hex = Hex()
    ad: Hex = Hex()
    payload: Hex = msgspec.field(name="ciphertext")
    tag: Hex
    time: Any = None  # `object` would go to the hook for Hex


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


def check_lengths(record: Record) -> None:
    """And the header, of a scheme that has one."""
    scheme = SCHEMES[record.scheme]
    scheme.check_record(record.nonce, record.ad, record.payload, record.tag)
    check_mpc_size(scheme, len(record.ad) + len(record.payload))


def unix_time(written: object) -> int | None:
    """Unix seconds or milliseconds, or RFC 3339. Anything else is None, which only `time: received` minds."""
    try:
        value: Any = msgspec.convert(written, float if isinstance(written, int | float) else _Zoned, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return None
    seconds = value.timestamp() if isinstance(value, datetime) else value / 1000 if value >= 1e11 else value
    return int(seconds) if 0 <= seconds < 1 << 32 else None


def parse_record(fields: Fields, holders: Mapping[str, Holder], kind: str = "aead") -> Record:
    """A record for the parties, of the kind "aead" or "mac". Raises ValueError with the reason for a bad one."""
    device = name_among(holders, device_field(fields))
    scheme = device_scheme(holders, device, kind)
    line = convert(fields, _Encrypted if kind == "aead" else _Tagged)
    if SCHEMES.get(line.scheme) is not scheme:
        raise ValueError(f"the key of {quoted(device)} is for {scheme.name}, not {quoted(line.scheme)}")
    nonce, ad, payload, tag = map(bytes, (line.nonce, line.ad, line.payload, line.tag))
    time = None if line.time is None else unix_time(line.time)
    check_lengths(record := Record(device, scheme.name, nonce, ad, payload, tag, time))
    return record


def parse_message(fields: Fields, holders: Mapping[str, Holder], kind: str) -> Record:
    """Without a nonce of its own, the message gets zeros of the size that the host chooses."""
    device = name_among(holders, device_field(fields))
    scheme = device_scheme(holders, device, kind)
    line = convert(fields, _Message)
    nonce = bytes(scheme.host_nonce_bytes() if line.nonce is None else line.nonce)
    ad = scheme.default_ad if line.ad is None else bytes(line.ad)
    scheme.check_message(nonce, ad, len(line.message))
    return Record(device, scheme.name, nonce, ad, bytes(line.message))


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


def _hex_column(rows: Sequence[Fields], name: str, default: str | None = None) -> Strings:
    texts: list[Any] = list(map(dict.get, rows, repeat(name), repeat(default)))
    data, digits = a2b_hex("".join(texts)), np.fromiter(map(len, texts), np.int64, len(texts))
    if (digits & 1).any():
        raise ValueError
    return Strings.packed(data, digits >> 1)


class _RecordReader:
    """Takes entries column by column if all have plain hexadecimal and the names of a key. That leaves their lengths
    unchecked. Anything else is for `parse_record` to read or to explain."""

    def __init__(self, holders: Mapping[str, Holder], kind: str) -> None:
        self._parse = partial(parse_record, holders=holders, kind=kind)
        self._payload = "ciphertext" if kind == "aead" else "message"
        self._schemes: dict[str, str] = {}
        for device in holders:
            with suppress(ValueError):
                self._schemes[device] = device_scheme(holders, device, kind).name
        self._devices = {device: device for device in self._schemes}  # so that records share the texts

    def _in_columns(self, entries: Sequence[Entry]) -> Lines:
        numbers, rows = zip(*entries, strict=True)
        devices = list(map(self._devices.__getitem__, map(dict.__getitem__, rows, repeat("device"))))
        schemes = list(map(self._schemes.__getitem__, devices))
        written = list(map(dict.get, rows, repeat("scheme")))
        if written != schemes and any(
            SCHEMES.get(a) is not SCHEMES[b] for a, b in {*zip(written, schemes, strict=True)}
        ):
            raise ValueError
        data = [_hex_column(rows, *field) for field in [("nonce", ""), ("ad", ""), (self._payload,), ("tag",)]]
        batch, times = Batch(devices, schemes, *data), list(map(dict.get, rows, repeat("time")))
        if times.count(None) < len(times):
            batch = batch.received_at(list(map(unix_time, times)))
        return Lines(np.ones(len(rows), np.bool_), np.array(numbers, np.int64), batch, [])

    def read(self, entries: Sequence[Entry]) -> list[Lines]:
        if len(entries) <= _FEW_ENTRIES:
            return [Lines.of(_line(entry, self._parse) for entry in entries)]
        with suppress(KeyError, TypeError, ValueError):
            return [self._in_columns(entries)]
        return self.read(entries[: len(entries) // 2]) + self.read(entries[len(entries) // 2 :])


def record_lines(
    blocks: Iterable[Sequence[Entry]], holders: Mapping[str, Holder], kind: str = "aead", size: int = 1 << 20
) -> Iterator[Lines]:
    """In stretches with about `size` bytes of data and overhead."""
    parsed = chain.from_iterable(map(_RecordReader(holders, kind).read, blocks))
    return (lines.checked(check_lengths) for lines in recut(parsed, size))


def message_lines(entries: Iterable[Entry], origin: Origin, holders: Mapping[str, Holder], kind: str) -> Iterator[Line]:
    known = ("device", *_Message.__struct_fields__)
    parse = minding_fields(lambda fields: parse_message(fields, holders, kind), known, origin)
    return (_line(entry, parse) for entry in entries)


def record_fields(record: Record) -> Fields:
    fields: Fields = {"device": record.device, "scheme": record.scheme, "nonce": record.nonce.hex()}
    if SCHEMES[record.scheme].kind == "aead":
        fields |= {"ad": record.ad.hex(), "ciphertext": record.payload.hex()}
    else:
        fields["message"] = record.payload.hex()
    return fields | {"tag": record.tag.hex()} | ({} if record.time is None else {"time": record.time})
