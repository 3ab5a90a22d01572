"""Counter mode followed by a MAC of the ciphertext (Rotaru, Smart and Stam, ToSC 2017), on a tweakable cipher."""

from abc import abstractmethod

from mpc_programs.ciphers import Keys, TweakableCipher
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.modes import Aead, add_keystream


class CounterThenMac(Aead):
    def __init__(self, cipher: TweakableCipher) -> None:
        self.cipher = cipher

    def keystream_tweak(self, counter: Indices) -> Bits:
        """Unlike a plain counter, it cannot run into the MAC's tweaks."""
        return Bits.join([Bits.little_endian(counter % 256, 9), Bits.little_endian(counter // 256, 7)])

    @abstractmethod
    def mac(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text) -> Bits: ...

    def _add_keystream(self, keys: Keys, nonce: Bits, text: Text) -> SlicedText:
        pieces = Pieces.cut(text.lengths, self.cipher.block_bytes)
        if not len(pieces):
            return SlicedText(text.lengths, [])
        tweak = self.keystream_tweak(pieces.number)
        keystream = self.cipher.encrypt(keys.at(pieces.record), tweak, nonce.take(pieces.record))
        return add_keystream(text, pieces, keystream)

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        keys = keys.derive(self.cipher.expand)
        ciphertext = self._add_keystream(keys, nonce, message)
        return ciphertext, self.mac(keys, nonce, ad, ciphertext)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        keys = keys.derive(self.cipher.expand)
        return self._add_keystream(keys, nonce, ciphertext), equal(self.mac(keys, nonce, ad, ciphertext), tag)
