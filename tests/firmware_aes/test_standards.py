"""GCM, GCM-SIV and CMAC against pyca/cryptography."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes
from cryptography.hazmat.primitives.cmac import CMAC

from tests.firmware_aes.builds import call

AEADS = {"aes-128-gcm": aead.AESGCM, "aes-128-gcm-siv": aead.AESGCMSIV}
LENGTHS = [*range(1, 70), 127, 128, 129, 500, 1023, 1024, 1025, 4096, 4113, 70_000]


def flip_a_bit(data, draw):
    return (int.from_bytes(data) ^ 1 << draw.randrange(8 * len(data))).to_bytes(len(data))


@pytest.mark.parametrize("scheme", AEADS)
def test_each_side_decrypts_the_other(library, scheme):
    draw = random.Random(scheme)
    for length in LENGTHS:
        key, nonce, ad, message = map(draw.randbytes, (16, 12, draw.randrange(70), length))
        reference, ours = AEADS[scheme](key), library.protect(scheme, key, nonce, ad, message)
        assert reference.decrypt(nonce, ours.ciphertext + ours.tag, ad) == message
        theirs = reference.encrypt(nonce, message, ad)
        assert library.recover(scheme, key, nonce, ad, theirs[:-16], theirs[-16:]) == message
        forged = flip_a_bit(theirs, draw)
        assert library.recover(scheme, key, nonce, ad, forged[:-16], forged[-16:]) is None


def test_cmac(library):
    draw = random.Random(0)
    for length in [0, *LENGTHS]:
        key, message = draw.randbytes(16), draw.randbytes(length)
        reference = CMAC(algorithms.AES(key))
        reference.update(message)
        tag = reference.finalize()
        assert library.protect("cmac-aes-128", key, b"", b"", message).tag == tag
        assert library.recover("cmac-aes-128", key, b"", b"", message, tag) == message
        assert library.recover("cmac-aes-128", key, b"", b"", message, flip_a_bit(tag, draw)) is None


def test_gcm_siv_counter_wraps_within_its_word(library):
    """The counter starts from the tag, so no random message gets there."""
    secret, rest, first_little_endian = bytes(range(16)), b"\xff" * 12, 1
    blocks = [((2**32 - 3 + i) % 2**32).to_bytes(4, "little") + rest for i in range(7)]
    key, stream = bytearray(library.descriptor("aes-128-gcm-siv").key_storage), bytearray(16 * len(blocks))
    call(library.library.tc_aes_setup, key, secret)
    call(library.library.tc_aes_ctr, key, first_little_endian, bytearray(blocks[0]), stream, stream, len(stream))
    assert stream == Cipher(algorithms.AES(secret), modes.ECB()).encryptor().update(b"".join(blocks))


def test_polyval_of_dense_operands(library):
    """All ones is the worst case for the carries of the integer multiplier."""
    modulus, ones = 1 << 128 | 1 << 127 | 1 << 126 | 1 << 121 | 1, 2**128 - 1
    expected = 0
    for _ in range(128):
        expected ^= ones
        expected = (expected ^ modulus * (expected & 1)) >> 1
    key, total, output = bytearray(32), bytearray(16), bytearray(16)
    call(library.library.tc_polyval_setup, key, ones.to_bytes(16))
    call(library.library.tc_polyval_absorb, total, key, ones.to_bytes(16), 16)
    call(library.library.tc_polyval_finish, total, key, output)
    assert int.from_bytes(output, "little") == expected
