"""What a comparison's `targets` come to. `bench` judges them by their bounds, and a report gives only the figures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from harness.bench.config import Figure, TargetConfig
from harness.bench.points import Row
from harness.bench.store import NO_FAILURE

# Each figure's name, and what to divide it by when it stands alone.
_FIGURES: dict[Figure, tuple[str, float, str]] = {
    "records_per_second": ("records/s", 1, ""),
    "blocks_per_second": ("AES blocks/s", 1, ""),
    "seconds_latency": ("time", 1, " s"),
    "seconds_online": ("online time", 1, " s"),
    "seconds_total": ("total time", 1, " s"),
    "bytes_online": ("online bytes", 1e3, " kB"),
    "bytes_total": ("total bytes", 1e6, " MB"),
    "peak_memory": ("memory", 1e6, " MB"),
}


class Reached(NamedTuple):
    what: str
    amount: float
    scale: float  # of the unit
    unit: str
    gap: str  # why there is no amount, or nothing


def reached(target: TargetConfig, rows: Sequence[Row]) -> Reached:
    """From the rows of one point, whose figures may be numbers or cells."""
    # A point that failed as a whole names no side.
    sides = {row.get("side", ""): row for row in rows if row.get("side", "") in (target.of, *target.over, "")}
    amount, *others = (float(sides.get(side, {}).get(target.figure) or "nan") for side in (target.of, *target.over))
    name, scale, unit = _FIGURES[target.figure]
    what, statuses = f"{name}: {target.of}", {row["status"] for row in sides.values()}
    if others:
        best = (max if target.figure.endswith("_per_second") else min)(others)
        what += f" over {'the best of ' * (len(others) > 1)}{', '.join(target.over)}"
        what += ", under another threat model" * (
            len({row.get("threat_model") for row in sides.values()} - {None, ""}) > 1
        )
        amount, scale, unit = amount / best if all(other > 0 for other in others) else math.nan, 1, "x"
    gap = "failed" if statuses - {*NO_FAILURE} else "skipped" if "skipped" in statuses else "not measured"
    return Reached(what, amount, scale, unit, gap * math.isnan(amount))


def verdict(target: TargetConfig, rows: Sequence[Row]) -> str:
    what, amount, scale, unit, gap = reached(target, rows)
    found = f"{what}: {gap or f'{amount / scale:,.2f}{unit}'}"
    if not gap and target.at_least is not None:
        return f"{found}, {'met' if amount >= target.at_least else 'MISSED'} (at least {target.at_least / scale:,g})"
    if not gap and target.at_most is not None:
        return f"{found}, {'met' if amount <= target.at_most else 'MISSED'} (at most {target.at_most / scale:,g})"
    return found
