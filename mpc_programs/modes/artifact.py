"""The modes as the Eevee authors' published vectors have them. Nearly all are forgeable: see docs/reference/schemes.md.

They exist to check those vectors and to read existing records. Each class holds just its differences.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from mpc_programs.aes.ghash import ghash
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.mimc.residues import ELEMENT_BYTES
from mpc_programs.modes.ctr import CounterThenMac
from mpc_programs.modes.ctr_htmac import hash_records
from mpc_programs.modes.ctr_mimc import PIECE_BYTES, CtrHtmacMimc, CtrMimc, CtrPpmacMimc
from mpc_programs.modes.ctr_pmac import CtrPmac
from mpc_programs.modes.eevee import Batch
from mpc_programs.modes.espeon import Espeon
from mpc_programs.modes.gcm_siv import GcmSiv
from mpc_programs.modes.jolteon import Jolteon


class JolteonArtifact(Jolteon):
    """The final tweak ignores the length, so known blocks can be cut from the end."""

    def final_counter(self, last: Pieces) -> Indices:
        return 0x8000 + last.short


class EspeonArtifact(Espeon):
    """The nonce is just the ciphertext block before the first, so a record's tail verifies under another nonce.
    A stretch of blocks that leads back to its own tweak can be run twice more."""

    rejects_loops = False

    def chained_tweak(self, nonce: Bits, pieces: Pieces, newer: Bits, older: Bits) -> Bits:
        nonce = nonce.fit(len(newer))
        newer ^= nonce.where(Bits.from_flags(pieces.number == 0))
        older ^= nonce.where(Bits.from_flags(pieces.number == 1))
        flag = Bits.little_endian(np.where(pieces.last, 2 + pieces.short, 1), 1)
        return Bits.join([older, newer.bytes(0, 15), flag]).bytes(-self.cipher.tweak_bytes)


class JolteonAesArtifact(Jolteon):
    """Leg 0 alone, and zero padding. A whole last piece is checked without D, so the body may be replaced at will."""

    def body_tweak(self, batch: Batch, pieces: Pieces, ciphertext: Text) -> Bits:
        counter = 0x4002 + pieces.number + 0x8000 * (pieces.number % 2)
        return Bits.join([batch.nonce.take(pieces.record), Bits.big_endian(counter, 2)])

    def _final_tweaks(self, nonce: Bits) -> list[Bits]:
        """For the tag, and for the last piece."""
        return [Bits.join([nonce, Bits.constant(counter, nonce.lanes)]) for counter in (b"\x40\0", b"\xc0\0")]

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        batch = self._batch(keys, nonce, message.lengths)
        last, key, zero = batch.last, batch.keys.at(), Bits.zeros(128, batch.records)
        parts, mask = self.encrypt_body(batch, zero, message) if len(batch.body) else ([], zero)
        block = last.read(message) ^ mask
        tag, stream = (self.cipher.encrypt(key, tweak, block) for tweak in self._final_tweaks(nonce))
        return SlicedText(message.lengths, [*parts, (last, last.trim(block ^ stream))]), tag

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        batch = self._batch(keys, nonce, ciphertext.lengths)
        last, key, zero = batch.last, batch.keys.at(), Bits.zeros(128, batch.records)
        blocks, mask = self.decrypt_body(batch, zero, ciphertext) if len(batch.body) else (zero, zero)
        tag_tweak, stream_tweak = self._final_tweaks(nonce)
        block = self.cipher.decrypt(key, tag_tweak, tag)
        piece = last.trim(block ^ mask)
        expected = last.trim(block ^ self.cipher.encrypt(key, stream_tweak, block))
        verdict = equal(expected ^ last.read(ciphertext), block ^ mask ^ piece)  # in r bytes, and in the padding
        return SlicedText(ciphertext.lengths, [(batch.body, blocks), (last, piece)]), verdict


class EspeonAesArtifact(Espeon):
    """One block at most. The padding is zeros, so a message has the same tag as itself followed by a zero."""

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        batch = self._batch(keys, nonce, message.lengths)
        last, block = batch.last, batch.last.read(message)
        tag, stream = self.cipher.fork(batch.keys.at(), nonce.fit(256), block)
        return SlicedText(message.lengths, [(last, block ^ last.trim(stream))]), tag

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        batch = self._batch(keys, nonce, ciphertext.lengths)
        block, stream = self.cipher.reconstruct(batch.keys.at(), nonce.fit(256), tag)
        piece = batch.last.read(ciphertext) ^ batch.last.trim(stream)
        return SlicedText(ciphertext.lengths, [(batch.last, piece)]), equal(block, piece)


class GcmSivArtifact(GcmSiv):
    """GHASH in the place of POLYVAL. No weakness is known; it is just not the standard."""

    def hash(self, key: Bits, owner: Indices, texts: Sequence[Text]) -> Bits:
        return ghash(key, owner, texts)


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


class _NoLengthByte(CtrMimc):
    """A message comes back filled with zeros to whole pieces, so it has the same record as that longer one."""

    def trailer(self, length: int) -> bytes:
        return b""

    def framed_length(self, ciphertext: bytes) -> int:
        if len(ciphertext) % ELEMENT_BYTES:
            raise ValueError(f"this MiMC ciphertext is whole elements, not {len(ciphertext)} bytes")
        return len(ciphertext) // ELEMENT_BYTES * PIECE_BYTES


class CtrPpmacMimcArtifact(_NoLengthByte, CtrPpmacMimc):
    """Associated data and ciphertext form one list, so elements can move from one to the other."""

    def ad_index(self, number: int) -> int:
        return number + 1

    def first_ciphertext_index(self, ad: Text) -> Indices:
        return 1 - (-ad.lengths // PIECE_BYTES)

    def final_index(self, ad: Text, lengths: Indices) -> Indices:
        return np.ones_like(lengths)


class CtrHtmacMimcArtifact(_NoLengthByte, CtrHtmacMimc):
    """The hash does not tell where the associated data end."""

    hash = staticmethod(artifact_hash)
