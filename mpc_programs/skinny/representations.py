"""Chooses the form of SKINNY's key and rounds by the representation of their circuit."""

from collections.abc import Sequence

from mpc_programs.ciphers import Key
from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.cells import in_cells
from mpc_programs.circuit.gadgets.tables import circuit_of
from mpc_programs.skinny import tables
from mpc_programs.skinny.cells import CellRounds
from mpc_programs.skinny.rounds import Cells, Rounds


def has_tables(block_bytes: int) -> bool:
    return block_bytes == tables.BLOCK_BYTES


def expanded(block_bytes: int, key: Bits, forward: int, backward: int) -> Key:
    """For a cipher that goes through at most so many rounds in each direction."""
    if has_tables(block_bytes) and (circuit := circuit_of(key)):
        return tables.expand(circuit, key, forward, backward)
    return [key]


def rounds_for(block_bytes: int, key: Key, tweak: Bits, constants: Sequence[Cells]) -> Rounds:
    if has_tables(block_bytes) and (circuit := circuit_of(*key, tweak)):
        return tables.TableRounds(circuit, key, tweak, constants)
    tweakey = Bits.join([*key, tweak])
    return (CellRounds if in_cells(tweakey) else Rounds)(block_bytes, tweakey, constants)
