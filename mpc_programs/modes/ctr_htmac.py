"""CTR-HtMAC: the public parts of a record are hashed on the host, and one cipher call encrypts the hash."""

import hashlib
from collections.abc import Callable

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, SlicedText, Strings, Text
from mpc_programs.modes.ctr import CounterThenMac

HASH_INPUT = "hash"


def record_hash(nonce: bytes, ad: bytes, ciphertext: bytes) -> bytes:
    return hashlib.blake2s(nonce + len(ad).to_bytes(8, "little") + ad + ciphertext).digest()


def hash_records(function: Callable[[bytes, bytes, bytes], bytes], nonce: Bits, ad: Text, ciphertext: Text) -> Bits:
    """32 bytes per record. An exported circuit, whose records are not known, takes them as one more input."""
    if nonce.circuit is not None:
        return Bits.private(nonce.circuit, 256, [HASH_INPUT] * nonce.lanes)
    columns = (text.strings() for text in (SlicedText.whole(nonce), ad, ciphertext))
    return Strings([function(*record) for record in zip(*columns, strict=True)]).head(32)


class CtrHtmac(CounterThenMac):
    def mac(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text) -> Bits:
        digest = hash_records(record_hash, nonce, ad, ciphertext)
        tweak = Bits.join([Bits.constant(b"\x08\xff", nonce.lanes), digest.bytes(16, 30)])
        return self.cipher.encrypt(keys.at(), tweak, digest.bytes(0, 16))
