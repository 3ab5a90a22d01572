"""CCM (NIST SP 800-38C, RFC 3610): counter mode, and a CBC-MAC of the plaintext.

The chain over the associated data runs beside the keystream. The chain over the message has to wait for it.
"""

import numpy as np

from mpc_programs.aes import BLOCK_BYTES
from mpc_programs.ciphers import BlockCipher, Keys, with_blocks
from mpc_programs.circuit import Bits, Pieces, SlicedText, Strings, Text
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.circuit.gadgets.stacking import stack, unstack
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.macs.cmac import chained
from mpc_programs.modes import Aead, add_keystream

_LONG_AD = 0xFF00


def _length_prefix(length: int) -> bytes:
    return b"\xff\xfe" + length.to_bytes(4) if length >= _LONG_AD else length.to_bytes(2) if length else b""


def _block(flags: Indices, nonce: Bits, number: Indices) -> Bits:
    """The flags are joined by the width of the number, less one."""
    width = BLOCK_BYTES - 1 - len(nonce) // 8
    return Bits.join([Bits.big_endian(flags + width - 1, 1), nonce, Bits.big_endian(number, width)])


class _Batch:
    def __init__(self, mode: "Ccm", keys: Keys, nonce: Bits, ad: Text, lengths: Indices) -> None:
        self._mode, self._keys, self._ad = mode, keys.derive(mode.cipher.expand), ad
        self.pieces = pieces = Pieces.cut(lengths, BLOCK_BYTES)
        records = np.arange(nonce.lanes)
        inputs = [
            _block(64 * (ad.lengths > 0) + 4 * (mode.tag_bytes - 2), nonce, lengths),
            _block(0 * records, nonce, 0 * records),
            _block(0 * pieces.record, nonce.take(pieces.record), pieces.number + 1),
        ]
        key = self._keys.at(np.concatenate([records, records, pieces.record]))
        self._start, self._mask, self.keystream = unstack(mode.cipher.encrypt(key, stack(inputs)), inputs)

    def tag(self, message: Text) -> Bits:
        state = self._start
        for text in (Strings(list(map(_length_prefix, self._ad.lengths.tolist()))) + self._ad, message):
            state = chained(self._mode.cipher, self._keys, text, Pieces.cut(text.lengths, BLOCK_BYTES), state)
        return (state ^ self._mask).bytes(0, self._mode.tag_bytes)


class Ccm(Aead):
    serial = True
    cell_degree = 0

    def __init__(self, cipher: BlockCipher, tag_bytes: int = BLOCK_BYTES) -> None:
        self.cipher, self.tag_bytes = with_blocks(cipher, "CCM", BLOCK_BYTES), tag_bytes

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        batch = _Batch(self, keys, nonce, ad, message.lengths)
        return add_keystream(message, batch.pieces, batch.keystream), batch.tag(message)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        batch = _Batch(self, keys, nonce, ad, ciphertext.lengths)
        message = add_keystream(ciphertext, batch.pieces, batch.keystream)
        return message, equal(batch.tag(message), tag)
