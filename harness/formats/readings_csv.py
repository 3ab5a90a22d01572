"""Finds the table in a CSV file, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np

from harness.formats import readings_cells as cells
from harness.formats.layout import Packing, column_key
from harness.formats.readings import (
    DEVICE_NAMES,
    Conventions,
    Evidence,
    Reading,
    Readings,
    Rows,
    Sheet,
    column_keys,
    scan,
)
from harness.formats.text import Origin, decode_sheet, display_name, read_bytes
from harness.support.errors import UserError

MOST_CHARACTERS = 256 << 20
_TITLE_ROWS = 200  # above the header, at most
_MOST_ROWS, _MOST_CELLS = 1 << 14, 1 << 18  # of a piece
_WHOLE_LINES = re.compile(r".{1,65536}[^\r\n]*\r?\n?", re.DOTALL)
_PLAIN = Conventions()


def _read(path: Path) -> str:
    most_bytes = 4 * (MOST_CHARACTERS + 1)  # in UTF-32, with its mark
    data = read_bytes(path, most_bytes)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf")):
        raise ValueError("it is a workbook or an archive; save the sheet as CSV")
    if len(data) > most_bytes or len(text := decode_sheet(data)) > MOST_CHARACTERS:
        raise ValueError(f"it is longer than {MOST_CHARACTERS} characters; split it")
    return text.rstrip("\x1a\x00")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the line on which it starts. Any line ending will do."""
    lines = chain.from_iterable(io.StringIO(found[0], newline=None) for found in _WHOLE_LINES.finditer(text))
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line} has a very long cell, or a quotation mark that is never closed") from None


def _trimmed(row: list[str]) -> list[str]:
    """Tidy, and without empty cells at the end."""
    row = list(map(cells.tidy, row))
    while row and not row[-1]:
        row.pop()
    return row


def _column(flat: list[str], width: int, position: int) -> list[str]:
    return cells.tidy_all(flat[position::width])


def _pieces(text: str, delimiter: str, header: list[str], header_line: int) -> Iterator[Rows]:
    """The rows below the header, except for empty ones and for repeats of the header."""
    width, probe = len(header), next(position for position, name in enumerate(header) if name)
    doubtful = "", header[probe]  # any other cell under that name shows that a row is neither
    rows = dropwhile(lambda row: row[0] <= header_line, _rows(text, delimiter))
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


def _sheet(text: str, analysis: Packing) -> Sheet:
    wanted = {column_key(field.name) for field in analysis.fields}
    candidates = []
    for delimiter in ",;\t|":
        try:
            filled = ((line, row) for line, raw in _rows(text, delimiter) if (row := _trimmed(raw)))
            for line, row in islice(filled, _TITLE_ROWS):
                keys = set(column_keys(row))
                score = len(wanted & keys), not keys.isdisjoint(DEVICE_NAMES), len(row) > 1
                candidates.append((score, line, delimiter, row))
        except ValueError:
            continue
    if not candidates:
        raise ValueError("it has no header row")
    _, header_line, delimiter, header = max(candidates, key=lambda candidate: candidate[0])
    return Sheet(header, _pieces(text, delimiter, header, header_line), f"line {header_line}", delimiter == ",")


def scan_csv(path: Path, analysis: Packing, conventions: Conventions = _PLAIN) -> list[Readings]:
    try:
        sheet = _sheet(_read(path), analysis)
    except ValueError as error:
        raise UserError(f"{display_name(path)}: {error}") from None
    return scan(sheet, Origin(path), analysis, conventions, Evidence())


def read_readings(path: Path, analysis: Packing, conventions: Conventions = _PLAIN) -> Iterator[Reading]:
    """Raises UserError for the first bad row, before any reading is given out."""
    pieces = scan_csv(path, analysis, conventions)
    if bad := next((line for piece in pieces for line in piece.rejected), None):
        raise UserError(f"{Origin(path).at(bad.number)}: {bad.error}")
    return chain.from_iterable(pieces)
