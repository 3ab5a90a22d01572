"""The frames of unmodified devices, turned into records without any key. docs/how-to/frames.md has the formats."""

from collections.abc import Callable
from typing import NamedTuple

from harness.formats.frames import bthome, compact, events, lorawan
from harness.formats.frames.dlms import DlmsReader
from harness.formats.frames.reader import Item, Notice, Options, Place, Reader, Refusal
from harness.support.errors import UserError
from harness.support.names import look_up

__all__ = ["FORMATS", "Item", "Notice", "Options", "Place", "Reader", "Refusal", "new_reader"]


class Format(NamedTuple):
    reader: Callable[[Options], Reader]
    options: tuple[str, ...] = ()  # those that it takes


FORMATS = {
    "dlms": Format(lambda options: DlmsReader(options.title), ("title",)),
    "lorawan": Format(lorawan.reader, ("fcnt", "reference")),
    "chirpstack": Format(lambda _: events.EventReader(events.CHIRPSTACK)),
    "tts": Format(lambda _: events.EventReader(events.TTS)),
    "bthome": Format(lambda _: bthome.reader()),
    "compact": Format(compact.CompactReader, ("device",)),
}


def new_reader(name: str, options: Options | None = None) -> Reader:
    """A reader for one stream, or for the messages of one sender."""
    chosen, options = look_up("format", name, FORMATS), options or Options()
    for option, value in vars(options).items():
        if value is not None and option not in chosen.options:
            raise UserError(f"--{option} does not apply to the format {name}")
    return chosen.reader(options)
