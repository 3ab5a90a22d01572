"""AES-128 (FIPS 197), and the four-round hash that MT-MAC and PC-MAC build on."""

from itertools import accumulate
from operator import xor

from mpc_programs.aes import cells
from mpc_programs.aes.sbox import inverse_sub_bytes, sub_bytes
from mpc_programs.aes.state import (
    ROUND_CONSTANTS,
    inverse_mix_columns,
    inverse_shift_rows,
    load,
    mix_columns,
    shift_rows,
    store,
)
from mpc_programs.ciphers import Key
from mpc_programs.circuit import Bits
from mpc_programs.circuit.export.replay import replayed
from mpc_programs.circuit.gadgets.cells import in_cells

BLOCK_BYTES = 16
CELL_DEGREE = cells.CELL_DEGREE

_WORD_PLANES = [8 * byte + plane for plane in range(8) for byte in range(4)]
_WORD_BYTES = [4 * plane + byte for byte in range(4) for plane in range(8)]


def next_words(earlier: list[Bits], word: Bits, constant: int | None) -> list[Bits]:
    """Four words of a key schedule, from the four that lie one key's length back and the word just before them."""
    if constant is not None:
        word = Bits.join([word.bytes(1), word.bytes(0, 1)])
    word = sub_bytes(word[_WORD_PLANES])[_WORD_BYTES] ^ Bits.constant(bytes([constant or 0, 0, 0, 0]), word.lanes)
    return list(accumulate(earlier, xor, initial=word))[1:]


@replayed
def expand(key: Bits) -> Key:
    """Eleven round keys, as states. Each is ready in the same round as the S-box layer that it follows."""
    if in_cells(key):
        return cells.expand(key)
    words = key.split(4)
    round_keys = [load(key)]
    for constant in ROUND_CONSTANTS:
        words = next_words(words, words[3], constant)
        round_keys.append(load(Bits.join(words)))
    return round_keys


def full_round(state: Bits, round_key: Bits) -> Bits:
    return mix_columns(shift_rows(sub_bytes(state))) ^ round_key


@replayed
def encrypt(key: Key, block: Bits) -> Bits:
    if cells.are_cells(key):
        return cells.encrypt(key, block)
    state = load(block) ^ key[0]
    for round_key in key[1:-1]:
        state = full_round(state, round_key)
    return store(shift_rows(sub_bytes(state)) ^ key[-1])


@replayed
def decrypt(key: Key, block: Bits) -> Bits:
    if cells.are_cells(key):
        return cells.decrypt(key, block)
    state = inverse_sub_bytes(inverse_shift_rows(load(block) ^ key[-1]))
    for round_key in reversed(key[1:-1]):
        state = inverse_sub_bytes(inverse_shift_rows(inverse_mix_columns(state ^ round_key)))
    return store(state ^ key[0])


@replayed
def four_rounds(round_keys: list[Bits], block: Bits) -> Bits:
    """4rAES: three full rounds under three blocks of key, and one more S-box layer."""
    state = load(block)
    for round_key in round_keys:
        state = full_round(state, load(round_key))
    return store(sub_bytes(state))


class Aes128:
    """As a `BlockCipher`."""

    block_bytes = BLOCK_BYTES
    cell_degree = CELL_DEGREE
    expand = staticmethod(expand)
    encrypt = staticmethod(encrypt)


AES_128 = Aes128()
