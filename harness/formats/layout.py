"""How readings are packed into a message: little-endian integers without padding, each with a scale."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field as Constraints
from pydantic import field_serializer, field_validator

from harness.formats.config import Config
from harness.support.names import quoted
from mpc_programs.analysis.quantities import Column
from mpc_programs.circuit.ir.packing import ByteMatrix, Flags, Indices
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

Number: TypeAlias = int | float | Decimal

MOST_FIELDS = 256
_MOST_DIGITS = 40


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


class Field(Config):
    """Its value is the stored integer times the scale."""

    name: str
    type: Literal["u8", "i8", "u16", "i16", "u24", "i24", "u32", "i32"]
    scale: Decimal = Constraints(default=Decimal(1), ge=Decimal("1e-18"), le=Decimal("1e18"), max_digits=19)

    @field_validator("name")
    @classmethod
    def _usable_in_outputs(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not (re.fullmatch(r"\w{1,64}", name) and column_key(name)):
            raise ValueError(f"a name has 1 to 64 letters, digits and underscores, unlike {quoted(name)}")
        return name

    @field_serializer("scale")
    def _plain(self, scale: Decimal) -> str:
        return f"{scale.normalize():f}"

    @cached_property
    def step(self) -> Fraction:
        return exact(self.scale)

    @cached_property
    def column(self) -> Column:
        """As if it were the first field."""
        return Column(0, int(self.type[1:]), self.type[0] == "i")

    def pack(self, value: Number) -> bytes:
        column = self.column
        try:
            stored = exact(value) / self.step
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        if not column.lowest <= stored <= column.highest:
            span = f"{column.lowest * self.scale:f} to {column.highest * self.scale:f}"
            raise ValueError(f"{self.name}: {value} is outside the range of its type {self.type}, {span}")
        if stored.denominator != 1:
            raise ValueError(f"{self.name}: {value} is not a multiple of its scale, {self.scale:f}")
        return stored.numerator.to_bytes(column.bits // 8, "little", signed=column.signed)

    def pack_all(self, units: Indices, exponent: int) -> tuple[ByteMatrix, Flags]:
        """Packs the values `units * 10**exponent`, and says which of the rows hold one. `pack` decides on the rest."""
        column, ratio = self.column, Fraction(10) ** exponent / self.step
        if max(ratio.numerator, ratio.denominator) >> 63:
            return np.zeros((len(units), column.bits // 8), np.uint8), units == 0
        steps, rest = np.divmod(units, ratio.denominator)
        fits = (rest == 0) & (-(-column.lowest // ratio.numerator) <= steps)
        fits &= steps <= column.highest // ratio.numerator
        stored = (steps * fits * ratio.numerator).astype("<i8")
        return stored[:, None].view(np.uint8)[:, : column.bits // 8], fits


class Packing(Config):
    layout: tuple[Field, ...] = Constraints(min_length=1, max_length=MOST_FIELDS)

    @field_validator("layout")
    @classmethod
    def _distinct(cls, layout: tuple[Field, ...]) -> tuple[Field, ...]:
        keys = [column_key(field.name) for field in layout]
        for field, key in zip(layout, keys, strict=True):
            if keys.count(key) > 1:
                raise ValueError(f"two fields are called {field.name}, leaving case and underscores aside")
        return layout

    @cached_property
    def columns(self) -> dict[str, Column]:
        columns, offset = {}, 0
        for field in self.layout:
            columns[field.name] = field.column._replace(offset=offset)
            offset += field.column.bits
        return columns

    @cached_property
    def message_bytes(self) -> int:
        return sum(field.column.bits for field in self.layout) // 8

    @property
    def needs_time(self) -> bool:
        return False

    def pack(self, values: Mapping[str, Number]) -> bytes:
        """Raises ValueError for a value that is missing, out of range or not exact. Other keys are ignored."""
        if missing := [field.name for field in self.layout if field.name not in values]:
            raise ValueError(f"{missing[0]} is missing")
        return b"".join(field.pack(values[field.name]) for field in self.layout)

    def check(self, record: Record) -> None:
        """Raises ValueError, with the reason, if a well-formed record cannot take part."""
        scheme = SCHEMES[record.scheme]
        if scheme.kind != "aead":
            raise ValueError(f"{scheme.name} is a MAC, and an analysis takes encrypted records")
        if (size := scheme.mode.message_length(record.payload, record.tag)) != self.message_bytes:
            raise ValueError(f"the message has {size} bytes, but the layout has {self.message_bytes}")
        if not record.nonce:
            raise ValueError(f"an analysis tells copies apart by their nonces, so it needs {scheme.nonce_bytes} bytes")
