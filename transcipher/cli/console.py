"""Standard output, and the messages and progress that go to standard error."""

import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from harness.formats.text import display_name
from harness.support.errors import Caution, EngineError, InvalidTag
from harness.support.names import quoted

if TYPE_CHECKING:
    from transcipher import Outcome, Scheme

_MOST_REPORTS = 20


def exit_status(kind: type[Exception]) -> int:
    return 1 if issubclass(kind, InvalidTag) else 3 if issubclass(kind, EngineError) else 2


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def checked_output() -> Iterator[None]:
    """Raises OSError unless all that was printed has been written.

    Under PYTHONUNBUFFERED, Python ignores a write that took only part of its data. A buffer writes the rest, or fails.
    """
    if sys.stdout is None:  # it is closed, and `print` would drop everything; a read-only descriptor refuses it
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        sys.stdout = open(raw.fileno(), "w", 1, sys.stdout.encoding, sys.stdout.errors, closefd=False)  # noqa: SIM115
    try:
        yield
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer's status for it is ours for a rejected record
            raise stop.__context__ from None
        raise
    finally:
        try:
            print(end="", flush=True)
        except OSError:
            with suppress(OSError):
                sys.stdout.close()  # or Python would try again as it exits, and change the exit status
            raise


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Each distinct warning as one line, whatever PYTHONWARNINGS says of ours."""
    with warnings.catch_warnings(action="default", category=Caution):
        warnings.showwarning = lambda message, *_: say(f"warning: {message}")
        yield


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

    def __init__(self, path: Path, schemes: Mapping[str, "Scheme"] = {}) -> None:
        """With the scheme of each device, it also counts the wrong tags of those whose tag is short."""
        self._name = display_name(path)
        self.accepted = self.rejected = self._copies = self._reports = self._untagged = 0
        self._short = {device: scheme for device, scheme in schemes.items() if scheme.short_tag}
        self._any_untagged = any(scheme.untagged for scheme in schemes.values())
        self._failures = Counter[str]()

    def report(self, line: int, message: str) -> None:
        self._reports += 1
        if self._reports <= _MOST_REPORTS:
            say(f"{self._name}, line {line}: {message}")
        elif self._reports == _MOST_REPORTS + 1:
            say(f"{self._name}: further lines are not listed here")

    def count(self, outcome: "Outcome") -> None:
        """A copy of a valid record is no rejection: it changes nothing, and is to be expected after redelivery."""
        if outcome.repeated:
            self._copies += 1
        elif outcome.valid:
            self.accepted += 1
            self._untagged += self._any_untagged and not outcome.authenticated
        else:
            self.rejected += 1
            if outcome.device in self._short and not outcome.error:
                self._failures[outcome.device] += 1
            self.report(outcome.position, f"rejected: {outcome.reason}")

    def count_all(self, outcomes: Iterable["Outcome"]) -> None:
        for outcome in outcomes:
            if outcome.valid and not (outcome.repeated or self._any_untagged):  # most are, so they are spared a call
                self.accepted += 1
            else:
                self.count(outcome)

    def finish(self, verb: str) -> None:
        print(end="", flush=True)  # a failure to write comes first
        if self._copies:
            say(f"{self._copies} ignored for repeating the device and nonce of an earlier accepted record")
        for device, count in self._failures.most_common():
            bits = 8 * self._short[device].tag_bytes
            say(f"warning: {quoted(device)} has {count} wrong tag{'s' * (count > 1)} of only {bits} bits")
        if self._failures:
            say("each may be a guess at a short tag, unless the key or the frame counter is wrong")
        unsure = f"; {self._untagged} had no tag and could not be authenticated" if self._untagged else ""
        say(f"{self.accepted} {verb}, {self.rejected} rejected{unsure}")
        raise typer.Exit(1 if self.rejected else 0)
