"""Every scheme of the table against its vectors, in the clear."""

import hashlib
from functools import reduce
from operator import xor

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import LONGEST
from mpc_programs.schemes import SCHEMES
from tests import vectors
from tests.vectors import batches

NAMES = [name for name in SCHEMES if name not in vectors.DEPLOYED]


@pytest.mark.parametrize("name", NAMES)
def test_encryption_gives_the_vectors(name):
    chosen = [vector for vector in vectors.for_scheme(name) if vector.valid]
    messages = [Record(v.origin, name, v.nonce, v.ad, v.message) for v in chosen]
    assert chosen
    assert clear.protect(messages, {v.origin: v.key for v in chosen}) == [batches.as_record(name, v) for v in chosen]


@pytest.mark.parametrize("name", NAMES)
def test_decryption_gives_the_vectors(name):
    keys, records, expected = batches.batch(name)
    assert clear.check(records, keys) == expected
    assert not any(v.valid for v in vectors.for_scheme(name) if not batches.well_formed(name, v))


def umbreon_aes(message, key):
    """A record of whole blocks without associated data, by a second and much faster implementation.

    The circuit would take a minute over the longest one, since its encryption is serial. Its decryption is not.
    """
    aes = Cipher(algorithms.AES(key[:16]), modes.ECB()).encryptor()
    multiples = [int.from_bytes(key[16:], "big")]
    for _ in range(127):
        multiples.append(multiples[-1] >> 1 ^ (multiples[-1] & 1) * (0xE1 << 120))

    def times_key(value):
        return reduce(xor, (multiples[127 - bit] for bit in range(value.bit_length()) if value >> bit & 1), 0)

    base, square = times_key(int.from_bytes(message.nonce + bytes(2), "big")), times_key(multiples[0])

    def legs(counter, block):
        mask = base ^ times_key(counter)
        return [int.from_bytes(aes.update((block ^ h).to_bytes(16, "big")), "big") ^ h for h in (mask, mask ^ square)]

    *body, last = (int.from_bytes(message.payload[n : n + 16], "big") for n in range(0, len(message.payload), 16))
    blocks, y, total = [], 0, 0
    for counter, block in enumerate(body, 0x8002):
        c, y = legs(counter, block ^ y)
        blocks.append(c)
        total ^= y
    tag, y = legs(0x8000, last ^ total)
    payload = b"".join(block.to_bytes(16, "big") for block in [*blocks, last ^ y])
    return message._replace(payload=payload, tag=tag.to_bytes(16, "big"))


LIMIT_CASES = [case for case in vectors.limit_cases() if case["scheme"] in SCHEMES]


@pytest.mark.parametrize("case", LIMIT_CASES, ids=lambda c: f"{c['scheme']}-{c['ad_length']}-{c['message_length']}")
def test_longest_inputs(case):
    keys = {"device": bytes.fromhex(case["key"])}
    ad, message = vectors.pattern(case["ad_length"]), vectors.pattern(case["message_length"])
    plain = Record("device", case["scheme"], bytes.fromhex(case["nonce"]), ad, message)
    record = (
        umbreon_aes(plain, keys["device"]) if plain.scheme == "umbreon-aes-128" else clear.protect([plain], keys)[0]
    )
    assert (hashlib.sha256(record.payload).hexdigest(), record.tag.hex()) == (case["ciphertext_sha256"], case["tag"])
    assert clear.check([record], keys) == [message]


@pytest.mark.parametrize("name", SCHEMES)
def test_one_byte_above_a_limit_is_refused(name):
    scheme = SCHEMES[name]
    assert max(scheme.max_ad, scheme.max_message) <= LONGEST
    for ad, message in ((scheme.max_ad + 1, 1), (0, scheme.max_message + 1)):
        with pytest.raises(ValueError, match=name):
            scheme.check_lengths(scheme.nonce_bytes, ad, message)
