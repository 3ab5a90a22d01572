"""ForkSkinny (Andreeva et al., ASIACRYPT 2019) with the tweakey key || tweak.

Leg 0 is the one without the branch constant: C0 in the ASIACRYPT and Eevee papers, C1 in the NIST submission.
"""

from dataclasses import dataclass

from mpc_programs.ciphers import Key
from mpc_programs.circuit import Bits
from mpc_programs.circuit.export.replay import replayed
from mpc_programs.skinny.cells import CELL_DEGREE
from mpc_programs.skinny.representations import expanded, has_tables, rounds_for
from mpc_programs.skinny.rounds import Rounds, round_constants

_BRANCH_CONSTANT = {
    8: tuple(bytes.fromhex("01 02 04 09 03 06 0d 0a 05 0b 07 0f 0e 0c 08 01")),
    16: tuple(bytes.fromhex("01 02 04 08 10 20 41 82 05 0a 14 28 51 a2 44 88")),
}


@dataclass(frozen=True)
class ForkSkinny:
    block_bytes: int
    tweak_bytes: int
    trunk_rounds: int
    leg_rounds: int

    cell_degree = CELL_DEGREE

    @property
    def has_tables(self) -> bool:
        return has_tables(self.block_bytes)

    @property
    def _leg0_end(self) -> int:
        return self.trunk_rounds + self.leg_rounds

    def expand(self, key: Bits) -> Key:
        return expanded(self.block_bytes, key, self._leg0_end + self.leg_rounds, self._leg0_end)

    def _rounds(self, key: Key, tweak: Bits) -> Rounds:
        constants = round_constants(self._leg0_end + self.leg_rounds, forked=True)
        return rounds_for(self.block_bytes, key, tweak, constants)

    def _leg1(self, rounds: Rounds, fork_state: Bits) -> Bits:
        state = rounds.add_constant(fork_state, _BRANCH_CONSTANT[self.block_bytes])
        return rounds.store(rounds.forward(state, self._leg0_end, self._leg0_end + self.leg_rounds))

    @replayed
    def encrypt(self, key: Key, tweak: Bits, block: Bits) -> Bits:
        rounds = self._rounds(key, tweak)
        return rounds.store(rounds.forward(rounds.load(block), 0, self._leg0_end))

    @replayed
    def fork(self, key: Key, tweak: Bits, block: Bits) -> tuple[Bits, Bits]:
        rounds = self._rounds(key, tweak)
        state = rounds.forward(rounds.load(block), 0, self.trunk_rounds)
        return rounds.store(rounds.forward(state, self.trunk_rounds, self._leg0_end)), self._leg1(rounds, state)

    @replayed
    def decrypt(self, key: Key, tweak: Bits, leg0: Bits) -> Bits:
        rounds = self._rounds(key, tweak)
        return rounds.store(rounds.backward(rounds.load(leg0), 0, self._leg0_end))

    @replayed
    def reconstruct(self, key: Key, tweak: Bits, leg0: Bits) -> tuple[Bits, Bits]:
        rounds = self._rounds(key, tweak)
        state = rounds.backward(rounds.load(leg0), self.trunk_rounds, self._leg0_end)
        return rounds.store(rounds.backward(state, 0, self.trunk_rounds)), self._leg1(rounds, state)


FORKSKINNY_64_192 = ForkSkinny(8, 8, 17, 23)
FORKSKINNY_128_256 = ForkSkinny(16, 16, 21, 27)
FORKSKINNY_128_384 = ForkSkinny(16, 32, 25, 31)
