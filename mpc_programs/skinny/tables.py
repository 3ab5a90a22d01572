"""SKINNY's rounds on 4-bit cells, with masked tables. Their contents come from running `Rounds` on public values.

The tweakey schedule is linear, so the key and the tweak each give a word for every round. Those of a key are made once
for its device, and those of a public tweak on the host.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mpc_programs.ciphers import Key
from mpc_programs.circuit import Bits, Circuit
from mpc_programs.circuit.gadgets import tables
from mpc_programs.circuit.gadgets.tables import CELL_BITS, CELLS, ENTRIES, IN_PLACE, Layer, Weights
from mpc_programs.circuit.ir.packing import WORD
from mpc_programs.skinny.rounds import Cells, Rounds, mix, unmix
from mpc_programs.skinny.sbox import substitute

BLOCK_BYTES = WORD // 8


@cache
def _weights(linear: Callable[[Bits], Bits]) -> Weights:
    return tuple(tables.words_on_host(linear(Bits.from_flags(np.eye(WORD, dtype=np.bool_))), IN_PLACE).tolist())


@cache
def _layer(inverse: bool) -> Layer:
    """From the input of one layer of S-boxes to that of the next, but for the tweakey."""
    planes = Bits.little_endian(np.arange(ENTRIES), 1)[np.repeat(np.arange(CELL_BITS), CELLS)]
    box = substitute(planes, inverse)[::CELLS].to_bytes().ravel()
    return Layer(tuple(box.tolist()), _weights(unmix if inverse else mix))


def _word(circuit: Circuit, planes: Bits, inverse: bool) -> Bits:
    """What a round's tweakey adds to the input of the next S-boxes. Going forward, it is mixed first."""
    return tables.pack(circuit, planes, IN_PLACE if inverse else _weights(mix))


def expand(circuit: Circuit, key: Bits, forward: int, backward: int) -> Key:
    """The key, and its words for so many rounds in each direction."""
    rounds, zero = Rounds(BLOCK_BYTES, key, ()), Bits.zeros(WORD, key.lanes)

    def words(count: int, inverse: bool) -> Bits:
        return Bits.join(_word(circuit, rounds.add_tweakey(zero, number), inverse) for number in range(count))

    return [key, words(forward, False), words(backward, True)]


class TableRounds(Rounds):
    """Between calls of `forward` and `backward`, a state is planes, as ever."""

    def __init__(self, circuit: Circuit, key: Key, tweak: Bits, constants: Sequence[Cells]) -> None:
        """A key that was not expanded is scheduled in every lane."""
        bits, *self._expanded = key
        if self._expanded:
            bits = Bits.zeros(len(bits), bits.lanes)
        super().__init__(BLOCK_BYTES, Bits.join([bits, tweak]), constants)
        self._circuit = circuit

    def _tweakey_word(self, lanes: int, number: int, inverse: bool) -> Bits:
        word = _word(self._circuit, self._add_round_tweakey(Bits.zeros(WORD, lanes), number), inverse)
        return word ^ self._expanded[inverse][number] if self._expanded else word

    def forward(self, state: Bits, start: int, stop: int) -> Bits:
        circuit = self._circuit
        word = tables.pack(circuit, state, IN_PLACE)
        for number in range(start, stop):
            word = tables.look_up(circuit, word, _layer(False)) ^ self._tweakey_word(word.lanes, number, False)
        return tables.unpack(circuit, word)

    def backward(self, state: Bits, start: int, stop: int) -> Bits:
        circuit = self._circuit
        word = tables.pack(circuit, state, _weights(unmix))
        for number in reversed(range(start, stop)):
            word = tables.look_up(circuit, word ^ self._tweakey_word(word.lanes, number, True), _layer(True))
        return mix(tables.unpack(circuit, word))  # the last tables have gone one step too far
