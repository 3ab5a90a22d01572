"""Several opened results as one list of rows. Those of one group are added up where that is exact."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from harness.formats.analysis import Analysis
from harness.formats.outputs import Value
from harness.formats.sealed import Header, Opened
from harness.support.errors import UserError
from mpc_programs.analysis.quantities import COUNT, Quantity


class Row(NamedTuple):
    analysis: Analysis | None  # None for what a program sealed
    label: str
    values: Mapping[str, Value]
    sources: Sequence[Header]  # of the results that it is computed from


def _added(quantity: Quantity, parts: Sequence[Mapping[Quantity, int]]) -> int | None:
    """None if it does not follow from the parts."""
    numbers, sums = (
        [part[quantity] for part in parts],
        [Quantity("sum", quantity.term), Quantity("sum", quantity.other)],
    )
    if quantity.kind in ("count", "sum", "between", "min", "max"):
        return min(numbers) if quantity.kind == "min" else max(numbers) if quantity.kind == "max" else sum(numbers)
    if quantity.kind != "spread" or not parts[0].keys() >= {COUNT, *sums}:
        return None
    products = sum((part[quantity] + part[sums[0]] * part[sums[1]]) // part[COUNT] for part in parts)
    count, x, y = (sum(part[each] for part in parts) for each in (COUNT, *sums))
    return count * products - x * y


def _rows(analysis: Analysis | None, label: str, results: Sequence[Opened]) -> list[Row]:
    if analysis and len(results) > 1 and not analysis.max_per_device:
        parts = [opened.totals[label] for opened in results]
        whole = {quantity: number for quantity in parts[0] if (number := _added(quantity, parts)) is not None}
        if len(whole) == len(parts[0]):
            return [Row(analysis, label, analysis.values(whole), [opened.header for opened in results])]
    return [Row(analysis, label, opened.groups[label], [opened.header]) for opened in results]


def merged(results: Iterable[Opened]) -> list[Row]:
    """A result that is given twice, or was computed twice, counts once. Other batches are taken to share no record."""
    alike: dict[tuple[object, ...], dict[str, dict[str, Opened]]] = defaultdict(lambda: defaultdict(dict))
    for opened in results:
        question = opened.analysis or opened.header.digest, opened.header.parameters, opened.header.name
        for label in opened.groups:
            alike[question][label][opened.header.batch] = opened
    rows = []
    for (analysis, *_), groups in alike.items():
        asked = analysis if isinstance(analysis, Analysis) else None
        for label in sorted(groups, key=lambda label: list(asked.group_by.parts_of(label).values()) if asked else []):
            rows += _rows(asked, label, list(groups[label].values()))
    return rows


def for_a_chart(rows: Sequence[Row]) -> dict[str, Any]:
    groups = {row.label: row.values for row in rows}
    if len(groups) < len(rows) or any(row.analysis != rows[0].analysis for row in rows):
        raise UserError("these results are of different analyses or cannot be added up, so draw them one at a time")
    return groups
