"""PMAC1 (Rogaway, ASIACRYPT 2004) on a tweakable cipher with 16-byte blocks and tweaks."""

import numpy as np

from mpc_programs.ciphers import Keys, TweakableCipher
from mpc_programs.circuit import Bits, Pieces, Text
from mpc_programs.macs import blocks
from mpc_programs.modes import Mac


class Pmac1(Mac):
    def __init__(self, cipher: TweakableCipher) -> None:
        self.cipher = cipher

    def _call(self, keys: Keys, pieces: Pieces, block: Bits) -> Bits:
        domain = np.where(pieces.last, 3 + pieces.short, 2)
        fields = [Bits.zeros(104, len(pieces)), Bits.little_endian(pieces.number + 1, 2), Bits.little_endian(domain, 1)]
        return self.cipher.encrypt(keys.at(pieces.record), Bits.join(fields), block)

    def tag(self, keys: Keys, nonce: Bits, message: Text) -> Bits:
        keys = keys.derive(self.cipher.expand)
        pieces = blocks.cut(message, self.cipher.block_bytes)
        body, last = pieces[~pieces.last], pieces[pieces.last]
        total = blocks.read(last, message)
        if len(body):
            total ^= self._call(keys, body, body.read(message)).fold(body.record, len(last))
        return self._call(keys, last, total)
