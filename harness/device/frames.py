"""The frames that both applications speak. device_firmware/apps/frame.h is the other end.

A frame is a kind, a sequence number, fields that each follow their length, and a CRC-32 of all that, in SLIP
(RFC 1055) between two END bytes. Numbers are big-endian.
"""

import re
import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

VERSION = 1
MAX_FIELDS = 6
MAX_FRAME_BYTES = 0x10000

_END, _ESCAPE = b"\xc0", b"\xdb"
_ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"
_BAD_ESCAPE = re.compile(rb"\xdb(?![\xdc\xdd])")
_HEADER = struct.Struct(">BH")


class Kind(IntEnum):
    HELLO = 0x01
    SET_KEY = 0x02
    PROTECT = 0x03
    FORGET = 0x04
    READING = 0x10
    IDENTITY = 0x20
    REPLY = 0x80
    READY = 0x81
    RECORD = 0x82
    ERROR = 0xFF


class Refusal(IntEnum):
    """The field of an ERROR frame."""

    BAD_REQUEST = 1
    UNKNOWN_SCHEME = 2
    NO_KEY = 3
    BAD_INPUT = 4
    NOT_PROVISIONED = 5
    COUNTER_EXHAUSTED = 6
    STORAGE_FAILED = 7


@dataclass(frozen=True)
class Frame:
    kind: int
    sequence: int = 0
    fields: tuple[bytes, ...] = ()

    def pack(self) -> bytes:
        """The frame without SLIP."""
        body = _HEADER.pack(self.kind, self.sequence) + b"".join(len(f).to_bytes(2) + f for f in self.fields)
        return body + zlib.crc32(body).to_bytes(4)

    def encode(self) -> bytes:
        return _END + self.pack().replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_END, _ESCAPED_END) + _END

    @property
    def refusal(self) -> int | None:
        return int.from_bytes(b"".join(self.fields)[:1]) if self.kind == Kind.ERROR else None


def unpack(data: bytes) -> Frame | None:
    body, checksum = data[:-4], data[-4:]
    if len(body) < _HEADER.size or len(data) > MAX_FRAME_BYTES or zlib.crc32(body) != int.from_bytes(checksum):
        return None
    fields: list[bytes] = []
    position = _HEADER.size
    while position < len(body) and len(fields) < MAX_FIELDS:
        start = position + 2
        position = start + int.from_bytes(body[position:start])
        fields.append(body[start:position])
    kind, sequence = _HEADER.unpack_from(body)
    return Frame(kind, sequence, tuple(fields)) if position == len(body) else None


def _decode(stuffed: bytes) -> Frame | None:
    if _BAD_ESCAPE.search(stuffed):
        return None
    return unpack(stuffed.replace(_ESCAPED_END, _END).replace(_ESCAPED_ESCAPE, _ESCAPE))


class FrameParser:
    """Finds the intact frames in a stream that arrives in any pieces, in bounded memory."""

    def __init__(self) -> None:
        self.dropped = 0
        """How many stretches between two END bytes were not a frame."""
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        frames = []
        *ended, rest = data.split(_END)
        for piece in ended:
            self._keep(piece)
            if self._pending:
                if frame := _decode(bytes(self._pending)):
                    frames.append(frame)
                else:
                    self.dropped += 1
                self._pending.clear()
        self._keep(rest)
        return frames

    def _keep(self, piece: bytes) -> None:
        """Keep just enough of an over-long stretch for `_decode` to refuse it."""
        self._pending += piece[: 2 * MAX_FRAME_BYTES + 2 - len(self._pending)]
