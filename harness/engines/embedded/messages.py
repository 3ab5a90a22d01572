"""How the bits of a round lie in its message, which is the same whatever runs a party's gates."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.circuit.ir.program import Instruction, Step

Octets: TypeAlias = NDArray[np.uint8]

VERSION = b"messages 2"  # of this layout and of the use of the streams; parties that differ in it must not compute

_TILE_BYTES = 64  # an instruction's part is [tile, row, byte], and its last tile is only as wide as its lanes need


class Part(NamedTuple):
    instruction: Instruction
    offset: int


class Layout(NamedTuple):
    """First come XOR shares, which are masked. Then come openings, and last random shares, which are not sent."""

    parts: list[Part]
    masked: int  # where each of the three ends
    sent: int
    size: int

    @staticmethod
    def of(step: Step) -> "Layout":
        parts, ends, size = [], [], 0
        for codes in ((Code.INPUT, Code.AND), (Code.OPEN,), (Code.RANDOM,)):
            for instruction in step.exchange:
                if (op := instruction.op).code in codes:
                    parts.append(Part(instruction, size))
                    size += op.size * -(-op.lanes // 8)
            ends.append(size)
        return Layout(parts, *ends)


def pieces(message: Octets, part: Part, planes: Planes) -> list[tuple[Octets, Octets]]:
    """Pairs of views with the same bits: one into the message, and one into the planes."""
    rows, width = len(planes), -(-part.instruction.op.lanes // 8)
    whole, octets, start = width - width % _TILE_BYTES, planes.view(np.uint8), part.offset
    last: Octets = message[start + rows * whole : start + rows * width].reshape(rows, -1)
    found = [(last, octets[:, whole:width])]
    if whole:
        tiles = message[start : start + rows * whole].reshape(-1, rows, _TILE_BYTES).transpose(1, 0, 2)
        found.append((tiles, octets[:, :whole].reshape(tiles.shape)))
    return found


def put(message: Octets, part: Part, planes: Planes) -> None:
    for sent, held in pieces(message, part, planes):
        sent[:] = held


def get(message: Octets, part: Part, planes: Planes) -> None:
    for sent, held in pieces(message, part, planes):
        held[:] = sent


class Workspace:
    """Memory that serves run after run. The system takes longer to hand out new pages than the gates take."""

    def __init__(self) -> None:
        self._buffers: dict[str, Octets] = {}

    def room(self, name: str, size: int) -> Octets:
        """It starts on a cache line, and holds whatever its last use left."""
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers.pop(name, None)
            memory = np.empty(size + 64, np.uint8)
            self._buffers[name] = memory[-memory.ctypes.data % 64 :]
        return self._buffers[name][:size]
