"""Encrypted BTHome version 2 advertisements: a line has the sender's MAC address and the service data."""

import re

from harness.formats.frames.reader import Reader
from harness.formats.frames.text import LineReader, from_hex
from mpc_programs.pipeline.records import Record

_LINE = re.compile(r"((?:[0-9a-fA-F]{2}[:-]?){5}[0-9a-fA-F]{2})\s(.*)")
_UUID = bytes.fromhex("d2fc")
_ENCRYPTED, _HAS_MAC = 0x01, 0x02
_TRAILER = 8  # bytes of counter and tag


def _record(line: str) -> Record:
    if not (found := _LINE.fullmatch(line)):
        raise ValueError("expected a MAC address, white space, and the service data in hexadecimal")
    mac, data = from_hex(found[1]), from_hex(found[2]).removeprefix(_UUID)
    if not data:
        raise ValueError("the service data is empty")
    info, rest = data[0], data[1:]
    if info >> 5 != 2:
        raise ValueError(f"the advertisement is of BTHome version {info >> 5}, not 2")
    if not info & _ENCRYPTED:
        raise ValueError("the advertisement is not encrypted")
    if info & _HAS_MAC:
        mac, rest = rest[:6][::-1], rest[6:]
    if len(rest) <= _TRAILER:
        raise ValueError("the advertisement is too short for a ciphertext, a counter and a tag")
    nonce = mac + _UUID + data[:1] + rest[-_TRAILER:-4]
    return Record(mac.hex(), "aes-128-ccm-n13-t4", nonce, b"", rest[:-_TRAILER], rest[-4:])


def reader() -> Reader:
    return LineReader(_record)
