"""EAX against a composition of OpenSSL's CMAC and block ciphers, on both block sizes."""

import random

import pytest
from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC

from mpc_programs.aes import AES_128
from mpc_programs.modes.eax import Eax
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES
from tests.circuits.support import bits, strings, xor


def call(algorithm, block):
    return Cipher(algorithm, modes.ECB()).encryptor().update(block)


class HostTripleDes:
    """A cipher with 64-bit blocks that works on public bits alone."""

    block_bytes = 8

    def expand(self, key):
        return [key]

    def encrypt(self, key, block):
        return bits(*map(call, map(TripleDES, strings(key[0])), strings(block)))


def reference(algorithm, nonce, ad, message):
    size = algorithm.block_size // 8

    def omac(domain, data):
        mac = CMAC(algorithm)
        mac.update(domain.to_bytes(size) + data)
        return mac.finalize()

    start = omac(0, nonce)
    counters = ((int.from_bytes(start) + number) % 256**size for number in range(len(message) // size + 1))
    keystream = call(algorithm, b"".join(counter.to_bytes(size) for counter in counters))
    ciphertext = xor(message, keystream[: len(message)])
    return ciphertext, xor(xor(start, omac(1, ad)), omac(2, ciphertext))


@pytest.mark.parametrize("nonce_bytes", [0, 8, 12, 16, 20])
@pytest.mark.parametrize(("cipher", "algorithm", "key_bytes"), [(AES_128, AES, 16), (HostTripleDes(), TripleDES, 24)])
def test_records_of_edge_lengths(monkeypatch, cipher, algorithm, key_bytes, nonce_bytes):
    monkeypatch.setitem(SCHEMES, "eax", Scheme("eax", Eax(cipher), key_bytes, (nonce_bytes,), cipher.block_bytes, 0))
    draw = random.Random(nonce_bytes).randbytes
    keys = {device: draw(key_bytes) for device in "ab"}
    messages = [
        Record("ab"[size % 2], "eax", draw(nonce_bytes), draw(ad), draw(size))
        for ad in (0, 1, 8, 16, 33)
        for size in (0, 1, 7, 8, 9, 15, 16, 17, 32, 100)
    ]
    records = clear.protect(messages, keys)
    assert [record.data[2:] for record in records] == [reference(algorithm(keys[m.device]), *m[2:5]) for m in messages]
    assert clear.check(records, keys) == [message.payload for message in messages]
    assert set(clear.check([record._replace(ad=record.ad + b"\0") for record in records], keys)) == {None}
