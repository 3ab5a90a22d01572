"""The modes as the Eevee authors' published vectors have them. Nearly all are forgeable: see docs/schemes.md.

They exist to check those vectors and to read existing records. Each class holds just its differences.
"""

import hashlib

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Pieces, Text
from mpc_programs.circuit.packing import Indices
from mpc_programs.modes.ctr import CounterThenMac
from mpc_programs.modes.ctr_htmac import hash_records
from mpc_programs.modes.ctr_pmac import CtrPmac
from mpc_programs.modes.espeon import Espeon
from mpc_programs.modes.jolteon import Jolteon


class JolteonArtifact(Jolteon):
    """The final tweak ignores the length, so known blocks can be cut from the end."""

    def final_counter(self, last: Pieces) -> Indices:
        return 0x8000 + last.short


class EspeonArtifact(Espeon):
    """The nonce is just the ciphertext block before the first, so a record's tail verifies under another nonce."""

    def chained_tweak(self, nonce: Bits, pieces: Pieces, newer: Bits, older: Bits) -> Bits:
        nonce = nonce.fit(len(newer))
        newer ^= nonce.where(Bits.from_flags(pieces.number == 0))
        older ^= nonce.where(Bits.from_flags(pieces.number == 1))
        flag = Bits.little_endian(np.where(pieces.last, 2 + pieces.short, 1), 1)
        return Bits.join([older, newer.bytes(0, 15), flag]).bytes(-self.cipher.tweak_bytes)


class _PlainCounter(CounterThenMac):
    """From block 257 on, keystream tweaks are also MAC tweaks."""

    def keystream_tweak(self, counter: Indices) -> Bits:
        return Bits.little_endian(counter, 16)


class CtrPmacArtifact(_PlainCounter, CtrPmac):
    """A short last piece has the same tag as its padded form."""

    ad_domains = (1, 2, 2)
    ciphertext_domains = (3, 4, 4)


def artifact_hash(nonce: bytes, ad: bytes, ciphertext: bytes) -> bytes:
    return hashlib.blake2s(nonce.ljust(64, b"\0") + ad + ciphertext).digest()


class CtrHtmacArtifact(_PlainCounter):
    """The tag is a hash without a key."""

    def mac(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text) -> Bits:
        return hash_records(artifact_hash, nonce, ad, ciphertext).bytes(0, 16)
