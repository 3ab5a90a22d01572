"""The round function that SKINNY and ForkSkinny share.

A state is 4 or 8 bit planes of 16 cells each: row 16 j + i is bit j of cell i.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mpc_programs.circuit import Bits
from mpc_programs.circuit.ir.packing import Flags, Indices
from mpc_programs.skinny.sbox import substitute
from mpc_programs.skinny.tweakey import Tweakey

Cells = tuple[int, ...]

_SHIFT = (0, 1, 2, 3, 7, 4, 5, 6, 10, 11, 8, 9, 13, 14, 15, 12)
_UNSHIFT = (0, 1, 2, 3, 5, 6, 7, 4, 10, 11, 8, 9, 15, 12, 13, 14)


@cache
def round_constants(count: int, forked: bool) -> list[Cells]:
    """What each round adds to the 16 cells. ForkSkinny has a longer register and one more constant."""
    width = 7 if forked else 6
    register = 0
    constants: list[Cells] = []
    for _ in range(count):
        register = (register << 1 | (register >> (width - 1) ^ register >> (width - 2) ^ 1) & 1) % (1 << width)
        constants.append((register & 0xF, 0, 2 * forked, 0, register >> 4, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0))
    return constants


@cache
def _in_every_plane(cells: Cells, planes: int) -> Indices:
    return (16 * np.arange(planes)[:, None] + cells).ravel()


@cache
def _interleaved(parts: int, planes: int) -> Indices:
    """The row order that makes one state of equal parts joined one after the other."""
    return np.arange(16 * planes).reshape(parts, planes, -1).transpose(1, 0, 2).ravel()


@cache
def _as_planes(cells: Cells, cell_bits: int) -> Flags:
    return np.array([cell >> plane & 1 for plane in range(cell_bits) for cell in cells], np.bool_)


@cache
def _block_rows(cell_bits: int) -> Indices:
    """Where each row of a state is in a block of bytes. With 4-bit cells, the high nibble comes first."""
    cells = np.arange(16)
    return (np.arange(cell_bits)[:, None] + cell_bits * (cells ^ 1 if cell_bits == 4 else cells)).ravel()


def _select(state: Bits, cells: Sequence[int]) -> Bits:
    return state[_in_every_plane(tuple(cells), len(state) // 16)]


def _assemble(*parts: Bits) -> Bits:
    joined = Bits.join(parts)
    return joined[_interleaved(len(parts), len(joined) // 16)]


def mix(state: Bits) -> Bits:
    """ShiftRows and MixColumns."""
    a, b, c, d = (_select(state, _SHIFT[row : row + 4]) for row in range(0, 16, 4))
    a_c = a ^ c
    return _assemble(a_c ^ d, a, b ^ c, a_c)


def unmix(state: Bits) -> Bits:
    a, b, c, d = (_select(state, range(row, row + 4)) for row in range(0, 16, 4))
    b_d = b ^ d
    return _select(_assemble(b, b_d ^ c, b_d, a ^ d), _UNSHIFT)


class Rounds:
    """Rounds under one tweakey. Round r uses constants[r] and the tweakey after r updates."""

    def __init__(self, block_bytes: int, tweakey: Bits, constants: Sequence[Cells]) -> None:
        self._cell_bits = block_bytes // 2
        self._constants = constants
        words = tweakey.wired(tweakey.circuit).split(len(tweakey) // (8 * block_bytes))
        self._tweakey = Tweakey([self.load(word) for word in words])

    def load(self, block: Bits) -> Bits:
        return block[_block_rows(self._cell_bits)]

    def store(self, state: Bits) -> Bits:
        return state[np.argsort(_block_rows(self._cell_bits))]

    def add_constant(self, state: Bits, cells: Cells) -> Bits:
        return state.flip(_as_planes(cells, self._cell_bits))

    def _substitute(self, state: Bits, inverse: bool) -> Bits:
        return substitute(state, inverse)

    def _for_linear_layer(self, state: Bits) -> Bits:
        return state

    def _round_tweakey(self, state: Bits, number: int) -> Bits:
        """In the form that the state has."""
        return self._tweakey.for_round(number)

    def add_tweakey(self, state: Bits, number: int) -> Bits:
        upper = _select(state, range(8)) ^ self._round_tweakey(state, number)
        return _assemble(upper, _select(state, range(8, 16)))

    def _add_round_tweakey(self, state: Bits, number: int) -> Bits:
        return self.add_tweakey(self.add_constant(state, self._constants[number]), number)

    def forward(self, state: Bits, start: int, stop: int) -> Bits:
        for number in range(start, stop):
            state = self._add_round_tweakey(self._for_linear_layer(self._substitute(state, inverse=False)), number)
            state = mix(state)
        return state

    def backward(self, state: Bits, start: int, stop: int) -> Bits:
        """Undo `forward` over the same rounds."""
        for number in reversed(range(start, stop)):
            state = unmix(self._for_linear_layer(state))
            state = self._substitute(self._add_round_tweakey(state, number), inverse=True)
        return state
