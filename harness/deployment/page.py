"""The owner's live page: a chart and a table of the latest results. It reloads itself, and has no script."""

import threading
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from html import escape
from typing import Any, NamedTuple

from harness.formats.analysis import TIME_FORMAT
from harness.formats.chart import WINDOW, render_chart
from harness.formats.merging import Row, merged
from harness.formats.sealed import Opened
from harness.service.web import Page

_MOST_POINTS, _MOST_ROWS = 600, 20
_GIVEN_UP = "These valid records are in no result: their group stayed too small, or their key or analysis was changed."
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="refresh" content="3">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>transcipher</title>
<style>
body {{ font-family: sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
svg {{ width: 100%; height: auto }}
table {{ border-collapse: collapse }}
td, th {{ padding: .2rem 1rem; text-align: right; border-bottom: 1px solid #ddd }}
</style>
<h1>Results</h1>
<p>The parties computed these on shares. Only the owner's key opens them.</p>
{sections}
"""


class Result(NamedTuple):
    number: int  # of the batch
    received: float
    opened: Opened
    earlier: Sequence[Opened] = ()  # what other results hold of its windows

    def fields(self) -> dict[str, Any]:
        header = self.opened.header
        more = {key: value for key, value in [("analysis", header.name), ("given_up", header.given_up)] if value}
        return {"batch": self.number, "withheld": self.opened.withheld, "result": self.opened.result} | more


def _rows(results: Sequence[Result]) -> list[Row]:
    """A window that came in parts is added up where that is exact. Any other group gets the time of its arrival."""
    rows, windows = list[Row](), list[Opened]()
    for result in results:
        opened, arrival = result.opened, datetime.fromtimestamp(result.received, UTC).strftime(TIME_FORMAT)
        if opened.analysis and opened.analysis.group_by.window:
            windows += [*result.earlier, opened]
            continue
        for label, values in opened.groups.items():
            shown = label if WINDOW.fullmatch(label) and not opened.analysis else f"{label} {arrival}".strip()
            rows.append(Row(opened.analysis, shown, values, [opened.header]))
    return rows + merged(windows)


def _chart(rows: Sequence[Row]) -> bytes:
    """Of parts that cannot be added up, it draws the first. A program's vectors are only in the table."""
    points: dict[str, Any] = {}
    for row in rows:
        values = {name: value for name, value in row.values.items() if row.analysis or not isinstance(value, list)}
        points.setdefault(row.label, values)
    return render_chart(dict(list(points.items())[-_MOST_POINTS:]))


def _cell(value: object) -> str:
    return escape(f"{value:.10g}" if isinstance(value, float) else "-" if value is None else str(value))


def _table(heads: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    rows = [
        [f"<th>{_cell(head)}</th>" for head in heads],
        *([f"<td>{_cell(cell)}</td>" for cell in line] for line in lines),
    ]
    return "<table>" + "".join(f"<tr>{''.join(row)}</tr>\n" for row in rows) + "</table>\n"


def _tables(results: Sequence[Result], rows: Sequence[Row]) -> str:
    rows = sorted(rows, key=lambda row: max(header.number for header in row.sources))[: -_MOST_ROWS - 1 : -1]
    outputs = list(dict.fromkeys(name for row in rows for name in row.values))
    lines = (
        [
            " + ".join(map(str, sorted(header.number for header in row.sources))),
            row.label,
            *map(row.values.get, outputs),
        ]
        for row in rows
    )
    text = _table(["batch", "group", *outputs], lines) if rows else ""
    if lost := [(each.number, *group) for each in results for group in (each.opened.header.given_up or {}).items()]:
        text += f"<h3>Given up</h3>\n<p>{_GIVEN_UP}</p>\n" + _table(
            ["batch", "group", "records"], lost[::-1][:_MOST_ROWS]
        )
    return text


class Pages:
    """Draws again only when there is something new."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._numbers: list[int] | None = None
        self._sections: list[tuple[str, bytes, str]] = []  # an analysis's name, chart and tables

    def _draw(self, results: Sequence[Result]) -> list[tuple[str, bytes, str]]:
        with self._lock:
            if self._numbers != (numbers := [result.number for result in results]):
                sections = []
                for name in sorted({result.opened.header.name or "" for result in results} or {""}):
                    own = [result for result in results if (result.opened.header.name or "") == name]
                    sections.append((name, _chart(rows := _rows(own)), _tables(own, rows)))
                self._numbers, self._sections = numbers, sections
            return self._sections

    def chart(self, results: Sequence[Result]) -> Page:
        """Of the first analysis."""
        return Page(self._draw(results)[0][1], "image/svg+xml")

    def live(self, results: Sequence[Result]) -> Page:
        sections = (
            f"<h2>{escape(name)}</h2>\n" * bool(name) + chart[chart.index(b"<svg") :].decode() + tables
            for name, chart, tables in self._draw(results)
        )
        return Page(_PAGE.format(sections="".join(sections)).encode(), "text/html; charset=utf-8")
