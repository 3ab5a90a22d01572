"""Whole columns of numbers and times. Only `cells` knows how they are spelled.

Cells that differ only in their digits have one *shape*. What one of them means shows what each digit is worth in all
the others, which leaves arithmetic on a matrix. Any cell for which that is not certain is converted alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness.formats.layout import Field
from harness.formats.readings import cells
from mpc_programs.circuit.ir.packing import ByteMatrix, Indices
from mpc_programs.pipeline.records import numbered

NO_TIME = -1
_ZERO = np.uint8(ord("0"))
_SAMPLE = 200  # cells of a shape
_MOST_DIGITS = 18  # that fit into 64 bits

# Where a time has its last digits. For each named part, `_PLACES` has each digit's worth in seconds and its highest
# value. The other groups are fractions of a second.
_LAST_DIGITS = [
    re.compile(rb"\D*\d[^:]*:(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](\d+))?)?(?!\d).*"),
    re.compile(rb"\d{8}[Tt ]?\d\d(?P<minute>\d\d)(?P<second>\d\d)[Zz]?"),
    re.compile(rb"\d{5,6}(?P<unix>\d{4})(\d{3}|\d{6}|\d{9})?(?:[.,](\d+))?"),
]
_PLACES = {"minute": ((600, 60), (5, 9)), "second": ((10, 1), (5, 9)), "unix": ((1000, 100, 10, 1), (9, 9, 9, 9))}


class _Shape(NamedTuple):
    positions: Indices  # in the column
    example: str
    matrix: Callable[[], ByteMatrix]  # a row for each cell: its UTF-8, and a newline
    cells: Iterable[str]


def _lines(data: bytes) -> list[str]:
    return data.decode(errors="surrogatepass").split("\n")[:-1]


class Column:
    """Cells in one buffer, which takes little more memory than their text."""

    def __init__(self, column: Sequence[str]) -> None:
        text, self._multiline = "\n".join([*column, ""]), {}
        if text.count("\n") > len(column):
            self._multiline = {at: cell for at, cell in enumerate(column) if "\n" in cell}
            text = "".join(cell.replace("\n", " ") + "\n" for cell in column)
        self._data = text.encode(errors="surrogatepass")
        data = np.frombuffer(self._data, np.uint8)
        # A zero that starts a run of digits belongs to the shape, because 0,123 is not ambiguous as 1,123 is.
        digit = data - _ZERO < 10
        masked = np.where(digit & ((data != _ZERO) | np.roll(digit, 1)), np.uint8(ord("1")), data)
        kinds = 2 * numbered(_lines(masked.tobytes()))[1]  # odd for an exact cell
        if any(issubclass(kind, cells.Exact) for kind in set(map(type, column))):
            kinds += np.fromiter(map(isinstance, column, repeat(cells.Exact)), np.bool_, len(column))
        self._kinds = kinds.astype(np.min_scalar_type(kinds.max(initial=0)))

    def __len__(self) -> int:
        return len(self._kinds)

    def _bounds(self) -> Indices:
        return np.concatenate([[0], np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord("\n")) + 1])

    def _cell(self, at: int, bounds: Indices) -> str:
        text = self._multiline.get(at) or self._data[bounds[at] : bounds[at + 1] - 1].decode(errors="surrogatepass")
        return cells.Exact(text) if self._kinds[at] % 2 else text

    def cells_at(self, positions: Indices) -> Iterator[str]:
        return map(self._cell, positions.tolist(), repeat(self._bounds()))

    def shapes(self) -> Iterator[_Shape]:
        data, bounds = np.frombuffer(self._data, np.uint8), self._bounds()

        def matrix(positions: Indices) -> ByteMatrix:
            return sliding_window_view(data, bounds[positions[0] + 1] - bounds[positions[0]])[bounds[positions]]

        order = np.argsort(self._kinds, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(self._kinds[order])) + 1) if len(order) else ():
            each = map(self._cell, positions, repeat(bounds))
            yield _Shape(positions, self._cell(positions[0], bounds), partial(matrix, positions), each)


def marks_in(column: Column) -> set[cells.Mark]:
    """The decimal marks that some cell needs."""
    return {marks[0] for shape in column.shapes() if len(marks := cells.marks_of(shape.example)) == 1}


def _rounded(units: Indices, step: Fraction, rounding: bool) -> Indices:
    """To multiples of the step, half to even: all of them, or those that are surely float noise."""
    if step.denominator != 1 or not 1 < (size := step.numerator) < 10**_MOST_DIGITS:
        return units
    steps, rest = np.divmod(units, size)
    nearest = size * (steps + (2 * rest + steps % 2 > size))
    error = abs(units - nearest)
    noise = (error <= abs(nearest) // cells.NOISE_IN_A_VALUE) & (error <= (size - 1) // cells.NOISE_IN_A_STEP)
    return np.where(rounding | noise, nearest, units)


def pack_numbers(
    column: Column,
    field: Field,
    mark_for: Callable[[str], cells.Mark | None],
    rounding: bool = False,
    absent: Iterable[Decimal] = (),
) -> tuple[ByteMatrix, Indices]:
    """The cells packed, and the positions of those that are left to `parse_number` and `pack`, or are `absent`."""
    packed, done = np.zeros((len(column), field.size), np.uint8), np.zeros(len(column), np.bool_)
    for shape in column.shapes():
        digits = [character for character in shape.example if character.isalnum()]
        if len(digits) > _MOST_DIGITS or not all("0" <= digit <= "9" for digit in digits):
            continue
        try:
            negative, _, exponent = cells.parse_number(shape.example, mark_for(shape.example)).as_tuple()
        except ValueError:
            continue
        values = shape.matrix() - _ZERO
        units = values[:, values[0] < 10] @ 10 ** np.arange(len(digits), dtype=np.int64)[::-1]
        units, unit = -units if negative else units, Fraction(10) ** int(exponent)
        near = units if field.type == "f32" else _rounded(units, field.step / unit, rounding)
        packed[shape.positions], done[shape.positions] = field.pack_all(near, int(exponent))
        for marker in (Fraction(number) / unit for number in absent):
            if marker.denominator == 1 and abs(marker) < 10**_MOST_DIGITS:
                done[shape.positions[units == marker.numerator]] = False
    return packed, np.flatnonzero(~done)


class Period(NamedTuple):
    """The times that differ only in their last digits, such as those of one hour."""

    first: str
    last: str
    seconds: int  # from the first to the last, if the clocks did not change


def _last_digits(shape: _Shape) -> re.Match[bytes] | None:
    example = shape.example.encode(errors="surrogatepass")
    return next(filter(None, (pattern.fullmatch(example) for pattern in _LAST_DIGITS)), None)


def telling_times(column: Column) -> Iterator[str]:
    """A cell for each period. Unix times are sampled instead, because their last digits may show them to be dates."""
    for shape in column.shapes():
        if not (found := _last_digits(shape)):
            yield from shape.cells
        elif "unix" in found.groupdict():
            yield from islice(shape.cells, _SAMPLE)
        else:
            yield from (period.first for period in _in_periods(shape.matrix(), found)[0])


def periods(column: Column) -> Iterator[tuple[Indices, list[Period], Indices, Indices]]:
    """For each shape: its positions, the periods in it, each cell's period, and its seconds into that or NO_TIME."""
    for shape in column.shapes():
        if found := _last_digits(shape):
            yield shape.positions, *_in_periods(shape.matrix(), found)
        else:
            alone = [Period(cell, cell, 0) for cell in shape.cells]
            yield shape.positions, alone, np.arange(len(alone)), np.zeros(len(alone), np.int64)


def _in_periods(matrix: ByteMatrix, found: re.Match[bytes]) -> tuple[list[Period], Indices, Indices]:
    worth, highest = np.zeros((2, matrix.shape[1]), np.int64)
    for group in range(1, found.re.groups + 1):
        highest[slice(*found.span(group))] = 9
    for name in (name for name, digits in found.groupdict().items() if digits):
        worth[slice(*found.span(name))], highest[slice(*found.span(name))] = _PLACES[name]
    last = np.flatnonzero(highest)
    digits = matrix[:, last] - _ZERO
    seconds = np.where((digits <= highest[last]).all(axis=1), digits @ worth[last], NO_TIME)
    matrix[:, last] = _ZERO
    firsts, which = numbered(_lines(matrix.tobytes()))
    lasts = _lines((matrix[np.unique(which, return_index=True)[1]] + highest.astype(np.uint8)).tobytes())
    return list(map(Period, firsts, lasts, repeat(int(highest @ worth)))), which, seconds


def parse_times(column: Column, parse: Callable[[str], int | ValueError]) -> Indices:
    """Unix seconds, or NO_TIME for a cell that is left to `parse`."""

    def start(period: Period) -> int:
        first = parse(period.first)
        return first if isinstance(first, int) and parse(period.last) == first + period.seconds else NO_TIME

    times = np.zeros(len(column), np.int64)
    for positions, found, period, seconds in periods(column):
        starts = np.array([start(each) for each in found], np.int64)[period]
        times[positions] = np.where((starts == NO_TIME) | (seconds == NO_TIME), NO_TIME, starts + seconds)
    return times
