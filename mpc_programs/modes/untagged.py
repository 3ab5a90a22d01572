"""Counter mode on AES-128 with no tag, as some protocols have it. Every well-formed record is accepted."""

from abc import abstractmethod

from mpc_programs.aes import AES_128, BLOCK_BYTES
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.modes import Framed, add_keystream


class Untagged(Framed):
    @abstractmethod
    def counter_blocks(self, nonce: Bits, pieces: Pieces) -> Bits: ...

    def _add_keystream(self, keys: Keys, nonce: Bits, text: Text) -> SlicedText:
        if not len(pieces := Pieces.cut(text.lengths, BLOCK_BYTES)):
            return SlicedText(text.lengths, [])
        key = keys.derive(AES_128.expand).at(pieces.record)
        return add_keystream(text, pieces, AES_128.encrypt(key, self.counter_blocks(nonce, pieces)))

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        return self._add_keystream(keys, nonce, message), Bits.zeros(0, nonce.lanes)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        return self._add_keystream(keys, nonce, ciphertext), ~Bits.zeros(1, nonce.lanes)
