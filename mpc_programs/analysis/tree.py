"""Sums, maxima and quantiles by group. Lanes merge in pairs, so depth grows with the logarithm of the largest group.

Who merges with whom is a run-time index list. The gates depend only on the number of levels.
"""

import numpy as np

from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.arithmetic import Heap, Signed, maximum
from mpc_programs.circuit.ir.packing import NO_LANE, Indices


class Tree:
    """For the group of each lane, numbered from 0 without gaps: the two lanes that each lane of a level merges."""

    def __init__(self, group: Indices) -> None:
        self.group = group
        self.levels: list[tuple[Indices, Indices]] = []
        lanes = np.argsort(group, kind="stable")
        group = group[lanes]
        while not self.levels or len(group) > group[-1] + 1:  # the first level also sorts
            first = np.flatnonzero((np.arange(len(group)) - np.searchsorted(group, group)) % 2 == 0)
            has_partner = np.append(group, NO_LANE)[first + 1] == group[first]
            self.levels.append((lanes[first], np.where(has_partner, np.append(lanes, 0)[first + 1], NO_LANE)))
            group, lanes = group[first], np.arange(len(first))

    def sums(self, heap: Heap) -> Heap:
        heap = heap.lowered(3)
        for left, right in self.levels:
            heap = (heap.take(left) + heap.take(right)).carried().carried()
        return heap

    def maxima(self, values: Bits) -> Bits:
        for left, right in self.levels:
            values = maximum(values.take(left), values.take(right))
        return values

    def quantiles(self, values: Bits, selected: Bits, numerator: int, denominator: int) -> Bits:
        """Of each group's n selected values, the one at place floor((n - 1) numerator / denominator) in rising order.

        Nothing is sorted. From the top, a bit of the answer is clear if enough values are at most what it then can be.
        """
        width = len(self.levels) + denominator.bit_length() + 2

        def count(lanes: Bits) -> Signed:
            return Signed.of(self.sums(Heap.of(lanes)).totals([len(self.levels) + 1])[0])

        size, below, level, answer = count(selected), Bits.zeros(1, values.lanes), selected, []
        for place in reversed(range(len(values))):
            clear = level & ~values[place]
            margin = Signed.combined([(denominator, count(below ^ clear)), (-numerator, size)], size.bits.lanes)
            answer.append(margin.heap(width, numerator - 1).top(width))
            is_set = answer[-1].take(self.group)
            below, level = below ^ clear & is_set, clear ^ level & is_set
        return Bits.join(reversed(answer))
