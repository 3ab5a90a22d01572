"""JSON Lines, read so that a bad line costs only itself."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, TextIO, TypeAlias, TypeVar

import msgspec

from harness.formats.text import display_name, open_text
from harness.support import limits
from harness.support.errors import UserError

Fields: TypeAlias = dict[str, Any]
Entry: TypeAlias = tuple[int, Fields | ValueError]  # a line number, and an object or why there is none
Parser: TypeAlias = Callable[[str], Iterable[Entry]]
T = TypeVar("T")

_DECODER = json.JSONDecoder()
_decode_object = msgspec.json.Decoder(Fields).decode
_SPACE = re.compile(r"[\s\ufeff]*")
_TOO_LONG = f"the line is longer than {limits.LINE_CHARACTERS} characters"


def _as_fields(value: object) -> Fields | ValueError:
    return value if isinstance(value, dict) else ValueError("not a JSON object")


def _parse_line(line: str) -> Fields | ValueError:
    try:
        return _decode_object(line)
    except (ValueError, RecursionError):
        pass  # Python's slower decoder takes more, such as NaN, and names the column of a fault
    try:
        return _as_fields(_DECODER.decode(line.lstrip("\ufeff")))
    except json.JSONDecodeError as error:
        return ValueError(f"not JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})")
    except (ValueError, RecursionError):
        return ValueError("not usable JSON (a huge number or very deep nesting)")


def parse_document(text: str) -> list[Entry] | None:
    """Objects in one array, or spread over several lines each. None if the text is neither."""

    def after_space(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    text = text.rstrip()
    position = after_space(0)
    in_array = text.startswith("[", position) and text.endswith("]")
    position, stop = (after_space(position + 1), len(text) - 1) if in_array else (position, len(text))
    entries: list[Entry] = []
    line, counted = 1, 0
    while position < stop:
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            return None
        entries.append((line, _as_fields(value)))
        position = after_space(position)
        if in_array and text.startswith(",", position):
            position = after_space(position + 1)
    return entries


def _lines(file: TextIO, held: str, size: int) -> Iterator[list[str]]:
    """The lines of text already read and then of the file, about `size` characters at a time. One that is too long
    is cut short, but stays too long."""
    while text := held or file.read(size) + file.readline(limits.LINE_CHARACTERS + 1):
        if held and not held.endswith("\n"):
            text += file.readline(limits.LINE_CHARACTERS + 1)
        held, rest = "", text
        while rest and not rest.endswith("\n"):
            rest = file.readline(limits.LINE_CHARACTERS)
        yield text.removesuffix("\n").split("\n")


def _entries(lines: list[str], first: int) -> list[Entry]:
    if max(map(len, lines)) <= limits.LINE_CHARACTERS:
        with suppress(ValueError, RecursionError):
            return list(enumerate(map(_decode_object, lines), first))
    return [
        (number, ValueError(_TOO_LONG) if len(line) > limits.LINE_CHARACTERS else _parse_line(line))
        for number, line in enumerate(lines, first)
        if len(line) > limits.LINE_CHARACTERS or line.strip("\ufeff \t\x1a")
    ]


def read_entries(path: Path, otherwise: Parser | None = None) -> Iterator[Entry]:
    """Streams JSON Lines. A JSON array or indented objects are accepted too, but are read whole.

    So is a text that does not start like JSON, if there is a parser for it `otherwise`.
    """
    return chain.from_iterable(read_blocks(path, 0, otherwise))


def _parsed_otherwise(path: Path, text: str, parse: Parser) -> list[Entry]:
    try:
        if len(text) > limits.LINE_CHARACTERS:
            raise ValueError(f"it is not JSON Lines, and has more than {limits.LINE_CHARACTERS} characters; split it")
        return list(parse(text))
    except ValueError as error:
        raise UserError(f"{display_name(path)}: {error}") from None


def read_blocks(path: Path, size: int, otherwise: Parser | None = None) -> Iterator[list[Entry]]:
    """`read_entries`, for the lines in about `size` characters at a time."""
    with open_text(path) as file:
        held = line = file.readline(limits.LINE_CHARACTERS + 1)
        while line.isspace() and len(held) <= limits.LINE_CHARACTERS:
            line = file.readline(limits.LINE_CHARACTERS + 1)
            held += line
        if otherwise and line.strip("\ufeff \t\n\x1a")[:1] not in "{[":
            yield _parsed_otherwise(path, held + file.read(limits.LINE_CHARACTERS), otherwise)
            return
        if line.lstrip().startswith("[") or line.strip() == "{":
            held += file.read(max(0, limits.LINE_CHARACTERS + 1 - len(held)))
            if len(held) <= limits.LINE_CHARACTERS and (entries := parse_document(held)) is not None:
                yield entries
                return
            if len(held) > limits.LINE_CHARACTERS and not line.rstrip().endswith("]"):
                raise UserError(
                    f"{display_name(path)} is one JSON document of more than {limits.LINE_CHARACTERS} characters; "
                    "write one object per line instead"
                )
        first = 1
        for lines in _lines(file, held, size):
            yield _entries(lines, first)
            first += len(lines)


def read_strictly(path: Path, parse: Callable[[Fields], T], otherwise: Parser | None = None) -> Iterator[T]:
    """For files that are useless unless whole: the first bad line is an error."""
    for line, fields in read_entries(path, otherwise):
        try:
            if isinstance(fields, ValueError):
                raise fields
            yield parse(fields)
        except ValueError as error:
            raise UserError(f"{display_name(path)}, line {line}: {error}") from None


def dump(fields: Fields) -> str:
    return json.dumps(fields) + "\n"
