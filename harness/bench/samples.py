"""What a measuring function is given, and how its repetitions become one row."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from harness.bench.points import Row

Sampler: TypeAlias = Callable[[], Row]  # does one timed run, checks its output, and returns its figures


@dataclass(frozen=True)
class Context:
    scratch: Path
    wait_for_turn: Callable[[], None]  # call it before timing anything: until then other points are being prepared
    log: Callable[[str], None]


def summarise(samples: Sequence[Row]) -> Row:
    """The median of each figure and the extremes of each time. A figure that any repetition lacks stays empty."""
    row: Row = {}
    for name in samples[0]:
        values = [sample[name] for sample in samples]
        if None in values:
            row[name] = None
        elif name.startswith("seconds"):
            row |= {name: statistics.median(values), f"{name}_min": min(values), f"{name}_max": max(values)}
        else:
            row[name] = statistics.median_high(values)
    return row
