"""The rows of opened results as JSON, as CSV for a spreadsheet, or as a table to read."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise, zip_longest
from typing import Any, TextIO

from harness.formats.merging import Row
from harness.formats.outputs import edges_of
from harness.formats.text import as_text_cell

_DIGITS = 12  # of a hash
# Text that a spreadsheet would change: into a date or a truth value, or into a number that does not read the same.
_CONVERTED = re.compile(r"(?!(0|[1-9][0-9]{0,10})\Z)[\d\s.,:/%$€£()+-]*\d[\d\s.,:/%eE()+-]*|true|false", re.IGNORECASE)


def _heads(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """What tells each row from the others. Batches and parameters are named only if the groups do not suffice."""
    apart = max(Counter(row.label for row in rows).values(), default=0) > 1
    heads = []
    for row in rows:
        parts = row.analysis.group_by.parts_of(row.label) if row.analysis else {}
        if row.label and not row.analysis:
            parts = {"group": row.label}
        if row.sources and (name := row.sources[0].name):
            parts = {"analysis": name, **parts}
        if isinstance(start := parts.get("window"), datetime):
            parts["window"] = start.isoformat().replace("+00:00", "Z")
        if apart:
            parts["batch"] = " ".join(header.batch[:_DIGITS] for header in row.sources)
            parts |= {"parameters": digest[:_DIGITS]} if (digest := row.sources[0].parameters) else {}
        heads.append(parts)
    return heads


def _flat(row: Row) -> Iterator[dict[str, Any]]:
    """An analysis gives one line, with a column for each bin. A program's vectors go down the page."""
    if not row.analysis:
        columns = [value if isinstance(value, list) else [value] for value in row.values.values()]
        yield from (dict(zip(row.values, line, strict=True)) for line in zip_longest(*columns))
        return
    cells: dict[str, Any] = {}
    for text, value in row.values.items():
        if isinstance(value, list):
            name, edges = edges_of(text)
            cells |= {f"{low} <= {name} < {high}": n for (low, high), n in zip(pairwise(edges), value, strict=True)}
        elif row.analysis.parsed[text].function == "regression":
            parts = value if isinstance(value, dict) else {}
            cells |= {f"{text} {part}": parts.get(part) for part in ("slope", "intercept")}
        else:
            cells[text] = value
    yield cells


def _grid(rows: Sequence[Row]) -> tuple[list[str], list[list[Any]]]:
    heads = _heads(rows)
    lines = [head | cells for head, row in zip(heads, rows, strict=True) for cells in _flat(row)]
    names = list(dict.fromkeys(name for line in (*heads, *lines) for name in line))
    return names, [[line.get(name) for name in names] for line in lines]


def write_json(rows: Sequence[Row], file: TextIO) -> None:
    lines = (json.dumps(head | dict(row.values)) for head, row in zip(_heads(rows), rows, strict=True))
    print("[" + ",\n ".join(lines) + "]", file=file)


def write_csv(rows: Sequence[Row], file: TextIO) -> None:
    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        return f"'{value}" if _CONVERTED.fullmatch(value) else as_text_cell(value)

    names, lines = _grid(rows)
    csv.writer(file, lineterminator="\n").writerows(map(cell, line) for line in [names, *lines] if line)


def write_table(rows: Sequence[Row], file: TextIO) -> None:
    def cell(value: object) -> str:
        text = "-" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
        return text if text.isprintable() else ascii(text)

    names, lines = _grid(rows)
    columns = []
    for column in zip(names, *lines, strict=True):
        texts, pad = list(map(cell, column)), str.ljust if isinstance(column[1], str) else str.rjust
        width = max(map(len, texts))
        columns.append([pad(text, width) for text in texts])
    file.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
