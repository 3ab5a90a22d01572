"""The representation `cells`: every secret wire is an element of GF(2^n), and a bit is the element 0 or 1.

A `Bits` row may therefore hold a whole cell. XOR, AND, `take` and `fold` are then the field's sum and product.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mpc_programs.circuit.ir.bits import Bits
from mpc_programs.circuit.ir.graph import Circuit, Code, Op
from mpc_programs.circuit.ir.packing import Indices


def in_cells(*parts: Bits) -> bool:
    """Whether work on these is done in cells. What is wholly public is always computed on the host, in bits."""
    return any(part.target.representation == "cells" and not part.is_public for part in parts)


def _circuit(bits: Bits) -> Circuit:
    if bits.circuit is None:
        raise ValueError("cells exist only in a circuit")
    return bits.circuit


def constants(like: Bits, values: Sequence[int]) -> Bits:
    """One row per value, in the circuit and lanes of `like`."""
    circuit = _circuit(like)
    literals = np.array([min(value, 2) for value in values], np.int64)
    if large := tuple(value for value in values if value > 1):
        literals[literals == 2] = 2 * circuit.constants(large, like.lanes, circuit.field)
    return Bits(like.lanes, None, literals, circuit)


def combine(parts: Bits, weights: Sequence[int]) -> Bits:
    """The sum of equally long parts, each times its weight."""
    count = len(parts) // len(weights)
    total = parts & constants(parts, [weight for weight in weights for _ in range(count)])
    while len(total) > count:
        half = len(total) // count // 2 * count
        total = Bits.join([total[:half] ^ total[half : 2 * half], total[2 * half :]])
    return total


def combine_clear(circuit: Circuit, wires: Indices, weights: Sequence[int], lanes: int, field: int) -> Indices:
    """Like `combine`, on clear wires that stay clear. There must be a power of two of weights."""
    count = len(wires) // len(weights)
    factors = circuit.constants(tuple(weight for weight in weights for _ in range(count)), lanes, field)
    total = circuit.gates(Code.MASK, lanes, wires, factors, clear=True, field=field)
    while len(total) > count:
        total = circuit.gates(Code.XOR, lanes, *np.split(total, 2), clear=True, field=field)
    return total


def split(circuit: Circuit, wires: Indices, lanes: int, planes: int = 0) -> Indices:
    """The lowest bit planes of clear elements, by default all."""
    return circuit.add(Op(Code.SPLIT, lanes, (planes or circuit.field) * len(wires), (wires,), clear=True))


@cache
def _coordinates(basis: tuple[int, ...]) -> tuple[int, ...]:
    """For each power of x, its coordinates in a basis of the whole field, by Gauss-Jordan elimination."""
    rows = [(element, 1 << number) for number, element in enumerate(basis)]
    for bit in range(len(rows)):
        pivot = next(n for n in range(bit, len(rows)) if rows[n][0] >> bit & 1)
        rows[bit], rows[pivot] = rows[pivot], rows[bit]
        element, origin = rows[bit]
        rows = [(a ^ element, b ^ origin) if n != bit and a >> bit & 1 else (a, b) for n, (a, b) in enumerate(rows)]
    return tuple(origin for _, origin in rows)


class Embedding:
    """Cells of `width` bits as polynomials of a degree below that."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.basis = [1 << bit for bit in range(width)]

    def shifts(self, degree: int) -> list[int]:
        """Factors that put cells side by side in one element, which they then fill."""
        return [1 << bit for bit in range(0, degree, self.width)]

    def joint_basis(self, degree: int) -> tuple[int, ...]:
        """Each shift times each element of the basis."""
        return tuple(1 << bit for bit in range(degree))

    def pack(self, planes: Bits) -> Bits:
        """Cells from their bit planes, least significant first. This is local."""
        return combine(planes, self.basis)

    def unpack(self, cells: Bits) -> Bits:
        """The bit planes of cells, in one round: the cells are opened under a mask of random shared bits.

        The opening precedes the MAC check. A party that lied in a product before can have moved a secret out of the
        cell's subspace, so cells are opened side by side, and the mask covers the whole field.
        """
        circuit, lanes = _circuit(cells), cells.lanes
        shifts = self.shifts(circuit.field)
        elements = -(-len(cells) // len(shifts))
        room = elements * len(shifts)
        mask = Bits.random(circuit, self.width * room, lanes)
        hidden = combine(cells.fit(room) ^ self.pack(mask), shifts).wires(circuit)
        bits = split(circuit, circuit.add(Op(Code.OPEN_MASKED, lanes, elements, (hidden,), clear=True)), lanes)
        if (basis := self.joint_basis(circuit.field)) != Embedding.joint_basis(self, circuit.field):
            bits = split(circuit, combine_clear(circuit, bits, _coordinates(basis), lanes, circuit.field), lanes)
        planes = bits.reshape(len(shifts), self.width, elements).transpose(1, 0, 2).reshape(self.width, room)
        used = np.arange(len(mask)).reshape(self.width, room)[:, : len(cells)]
        summands = mask[used.ravel()].wires(circuit), planes[:, : len(cells)].ravel()
        return Bits.of_wires(circuit, circuit.gates(Code.XOR, lanes, *summands), lanes)


def forced_to_bits(inputs: Bits) -> Bits:
    """A party can input any element. Afterwards all rows are bits, to which it has at most added a known shift."""
    return Embedding(1).unpack(inputs)
