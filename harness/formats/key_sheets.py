"""Finds the keys in a CSV file, as spreadsheets and vendors' portals save them. No message quotes a cell."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from harness.formats.jsonl import Entry
from harness.formats.readings import cells
from harness.formats.text import decode_sheet
from harness.formats.vendor_keys import KEY_FIELDS, field_named

_TITLE_ROWS = 200
_A_KEY = re.compile(r"(?:[0-9a-f]{2}[ :-]?){16}", re.IGNORECASE)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the line on which it starts."""
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            if any("\n" in cell and _A_KEY.search(cell) and not _A_KEY.fullmatch(cell.strip()) for cell in row):
                raise ValueError(f"line {line} opens a quotation mark that swallows keys")
            if any(row := [cells.label(cells.tidy(cell)) for cell in row]):
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line} has a very long cell, or a quotation mark that is never closed") from None


def _header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the first row that names a key and the most other fields."""
    found = []
    for delimiter in ",;\t|":
        with suppress(ValueError):
            for line, row in islice(_rows(text, delimiter), _TITLE_ROWS):
                if (names := set(map(field_named, row)) - {None}).intersection(KEY_FIELDS):
                    found.append((len(names), -line, delimiter, row))
    if not found:
        raise ValueError(
            "it is neither JSON Lines nor CSV with a header row such as device,encryption_key,authentication_key"
        )
    _, line, delimiter, row = max(found)
    return delimiter, -line, row


def sheet_entries(text: str) -> Iterator[Entry]:
    """The known columns of each row below the header. Raises ValueError for a file that has no such table."""
    if text.startswith(("PK\x03\x04", "\udcd0\udccf", "\x1f\udc8b")):
        raise ValueError("it is a workbook or an archive; save the sheet as CSV")
    text = decode_sheet(text.encode(errors="surrogateescape")).rstrip("\x1a\x00")
    delimiter, header_line, header = _header(text)
    columns = {heading: at for at, heading in reversed(list(enumerate(header))) if field_named(heading)}
    if any(header.count(heading) > 1 for heading in columns if field_named(heading) in KEY_FIELDS):
        raise ValueError(f"line {header_line} names a column of keys twice")
    for line, row in _rows(text, delimiter):
        if line < header_line and any(map(_A_KEY.fullmatch, row)):
            yield line, ValueError("this row has a key, but stands above the header")
        elif line <= header_line or row == header:
            continue
        elif row[0].startswith('{"'):
            yield line, ValueError("JSON cannot follow CSV; keep these keys in a file of their own")
        elif any(row[len(header) :]):
            yield line, ValueError("the row has more cells than the header")
        else:
            found = ((heading, row[at]) for heading, at in sorted(columns.items(), key=lambda c: c[1]) if at < len(row))
            yield line, {heading: cell.removeprefix("'") for heading, cell in found}
