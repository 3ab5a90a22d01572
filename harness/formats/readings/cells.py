"""Cells and numbers as spreadsheets spell them. Nothing is guessed: the file, or an option, must decide."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from harness.formats.fields import device_name
from harness.formats.layout import Field, exact
from harness.support.names import quoted

Mark: TypeAlias = Literal[".", ","]


class Ambiguous(ValueError):
    """The cell can be read in two ways."""


class Missing(ValueError):
    """The cell is empty, or says that there is no value."""


class Exact(str):
    """A cell that held a number and not text. It has one reading, and says nothing about the marks in other cells."""


NOISE_IN_A_VALUE, NOISE_IN_A_STEP = 5_000_000, 1000  # one part in so many, at most

_MARKERS = {"", "na", "nan", "?", "null", "unavailable", "unknown"}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '\u2019][0-9]{{2,3}})*[{group} '\u2019][0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_TO_ASCII = {0xFF00 + code: 0x20 + code for code in range(1, 0x20)} | {0x2212: ord("-")}
LONGEST = 100


def tidy(cell: str) -> str:
    cell = cell.rstrip("\0").strip()
    if not cell.isascii():
        cell = re.sub("[\u200b\ufeff]", "", re.sub(r"\s", " ", cell)).strip()
    return cell


def tidy_all(column: list[str]) -> list[str]:
    text = "".join(column)
    return list(map(str.strip if text.isascii() and "\0" not in text else tidy, column))


def cell_of(value: object) -> str:
    """One of Python's objects as a cell."""
    if isinstance(value, float):  # 15 digits, as a spreadsheet shows it, so that 0.1 + 0.2 is 0.3
        return "" if math.isnan(value) else Exact(f"{value:.15g}")
    if isinstance(value, bool | np.bool_):
        return Exact(int(value))
    if isinstance(value, int | Decimal | np.integer | np.floating):
        return Exact(value)
    return "" if value is None else tidy(str(value))


def label(cell: str) -> str:
    """For comparing: in one Unicode spelling, and without the `="007"` that makes a spreadsheet see text."""
    return unicodedata.normalize("NFC", cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell)


def is_marker(cell: str) -> bool:
    return cell.lower() in _MARKERS


def parse_device(cell: str) -> str:
    if not cell:
        raise Missing("the device is missing")
    return device_name(label(cell) if cell.startswith("=") else cell)


def _plain(number: str) -> str:
    """With ASCII digits and a leading minus, where it had wide ones or an accountant's (5) or 5-."""
    number = number.translate(_TO_ASCII)
    negative = _NEGATIVE.fullmatch(number)
    return f"-{negative[1] or negative[2]}" if negative else number


def marks_of(cell: str) -> list[Mark]:
    """The decimal marks under which a cell of text is a number."""
    if isinstance(cell, Exact):
        return []
    cell = _plain(cell)
    marks: list[Mark] = [".", ","]
    return [mark for mark in marks if len(cell) <= LONGEST and _NUMBER[mark].fullmatch(cell)]


def parse_number(cell: str, mark: Mark | None) -> Decimal:
    """`mark` decides cells such as 1,234, and no others."""
    if isinstance(cell, Exact) or (cell.isascii() and cell.isdecimal() and len(cell) <= LONGEST):
        return Decimal(cell)
    marks = marks_of(cell)
    if not marks:
        kind = Missing if is_marker(cell) else ValueError
        raise kind(f"{quoted(cell)} is not a number" if cell else "the value is missing")
    if len(marks) == 1 or not {".", ","} & set(_plain(cell)):
        mark = marks[0]
    elif mark is None:
        raise Ambiguous(f"{cell} may have decimals or thousands; pass --decimal point or --decimal comma")
    digits = re.sub(rf"[^-+0-9eE{mark}]", "", _plain(cell))
    return Decimal(digits.replace(",", "."))


class Absent(NamedTuple):
    """The user's own markers of a missing value."""

    words: frozenset[str]
    numbers: frozenset[Decimal]

    @staticmethod
    def of(markers: Sequence[str]) -> "Absent":
        numbers = (parse_number(text, marks[0]) for text in map(str, markers) if (marks := marks_of(text)))
        return Absent(frozenset(map(str.lower, markers)), frozenset(numbers))

    def number(self, cell: str, mark: Mark | None) -> Decimal:
        """As `parse_number`."""
        if cell.lower() in self.words or (number := parse_number(cell, mark)).is_nan() or number in self.numbers:
            raise Missing(f"{quoted(cell)} marks a missing value")
        return number


def _is_noise(number: Decimal, nearest: Fraction, step: Fraction) -> bool:
    """Whether floats made the one of the other. A small share of the value is not enough: 12345.6789 is not noise."""
    error = abs(Fraction(number) - nearest)
    if error * NOISE_IN_A_VALUE > abs(nearest) and (nearest or error > 1e-12):
        return False
    if error * NOISE_IN_A_STEP < step:
        return True
    single, last_digit = float(np.float32(float(abs(nearest)))), Fraction(10) ** int(number.as_tuple().exponent)
    return 100 * last_digit <= step and 2 * abs(abs(Fraction(number)) - Fraction(single)) <= last_digit


def pack(number: Decimal, field: Field, rounding: bool = False) -> bytes:
    """As `Field.pack`, but float noise, or with `rounding` any value, becomes the nearest multiple of the scale."""
    try:
        steps = exact(number) / field.step
    except ValueError as error:
        raise ValueError(f"{field.name}: {error}") from None
    if field.type != "f32" and steps.denominator != 1 and field.lowest <= (nearest := round(steps)) <= field.highest:
        if not (rounding or _is_noise(number, nearest * field.step, field.step)):
            raise ValueError(f"{field.name}: {number} is not a multiple of its scale, {field.scale:f}; pass --round")
        number = Context(MAX_PREC).multiply(nearest, field.scale)
    return field.pack(number)
