"""Where the kernel keeps wires, and which of them go to memory and back between segments.

The gates of all tiles with the same lanes run in one working tile, which stays in the cache. Most wires end there.
Only those that a later segment reads are saved. Sets of slots are the bits of an integer.
"""

from dataclasses import dataclass, field

import numpy as np

from mpc_programs.circuit.ir.packing import WORD, Indices

TILE_LANES = 512


def as_set(slots: Indices) -> int:
    flags = np.zeros(slots.max() + 1, np.bool_)
    flags[slots] = True
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _members(slots: int) -> list[int]:
    octets = np.frombuffer(slots.to_bytes(-(-slots.bit_length() // 8), "little"), np.uint8)
    members: list[int] = np.flatnonzero(np.unpackbits(octets, bitorder="little")).tolist()
    return members


@dataclass(slots=True)
class Segment:
    tiles: "Tiles"
    code: list[int] = field(default_factory=list)
    needs: int = 0  # the slots that it reads before it writes them
    writes: int = 0
    span: tuple[int, int] = 0, 0  # of its instructions in the plan
    restored: list[int] = field(default_factory=list)  # pairs of a working slot and a saved one
    saved: list[int] = field(default_factory=list)


class Tiles:
    """All wires with one number of lanes. If they fit one tile, nothing need be saved."""

    def __init__(self, lanes: int) -> None:
        self.lanes, self.count = lanes, -(-lanes // TILE_LANES)
        self.slot_bytes = 2 * (WORD if lanes <= WORD else TILE_LANES) // 8
        self.working_slots = self.saved_slots = 0
        self.segments: list[Segment] = []

    def place_saved_wires(self) -> None:
        """The place that was freed last is used first, because it is still in the cache."""
        alive_after, alive = [], 0
        for segment in reversed(self.segments):
            alive_after.append(alive)
            alive = alive & ~segment.writes | segment.needs
        home: dict[int, int] = {}
        free: list[int] = []
        for segment, alive in zip(self.segments, reversed(alive_after), strict=True):
            for slot in _members(segment.needs):
                segment.restored += slot, home[slot]
            free += map(home.pop, reversed(_members(segment.needs & (segment.writes | ~alive))))
            for slot in _members(segment.writes & alive):
                home[slot] = free.pop() if free else len(home)
                segment.saved += slot, home[slot]
        self.saved_slots = len(home) + len(free)
