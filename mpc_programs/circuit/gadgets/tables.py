"""The representation `tables`: a layer of 16 four-bit S-boxes is one masked opening and 16 look-ups.

The idea is TinyTable's (Damgård et al., CRYPTO 2017; Keller et al., ACNS 2017). As under `cells`, a wire is an element
of a binary field. A *word* is an element below x^64, whose cell i is its coefficients 4 i to 4 i + 3. A word's *planes*
are 64 rows of bits, where row 16 j + i is bit j of cell i. docs/reference/representations.md argues why nothing leaks.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import xor
from typing import NamedTuple, TypeAlias

import numpy as np

from mpc_programs.circuit.gadgets.cells import combine, constants, split
from mpc_programs.circuit.gadgets.masked import Monomial, normal_form
from mpc_programs.circuit.ir.bits import Bits
from mpc_programs.circuit.ir.effects import keep_shares
from mpc_programs.circuit.ir.graph import Circuit, Code, Op, Target
from mpc_programs.circuit.ir.packing import WORD, Indices, Planes
from mpc_programs.circuit.ir.program import Program
from mpc_programs.circuit.ir.schedule import schedule

CELL_BITS, CELLS, ENTRIES = 4, 16, 16
MASK, TABLES = "mask", "tables"  # what a maker keeps

Weights: TypeAlias = tuple[int, ...]  # a linear map: the word that each row adds if it is set

_POSITIONS = (np.arange(CELL_BITS)[:, None] + CELL_BITS * np.arange(CELLS)).ravel()
IN_PLACE: Weights = tuple(1 << position for position in _POSITIONS.tolist())
# Sums of distinct powers of 3. Twice one of them is not the sum of two others.
_APART = np.array([int(f"{cell:b}", 3) for cell in range(CELLS)])


class Layer(NamedTuple):
    """An S-box on every cell, and then a linear map of the planes."""

    box: tuple[int, ...]
    weights: Weights


_ANY_IN_CELL = Layer((0, *[1] * (ENTRIES - 1)), (*(1 << cell for cell in range(CELLS)), *[0] * (WORD - CELLS)))


def circuit_of(*parts: Bits) -> Circuit | None:
    """Their circuit, if work on them is done with tables. That on public bits is not, nor is the key check."""
    return next(
        (part.circuit for part in parts if part.circuit and part.circuit.preparation and not part.is_public), None
    )


def words_on_host(bits: Bits, weights: Sequence[int]) -> Planes:
    words: Planes = np.bitwise_xor.reduce(bits.to_flags() * np.array(weights, np.uint64)[:, None])
    return words


def pack(circuit: Circuit, rows: Bits, weights: Sequence[int]) -> Bits:
    """One word: the sum of the rows, each times its weight."""
    if not rows.is_public:
        return combine(rows, weights)
    op = Op(Code.PUBLIC_WORD, rows.lanes, 1, clear=True)
    return Bits.of_wires(circuit, circuit.add(op, words_on_host(rows, weights)), rows.lanes)


def _unmasked(circuit: Circuit, opened: Indices, positions: Indices, mask: Bits) -> Bits:
    """Shared coefficients of an element that was opened under a mask, which has these bits at these positions."""
    coefficients = split(circuit, opened, mask.lanes, int(positions.max()) + 1)[positions]
    return Bits.of_wires(circuit, circuit.gates(Code.XOR, mask.lanes, mask.wires(circuit), coefficients), mask.lanes)


def _products(circuit: Circuit, a: Bits, b: Bits) -> Bits:
    """The ANDs of 16 pairs of bits for one triple, which costs as much as hundreds of random bits.

    The bits are coefficients so far apart that no other term of the product meets a wanted one. The others are secret
    too, so the mask covers all.
    """
    spread = [1 << position for position in _APART.tolist()]
    mask = Bits.random(circuit, 2 * int(_APART[-1]) + 1, a.lanes)
    hidden = combine(a, spread) & combine(b, spread) ^ combine(mask, [1 << bit for bit in range(len(mask))])
    return _unmasked(circuit, hidden.opened().wires(circuit), 2 * _APART, mask[2 * _APART])


def _entries(circuit: Circuit, layer: Layer, mask: Bits) -> Bits:
    """Row 16 c + i is what cell i adds to the layer's result if it is opened as c: a polynomial in its mask."""
    value: dict[Monomial, Bits] = {(bit,): plane for bit, plane in enumerate(mask.split(CELL_BITS))}
    zero = Bits.zeros(CELLS, mask.lanes)
    value[()] = ~zero

    def product(monomial: Monomial) -> Bits:
        if monomial not in value:
            half = len(monomial) // 2
            value[monomial] = _products(circuit, product(monomial[:half]), product(monomial[half:]))
        return value[monomial]

    entries = []
    for opened in range(ENTRIES):
        outputs = np.array(layer.box)[np.arange(ENTRIES) ^ opened] >> np.arange(CELL_BITS)[:, None] & 1
        planes = Bits.join(reduce(xor, map(product, monomials), zero) for monomials in normal_form(outputs == 1))
        entries.append(reduce(xor, (planes & constants(planes, layer.weights)).split(CELL_BITS)))
    return Bits.join(entries)


@cache
def _maker(layer: Layer | None) -> Program:
    circuit = Circuit(Target("tables"))
    mask = Bits.random(circuit, WORD, 1)
    word = combine(mask, IN_PLACE)
    keep_shares(circuit, MASK, word if layer else Bits.join([word, mask]))
    if layer:
        keep_shares(circuit, TABLES, _entries(circuit, layer, mask))
    return schedule(circuit)


def maker(op: Op) -> Program:
    """What makes one lane of a PREPARED: a program without inputs. It keeps the op's wires as MASK, and any TABLES."""
    recipe = op.values[1:]
    return _maker(Layer(recipe[:ENTRIES], recipe[ENTRIES:]) if recipe else None)


def tables_in(program: Program) -> int:
    return CELLS * sum(op.lanes for op, _, _ in program.instructions() if op.code is Code.LOOKUP)


def _open(circuit: Circuit, word: Bits, layer: Layer | None) -> tuple[Indices, Bits]:
    """The word opened under a fresh mask, and that mask. It has tables for the layer, or else is followed by planes."""
    program, lanes = _maker(layer), word.lanes
    values = (program.and_gates(), *layer.box, *layer.weights) if layer else (0,)
    op = Op(Code.PREPARED, lanes, 1 if layer else 1 + WORD, label=program.digest.hex(), values=values)
    mask = Bits.of_wires(circuit, circuit.add(op), lanes)
    return circuit.gates(Code.OPEN_WORD, lanes, (word ^ mask[0]).wires(circuit), clear=True), mask


def look_up(circuit: Circuit, word: Bits, layer: Layer) -> Bits:
    """The word after a layer, in one round."""
    opened, mask = _open(circuit, word, layer)
    return Bits.of_wires(circuit, circuit.gates(Code.LOOKUP, word.lanes, opened, mask.wires(circuit)), word.lanes)


def unpack(circuit: Circuit, word: Bits) -> Bits:
    """The planes of a word, in one round."""
    opened, mask = _open(circuit, word, None)
    return _unmasked(circuit, opened, _POSITIONS, mask[1:])


def any_set(circuit: Circuit, bits: Bits) -> Bits:
    """One row: the OR of all rows. Each round leaves a quarter of the bits."""
    left, rows, width = len(bits), bits, 1
    while left > 1:
        weights = [1 << shift for shift in range(0, WORD, width)]
        groups = (rows[start : start + len(weights)] for start in range(0, len(rows), len(weights)))
        words = (pack(circuit, group, weights[: len(group)]) for group in groups)
        rows = Bits.join(look_up(circuit, word, _ANY_IN_CELL) for word in words)
        left, width = -(-left // CELL_BITS), CELLS
    return rows
