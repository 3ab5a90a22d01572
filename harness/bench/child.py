"""The process of one point."""

import importlib
import os
import signal
import sys
import warnings
from pathlib import Path

from harness.bench.config import Measure
from harness.bench.points import Point, Row
from harness.bench.samples import Context
from harness.support.errors import Caution
from harness.support.parent import Notice, Parent, serve

READY = Notice()  # to be timed; any other notice is a warning

_FUNCTIONS: dict[Measure, tuple[str, str]] = {
    "mpc": ("mpc", "measure"),
    "command": ("command", "measure"),
    "help": ("command", "measure_help"),
    "device": ("firmware", "measure_device"),
    "host": ("firmware", "measure_host"),
    "cost": ("counts", "measure_cost"),
    "table2": ("table2", "measure"),
    "compare": ("compare", "measure"),
}


def measure(parent: Parent, point: Point, scratch: Path) -> list[Row]:
    def wait_for_turn() -> None:
        parent.send(READY)
        parent.receive()

    parent.resources.callback(os.killpg, 0, signal.SIGTERM)  # the group is this process's own; the runner may be gone
    warnings.simplefilter("default", Caution)
    warnings.showwarning = lambda message, *_: parent.send(Notice(str(message)))
    module, function = _FUNCTIONS[point.measure]
    context = Context(scratch, wait_for_turn, lambda text: print(text.rstrip(), file=sys.stderr))
    rows: list[Row] = getattr(importlib.import_module(f"harness.bench.{module}"), function)(point, context)
    return rows


def main() -> None:
    serve(lambda parent: parent)
