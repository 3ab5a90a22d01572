"""The Markdown of a report, and how numbers are written in it."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from harness.bench.store import write_whole
from harness.report import plots
from harness.report.data import Record

REPORT, FIGURES, TABLES, MISSING = "report.md", "figures", "tables", "\N{EN DASH}"

_MOST_ROWS = 20  # of a table on the report's own page

_NUMERIC = re.compile(rf"[-+]?\d[\d,.]*[x%]?( \(.*\))?|{MISSING}|")


def escaped(text: object) -> str:
    """Text from a configuration or an engine, which must not become markup."""
    return re.sub(r"([\\`*_\[\]<>|&#$~!])", r"\\\1", " ".join(str(text).split()))


def number(amount: float, unit: str = "") -> str:
    """Whole numbers in full, and others to three digits."""
    if not math.isfinite(amount):
        return MISSING
    whole = abs(amount) >= 99.95 or (amount == round(amount) and not unit) or amount == 0
    decimals = 0 if whole else 2 - math.floor(math.log10(abs(float(f"{amount:.3g}"))))
    return f"{amount:,.{decimals}f}{unit}"


def times(factor: float) -> str:
    return number(factor, "x")


def spread(row: Record, column: str, scale: float = 1) -> str:
    """The median, with the extremes if there were repetitions."""
    median, least, most = (number(scale * row[column + end]) for end in ("", "_min", "_max"))
    return median if least == most else f"{median} ({least} to {most})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def variant(row: Record) -> str:
    """The protocol, with whatever is not at its default."""
    words = [row["protocol"], *[row["representation"]] * (row["representation"] not in ("", "bits"))]
    words += ["--optimize rounds"] * (row["optimize"] == "rounds") + ["over SSH"] * (row["hosts"] > 0)
    return " ".join(words)


def message(row: Record) -> str:
    return f"{number(row['message_bytes'])} B" + f" + {number(row['ad_bytes'])} B of AD" * bool(row["ad_bytes"])


def workload(row: Record) -> str:
    return f"{number(row['batch'])} x {message(row)}"


def listed(items: Iterable[object]) -> str:
    words = [number(item) if isinstance(item, float) else str(item) for item in dict.fromkeys(items)]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def extent(amounts: Iterable[float]) -> str:
    known = [amount for amount in amounts if math.isfinite(amount)] or [math.nan]
    return " to ".join(dict.fromkeys(map(number, (min(known), max(known)))))


class Document:
    """The report's page. A heading is written only once something stands under it."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._blocks: list[str] = []
        self._pending: dict[int, list[str]] = {}  # headings with their introductions, by level
        self._title = self._introduction = ""

    def _add(self, block: str) -> None:
        self._blocks += [*(text for waiting in self._pending.values() for text in waiting if text), block]
        self._pending = {}

    def heading(self, title: str, level: int = 2, introduction: str = "") -> None:
        self._title, self._introduction = title, introduction
        self._pending = {higher: waiting for higher, waiting in self._pending.items() if higher < level}
        self._pending[level] = [f"{'#' * level} {escaped(title)}", introduction]

    def text(self, markdown: str) -> None:
        self._add(markdown)

    def bullets(self, items: Iterable[str]) -> None:
        self._add("\n".join(f"- {item}" for item in dict.fromkeys(items)))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
        """Cells are plain text or numbers. A long table gets a page of its own, with the heading's introduction.

        That page is named after the heading, so a second table under one heading needs a title.
        """
        cells = [[number(cell) if isinstance(cell, float | int) else str(cell) for cell in row] for row in rows]
        if not cells:
            return
        rule = ["--:" if all(map(_NUMERIC.fullmatch, column)) else "---" for column in zip(*cells, strict=True)]
        lines = [list(map(escaped, header)), rule, *(list(map(escaped, row)) for row in cells)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        if len(cells) <= _MOST_ROWS:
            self._add(f"{escaped(title)}:\n\n{table}" if title else table)
            return
        title = title or self._title
        page = f"{TABLES}/{'-'.join(re.findall('[a-z0-9]+', title.lower()))}.md"
        (self.directory / TABLES).mkdir(exist_ok=True)
        blocks = f"# {escaped(title)}", f"This table is part of the [report](../{REPORT}).", self._introduction, table
        write_whole(self.directory / page, "\n\n".join(filter(None, blocks)) + "\n")
        self._add(f"Table: [{escaped(title)}]({page}), {len(cells)} rows.")

    def figure(self, name: str, figure: Figure, title: str) -> None:
        (self.directory / FIGURES).mkdir(exist_ok=True)
        plots.save(figure, title, self.directory / FIGURES / name)
        self._add(f"[![{escaped(title)}]({FIGURES}/{name}.png)]({FIGURES}/{name}.svg)")

    def save(self) -> Path:
        write_whole(self.directory / REPORT, "\n\n".join(self._blocks) + "\n")
        return self.directory / REPORT
