"""DLMS's ciphered APDUs, and the blocks in which a long one travels."""

from typing import NamedTuple

from harness.formats.frames.reader import TITLE_BYTES
from mpc_programs.pipeline.records import Record

BLOCK = 0xE0

_GENERAL = 0xDB
_SERVICES = bytes.fromhex("21 25 26 28 2c 2d 2e c8 c9 ca cb cc cd cf")
_OTHERS = {
    **dict.fromkeys(bytes.fromhex("0f c0 c1 c2 c3 c4 c5 c7"), "an APDU that is not encrypted"),
    **dict.fromkeys(bytes.fromhex("d0 d1 d2 d3 d4 d5 d7 dc"), "an APDU under a dedicated key"),
    **dict.fromkeys(bytes.fromhex("60 61 62 63"), "an APDU that opens or releases an association"),
    0xDD: "a general-ciphering APDU",
    0xDF: "a signed APDU",
    0x2F: "a P1 telegram that is not encrypted",
}
_SCHEMES = {0x30: "dlms-aes-128", 0x31: "dlms-aes-128", 0x32: "dlms-aes-256"}
_SCHEMES |= dict.fromkeys((0x20, 0x21), "dlms-aes-128-ctr")
_AUTHENTICATED, _ENCRYPTED, _BROADCAST, _COMPRESSED = 0x10, 0x20, 0x40, 0x80
_HEADER, _TAG = 5, 12  # bytes of a body


class Block(NamedTuple):
    number: int
    last: bool
    data: bytes


def extent(data: bytes | bytearray) -> tuple[int, int] | None:
    """Where the body of the APDU or block at the start begins and ends, or None if its header is not all there.

    Raises ValueError if it is of a kind that cannot be delimited.
    """
    if not data:
        return None
    if data[0] == _GENERAL:
        if len(data) < 2:
            return None
        if data[1] not in (0, TITLE_BYTES):
            raise ValueError(f"a system title has {TITLE_BYTES} bytes, not {data[1]}")
        at = 2 + data[1]
    elif data[0] == BLOCK:
        at = 6
    elif data[0] in _SERVICES:
        at = 1
    elif data[0] in _OTHERS:
        raise ValueError(f"by its first byte this is {_OTHERS[data[0]]}, which is not read")
    else:
        raise ValueError("this is not the start of a ciphered APDU")
    if len(data) <= at:
        return None
    if data[at] < 0x80:
        return at + 1, at + 1 + data[at]
    if data[at] not in (0x81, 0x82):
        raise ValueError("the APDU's length is malformed")
    start = at + 1 + data[at] - 0x80
    return None if len(data) < start else (start, start + int.from_bytes(data[at + 1 : start]))


def _body(data: bytes) -> bytes:
    if not (found := extent(data)):
        raise ValueError("the APDU is cut off in its header")
    start, end = found
    if len(data) != end:
        raise ValueError(f"the APDU should have {end} bytes, but has {len(data)}")
    return data[start:]


def block(data: bytes) -> Block:
    body = _body(data)
    return Block(int.from_bytes(data[2:4]), bool(data[1] & 0x80), body)


def _scheme(control: int) -> str:
    if control & _COMPRESSED:
        raise ValueError("the APDU is compressed, which cannot be undone in MPC")
    if control & _BROADCAST:
        raise ValueError("the APDU is under the broadcast key")
    if not control & _ENCRYPTED:
        raise ValueError("the APDU is not encrypted")
    if control not in _SCHEMES:
        raise ValueError(f"no scheme has the security control byte {control:02x}")
    return _SCHEMES[control]


def record(data: bytes, title: bytes | None) -> Record:
    """Of exactly one APDU. A title of its own wins over the one given."""
    body = _body(data)
    if data[0] == BLOCK:
        raise ValueError("the blocks hold another block, and not an APDU")
    if len(body) < _HEADER:
        raise ValueError("the APDU has no room for its security header")
    scheme, end = _scheme(body[0]), len(body) - _TAG * bool(body[0] & _AUTHENTICATED)
    if end < _HEADER:
        raise ValueError("the APDU has no room for its tag")
    if data[0] == _GENERAL and data[1]:
        title = data[2 : 2 + TITLE_BYTES]
    if title is None:
        raise ValueError("the APDU does not name its sender; give the system title with --title")
    tag = body[end:]
    return Record(title.hex(), scheme, title + body[1:_HEADER], body[:1] if tag else b"", body[_HEADER:end], tag)
