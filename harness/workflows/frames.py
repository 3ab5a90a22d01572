"""From a capture or a live stream of frames to records."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BufferedIOBase, RawIOBase
from os import PathLike
from typing import TypeAlias

from harness.formats.frames import Item, Notice, Options, Reader, Refusal, new_reader
from harness.formats.frames.text import from_hex
from harness.formats.text import open_binary
from harness.support.errors import Caution, UserError, as_errors, of_type
from harness.support.paths import FileName, as_path
from harness.workflows.outcomes import Outcome
from harness.workflows.records import Records
from mpc_programs.pipeline.records import Record

_PIECE = 1 << 16  # bytes
_BYTES = bytes, bytearray, memoryview

Capture: TypeAlias = FileName | bytes | BufferedIOBase | RawIOBase | Iterable[bytes]


def _pieces(source: Capture) -> Iterator[bytes]:
    """What is there, without waiting for more."""
    if isinstance(source, str | PathLike):
        with open_binary(as_path(source)) as file:
            yield from _pieces(file)
    elif isinstance(source, BufferedIOBase):
        yield from iter(partial(source.read1, _PIECE), b"")
    elif isinstance(source, RawIOBase):
        while piece := source.read(_PIECE):
            yield piece
    else:
        for part in [source] if isinstance(source, _BYTES) or not isinstance(source, Iterable) else source:
            if not isinstance(part, _BYTES):
                raise UserError(f"expected a file's name, a binary file or bytes, but found {type(part).__name__}")
            yield from (bytes(part[at : at + _PIECE]) for at in range(0, len(part), _PIECE))


def _options(title: str | bytes | None, fcnt: int | None, device: str | None) -> Options:
    try:
        title = from_hex(title) if isinstance(title, str) else title
    except ValueError as error:
        raise UserError(f"--title is {error}") from None
    return Options(
        title=None if title is None else of_type(title, bytes, "title"),
        fcnt=None if fcnt is None else of_type(fcnt, int, "fcnt"),
        device=None if device is None else of_type(device, str, "device"),
    )


def _items(source: Capture, reader: Reader) -> Iterator[list[Item]]:
    with as_errors():
        yield from map(reader.feed, _pieces(source))
    yield reader.finish()


def _converted(stretches: Iterable[list[Item]], stamp: bool) -> Iterator[list[Record | Refusal]]:
    warned = False
    for items in stretches:
        found: list[Record | Refusal] = []
        now = int(time.time())
        for item in items:
            if isinstance(item, Notice):
                warnings.warn(item.text, Caution, 1)
                continue
            if isinstance(item, Record) and not (item.tag or warned):
                warned = True
                problem = f"records of {item.scheme} are not authenticated: whoever handles them can change a reading"
                warnings.warn(f"{problem}, and decrypting them needs --allow-insecure", Caution, 1)
            found.append(item._replace(time=now) if stamp and isinstance(item, Record) and item.time is None else item)
        yield found


def convert(
    source: Capture, format: str, title: str | bytes | None, fcnt: int | None, device: str | None, stamp: bool
) -> Iterator[list[Record | Refusal]]:
    """A list for each piece of the input, as soon as that has arrived."""
    reader = new_reader(of_type(format, str, "the format"), _options(title, fcnt, device))
    return _converted(_items(source, reader), stamp)


def _warn(outcome: Outcome) -> None:
    # Without a registry, or Python would remember every text of an endless stream.
    warnings.warn_explicit(f"refused: {outcome.error}", Caution, __file__, 0)


def iter_frames(
    source: Capture,
    format: str,
    *,
    title: str | bytes | None = None,
    fcnt: int | None = None,
    device: str | None = None,
    stamp: bool = False,
    refused: Callable[[Outcome], object] = _warn,
) -> Iterator[Record]:
    """As `read_frames`, but gives each record as soon as its frame is complete, and holds only unfinished frames.

    `refused` is called with the `Outcome` of whatever gives no record. By default that is a warning.
    """

    def records(stretches: Iterable[list[Record | Refusal]]) -> Iterator[Record]:
        for items in stretches:
            for item in items:
                if isinstance(item, Record):
                    yield item
                else:
                    refused(Outcome(item.place.line or item.place.offset or 0, None, False, None, str(item)))

    return records(convert(source, format, title, fcnt, device, stamp))


def read_frames(
    source: Capture,
    format: str,
    *,
    title: str | bytes | None = None,
    fcnt: int | None = None,
    device: str | None = None,
    stamp: bool = False,
) -> Records:
    """The records in a capture, as `transcipher frames` gives them. No key is needed.

    The source is a file's name, a binary file, bytes, or an iterable of the pieces of one stream. A bad frame raises
    nothing: the list's `rejected` has its reason, and as its `position` a line of text or a byte of binary input.
    """
    records = Records()
    refused = records.rejected.append
    records.extend(iter_frames(source, format, title=title, fcnt=fcnt, device=device, stamp=stamp, refused=refused))
    return records
