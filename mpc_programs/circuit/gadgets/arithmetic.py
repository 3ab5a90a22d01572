"""Little-endian integers in few rounds: carry-save sums, products and comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.logic import select
from mpc_programs.circuit.ir.packing import Flags, Indices

_PLACES = 1 << 10  # set aside for each sum of a heap


def constant(value: int, rows: int, lanes: int) -> Bits:
    """The value modulo 2^rows."""
    return Bits.constant((value % (1 << rows)).to_bytes(-(-rows // 8), "little"), lanes)[:rows]


def greater(a: Bits, b: Bits) -> Bits:
    """One row that is set where a > b, in logarithmic depth."""
    above, same = a & ~b, ~(a ^ b)
    while len(above) > 1:
        paired = len(above) // 2 * 2
        low, high = slice(0, paired, 2), slice(1, paired, 2)
        above = Bits.join([above[high] ^ same[high] & above[low], above[paired:]])
        # Nothing lies below the lowest stretch, so nobody asks whether it is the same.
        same = Bits.join([Bits.zeros(1, a.lanes), same[high][1:] & same[low][1:], same[paired:]])
    return above


def at_least(a: Bits, bound: int) -> Bits:
    if not 0 < bound < 1 << len(a):
        return constant(bound <= 0, 1, a.lanes)
    return greater(a, constant(bound - 1, len(a), a.lanes))


def maximum(a: Bits, b: Bits) -> Bits:
    return select(greater(a, b), a, b)


@dataclass(frozen=True)
class Heap:
    """Sums whose carries are still pending: row i adds 2^place[i]. Adding heaps is free; `carried` shrinks them."""

    bits: Bits
    place: Indices

    @staticmethod
    def of(number: Bits, shift: int = 0) -> Heap:
        return Heap(number, np.arange(len(number)) + shift)

    @staticmethod
    def product(a: Bits, b: Bits) -> Heap:
        i, j = np.divmod(np.arange(len(a) * len(b)), len(b))
        return Heap(a[i] & b[j], i + j)

    @staticmethod
    def square(a: Bits) -> Heap:
        i, j = np.triu_indices(len(a), 1)
        return Heap(a, 2 * np.arange(len(a))) + Heap(a[i] & a[j], i + j + 1)

    @staticmethod
    def side_by_side(heaps: Sequence[Heap]) -> Heap:
        """Several sums in one heap, so that they share operations. `totals` parts them again."""
        places = [heap.place + number * _PLACES for number, heap in enumerate(heaps)]
        return Heap(Bits.join(heap.bits for heap in heaps), np.concatenate(places))

    def __add__(self, other: Heap) -> Heap:
        return Heap(Bits.join([self.bits, other.bits]), np.concatenate([self.place, other.place]))

    def negated(self, width: int) -> Heap:
        """Of a single sum, modulo 2^width."""
        return Signed(self.bits, self.place, np.ones(len(self.place), np.bool_)).heap(width)

    def take(self, index: Indices) -> Heap:
        return Heap(self.bits.take(index), self.place)

    @property
    def height(self) -> int:
        return int(np.bincount(self.place).max(initial=0))

    def _ranked(self) -> tuple[Indices, Indices, Indices]:
        """The rows in order of place, and for each how many of its place come before it and how many from it on."""
        order = np.argsort(self.place, kind="stable")
        place, position = self.place[order], np.arange(len(order))
        return order, position - np.searchsorted(place, place), np.searchsorted(place, place, "right") - position

    def carried(self, *, pairs: bool = False) -> Heap:
        """One layer of full adders. With `pairs`, half adders take two rows that are left over."""
        order, before, left = self._ranked()
        first = np.flatnonzero((before % 3 == 0) & (left >= 3 - pairs))
        if not len(first):
            return self
        padded = self.bits.fit(len(order) + 1)
        third = np.where(left[first] > 2, order[np.minimum(first + 2, len(order) - 1)], len(order))
        a, b, c = padded[order[first]], padded[order[first + 1]], padded[third]
        rest = np.setdiff1d(order, np.concatenate([order[first], order[first + 1], third]))
        place, differ = self.place[order[first]], a ^ c
        carries = Heap(c ^ differ & (b ^ c), place + 1)
        return Heap(self.bits[rest], self.place[rest]) + Heap(differ ^ b, place) + carries

    def lowered(self, height: int) -> Heap:
        heap = self
        while heap.height > height:
            heap = heap.carried()
        return heap

    def _two_rows(self, widths: Sequence[int]) -> tuple[Bits, Bits]:
        """Two numbers for each sum, one sum after the other, that add up to it modulo 2^width."""
        limits, starts = np.array(widths), np.cumsum([0, *widths])

        def cut(heap: Heap) -> Heap:
            kept = np.flatnonzero(heap.place % _PLACES < limits[heap.place // _PLACES])
            return Heap(heap.bits[kept], heap.place[kept])

        heap = cut(self)
        while heap.height > 2:
            heap = cut(heap.carried(pairs=True))
        order, before, _ = heap._ranked()
        number, place = np.divmod(heap.place[order], _PLACES)
        rows = np.full((2, starts[-1]), len(order))
        rows[before, starts[number] + place] = order
        padded = heap.bits.fit(len(order) + 1)
        return padded[rows[0]], padded[rows[1]]

    def totals(self, widths: Sequence[int]) -> list[Bits]:
        """Each sum modulo 2^width."""
        total = add(*self._two_rows(widths), np.concatenate([np.arange(width) for width in widths]))
        return [total[start:end] for start, end in pairwise(accumulate(widths, initial=0))]

    def top(self, width: int) -> Bits:
        """The last row of a single sum's total, which is its sign, at the price of a comparison."""
        a, b = self._two_rows([width])
        return a[-1] ^ b[-1] ^ greater(a[:-1], ~b[:-1]) if width > 1 else a ^ b


@dataclass(frozen=True)
class Signed:
    """A sum in which row i adds 2^place[i] or, where `negative` is set, subtracts it."""

    bits: Bits
    place: Indices
    negative: Flags

    @staticmethod
    def of(number: Bits, twos_complement: bool = False) -> Signed:
        place = np.arange(len(number))
        return Signed(number, place, (place == len(number) - 1) & twos_complement)

    @staticmethod
    def combined(summands: Sequence[tuple[int, Signed]], lanes: int) -> Signed:
        """Each number times its constant. The constants are written in non-adjacent form, which has fewest digits."""
        bits, places, signs = [Bits.zeros(0, lanes)], [np.zeros(0, np.int64)], [np.zeros(0, np.bool_)]
        for factor, number in summands:
            for shift in range(abs(factor).bit_length() + 1):
                if digit := factor % 2 and 2 - factor % 4:
                    bits.append(number.bits)
                    places.append(number.place + shift)
                    signs.append(number.negative ^ (digit < 0))
                factor = (factor - digit) // 2
        return Signed(Bits.join(bits), np.concatenate(places), np.concatenate(signs))

    def __mul__(self, other: Signed) -> Signed:
        i, j = np.divmod(np.arange(len(self.bits) * len(other.bits)), len(other.bits))
        return Signed(
            self.bits[i] & other.bits[j], self.place[i] + other.place[j], self.negative[i] ^ other.negative[j]
        )

    def heap(self, width: int, offset: int = 0) -> Heap:
        """With the offset, modulo 2^width. Subtracting a bit b is adding (1 - b) - 1."""
        offset -= sum(1 << place for place in self.place[self.negative].tolist())
        ones = np.flatnonzero([offset >> place & 1 for place in range(width)])
        return Heap(self.bits.flip(self.negative), self.place) + Heap(~Bits.zeros(len(ones), self.bits.lanes), ones)


def add(a: Bits, b: Bits, place: Indices) -> Bits:
    """Sklansky's adder, of logarithmic depth, on several numbers at once. `place` is each row's within its number."""
    rows = np.arange(len(a))
    carryless = a ^ b
    generates, propagates = a & b, carryless

    def replaced(bits: Bits, chosen: Indices, new: Bits) -> Bits:
        index = rows.copy()
        index[chosen] = len(rows) + np.arange(len(chosen))
        return Bits.join([bits, new])[index]

    for stage in range(int(place.max()).bit_length()):
        upper = np.flatnonzero(place >> stage & 1)
        lower = upper - place[upper] % (1 << stage) - 1  # the top row of the half below
        generates = replaced(generates, upper, generates[upper] ^ propagates[upper] & generates[lower])
        needed = place[upper] >> stage > 1
        propagates = replaced(propagates, upper[needed], propagates[upper[needed]] & propagates[lower[needed]])
    return carryless ^ generates.fit(len(rows) + 1)[np.where(place > 0, rows - 1, len(rows))]
