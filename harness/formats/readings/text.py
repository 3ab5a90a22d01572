"""Finds the table in a CSV file, as spreadsheets save them."""

import csv
import io
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from harness.formats.layout import Packing
from harness.formats.readings import Reading, Readings, cells
from harness.formats.readings.header import Chosen, Header
from harness.formats.readings.options import Conventions
from harness.formats.readings.table import Rows, Sheet, Table
from harness.formats.text import Origin, decode_sheet, open_text
from harness.support.errors import UserError

_BLOCK, _LONGEST_LINE = 1 << 20, 1 << 24  # characters
_TITLE_ROWS, _CAPTION_ROWS = 200, 3  # above the header and below it, at most
_MOST_ROWS, _MOST_CELLS = 1 << 14, 1 << 18  # of a piece
_END = "\udfff"  # no decoded text has it
_PLAIN = Conventions()

_Lines: TypeAlias = Iterator[tuple[int, list[str]]]  # rows, each with the line on which it starts


def _blocks(path: Path) -> Generator[str, None, None]:
    """Whole lines, each ending in a newline."""
    with open_text(path) as file:
        while block := file.read(_BLOCK):
            if len(rest := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                raise ValueError(f"it has a line of more than {_LONGEST_LINE} characters")
            block = (block + rest).rstrip("\x1a\x00")
            if not block.isascii():
                block = decode_sheet(block.encode(errors="surrogateescape"))
            yield block if block.endswith("\n") else f"{block}\n"


def _rows(blocks: Iterable[str], delimiter: str, check: Callable[[int, list[str]], None]) -> _Lines:
    """`check` sees the rows that span lines; one that never ends has `_END`."""
    lines = chain(chain.from_iterable(map(io.StringIO, blocks)), [_END])
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            if reader.line_num > line:
                check(line, row)
                row[-1] = row[-1].removesuffix(_END)
            if row != [_END]:
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line} has a very long cell, or a quotation mark that is never closed") from None


class _Quotes(NamedTuple):
    """Tells a cell of several lines from a stray quotation mark that has swallowed rows."""

    delimiter: str
    header_line: int
    chosen: Chosen | None  # unless the header does not fit

    def _is_a_row(self, line: str) -> bool:
        row = [cell.strip(' "') for cell in line.split(self.delimiter)]
        if not self.chosen or len(row) <= max(*self.chosen.fields.values(), *self.chosen.time, 0):
            return False
        values, times = ([row[at] for at in each] for each in (self.chosen.fields.values(), self.chosen.time))
        if not all(cells.marks_of(cell) or cells.is_marker(cell) for cell in values):
            return False
        return any(map(str.isdecimal, "".join(times or values)))

    def check(self, line: int, row: list[str]) -> None:
        if row[-1].endswith(_END):
            needed = [*self.chosen.fields.values(), *self.chosen.time, self.chosen.device] if self.chosen else []
            if "\n" in row[-1].removesuffix(_END).rstrip() or len(row) - 1 in needed:
                raise ValueError(f"line {line} has a quotation mark that is never closed")
        lines = self.delimiter.join(row).split("\n")
        if line >= self.header_line and sum(map(self._is_a_row, lines)) > (line > self.header_line):
            last = line + len(lines) - 1
            raise ValueError(f"line {line} opens a quotation mark that swallows the rows up to line {last}")


def _trimmed(row: list[str]) -> list[str]:
    """Tidy, and without empty cells at the end."""
    row = list(map(cells.tidy, row))
    while row and not row[-1]:
        row.pop()
    return row


def _column(flat: list[str], width: int, position: int) -> list[str]:
    return cells.tidy_all(flat[position::width])


def _pieces(rows: _Lines, header: Sequence[str]) -> Iterator[Rows]:
    """Without empty rows, and without repeats of the header."""
    width, probe = len(header), next(position for position, name in enumerate(header) if name)
    doubtful = "", header[probe]  # any other cell under that name shows that a row is neither
    for first in rows:
        numbers: list[int] = []
        flat: list[str] = []  # one list for all rows, since one for each would keep the garbage collector busy
        too_long = {}
        for line, row in chain([first], islice(rows, min(_MOST_ROWS, _MOST_CELLS // width))):
            if len(row) != width or cells.tidy(row[probe]) in doubtful:
                if (row := _trimmed(row)) in ([], header):
                    continue
                if len(row) > width:
                    too_long[len(numbers)] = len(row)
                row = row[:width] + [""] * (width - len(row))
            numbers.append(line)
            flat += row
        if numbers:
            yield Rows(np.array(numbers, np.int64), partial(_column, flat, width), too_long)


def _is_caption(row: list[str], chosen: Chosen) -> bool:
    """Whether a row just below the header goes on with it, as one of units does: it has no device, time or value."""

    def under(*positions: int | None) -> list[str]:
        return [cells.tidy(cell).lstrip("#") for at, cell in enumerate(row) if at in positions]

    has_time = any(map(str.isdecimal, "".join(under(*chosen.time))))
    has_value = any(map(cells.marks_of, under(*chosen.fields.values())))
    return bool(chosen.time) and not (any(under(chosen.device)) or has_time or has_value)


def _below_captions(rows: _Lines, chosen: Chosen, notes: list[str]) -> _Lines:
    for line, row in islice(rows, _CAPTION_ROWS):
        if not _is_caption(row, chosen):
            return chain([(line, row)], rows)
        if _trimmed(row):
            notes.append(f"line {line} is taken for a part of the header")
    return rows


def _sheet(blocks: Iterator[str], table: Table) -> Sheet:
    start, candidates = next(blocks, ""), []
    if start.startswith(("PK\x03\x04", "\xd0\xcf", "\x1f\u2039")):
        raise ValueError("it is a workbook or an archive; save the sheet as CSV")
    for delimiter in ",;\t|":
        with suppress(ValueError):
            filled = ((line, row) for line, raw in _rows([start], delimiter, lambda *_: None) if (row := _trimmed(raw)))
            for line, row in islice(filled, _TITLE_ROWS):
                header = Header(row, table.packing, table.conventions, f"line {line}")
                candidates.append((header.likeness(line), line, delimiter, row, header))
    if not candidates:
        raise ValueError("it has no header row")
    _, header_line, delimiter, row, header = max(candidates, key=lambda candidate: candidate[0])
    chosen = None
    with suppress(ValueError):  # the table reports it, unless an open quotation mark is the cause
        chosen = header.chosen
    rows = _rows(chain([start], blocks), delimiter, _Quotes(delimiter, header_line, chosen).check)
    next(line for line, _ in rows if line == header_line)
    if chosen:
        rows = _below_captions(rows, chosen, table.summary.notes)
    return Sheet(header, _pieces(rows, row), delimiter == ",")


def scan_csv(path: Path, table: Table) -> Iterator[Readings]:
    """Reads all of the file before it returns."""
    with closing(_blocks(path)) as blocks:
        try:
            sheet = _sheet(blocks, table)
        except ValueError as error:
            raise UserError(f"{table.origin}: {error}") from None
        return table.of_sheet(sheet)


def read_readings(path: Path, analysis: Packing, conventions: Conventions = _PLAIN) -> Iterator[Reading]:
    """Raises UserError for the first bad row, before any reading is given out."""
    pieces = list(scan_csv(path, Table(Origin(path), analysis, conventions)))
    if bad := next((line for piece in pieces for line in piece.rejected), None):
        raise UserError(f"{Origin(path).at(bad.number)}: {bad.error}")
    return chain.from_iterable(pieces)
