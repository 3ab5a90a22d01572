"""Finds the HDLC and M-Bus frames in a stream of bytes."""

import re
from binascii import crc_hqx
from collections.abc import Callable
from typing import NamedTuple

_FLAG, _MBUS_START, _MBUS_STOP = 0x7E, 0x68, 0x16
_START = re.compile(rb"[\x7e\x68]")
_EVEN, _ODD = (b"[%s]" % re.escape(bytes(range(low, 256, 2))) for low in (0, 1))
_ADDRESS = b"(?:%s{3}|%s?)%s" % (_EVEN, _EVEN, _ODD)
_HDLC_HEADER = re.compile(rb"\x7e[\xa0-\xaf].(%s%s)..." % (_ADDRESS, _ADDRESS), re.DOTALL)  # up to its checksum
_LONGEST_HDLC_HEADER = 14
_REFLECTED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_STRAY = "bytes that belong to no sound HDLC or M-Bus frame"


class Hdlc(NamedTuple):
    offset: int
    addresses: bytes
    last: bool
    information: bytes


class MBus(NamedTuple):
    offset: int
    body: bytes  # from C to the end of the data


class Damage(NamedTuple):
    offset: int
    reason: str


class _Fault(NamedTuple):
    reason: str  # empty for a flag between frames, which is in order
    certain: bool = False  # the header is sound, so a frame did begin here


def _ends_in_its_crc(data: bytes | bytearray) -> bool:
    """CRC-16/X-25 is the standard library's CRC with each byte reflected. Over data and checksum it is a constant."""
    return crc_hqx(data.translate(_REFLECTED), 0xFFFF) == 0x1D0F


def _hdlc(data: bytearray, at: int, offset: int) -> tuple[Hdlc, int] | _Fault | None:
    """A frame and the position of its closing flag, or why there is none, or None if that depends on what follows."""
    if at + 1 < len(data) and data[at + 1] >> 4 != 0xA:
        return _Fault("")
    if not (header := _HDLC_HEADER.match(data, at)):
        return None if len(data) - at < _LONGEST_HDLC_HEADER else _Fault("an HDLC frame has a malformed address")
    if not _ends_in_its_crc(data[at + 1 : header.end()]):
        return _Fault("an HDLC frame's header has a wrong checksum")
    end = at + 1 + (int.from_bytes(data[at + 1 : at + 3]) & 0x7FF)
    if end >= len(data):
        return None
    if data[end] != _FLAG or (end != header.end() and end < header.end() + 2):
        return _Fault("an HDLC frame is cut off, or does not end where its length says", True)
    if not _ends_in_its_crc(data[at + 1 : end]):
        return _Fault("an HDLC frame has a wrong checksum", True)
    return Hdlc(offset, bytes(header[1]), not data[at + 1] & 0x08, bytes(data[header.end() : end - 2])), end


def _mbus(data: bytearray, at: int, offset: int) -> tuple[MBus, int] | _Fault | None:
    """As `_hdlc`, with the position after the frame."""
    if len(data) - at < 4:
        return None
    size = data[at + 1]
    if data[at + 2] != size or data[at + 3] != _MBUS_START:
        return _Fault(_STRAY)
    end = at + 4 + (size + 256 if size < 3 else size)  # some meters let the length overflow
    if end + 2 > len(data):
        return None
    if data[end + 1] != _MBUS_STOP:
        return _Fault("an M-Bus frame is cut off, or does not end where its length says", True)
    if sum(body := data[at + 4 : end]) % 256 != data[end]:
        return _Fault("an M-Bus frame has a wrong checksum", True)
    return MBus(offset, bytes(body)), end + 2


_READERS: dict[int, Callable[[bytearray, int, int], tuple[Hdlc | MBus, int] | _Fault | None]]
_READERS = {_FLAG: _hdlc, _MBUS_START: _mbus}


def begins_a_frame(data: bytes) -> bool:
    """Whether it starts with a sound header."""
    if header := _HDLC_HEADER.match(data):
        return _ends_in_its_crc(header[0][1:])
    return len(data) >= 4 and data[0] == data[3] == _MBUS_START and data[1] == data[2]


class Link:
    """Gives the sound frames, and one `Damage` for each stretch between them and for each damaged frame in it."""

    def __init__(self, offset: int = 0, reported: bool = False) -> None:
        self.offset = offset  # of the first byte that is still held
        self._held = bytearray()
        self._reported = reported  # whether the present stretch of other bytes has had its `Damage`

    def feed(self, piece: bytes | bytearray, final: bool = False) -> list[Hdlc | MBus | Damage]:
        data, at = self._held, 0
        data += piece
        found: list[Hdlc | MBus | Damage] = []
        while at < len(data):
            read = _READERS.get(data[at])
            result = read(data, at, self.offset + at) if read else _Fault(_STRAY)
            if result is None:
                if not final:
                    break
                start = bytes(data[at : at + _LONGEST_HDLC_HEADER])
                result = _Fault("" if start == b"\x7e" else "the frame is cut off", begins_a_frame(start))
            if not isinstance(result, _Fault):
                found.append(result[0])
                at, self._reported = result[1], False
                continue
            if result.reason and (result.certain or not self._reported):
                found.append(Damage(self.offset + at, result.reason))
                self._reported = True
            at += 1
            if self._reported:
                at = following.start() if (following := _START.search(data, at)) else len(data)
        del data[:at]
        self.offset += at
        return found
