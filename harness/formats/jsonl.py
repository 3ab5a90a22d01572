"""JSON Lines, read so that a bad line costs only itself, and the kinds of field that all our files share."""

import json
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TextIO, TypeAlias, TypeVar

import msgspec

from harness.formats.text import Origin, display_name, open_text
from harness.support import limits
from harness.support.errors import Caution, UserError
from harness.support.names import quoted, suggestion

Fields: TypeAlias = dict[str, Any]
Entry: TypeAlias = tuple[int, Fields | ValueError]  # a line number, and an object or why there is none
Parser: TypeAlias = Callable[[str], Iterable[Entry]]
T = TypeVar("T")
Shape = TypeVar("Shape", bound=msgspec.Struct)

_DECODER = json.JSONDecoder()
_decode_object = msgspec.json.Decoder(Fields).decode
_SPACE = re.compile(r"[\s\ufeff]*")
_HEX_PREFIX = re.compile(r"(?:^|(?<=[\s:,-]))0[xX]")
_HEX_SEPARATOR = re.compile(r"[\s:,-]+")
_FIELD_NAME = re.compile(r"\D{1,21}\d{0,3}|[a-zA-Z]+([ _-][a-zA-Z]{3,})+")  # anything else might be a misplaced key
_MOST_UNKNOWN_FIELDS = 10  # that are named for one file
_REWORDINGS = {  # of msgspec's messages
    r"^Object missing required field (.*)": r"\1 is missing",
    r"^(.*) - at `\$\.(.*)": r"`\2 \1",
    r"Expected `str`.*": "must be a string",
    r"Expected `(\w+)`": r"must be an \1",  # int, array or object
}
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


def minding_fields(parse: Callable[[Fields], T], known: Collection[str], origin: Origin) -> Callable[[Fields], T]:
    """For files that people write, where a field that is passed over is lost: `parse`, with a warning for each."""
    seen = set(known)

    def checked(fields: Fields) -> T:
        for name in fields:
            if name not in seen and len(seen) < len(known) + _MOST_UNKNOWN_FIELDS:
                seen.add(name)
                which = f"the field {quoted(name)}" if _FIELD_NAME.fullmatch(name) else "a field with an unusual name"
                problem = f"{which} is ignored{suggestion(name, known)}"
                warnings.warn(f"{origin}: {problem}; the fields are {', '.join(known)}", Caution, 1)
        return parse(fields)

    return checked


class Hex(bytes):
    """The type of a field in hexadecimal. It may be a key, so neither its `repr` nor an error shows it."""

    def __repr__(self) -> str:
        return f"<{len(self)} bytes>"


def _from_hex(_: type, value: object) -> Hex:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    try:
        return Hex.fromhex(value)
    except ValueError:
        pass
    try:
        return Hex.fromhex(_HEX_SEPARATOR.sub(" ", _HEX_PREFIX.sub("", value)))
    except ValueError:
        raise ValueError("is not hexadecimal with two digits per byte") from None


def convert(fields: Fields, shape: type[Shape]) -> Shape:
    """The fields that a Struct declares, of which a null one is absent. Raises ValueError with a field and its fault.

    Declare no Literal or Enum: their messages quote the value.
    """
    given = {name: fields[name] for name in shape.__struct_encode_fields__ if fields.get(name) is not None}
    try:
        return msgspec.convert(given, shape, dec_hook=_from_hex)
    except msgspec.ValidationError as error:
        message = str(error)
    for pattern, wording in _REWORDINGS.items():
        message = re.sub(pattern, wording, message)
    raise ValueError(message)


@cache
def _alone(name: str, kind: type) -> type[msgspec.Struct]:
    return msgspec.defstruct("Field", [(name, kind)])


def text_field(fields: Fields, name: str) -> str:
    return str(getattr(convert(fields, _alone(name, str)), name))


def hex_field(fields: Fields, name: str) -> bytes:
    return bytes(getattr(convert(fields, _alone(name, Hex)), name))


@lru_cache(maxsize=1 << 16)
def _canonical(name: str) -> str:
    if any(unicodedata.category(character) == "Cs" for character in name):
        raise ValueError("the device name is not UTF-8; save the file as UTF-8")
    return unicodedata.normalize("NFC", name)


def device_name(name: str) -> str:
    """Any text is a name. Its two Unicode spellings, as macOS and others write an accent, are the same name."""
    if not 0 < len(name) <= limits.DEVICE_NAME_CHARACTERS:
        raise ValueError(f"a device name has 1 to {limits.DEVICE_NAME_CHARACTERS} characters")
    return name if name.isascii() else _canonical(name)


def device_field(fields: Fields) -> str:
    return device_name(text_field(fields, "device"))


def dump(fields: Fields) -> str:
    return json.dumps(fields) + "\n"
