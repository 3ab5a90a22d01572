"""What all readers of frames take and give."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, TypeAlias

from harness.support import limits
from harness.support.errors import UserError
from mpc_programs.pipeline.records import Record

TITLE_BYTES = 8

_MOST_REFUSALS = 10  # of one message


class Place(NamedTuple):
    line: int | None = None  # in text, from 1
    offset: int | None = None  # in binary, or among the bytes that hexadecimal text stands for, from 0

    def __str__(self) -> str:
        return ", ".join(f"{unit} {at}" for unit, at in zip(("line", "byte"), self, strict=True) if at is not None)


class Refusal(NamedTuple):
    """The reason is our own words and at most some small numbers. It never quotes the input, which may hold a key."""

    place: Place
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class Notice(NamedTuple):
    """A warning that costs no record. A reader gives each only once."""

    text: str


Item: TypeAlias = Record | Refusal | Notice


@dataclass(frozen=True)
class Options:
    title: bytes | None = None  # the DLMS system title, for APDUs that have none
    fcnt: int | None = None  # where each LoRaWAN device's counter is taken to start, if not at 0
    # For a device and a direction (0 is up), a counter near the next one, or None for `fcnt`. With this, the reader
    # remembers no counters, so that a frame which nobody has verified cannot move them.
    reference: Callable[[str, int], int | None] | None = None
    device: str | None = None  # the sender of compact records that name none

    def __post_init__(self) -> None:
        if self.title is not None and len(self.title) != TITLE_BYTES:
            raise UserError(f"--title is a system title of {TITLE_BYTES} bytes, not {len(self.title)}")
        if self.fcnt is not None and not 0 <= self.fcnt < 1 << 32:
            raise UserError(f"--fcnt is a frame counter from 0 to {(1 << 32) - 1}")
        if self.device is not None and not 0 < len(self.device) <= limits.DEVICE_NAME_CHARACTERS:
            raise UserError(f"--device is a name of 1 to {limits.DEVICE_NAME_CHARACTERS} characters")


class Reader(ABC):
    """Takes either a stream, through `feed`, or whole messages. No input makes it raise, or hold unbounded memory."""

    @abstractmethod
    def feed(self, piece: bytes) -> list[Item]:
        """What the next bytes of a stream complete. The stream may be cut anywhere."""

    @abstractmethod
    def finish(self) -> list[Item]:
        """Ends the input, and refuses what is unfinished. The reader can then take another."""

    def message(self, data: bytes) -> list[Item]:
        """What one message, such as an MQTT payload, completes. Places count from its start.

        Only the first few refusals are given, so that one message cannot fill a log.
        """
        if len(data) > limits.FRAME_MESSAGE_BYTES:
            return [Refusal(Place(offset=0), f"the message is longer than {limits.FRAME_MESSAGE_BYTES} bytes")]
        refusals = count(1)
        return [
            item for item in self._message(data) if not isinstance(item, Refusal) or next(refusals) <= _MOST_REFUSALS
        ]

    def _message(self, data: bytes) -> list[Item]:
        return self.feed(data) + self.finish()

    @property
    def unfinished(self) -> bool:
        """Whether earlier messages left segments that wait for the rest. `finish` gives them up."""
        return False


def attempt(place: Place, parse: Callable[[], Record], time: int | None = None) -> Record | Refusal:
    """`parse` raises ValueError with a reason that is fit for a `Refusal`."""
    try:
        record = parse()
    except ValueError as error:
        return Refusal(place, str(error))
    return record if time is None else record._replace(time=time)
