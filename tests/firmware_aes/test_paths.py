"""The AES-NI path and the portable one meet the same vectors, and agree wherever their batches end."""

import ctypes
import dataclasses
import random

import pytest

from harness.device.sources import firmware_scheme, firmware_schemes
from tests import vectors
from tests.firmware_aes.builds import TweakableCipher, address, build, call, caller, open_key

SCHEMES = [name for name in firmware_schemes() if "aes" in name or "deoxys" in name]
MACS = [name for name in SCHEMES if firmware_scheme(name).is_mac]

# Around whole batches of each block size, PMAC1's counter byte, MT-MAC's batch, and the pieces of SIV decryption.
EDGES = [8 * blocks * size for size in (16, 31, 47) for blocks in (1, 2, 3, 32, 33)] + [1024, 8192, 12288]
LENGTHS = sorted({*range(1, 100), *(edge + step for edge in EDGES for step in (-16, -1, 0, 1, 16, 17)), 65536})


@pytest.mark.parametrize("scheme", SCHEMES)
def test_scheme_vectors(library, scheme):
    cases = vectors.for_scheme(scheme)
    assert cases
    for case in cases:
        text = case.message if firmware_scheme(scheme).is_mac else case.ciphertext
        recovered = library.recover(scheme, case.key, case.nonce, case.ad, text, case.tag)
        assert recovered == (case.message if case.valid else None), case.origin
        if case.valid:
            output = library.protect(scheme, case.key, case.nonce, case.ad, case.message)
            assert (output.ciphertext, output.tag) == (case.ciphertext, case.tag), case.origin


@pytest.mark.parametrize("name", ["deoxys-bc-256", "deoxys-bc-384"])
def test_deoxys_vectors(library, name):
    cases = vectors.for_cipher(name)
    assert cases
    for case in cases:
        cipher = TweakableCipher(library, name, case["tweakey"][:16])
        assert cipher.encrypt(case["tweakey"][16:], case["input"]) == case["output"]


def test_four_round_aes_vectors(library):
    cases = vectors.for_cipher("4r-aes")
    assert cases
    for case in cases:
        key, output = bytearray(64), bytearray(16)
        call(library.library.tc_aes4_setup, key, bytes(16) + case["tweakey"])
        call(library.library.tc_aes4_pairs, key, case["input"], bytes(16), output, 1)
        assert output == case["output"]


@pytest.mark.parametrize("path", ["aes-ni", "aes-ni-no-avx"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_paths_agree(portable, scheme, path):
    accelerated, descriptor, draw = build(path), portable.descriptor(scheme), random.Random(scheme)
    key = draw.randbytes(descriptor.key_bytes)
    for length in LENGTHS:
        nonce, message = draw.randbytes(descriptor.nonce_bytes), draw.randbytes(length)
        ad = b"" if descriptor.is_mac else draw.randbytes(draw.choice([0, *LENGTHS[:150:7]]))
        output = portable.protect(scheme, key, nonce, ad, message)
        assert accelerated.protect(scheme, key, nonce, ad, message) == output, length
        text = message if descriptor.is_mac else output.ciphertext
        for library in portable, accelerated:
            assert library.recover(scheme, key, nonce, ad, text, output.tag) == message, length


@pytest.mark.parametrize("scheme", MACS)
def test_long_streams_resume_between_batches(library, scheme):
    descriptor, c, draw = library.descriptor(scheme), library.library, random.Random(scheme)
    secret, message = draw.randbytes(descriptor.key_bytes), draw.randbytes(40_000)
    key, stream, storage = open_key(library, scheme, secret), bytearray(256), bytearray(1024)
    assert call(c.tc_mac_start, stream, key, storage, len(storage), None, 0) == 0
    rest = message
    while rest:
        size = draw.randrange(draw.choice([50, 600, 6000]))
        piece, rest = rest[:size], rest[size:]
        assert call(c.tc_mac_update, stream, piece, len(piece)) == 0
    tag = bytearray(descriptor.tag_bytes)
    assert call(c.tc_mac_finish, stream, tag, len(tag)) == 0
    assert tag == library.protect(scheme, secret, b"", b"", message).tag


@pytest.mark.parametrize("scheme", [name for name in SCHEMES if name.endswith("eon-aes-128")])
def test_encrypt_only_forms(portable, scheme):
    descriptor, c = portable.descriptor(scheme), portable.library
    symbol = ctypes.c_char.in_dll(c, f"{firmware_scheme(scheme).symbol}_encrypt_only")
    descriptor = dataclasses.replace(descriptor, address=ctypes.addressof(symbol))
    for case in (case for case in vectors.for_scheme(scheme) if case.valid):
        key = descriptor.new_key()
        descriptor.set_up(caller(portable), key, address(key), case.key)
        output = descriptor.protect(caller(portable), key, case.nonce, case.ad, case.message)
        assert output == (case.ciphertext, case.tag)
        assert descriptor.recover(caller(portable), key, case.nonce, case.ad, *output) is None


def test_the_build_without_avx_never_chooses_it():
    assert not build("aes-ni-no-avx").library.tc_avx_available()
