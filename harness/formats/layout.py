"""How readings, and the owner's parameters, are packed into a message."""

import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import ConfigDict, field_serializer, field_validator, model_validator
from pydantic import Field as Constraints

from harness.formats.config import Config, optional
from harness.support import limits
from harness.support.names import quoted
from mpc_programs.analysis import floats, scaled, terms
from mpc_programs.analysis.scaled import Scaled
from mpc_programs.analysis.terms import Source, Term
from mpc_programs.circuit.ir.packing import ByteMatrix, Flags, Indices
from mpc_programs.modes import Framed
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

Number: TypeAlias = int | float | Decimal

_MOST_DIGITS = 40
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def exact(number: Number | str) -> Fraction:
    """A number as it is written in decimal, so that the float 0.1 is one tenth."""
    try:
        value = Decimal(str(number))
    except InvalidOperation:
        value = Decimal("NaN")
    if not value.is_finite():
        raise ValueError(f"{quoted(str(number))} is not a number")
    if value and (abs(value.adjusted()) > _MOST_DIGITS or len(value.as_tuple().digits) > _MOST_DIGITS):
        raise ValueError(f"{quoted(str(number))} has more than {_MOST_DIGITS} digits")
    return Fraction(value) if value else Fraction(0)


def column_key(name: str) -> str:
    """What is left of a name when case, spaces and punctuation do not matter."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def usable_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not (re.fullmatch(r"\w{1,64}", name) and column_key(name)):
        raise ValueError(f"a name has 1 to 64 letters, digits and underscores, unlike {quoted(name)}")
    return name


class Field(Config):
    """Its value is the stored integer times the scale, or the stored `f32` rounded to a multiple of the scale."""

    name: str
    type: Literal["u8", "i8", "u16", "i16", "u24", "i24", "u32", "i32", "u64", "i64", "f32"]
    scale: Decimal = Constraints(default=Decimal(1), ge=Decimal("1e-18"), le=Decimal("1e18"), max_digits=19)
    offset: int | None = optional(None, ge=0, lt=limits.LAYOUT_BYTES)
    order: Literal["little", "big"] = optional("little")
    count: int | None = optional(None, ge=1, le=limits.LAYOUT_VALUES)
    clamp: tuple[Decimal, Decimal] | None = optional(None)

    _named = field_validator("name")(usable_name)

    @field_validator("clamp")
    @classmethod
    def _rising(cls, clamp: tuple[Decimal, Decimal] | None) -> tuple[Decimal, Decimal] | None:
        if clamp and exact(clamp[0]) > exact(clamp[1]):
            raise ValueError("write it as [lowest, highest]")
        return clamp

    @model_validator(mode="after")
    def _clamp_fits(self) -> Self:
        for bound in self.clamp or ():
            if (exact(bound) / self.step).denominator != 1:
                raise ValueError(f"clamp: {bound} is not a multiple of the scale, {self.scale:f}")
        return self

    @field_serializer("scale", "clamp")
    def _plain(self, value: Decimal | tuple[Decimal, Decimal] | None) -> Any:
        if isinstance(value, Decimal):
            return f"{value.normalize(Context(_MOST_DIGITS)):f}"
        return value and list(map(self._plain, value))

    @cached_property
    def step(self) -> Fraction:
        return exact(self.scale)

    @property
    def size(self) -> int:
        return int(self.type[1:]) // 8

    @property
    def highest(self) -> int:
        """In steps, like `lowest`."""
        return (1 << (floats.MAGNITUDE_BITS if self.type == "f32" else 8 * self.size - (self.type[0] == "i"))) - 1

    @property
    def lowest(self) -> int:
        return {"u": 0, "i": ~self.highest, "f": -self.highest}[self.type[0]]

    def read(self, source: Source) -> tuple[Scaled, Term]:
        """Its value in a circuit, and the condition that it has one."""
        term = terms.read(
            source, self.offset or 0, self.size, signed=self.type[0] == "i", big_endian=self.order == "big"
        )
        term, usable = floats.steps_of(term, self.step) if self.type == "f32" else (term, terms.ONE)
        value = Scaled(term)
        for pick, bound in zip((max, min), self.clamp or (), strict=False):
            value = scaled.extreme(pick, [value, Scaled(terms.constant(int(exact(bound) / self.step)))])
        return value.times(self.step), usable

    def keeps(self, value: Fraction) -> bool:
        """Whether the parties read this very value, once it is packed."""
        stored = Fraction(float(np.float32(float(value)))) if self.type == "f32" else value
        low, high = map(exact, self.clamp) if self.clamp else (value, value)
        return low <= value <= high and round(stored / self.step) * self.step == value

    def pack(self, value: Number) -> bytes:
        try:
            number = exact(value)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        if self.type == "f32" and abs(number) <= _LARGEST_SINGLE:
            number = Fraction(float(np.float32(float(number))))
        stored = number / self.step
        if not self.lowest <= stored <= self.highest:
            span = f"{self.lowest * self.scale:f} to {self.highest * self.scale:f}"
            raise ValueError(f"{self.name}: {value} is outside the range of its type {self.type}, {span}")
        if self.type == "f32":
            return struct.pack(">f" if self.order == "big" else "<f", number)
        if stored.denominator != 1:
            raise ValueError(f"{self.name}: {value} is not a multiple of its scale, {self.scale:f}")
        return stored.numerator.to_bytes(self.size, self.order, signed=self.lowest < 0)

    def pack_all(self, units: Indices, exponent: int) -> tuple[ByteMatrix, Flags]:
        """Packs the values `units * 10**exponent`, and says which of the rows hold one. `pack` decides on the rest."""
        ratio = Fraction(10) ** exponent / self.step
        if max(ratio.numerator, ratio.denominator) >> 63:
            return np.zeros((len(units), self.size), np.uint8), units == 0
        if self.type == "f32":  # one division of exact doubles rounds as `pack` does
            fits = (abs(units) <= min(1 << 53, int(self.highest / 2 / ratio))) & (-22 <= exponent <= 0)
            stored = (units * fits / float(10 ** abs(exponent))).astype("<f4")
        else:
            steps, rest = np.divmod(units, ratio.denominator)
            fits = (rest == 0) & (-(-self.lowest // ratio.numerator) <= steps)
            fits &= steps <= min(self.highest, (1 << 63) - 1) // ratio.numerator
            stored = (steps * fits * ratio.numerator).astype("<i8")
        return stored[:, None].view(np.uint8)[:, : self.size][:, :: -1 if self.order == "big" else 1], fits


class Layout:
    """Fields in their places. An array is a field for each entry, such as `wave[0]`, and every field has an offset."""

    def __init__(self, written: Sequence[Field], source: Source, size: int | None = None) -> None:
        if sum(field.count or 1 for field in written) > limits.LAYOUT_VALUES:
            raise ValueError(f"there are more than {limits.LAYOUT_VALUES} values, counting each entry of an array")
        self._source, self.arrays = source, {field.name: field.count for field in written if field.count}
        self.fields: list[Field] = []
        self._read: dict[str, tuple[Scaled, Term]] = {}
        spans, end = [], 0
        for field in written:
            end = end if field.offset is None else field.offset
            for name in [f"{field.name}[{n}]" for n in range(field.count or 0)] or [field.name]:
                self.fields.append(field.model_copy(update={"name": name, "offset": end, "count": None}))
                spans.append((end, end := end + field.size, name))
        for (_, end, first), (start, _, second) in pairwise(sorted(spans)):
            if start < end:
                raise ValueError(f"{first} and {second} overlap at byte {start}")
        _, end, last = max(spans, default=(0, 0, ""))
        self.size = size or end
        if end > (room := size or limits.LAYOUT_BYTES):
            raise ValueError(f"{last} ends after byte {end}, but the message has {'' if size else 'at most '}{room}")
        for key, count in Counter(column_key(field.name) for field in written).items():
            if count > 1:
                name = next(field.name for field in written if column_key(field.name) == key)
                raise ValueError(f"two fields are called {name}, leaving case and underscores aside")

    def read(self, field: Field) -> tuple[Scaled, Term]:
        if field.name not in self._read:
            self._read[field.name] = field.read(self._source)
        return self._read[field.name]

    @property
    def values(self) -> dict[str, Scaled]:
        return {field.name: self.read(field)[0] for field in self.fields}

    @property
    def usable(self) -> Term:
        """The condition that every field has a value."""
        return terms.is_zero(terms.linear((1, terms.negation(self.read(field)[1])) for field in self.fields))

    def pack(self, values: Mapping[str, Any], *, unchanged: bool = False) -> bytes:
        """Raises ValueError for a value that is missing, out of range or not exact. Other keys are ignored.

        An array is given as a list, or entry by entry. With `unchanged`, the parties may round or clamp no value.
        """
        given, message = dict(values), bytearray(self.size)
        for name in self.arrays.keys() & given.keys():
            if not isinstance(given[name], list | tuple | np.ndarray) or len(given[name]) != self.arrays[name]:
                raise ValueError(f"{name} is a list of {self.arrays[name]} numbers")
            given |= {f"{name}[{n}]": value for n, value in enumerate(given[name])}
        if missing := [field.name for field in self.fields if field.name not in given]:
            raise ValueError(f"{missing[0]} is missing")
        for field in self.fields:
            message[field.offset : (field.offset or 0) + field.size] = field.pack(given[field.name])
            if unchanged and not field.keeps(exact(given[field.name])):
                raise ValueError(f"{field.name}: its `scale`, `clamp` or type would change {given[field.name]}")
        return bytes(message)

    def assembled(self, columns: Sequence[ByteMatrix]) -> ByteMatrix:
        """A message in each row, from the packed values of each field."""
        messages = np.zeros((len(columns[0]), self.size), np.uint8)
        for field, column in zip(self.fields, columns, strict=True):
            messages[:, field.offset : (field.offset or 0) + field.size] = column
        return messages


class Packing(Config):
    """The part of an analysis that says where its inputs are."""

    model_config = ConfigDict(serialize_by_alias=True)

    layout: tuple[Field, ...] = Constraints(min_length=1, max_length=limits.LAYOUT_FIELDS)
    stated_bytes: int | None = optional(None, alias="message_bytes", ge=1, le=limits.LAYOUT_BYTES)
    parameters: tuple[Field, ...] = optional((), max_length=limits.LAYOUT_FIELDS)
    time: Literal["ad", "received"] = optional("ad")

    @model_validator(mode="after")
    def _fields_have_room(self) -> Self:
        for key, layout in (("layout", "message"), ("parameters", "secrets")):
            try:
                getattr(self, layout)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
        if both := {field.name for field in self.layout} & {field.name for field in self.parameters}:
            raise ValueError(f"parameters: {min(both)} is also a field of the layout")
        return self

    @cached_property
    def message(self) -> Layout:
        return Layout(self.layout, Source.MESSAGE, self.stated_bytes)

    @cached_property
    def secrets(self) -> Layout:
        return Layout(self.parameters, Source.PARAMETERS)

    @property
    def fields(self) -> list[Field]:
        return self.message.fields

    @property
    def message_bytes(self) -> int:
        return self.message.size

    @property
    def needs_time(self) -> bool:
        return False

    def pack(self, values: Mapping[str, Any]) -> bytes:
        return self.message.pack(values)

    def check(self, record: Record) -> None:
        """Raises ValueError, with the reason, if a well-formed record cannot take part."""
        scheme = SCHEMES[record.scheme]
        if scheme.kind != "aead":
            raise ValueError(f"{scheme.name} is a MAC, and an analysis takes encrypted records")
        if (size := scheme.mode.message_length(record.payload, record.tag)) != self.message_bytes:
            hint = "; `message_bytes` states a longer message" if size > self.message_bytes else ""
            raise ValueError(f"the message has {size} bytes, but the layout has {self.message_bytes}{hint}")
        if isinstance(scheme.mode, Framed) and (other := scheme.mode.other_traffic(record.nonce, record.ad)):
            raise ValueError(f"the frame is {other}, and so holds no reading")
        if not record.nonce:
            raise ValueError(f"an analysis tells copies apart by their nonces, so it needs {scheme.nonce_bytes} bytes")
