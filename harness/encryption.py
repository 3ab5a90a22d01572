"""Encrypts or tags messages, on the host or on a device."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from harness import nonces
from harness.device import Device
from harness.errors import UserError
from harness.formats.jsonl import Fields
from harness.formats.keys import KeyFile
from harness.formats.records import Line, chunked, record_fields
from harness.formats.text import STDIN
from mpc_programs import clear
from mpc_programs.records import Record
from mpc_programs.schemes import SCHEMES

_HOST_CHUNK_BYTES = 4 << 20
_DEVICE_CHUNK_BYTES = 4 << 10


def with_nonces(lines: Sequence[Line], key_file: Path) -> list[Line]:
    """Give the next values of the counter, big-endian, to the messages that have no nonce."""
    if not (count := sum(line.needs_nonce for line in lines)):
        return list(lines)
    if key_file == STDIN or not key_file.is_file():
        raise UserError(
            "the nonce counter lives beside the key file, so --keys must be a file unless all messages have a nonce"
        )
    values = iter(nonces.reserve(key_file, count))
    return [
        line._replace(record=line.record._replace(nonce=next(values).to_bytes(len(line.record.nonce), "big")))
        if line.record and line.needs_nonce
        else line
        for line in lines
    ]


def _on_device(device: Device, line: Line, key: bytes) -> tuple[Line, Fields | None]:
    assert line.record
    name, scheme, nonce, ad, message, _ = line.record
    try:
        output = device.protect(scheme, key, nonce, ad, message)
    except UserError as error:
        return line._replace(record=None, error=str(error)), None
    payload = output.ciphertext if SCHEMES[scheme].kind == "aead" else message
    fields = record_fields(Record(name, scheme, nonce, ad, payload, output.tag))
    if output.cycles is not None:
        fields |= {"cycles": output.cycles, "setup_cycles": output.setup_cycles}
    return line, fields


def protect(
    lines: Iterable[Line], keys: KeyFile, key_file: Path, device: Device | None, warn: Callable[[Line, str], None]
) -> Iterator[list[tuple[Line, Fields | None]]]:
    """Each line with its record, or with None if it has an error, a chunk at a time."""
    given: dict[tuple[str, bytes], int] = {}  # the nonces that the user chose, with their lines
    for chunk in chunked(lines, _DEVICE_CHUNK_BYTES if device else _HOST_CHUNK_BYTES):
        for line in chunk:
            if line.record and line.record.nonce and not line.needs_nonce:
                first = given.setdefault((line.record.device, line.record.nonce), line.number)
                if first != line.number:
                    warn(line, f"it repeats the nonce of line {first}, which is unsafe")
        chunk = with_nonces(chunk, key_file)
        if device:
            yield [
                _on_device(device, line, keys.keys[line.record.device]) if line.record else (line, None)
                for line in chunk
            ]
        else:
            records = iter(clear.protect([line.record for line in chunk if line.record], keys.keys))
            yield [(line, record_fields(next(records)) if line.record else None) for line in chunk]
