"""The owner's live page: a chart and a table of the latest results. It reloads itself, and has no script."""

import threading
from datetime import UTC, datetime
from html import escape
from typing import Any, NamedTuple

from harness.formats.analysis import TIME_FORMAT
from harness.formats.chart import render_chart
from harness.formats.sealed import Opened
from harness.service.web import Page

_MOST_POINTS, _MOST_ROWS = 600, 20
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="refresh" content="3">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>transcipher</title>
<style>
body {{ font-family: sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
svg {{ width: 100%; height: auto }}
td, th {{ padding: .2rem 1rem; text-align: right; border-bottom: 1px solid #ddd }}
</style>
<h1>Results</h1>
<p>The parties computed these on shares. Only the owner's key opens them.</p>
{chart}
<table>{rows}</table>
"""


class Result(NamedTuple):
    number: int  # of the batch
    received: float
    opened: Opened

    def fields(self) -> dict[str, Any]:
        return {"batch": self.number, "withheld": self.opened.withheld, "result": self.opened.result}


def _over_time(results: list[Result]) -> dict[str, Any]:
    """A group without a window is drawn at the time of its arrival. Of a window that came in parts, the first is."""
    points: dict[str, Any] = {}
    for result in results:
        arrival = datetime.fromtimestamp(result.received, UTC).strftime(TIME_FORMAT)
        windowed = result.opened.analysis and result.opened.analysis.group_by.window
        for label, values in result.opened.groups.items():
            points.setdefault(label if windowed else f"{label} {arrival}".strip(), values)
    return dict(list(points.items())[-_MOST_POINTS:])


def _row(tag: str, *cells: object) -> str:
    texts = (f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>\n"


class Pages:
    """Draws the chart again only when there is something new."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._drawn: tuple[list[int], bytes] | None = None

    def chart(self, results: list[Result]) -> Page:
        with self._lock:
            numbers = [result.number for result in results]
            if not self._drawn or self._drawn[0] != numbers:
                self._drawn = numbers, render_chart(_over_time(results))
            return Page(self._drawn[1], "image/svg+xml")

    def live(self, results: list[Result]) -> Page:
        outputs = analysis.outputs if results and (analysis := results[-1].opened.analysis) else ()
        groups = [(result.number, *group) for result in results for group in result.opened.groups.items()]
        rows = [
            _row("td", number, label, *(values.get(output, "") for output in outputs))
            for number, label, values in reversed(groups[-_MOST_ROWS:])
        ]
        chart = self.chart(results).body.decode()
        page = _PAGE.format(
            chart=chart[chart.index("<svg") :], rows=_row("th", "batch", "group", *outputs) + "".join(rows)
        )
        return Page(page.encode(), "text/html; charset=utf-8")
