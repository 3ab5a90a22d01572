"""Messages and progress, which go to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from harness.formats.text import display_name

_MOST_REPORTS = 20


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress(description: str, total: float | None = None, unit: str = "records") -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and nothing elsewhere. Yields the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    count = "{task.completed:,.0f}" + ("" if total is None else " of {task.total:,.0f}")
    columns = (TextColumn(description, markup=False), BarColumn(), TextColumn(f"{count} {unit}"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=total)
        yield lambda amount: bar.advance(task, amount)


def count_lines(path: Path) -> int | None:
    """For the length of a bar, if there will be one and the file can be read twice."""
    if not (sys.stderr.isatty() and path.is_file()):
        return None
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b"")) or None


class Tally:
    """Counts the entries of a file, and reports the first few that are rejected by their line numbers."""

    def __init__(self, path: Path) -> None:
        self._name = display_name(path)
        self.accepted = self.rejected = self._reports = 0

    def report(self, line: int, message: str) -> None:
        self._reports += 1
        if self._reports <= _MOST_REPORTS:
            say(f"{self._name}, line {line}: {message}")
        elif self._reports == _MOST_REPORTS + 1:
            say(f"{self._name}: further lines are not listed here")

    def reject(self, line: int, reason: str) -> None:
        self.rejected += 1
        self.report(line, f"rejected: {reason}")

    def finish(self, verb: str) -> None:
        say(f"{self.accepted} {verb}, {self.rejected} rejected")
        raise typer.Exit(1 if self.rejected else 0)
