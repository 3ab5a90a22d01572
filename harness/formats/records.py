"""Files of messages, encrypted records and tagged messages."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from harness.formats.jsonl import Entry, Fields, Hex, convert, device_field, minding_fields
from harness.formats.keys import Holder, device_scheme
from harness.formats.lines import OVERHEAD_BYTES, Line
from harness.formats.text import Origin
from harness.support import limits
from harness.support.names import quoted
from mpc_programs.circuit.ir.graph import Representation
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

WRONG_TAG = "the tag is wrong"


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


def _lines(entries: Iterable[Entry], parse: Callable[[Fields], Record]) -> Iterator[Line]:
    for number, fields in entries:
        if isinstance(fields, ValueError):
            yield Line(number, None, None, str(fields))
            continue
        try:
            record = parse(fields)
        except ValueError as error:
            device = fields.get("device")
            yield Line(
                number, device[: limits.DEVICE_NAME_CHARACTERS] if isinstance(device, str) else None, None, str(error)
            )
        else:
            yield Line(number, record.device, record, "", fields.get("nonce") is None and bool(record.nonce))


def record_lines(entries: Iterable[Entry], holders: Mapping[str, Holder], kind: str = "aead") -> Iterator[Line]:
    return _lines(entries, lambda fields: parse_record(fields, holders, kind))


def message_lines(entries: Iterable[Entry], origin: Origin, holders: Mapping[str, Holder], kind: str) -> Iterator[Line]:
    known = ("device", *_Message.__struct_fields__)
    return _lines(entries, minding_fields(lambda fields: parse_message(fields, holders, kind), known, origin))


def record_fields(record: Record) -> Fields:
    fields = {"device": record.device, "scheme": record.scheme, "nonce": record.nonce.hex()}
    if SCHEMES[record.scheme].kind == "aead":
        return fields | {"ad": record.ad.hex(), "ciphertext": record.payload.hex(), "tag": record.tag.hex()}
    return fields | {"message": record.payload.hex(), "tag": record.tag.hex()}


def chunked(lines: Iterable[Line], size: int) -> Iterator[list[Line]]:
    """Consecutive lines with about `size` bytes of data and overhead."""
    chunk: list[Line] = []
    total = 0
    for line in lines:
        chunk.append(line)
        total += OVERHEAD_BYTES + (len(line.record.ad) + len(line.record.payload) if line.record else 0)
        if total >= size:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
