"""Joins segments and blocks into APDUs, in bounded memory."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.formats.frames.dlms import apdu
from harness.formats.frames.dlms.link import Hdlc, MBus
from harness.formats.frames.reader import Place, Refusal
from harness.support import limits

_LLC_HEADERS = b"\xe6\xe7\x00", b"\xe6\xe6\x00"


class Joined(NamedTuple):
    place: Place  # of its first part
    data: bytes


@dataclass
class _Run:
    place: Place
    data: bytearray = field(default_factory=bytearray)
    parts: int = 0


class _Runs:
    """The unfinished messages of one level, by their addresses."""

    def __init__(self, part: str) -> None:
        self._part = part
        self.open: dict[Hashable, _Run] = {}

    def parts(self, key: Hashable) -> int:
        return self.open[key].parts if key in self.open else 0

    def abandon(self, key: Hashable) -> Iterator[Refusal]:
        if run := self.open.pop(key, None):
            yield Refusal(run.place, f"the message that starts here lacks a {self._part}")

    def abandon_all(self) -> Iterator[Refusal]:
        for key in list(self.open):
            yield from self.abandon(key)

    def out_of_turn(self, key: Hashable, place: Place) -> Iterator[Refusal]:
        if key in self.open:
            yield from self.abandon(key)
        else:
            yield Refusal(place, f"an earlier {self._part} of this message is missing")

    def add(self, key: Hashable, part: Joined, last: bool) -> Iterator[Joined | Refusal]:
        run = self.open.pop(key, None) or _Run(part.place)
        run.data += part.data
        run.parts += 1
        if len(run.data) > limits.DLMS_MESSAGE_BYTES:
            yield Refusal(run.place, f"the message is longer than {limits.DLMS_MESSAGE_BYTES} bytes")
        elif last:
            yield Joined(run.place, bytes(run.data))
        else:
            self.open[key] = run
            if len(self.open) > limits.DLMS_UNFINISHED:
                stalest = self.open.pop(next(iter(self.open)))
                yield Refusal(stalest.place, f"more than {limits.DLMS_UNFINISHED} messages are unfinished at once")


class Joiner:
    """Its methods give whole APDUs, and refuse the messages that can no longer be completed."""

    def __init__(self) -> None:
        self._segments, self._blocks = _Runs("segment"), _Runs("block")

    @property
    def unfinished(self) -> bool:
        return bool(self._segments.open or self._blocks.open)

    def hdlc(self, frame: Hdlc, place: Place) -> Iterator[Joined | Refusal]:
        if not frame.information:
            return
        for item in self._segments.add(frame.addresses, Joined(place, frame.information), frame.last):
            if isinstance(item, Joined) and item.data.startswith(_LLC_HEADERS):
                item = Joined(item.place, item.data[3:])
            yield from self.apdu_or_block(item, frame.addresses)

    def mbus(self, frame: MBus, place: Place) -> Iterator[Joined | Refusal]:
        if len(frame.body) < 5 or frame.body[2] >= 0x20:
            yield Refusal(place, "the M-Bus frame does not carry DLMS")
            return
        _, address, control, source, destination = frame.body[:5]
        key, number = (address, source, destination), control & 0x0F
        if number != self._segments.parts(key) % 16:
            if number:
                yield from self._segments.out_of_turn(key, place)
                return
            yield from self._segments.abandon(key)
        for item in self._segments.add(key, Joined(place, frame.body[5:]), bool(control & 0x10)):
            yield from self.apdu_or_block(item, key)

    def apdu_or_block(self, item: Joined | Refusal, key: Hashable = None) -> Iterator[Joined | Refusal]:
        if isinstance(item, Refusal) or not item.data or item.data[0] != apdu.BLOCK:
            yield item
            return
        try:
            block = apdu.block(item.data)
        except ValueError as error:
            yield Refusal(item.place, str(error))
            return
        if block.number == 1:
            yield from self._blocks.abandon(key)
        if block.number == self._blocks.parts(key) + 1:
            yield from self._blocks.add(key, Joined(item.place, block.data), block.last)
        else:
            yield from self._blocks.out_of_turn(key, item.place)

    def interrupt(self) -> Iterator[Refusal]:
        """Something was lost. Blocks go on, since their numbers will show whether it was one of them."""
        return self._segments.abandon_all()

    def finish(self) -> Iterator[Refusal]:
        yield from self._segments.abandon_all()
        yield from self._blocks.abandon_all()
