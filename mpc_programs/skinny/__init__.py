"""SKINNY (Beierle et al., CRYPTO 2016) as a tweakable block cipher whose tweakey is key || tweak."""

from dataclasses import dataclass

from mpc_programs.ciphers import Key
from mpc_programs.circuit import Bits
from mpc_programs.circuit.export.replay import replayed
from mpc_programs.skinny.cells import CELL_DEGREE
from mpc_programs.skinny.representations import expanded, has_tables, rounds_for
from mpc_programs.skinny.rounds import Rounds, round_constants


@dataclass(frozen=True)
class Skinny:
    block_bytes: int
    tweak_bytes: int
    rounds: int

    cell_degree = CELL_DEGREE

    @property
    def has_tables(self) -> bool:
        return has_tables(self.block_bytes)

    def expand(self, key: Bits) -> Key:
        return expanded(self.block_bytes, key, self.rounds, self.rounds)

    def _rounds(self, key: Key, tweak: Bits) -> Rounds:
        return rounds_for(self.block_bytes, key, tweak, round_constants(self.rounds, forked=False))

    @replayed
    def encrypt(self, key: Key, tweak: Bits, block: Bits) -> Bits:
        rounds = self._rounds(key, tweak)
        return rounds.store(rounds.forward(rounds.load(block), 0, self.rounds))

    @replayed
    def decrypt(self, key: Key, tweak: Bits, block: Bits) -> Bits:
        rounds = self._rounds(key, tweak)
        return rounds.store(rounds.backward(rounds.load(block), 0, self.rounds))


SKINNY_64_192 = Skinny(8, 8, 40)
SKINNY_128_256 = Skinny(16, 16, 48)
SKINNY_128_384 = Skinny(16, 32, 56)
