"""DLMS/COSEM captures: hexadecimal or binary; bare APDUs, HDLC or M-Bus; whole, in segments or in blocks."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from operator import itemgetter

from harness.formats.frames.dlms import apdu
from harness.formats.frames.dlms.link import Damage, Hdlc, Link
from harness.formats.frames.dlms.segments import Joined, Joiner
from harness.formats.frames.dlms.spelling import HexText, Stretch, is_text
from harness.formats.frames.reader import Item, Place, Reader, Refusal, attempt
from harness.formats.frames.text import Decoder

_UNDECIDED_BYTES = 1 << 14  # after which a capture that has shown nothing binary is text


class _Bytes:
    """Reads bare APDUs from the start, until one cannot be delimited or a sound frame has arrived. From then on it
    reads only frames, so that no APDU is ever taken from inside a damaged one."""

    def __init__(self, joiner: Joiner, title: bytes | None) -> None:
        self._joiner, self._title = joiner, title
        self._link = Link()  # while APDUs are bare, it only watches for a frame
        self._bare: bytearray | None = bytearray()
        self._framed = False
        self._size = 0
        self._lines: list[tuple[int, int | None, int | None]] = [(0, None, None)]  # offset, number and time

    def _line(self, offset: int) -> int:
        return bisect_right(self._lines, offset, key=itemgetter(0)) - 1

    def _place(self, offset: int) -> Place:
        return Place(self._lines[self._line(offset)][1], offset)

    def _records(self, items: Iterable[Joined | Refusal], offset: int) -> Iterator[Item]:
        """A record has the time of the line on which its last frame starts."""
        time = self._lines[self._line(offset)][2]
        for item in items:
            if isinstance(item, Joined):
                yield attempt(item.place, partial(apdu.record, item.data, self._title), time)
            else:
                yield item

    def _frames(self, data: bytes | bytearray, final: bool) -> Iterator[Item]:
        for found in self._link.feed(data, final):
            if isinstance(found, Damage):
                yield from self._joiner.interrupt()
                yield Refusal(self._place(found.offset), found.reason)
                continue
            self._framed, inside = True, found.offset + 1  # its opening flag may have closed the line before
            place = self._place(inside)._replace(offset=found.offset)
            joined = self._joiner.hdlc(found, place) if isinstance(found, Hdlc) else self._joiner.mbus(found, place)
            yield from self._records(joined, inside)

    def _apdus(self, held: bytearray, final: bool) -> Iterator[Item]:
        """Raises ValueError at one that cannot be delimited."""
        while (extent := apdu.extent(held)) and extent[1] <= len(held):
            offset, data = self._size - len(held), bytes(held[: extent[1]])
            del held[: extent[1]]
            yield from self._records(self._joiner.apdu_or_block(Joined(self._place(offset), data)), offset)
        if held and final:
            yield Refusal(self._place(self._size - len(held)), "the APDU is cut off")
            held.clear()

    def _unframed(self, held: bytearray, data: bytes, final: bool) -> Iterator[Item]:
        held += data
        reported = False
        if all(isinstance(found, Damage) for found in self._link.feed(data, final)):
            try:
                yield from self._apdus(held, final)
                return
            except ValueError as error:
                if reported := held[0] not in b"\x7e\x68":
                    reason = f"{error}; from here on, only HDLC and M-Bus frames are read"
                    yield Refusal(self._place(self._size - len(held)), reason)
        self._bare, self._link = None, Link(self._size - len(held), reported)
        yield from self._frames(held, final)

    def feed(self, data: bytes, final: bool = False) -> Iterator[Item]:
        self._size += len(data)
        yield from self._frames(data, final) if self._bare is None else self._unframed(self._bare, data, final)
        oldest = self._link.offset if self._bare is None else self._size - len(self._bare)
        del self._lines[: self._line(oldest)]

    def feed_text(self, found: Iterable[Stretch | Refusal], final: bool) -> Iterator[Item]:
        data = bytearray()
        for each in found:
            if isinstance(each, Stretch):
                self._lines.append((self._size + len(data), each.line, each.time))
                data += each.data
                continue
            items = list(self.feed(bytes(data), final=True))
            if items and isinstance(items[-1], Refusal) and items[-1].place.line == each.place.line:
                items.pop()  # what the gap cut short needs no second refusal
            yield from items
            yield from self._joiner.interrupt()
            yield each
            data.clear()
            self._link, self._bare = Link(self._size), None if self._framed else bytearray()
        yield from self.feed(bytes(data), final)


class DlmsReader(Reader):
    def __init__(self, title: bytes | None = None) -> None:
        self._title, self._joiner = title, Joiner()
        self._restart()

    def _restart(self) -> None:
        self._bytes, self._decoder, self._hex = _Bytes(self._joiner, self._title), Decoder(), HexText()
        self._is_text: bool | None = None
        self._start = b""  # while that is not known

    def _read(self, piece: bytes, final: bool) -> list[Item]:
        if self._is_text is None:
            piece = self._start = self._start + piece
            self._is_text = is_text(Decoder().decode(piece[:_UNDECIDED_BYTES], final and len(piece) < 4))
            if self._is_text is None and len(piece) < _UNDECIDED_BYTES and not final:
                return []
            self._is_text, self._start = self._is_text is not False, b""
        if self._is_text:
            return list(self._bytes.feed_text(self._hex.feed(self._decoder.decode(piece, final), final), final))
        return list(self._bytes.feed(piece, final))

    def feed(self, piece: bytes) -> list[Item]:
        return self._read(piece, final=False)

    def finish(self) -> list[Item]:
        return [*self._message(b""), *self._joiner.finish()]

    def _message(self, data: bytes) -> list[Item]:
        """Each message is hexadecimal or binary, and bare or framed, by itself. Only segments and blocks are kept."""
        items = self._read(data, final=True)
        self._restart()
        return items

    @property
    def unfinished(self) -> bool:
        return self._joiner.unfinished
