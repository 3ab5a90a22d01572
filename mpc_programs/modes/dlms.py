"""The ciphered APDUs of DLMS/COSEM: GCM with a 12-byte tag, whose associated data holds a second key.

key = EK || AK;  nonce = system title || invocation counter;  a record's `ad` is the security control byte SC alone,
and GCM under EK gets SC || AK.
"""

import numpy as np

from mpc_programs.aes import BLOCK_BYTES
from mpc_programs.ciphers import BlockCipher, Keys
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.modes import Framed, gcm
from mpc_programs.modes.untagged import Untagged

TAG_BYTES = 12


def _split(keys: Keys, ad: Text) -> tuple[Keys, Text]:
    """GCM's key and associated data."""
    encryption, authentication = Bits.join(keys.parts).split(2)
    whole = Bits.join([ad.head(1), authentication.take(keys.device)])
    lengths = np.full(whole.lanes, len(whole) // 8)
    pieces = Pieces.cut(lengths, BLOCK_BYTES)
    count = len(pieces) // whole.lanes
    blocks = whole.fit(8 * BLOCK_BYTES * count).split(count)
    parts = [(pieces[pieces.number == number], block) for number, block in enumerate(blocks)]
    return Keys([encryption], keys.device), SlicedText(lengths, parts)


class Dlms(Framed):
    key_parts = ("encryption_key", "authentication_key")
    usual_ad_bytes = 1

    def __init__(self, cipher: BlockCipher, controls: bytes) -> None:
        """`controls` are the values of SC that mean this cipher, with encryption and authentication."""
        self._gcm, self._controls = gcm.Gcm(cipher, TAG_BYTES), controls
        self._rule = f"the associated data is the security control byte {controls.hex('/').replace('/', ' or ')}"

    def refusal(self, ad_length: int, message_length: int) -> str | None:
        return None if ad_length == 1 else self._rule

    def header_fault(self, nonce: bytes, ad: bytes, message_length: int) -> str | None:
        return None if len(ad) == 1 and ad in self._controls else f"{self._rule}, not {ad.hex()}"

    def as_header(self, nonce: bytes, ad: bytes) -> tuple[bytes, bytes]:
        return nonce, self._controls[: len(ad)]

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        keys, ad = _split(keys, ad)
        return self._gcm.encrypt(keys, nonce, ad, message)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        keys, ad = _split(keys, ad)
        return self._gcm.decrypt(keys, nonce, ad, ciphertext, tag)


class DlmsCtr(Untagged):
    """The same ciphertext, from a meter that only encrypts."""

    key_parts = ("encryption_key",)

    def counter_blocks(self, nonce: Bits, pieces: Pieces) -> Bits:
        return gcm.counter_blocks(nonce, pieces)
