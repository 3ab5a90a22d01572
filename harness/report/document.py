"""The Markdown of a report, and how numbers are written in it."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from harness.bench.store import write_whole
from harness.report import plots
from harness.report.data import Record

REPORT, FIGURES, MISSING = "report.md", "figures", "\N{EN DASH}"

_NUMERIC = re.compile(rf"[-+]?\d[\d,.]*[x%]?( \(.*\))?|{MISSING}|")


def escaped(text: object) -> str:
    """Text from a configuration or an engine, which must not become markup."""
    return re.sub(r"([\\`*_\[\]<>|&#$~!])", r"\\\1", " ".join(str(text).split()))


def number(amount: float, unit: str = "") -> str:
    """Whole numbers in full, and others to three digits."""
    if not math.isfinite(amount):
        return MISSING
    whole = abs(amount) >= 99.95 or (amount == round(amount) and not unit) or amount == 0
    decimals = 0 if whole else 2 - math.floor(math.log10(abs(amount)))
    return f"{amount:,.{decimals}f}{unit}"


def times(factor: float) -> str:
    return number(factor, "x")


def spread(row: Record, column: str, scale: float = 1) -> str:
    """The median, with the extremes if there were repetitions."""
    median, least, most = (number(scale * row[column + end]) for end in ("", "_min", "_max"))
    return median if least == most else f"{median} ({least} to {most})"


def listed(items: Iterable[object]) -> str:
    words = [number(item) if isinstance(item, float) else str(item) for item in dict.fromkeys(items)]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def extent(amounts: Iterable[float]) -> str:
    known = [amount for amount in amounts if math.isfinite(amount)] or [math.nan]
    return " to ".join(dict.fromkeys(map(number, (min(known), max(known)))))


class Document:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.blocks: list[str] = []

    def heading(self, title: str, level: int = 2) -> None:
        self.blocks.append(f"{'#' * level} {escaped(title)}")

    def text(self, markdown: str) -> None:
        self.blocks.append(markdown)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], folded: str = "") -> None:
        """Cells are plain text or numbers. A long table can be folded away behind a summary."""
        cells = [[number(cell) if isinstance(cell, float | int) else str(cell) for cell in row] for row in rows]
        if not cells:
            return
        rule = ["--:" if all(map(_NUMERIC.fullmatch, column)) else "---" for column in zip(*cells, strict=True)]
        lines = [list(map(escaped, header)), rule, *(list(map(escaped, row)) for row in cells)]
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        self.blocks.append(f"<details><summary>{folded}</summary>\n\n{table}\n\n</details>" if folded else table)

    def figure(self, name: str, figure: Figure, title: str) -> None:
        (self.directory / FIGURES).mkdir(exist_ok=True)
        plots.save(figure, title, self.directory / FIGURES / name)
        self.blocks.append(f"[![{escaped(title)}]({FIGURES}/{name}.png)]({FIGURES}/{name}.svg)")

    def save(self) -> Path:
        write_whole(self.directory / REPORT, "\n\n".join(self.blocks) + "\n")
        return self.directory / REPORT
