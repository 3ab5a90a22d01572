"""CMAC (RFC 4493, NIST SP 800-38B) with the full tag."""

from mpc_programs.aes import AES_128
from mpc_programs.ciphers import BlockCipher, Keys, with_blocks
from mpc_programs.circuit import Bits, Pieces, Text
from mpc_programs.circuit.gadgets.lanes import serially
from mpc_programs.macs import blocks
from mpc_programs.macs.subkeys import ChainKeys, Subkeys, finish
from mpc_programs.modes import Mac


def chained(cipher: BlockCipher, keys: Keys, text: Text, pieces: Pieces, state: Bits) -> Bits:
    """Each record's state after CBC over the given pieces of its text."""
    chain = ChainKeys(keys)

    def step(pieces: Pieces, state: Bits) -> Bits:
        return cipher.encrypt(chain.at(pieces.record), state ^ pieces.read(text))

    return serially(pieces, state, step)


def cmac(cipher: BlockCipher, keys: Keys, message: Text) -> Bits:
    """Under expanded keys."""
    pieces = blocks.cut(message, cipher.block_bytes)
    last = pieces[pieces.last]
    state = chained(cipher, keys, message, pieces[~pieces.last], Bits.zeros(8 * pieces.width, len(last)))
    mask = Subkeys(keys, [0], cipher=cipher).at(0, last.record)
    return finish(keys, last, mask, state ^ blocks.read(last, message), cipher)


class Cmac(Mac):
    serial = True
    cell_degree = 0

    def __init__(self, cipher: BlockCipher = AES_128) -> None:
        self.cipher = with_blocks(cipher, "CMAC", 8, 16)

    def tag(self, keys: Keys, nonce: Bits, message: Text) -> Bits:
        return cmac(self.cipher, keys.derive(self.cipher.expand), message)
