"""Finds the table in a CSV file, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harness.formats import readings_cells as cells
from harness.formats.layout import Packing, column_key
from harness.formats.lines import Line
from harness.formats.readings import DEVICE_NAMES, Conventions, Evidence, Reading, Sheet, column_keys, scan
from harness.formats.text import Origin, decode_sheet, display_name, read_bytes
from harness.support.errors import UserError

MOST_CHARACTERS = 256 << 20
_TITLE_ROWS = 200  # above the header, at most
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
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
    """Rows that are not empty, each with the line on which it starts, and without empty cells at the end."""
    reader = csv.reader((found[0] for found in _LINE.finditer(text)), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            row = list(map(cells.tidy, raw))
            while row and not row[-1]:
                row.pop()
            if row:
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line} has a very long cell, or a quotation mark that is never closed") from None


def _sheet(text: str, analysis: Packing) -> Sheet:
    wanted = {column_key(field.name) for field in analysis.layout}
    candidates = []
    for delimiter in ",;\t|":
        try:
            for line, row in islice(_rows(text, delimiter), _TITLE_ROWS):
                keys = set(column_keys(row))
                score = len(wanted & keys), not keys.isdisjoint(DEVICE_NAMES), len(row) > 1
                candidates.append((score, line, delimiter, row))
        except ValueError:
            continue
    if not candidates:
        raise ValueError("it has no header row")
    _, header_line, delimiter, header = max(candidates, key=lambda candidate: candidate[0])

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, row in _rows(text, delimiter):
            if line > header_line and row != header:
                yield line, row + [""] * (len(header) - len(row))

    return Sheet(header, rows, f"line {header_line}", delimiter == ",")


def scan_csv(path: Path, analysis: Packing, conventions: Conventions = _PLAIN) -> list[Reading | Line]:
    try:
        sheet = _sheet(_read(path), analysis)
    except ValueError as error:
        raise UserError(f"{display_name(path)}: {error}") from None
    return scan(sheet, Origin(path), analysis, conventions, Evidence())


def read_readings(path: Path, analysis: Packing, conventions: Conventions = _PLAIN) -> Iterator[Reading]:
    """Raises UserError for the first bad row, before any reading is given out."""
    rows = scan_csv(path, analysis, conventions)
    for row in rows:
        if isinstance(row, Line):
            raise UserError(f"{Origin(path).at(row.number)}: {row.error}")
    return (row for row in rows if isinstance(row, Reading))
