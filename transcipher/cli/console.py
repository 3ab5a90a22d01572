"""Standard output, and the messages and progress that go to standard error."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from harness.support.errors import Caution, EngineError, InvalidTag

if TYPE_CHECKING:
    pass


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
