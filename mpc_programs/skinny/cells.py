"""SKINNY's rounds as the Eevee paper computes them: linear layers on cells, and each S-box on the cell's bits.

A state of 16 rows is cells. A longer one is bit planes, as it is until it has passed its first secret S-box.
"""

from collections.abc import Sequence

from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.cells import Embedding, constants, in_cells
from mpc_programs.skinny.rounds import Cells, Rounds
from mpc_programs.skinny.sbox import substitute

CELL_DEGREE = 40  # the smallest field that gives MASCOT's MACs 40 bits of security


def _s4_inverse_stepwise(ny0: Bits, ny1: Bits, ny2: Bits, ny3: Bits) -> list[Bits]:
    """The paper's inverse, of depth 4."""
    nx1 = ny0 ^ ny3 & ny2
    nx2 = ny1 ^ nx1 & ny3
    nx3 = ny2 ^ nx2 & nx1
    nx0 = ny3 ^ nx3 & nx2
    return [nx0, nx1, nx2, nx3]


def _is_packed(state: Bits) -> bool:
    return len(state) == 16


class CellRounds(Rounds):
    def __init__(self, block_bytes: int, tweakey: Bits, constants: Sequence[Cells]) -> None:
        super().__init__(block_bytes, tweakey, constants)
        self._embedding = Embedding(self._cell_bits)

    def _planes(self, state: Bits) -> Bits:
        return self._embedding.unpack(state) if _is_packed(state) else state

    def store(self, state: Bits) -> Bits:
        return super().store(self._planes(state))

    def add_constant(self, state: Bits, cells: Cells) -> Bits:
        return state ^ constants(state, cells) if _is_packed(state) else super().add_constant(state, cells)

    def _substitute(self, state: Bits, inverse: bool) -> Bits:
        planes = self._planes(state)
        if inverse and self._cell_bits == 4 and state.target.optimize == "gates":
            return ~Bits.join(_s4_inverse_stepwise(*(~planes).settled().split(4)))
        return substitute(planes, inverse)

    def _for_linear_layer(self, state: Bits) -> Bits:
        return self._embedding.pack(state) if in_cells(state) else state

    def _round_tweakey(self, state: Bits, number: int) -> Bits:
        planes = super()._round_tweakey(state, number)
        return self._embedding.pack(planes) if _is_packed(state) else planes
