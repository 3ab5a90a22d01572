"""AES-256 (FIPS 197): the rounds of AES-128 under a longer key schedule. It has no form in cells."""

from mpc_programs.aes import BLOCK_BYTES, encrypt, next_words
from mpc_programs.aes.state import ROUND_CONSTANTS, load
from mpc_programs.ciphers import Key
from mpc_programs.circuit import Bits
from mpc_programs.circuit.export.replay import replayed

_ROUNDS = 14


@replayed
def expand(key: Bits) -> Key:
    """Fifteen round keys, as states. Every second one comes without a rotation or a constant."""
    blocks = [half.split(4) for half in key.split(2)]
    for step in range(_ROUNDS - 1):
        blocks.append(next_words(blocks[-2], blocks[-1][3], None if step % 2 else ROUND_CONSTANTS[step // 2]))
    return [load(Bits.join(words)) for words in blocks]


class Aes256:
    """As a `BlockCipher`."""

    block_bytes = BLOCK_BYTES
    expand = staticmethod(expand)
    encrypt = staticmethod(encrypt)


AES_256 = Aes256()
