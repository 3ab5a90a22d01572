"""The kinds of field that all our files share."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Collection
from functools import cache, lru_cache
from typing import TypeVar

import msgspec

from harness.formats.jsonl import Fields
from harness.formats.text import Origin
from harness.support import limits
from harness.support.errors import Caution
from harness.support.names import quoted, suggestion

T = TypeVar("T")
Shape = TypeVar("Shape", bound=msgspec.Struct)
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
