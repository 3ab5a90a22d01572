"""GCM (NIST SP 800-38D), with a nonce of any size and a tag of up to 16 bytes."""

import numpy as np

from mpc_programs.aes import AES_128, BLOCK_BYTES
from mpc_programs.aes.ghash import ghash
from mpc_programs.ciphers import BlockCipher, Keys, with_blocks
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.circuit.gadgets.counter import advance
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.circuit.gadgets.stacking import stack, unstack
from mpc_programs.modes import Aead, add_keystream

NONCE_BYTES = 12  # a nonce of this size starts the counter blocks as it is


def counter_blocks(nonce: Bits, pieces: Pieces) -> Bits:
    """For the pieces of the messages, under a nonce of 12 bytes."""
    return Bits.join([nonce.take(pieces.record), Bits.big_endian(pieces.number + 2, 4)])


def _hash(keys: Keys, hash_key: Bits, first: Text, second: Text) -> Bits:
    lengths = Bits.join(Bits.big_endian(8 * text.lengths, 8) for text in (first, second))
    return ghash(hash_key, keys.device, [first, second, SlicedText.whole(lengths)])


class Gcm(Aead):
    least_full_tag = 12  # appendix C limits the use of shorter ones

    def __init__(self, cipher: BlockCipher = AES_128, tag_bytes: int = BLOCK_BYTES) -> None:
        self.cipher, self.tag_bytes = with_blocks(cipher, "GCM", BLOCK_BYTES), tag_bytes

    def _in_one_layer(self, keys: Keys, nonce: Bits, pieces: Pieces) -> list[Bits]:
        """The hash key by device, the tag's mask by record, and the keystream by piece."""
        inputs = [
            Bits.zeros(8 * BLOCK_BYTES, keys.devices),
            Bits.join([nonce, Bits.big_endian(np.ones(nonce.lanes, np.int64), 4)]),
            counter_blocks(nonce, pieces),
        ]
        devices = np.concatenate([np.arange(keys.devices), keys.device, keys.device[pieces.record]])
        return unstack(self.cipher.encrypt(Keys(keys.parts, devices).at(), stack(inputs)), inputs)

    def _in_two_layers(self, keys: Keys, nonce: Bits, pieces: Pieces) -> list[Bits]:
        """The same where the counter starts at a hash of the nonce. That stays secret: it would give away its key."""
        hash_key = self.cipher.encrypt(keys.parts, Bits.zeros(8 * BLOCK_BYTES, keys.devices))
        records = np.arange(nonce.lanes)
        inputs = [_hash(keys, hash_key, SlicedText(0 * records, []), SlicedText.whole(nonce))]
        if len(pieces):
            start = inputs[0].take(pieces.record)
            counter = advance(start.bytes(-4).reverse_bytes(), pieces.number + 1).reverse_bytes()
            inputs.append(Bits.join([start.bytes(0, -4), counter]))
        else:
            inputs.append(Bits.zeros(8 * BLOCK_BYTES, 0))
        key = keys.at(np.concatenate([records, pieces.record]))
        return [hash_key, *unstack(self.cipher.encrypt(key, stack(inputs)), inputs)]

    def _add_keystream(self, keys: Keys, nonce: Bits, text: Text) -> tuple[SlicedText, Bits, Bits]:
        pieces = Pieces.cut(text.lengths, BLOCK_BYTES)
        calls = self._in_one_layer if len(nonce) == 8 * NONCE_BYTES else self._in_two_layers
        hash_key, mask, keystream = calls(keys.derive(self.cipher.expand), nonce, pieces)
        return add_keystream(text, pieces, keystream), hash_key, mask

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        ciphertext, hash_key, mask = self._add_keystream(keys, nonce, message)
        return ciphertext, (_hash(keys, hash_key, ad, ciphertext) ^ mask).bytes(0, self.tag_bytes)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        message, hash_key, mask = self._add_keystream(keys, nonce, ciphertext)
        return message, equal((_hash(keys, hash_key, ad, ciphertext) ^ mask).bytes(0, self.tag_bytes), tag)
