"""From records to running totals, and from those to the slots of a result.

Running totals are unsigned, and zero for no records. They are taken of each value's distance from the lowest that its
bits can hold or, for a minimum, from the highest. A cell is a group or, if the plan is `by_device`, one device's
records in a group.
"""

from collections.abc import Mapping
from functools import cache
from typing import TypeAlias

import numpy as np

from mpc_programs.analysis.evaluation import Values
from mpc_programs.analysis.quantities import COUNT, DEVICES, TIME_BITS, Plan, Quantity, slot_bytes
from mpc_programs.analysis.terms import Term
from mpc_programs.analysis.tree import Tree
from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.arithmetic import Heap, Signed, at_least, maximum
from mpc_programs.circuit.gadgets.logic import all_set
from mpc_programs.circuit.ir.packing import Indices

Totals: TypeAlias = dict[Quantity, Bits]


def _flip_sign(value: Bits, term: Term) -> Bits:
    """Between two's complement and the distance."""
    return Bits.join([value[:-1], ~value[-1]]) if term.signed else value


def _added_up(heaps: Mapping[Quantity, Heap], levels: int, tree: Tree | None = None) -> Totals:
    if not heaps:
        return {}
    heap = Heap.side_by_side(list(heaps.values()))
    totals = (tree.sums(heap) if tree else heap).totals([quantity.width(levels) for quantity in heaps])
    return dict(zip(heaps, totals, strict=True))


def of_records(plan: Plan, values: Values, counted: Bits, times: Indices, cell: Indices, group: Indices) -> Totals:
    """A lane for each cell, from the time, the cell and the group of each record. A quantile is the whole group's."""
    tree, selected = Tree(cell), values[plan.where].where(counted)

    @cache
    def distance(term: Term) -> Bits:
        return _flip_sign(values[term], term).where(selected)

    @cache
    def reaches(term: Term, bound: int) -> Bits:
        return selected if bound <= term.lowest else at_least(distance(term), bound + (term.signed << term.bits - 1))

    def reverse(rows: Bits) -> Bits:
        return rows ^ selected[[0] * len(rows)]

    heaps, maxima = {}, {}
    for quantity in plan.running(of_devices=plan.by_device):
        kind, x, y, low, high = quantity
        if kind in ("count", "sum"):
            heaps[quantity] = Heap.of(selected if kind == "count" else distance(x))
        elif kind == "products":
            heaps[quantity] = Heap.square(distance(x)) if x == y else Heap.product(distance(x), distance(y))
        elif kind == "between":
            heaps[quantity] = Heap.of(reaches(x, low) ^ reaches(x, high))
        elif kind == "quantile":
            of_cells = group[np.unique(cell, return_index=True)[1]]
            maxima[quantity] = Tree(group).quantiles(distance(x), selected, low, high).take(of_cells)
        else:
            rows = distance(x)
            if kind in ("first", "last"):
                rows = Bits.join([rows, Bits.little_endian(times, TIME_BITS // 8).where(selected)])
            maxima[quantity] = tree.maxima(reverse(rows) if kind in ("min", "first") else rows)
    return _added_up(heaps, len(tree.levels), tree) | maxima


def of_devices(plan: Plan, cells: Totals, group: Indices, levels: int) -> Totals:
    """A lane for each group, from the group of each cell."""
    tree, heaps, maxima = Tree(group), {}, {}
    for quantity in plan.running(of_devices=False):
        if quantity == DEVICES:
            heaps[quantity] = Heap.of(~all_set(~cells[COUNT]))
        elif quantity.kind == "increase":  # the first is a distance from the top, so this is 2^bits - 1 too large
            first, last = (cells[Quantity(end, quantity.term)][:-TIME_BITS] for end in ("first", "last"))
            heaps[quantity] = Heap.of(first) + Heap.of(last)
        elif quantity.is_maximum:
            maxima[quantity] = tree.maxima(cells[quantity])
        else:
            heaps[quantity] = Heap.of(cells[quantity])
    return _added_up(heaps, levels, tree) | maxima


def taken(totals: Totals, lanes: Indices) -> Totals:
    """NO_LANE gives the totals of no records."""
    return {quantity: rows.take(lanes) for quantity, rows in totals.items()}


def joined(a: Totals, b: Totals, levels: int) -> Totals:
    """The totals of two sets of records, lane by lane."""
    heaps = {quantity: Heap.of(a[quantity]) + Heap.of(b[quantity]) for quantity in a if not quantity.is_maximum}
    maxima = {quantity: maximum(a[quantity], b[quantity]) for quantity in a if quantity.is_maximum}
    return _added_up(heaps, levels) | maxima


def _released(plan: Plan, totals: Totals, levels: int) -> Totals:
    """Sums of distances would tell the owner the count or the mean, so they become what was asked for."""
    count, heaps, results = totals[COUNT], {}, {}

    def less(quantity: Quantity, factor: int, number: Bits) -> Heap:
        summands = [(1, Signed.of(totals[quantity])), (-factor, Signed.of(number))]
        return Signed.combined(summands, count.lanes).heap(quantity.width(levels))

    for quantity in plan.quantities:
        kind, x, y, *_ = quantity
        if kind == "spread":
            sums = totals[Quantity("sum", x)], totals[Quantity("sum", y)]
            crossed = (Heap.square(sums[0]) if x == y else Heap.product(*sums)).negated(quantity.width(levels))
            heaps[quantity] = Heap.product(count, totals[Quantity("products", x, y)]) + crossed
        elif kind == "sum" and x.signed:
            heaps[quantity] = less(quantity, 1 << x.bits - 1, count)
        elif kind == "increase":
            heaps[quantity] = less(quantity, (1 << x.bits) - 1, totals[DEVICES])
        elif quantity.is_maximum:
            results[quantity] = _flip_sign(~totals[quantity] if kind == "min" else totals[quantity], x)
    return totals | results | _added_up(heaps, levels)


def slots_of(plan: Plan, totals: Totals, levels: int) -> Bits:
    """A slot for each group. It is zero unless the group has enough records and devices."""
    totals = {quantity: rows.fit(quantity.width(levels)) for quantity, rows in totals.items()}
    released = at_least(totals[COUNT], plan.min_records)
    if plan.min_devices > 1:
        released &= at_least(totals[DEVICES], plan.min_devices)
    results = _released(plan, totals, levels)
    values = Bits.join(results[quantity] for quantity in plan.quantities).where(released)
    return Bits.join([released, values]).fit(8 * slot_bytes(plan.quantities, levels))
