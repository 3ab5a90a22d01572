"""EAX (Bellare, Rogaway and Wagner, FSE 2004): counter mode with OMAC, on 64- or 128-bit blocks, with the full tag.

OMAC_t(X) = CMAC(t as a block || X);  the counter starts at OMAC_0(N);  tag = OMAC_0(N) ^ OMAC_1(A) ^ OMAC_2(C)
"""

import numpy as np

from mpc_programs.ciphers import BlockCipher, Keys, with_blocks
from mpc_programs.circuit import Bits, Pieces, SlicedText, Strings, Text
from mpc_programs.circuit.gadgets.counter import advance
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.macs import blocks
from mpc_programs.macs.cmac import chained
from mpc_programs.macs.subkeys import Subkeys, finish
from mpc_programs.modes import Aead, add_keystream

_DOMAINS = _NONCE, _AD, _CIPHERTEXT = range(3)


class _Batch:
    def __init__(self, cipher: BlockCipher, keys: Keys, nonce: Bits) -> None:
        self._cipher = cipher
        self._keys = keys.derive(cipher.expand)
        self._first_calls = Subkeys(self._keys, _DOMAINS, cipher=cipher)  # that on 0 is CMAC's mask too
        self._start = self._omac(_NONCE, SlicedText.whole(nonce))

    def _omac(self, domain: int, text: Text) -> Bits:
        width, records = self._cipher.block_bytes, np.arange(len(text.lengths))
        whole = Strings([domain.to_bytes(width, "big")] * len(records)) + text
        pieces = blocks.cut(whole, width)
        body, last = pieces[~pieces.last & (pieces.number > 0)], pieces[pieces.last]
        state = self._first_calls.at(domain, records).where(Bits.from_flags(last.number > 0))
        block = chained(self._cipher, self._keys, whole, body, state) ^ blocks.read(last, whole)
        return finish(self._keys, last, self._first_calls.at(0, records), block, self._cipher)

    def add_keystream(self, text: Text) -> SlicedText:
        pieces = Pieces.cut(text.lengths, self._cipher.block_bytes)
        if not len(pieces):
            return SlicedText(text.lengths, [])
        counter = advance(self._start.take(pieces.record).reverse_bytes(), pieces.number).reverse_bytes()
        keystream = self._cipher.encrypt(self._keys.at(pieces.record), counter)
        return add_keystream(text, pieces, keystream)

    def tag(self, ad: Text, ciphertext: Text) -> Bits:
        return self._start ^ self._omac(_AD, ad) ^ self._omac(_CIPHERTEXT, ciphertext)


class Eax(Aead):
    serial = True
    cell_degree = 0

    def __init__(self, cipher: BlockCipher) -> None:
        self.cipher = with_blocks(cipher, "EAX", 8, 16)

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        batch = _Batch(self.cipher, keys, nonce)
        ciphertext = batch.add_keystream(message)
        return ciphertext, batch.tag(ad, ciphertext)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        batch = _Batch(self.cipher, keys, nonce)
        return batch.add_keystream(ciphertext), equal(batch.tag(ad, ciphertext), tag)
