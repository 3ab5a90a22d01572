"""Where the kernel keeps wires. A place from 0 up exists once for each tile. One below 0 serves all tiles in turn, so
it stays in the cache, and holds a wire that no later segment reads."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mpc_programs.circuit.ir.packing import WORD, Indices

Places: TypeAlias = NDArray[np.int32]

TILE_LANES = 512
_FEW_LANES = 4 * TILE_LANES  # up to here, choosing places takes longer than it saves


def place_bytes(lanes: int) -> int:
    return 2 * (WORD if lanes <= WORD else TILE_LANES) // 8


def is_wide(lanes: int) -> bool:
    return lanes > _FEW_LANES


class Tiles:
    """All wires with one number of lanes, each at its slot in the program."""

    def __init__(self, slots: int) -> None:
        self.own, self.shared = slots, 0  # the places from 0 up, and below
        self._lists: dict[object, Places] = {}

    def begin_instruction(self, segment: int) -> None:
        """Instructions come in the order in which they run."""

    def read(self, slots: Indices, first: int) -> Places:
        """The places are final after `settle`. Equal lists may be one object."""
        if (key := (id(slots), first)) not in self._lists:
            self._lists[key] = (slots + first).astype(np.int32)
        return self._lists[key]

    def write(self, first: int, rows: int) -> Places:
        if (key := range(first, first + rows)) not in self._lists:
            self._lists[key] = np.arange(first, first + rows, dtype=np.int32)
        return self._lists[key]

    def rewrite(self, first: int, rows: int) -> Places:
        """For wires that are changed where they are."""
        return self.write(first, rows)

    def settle(self) -> None:
        """After the last instruction."""


class WideTiles(Tiles):
    """Memory is slower than the gates, so each wire takes the place that was freed last, which is still in the cache.

    Until `settle`, the lists hold the numbers of wires, in the order in which they are written.
    """

    def __init__(self, slots: int) -> None:
        self._wire_at, self._wires = np.zeros(slots, np.int32), 0
        self._segments: list[int] = []  # by instruction
        self._uses: list[tuple[int, Places]] = []

    def _used(self, wires: Places) -> Places:
        self._uses.append((len(self._segments) - 1, wires))
        return wires

    def begin_instruction(self, segment: int) -> None:
        self._segments.append(segment)

    def read(self, slots: Indices, first: int) -> Places:
        return self._used(self._wire_at[first:].take(slots))

    def write(self, first: int, rows: int) -> Places:
        self._wires += rows
        self._wire_at[first : first + rows] = wires = np.arange(self._wires - rows, self._wires, dtype=np.int32)
        return self._used(wires)

    def rewrite(self, first: int, rows: int) -> Places:
        return self._used(self._wire_at[first : first + rows].copy())

    def settle(self) -> None:
        instructions, lists = zip(*self._uses, strict=True)
        wires, times = np.concatenate(lists), np.repeat(instructions, list(map(len, lists)))
        first, last = np.full(self._wires, len(self._segments)), np.zeros(self._wires, np.int64)
        np.minimum.at(first, wires, times)
        np.maximum.at(last, wires, times)
        segments, places = np.array(self._segments), np.empty(self._wires, np.int32)
        lasting = segments[first] != segments[last]
        places[lasting] = own = _allocate(first[lasting], last[lasting])
        places[~lasting] = shared = ~_allocate(first[~lasting], last[~lasting])
        self.own, self.shared = int(own.max(initial=-1)) + 1, -int(shared.min(initial=0))
        for each in lists:
            places.take(each, out=each)


def _allocate(first: Indices, last: Indices) -> Places:
    """A place for each span of instructions. It is free again once the last of them is over."""
    count, used = len(first), 0
    places, free = [0] * count, list[int]()
    # An event below `count` starts a span. Spans end in reverse, so that places are taken in rising order.
    for event in np.argsort(np.concatenate([2 * first, 2 * last[::-1] + 1]), kind="stable").tolist():
        if event >= count:
            free.append(places[count - 1 - event])
        elif free:
            places[event] = free.pop()
        else:
            places[event], used = used, used + 1
    return np.array(places, np.int32)
