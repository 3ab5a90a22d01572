"""The attacks on the published forms. An `-artifact` scheme falls to them, and no default scheme does."""

import hashlib
import random

import pytest

from mpc_programs.schemes import SCHEMES
from tests.circuits.support import DEFAULTS, seal, unseal, with_its_right_tag, xor

EEVEE = [name for name in DEFAULTS if name.startswith(("umbreon", "jolteon", "espeon"))]
DATA = random.Random(3).randbytes(80)


def both_forms(*names):
    return pytest.mark.parametrize("name", [name + suffix for name in names for suffix in ("", "-artifact")])


def assert_only_the_artifact_accepts(forgery):
    assert (unseal(forgery) is not None) == forgery.scheme.endswith("-artifact")


def pad(data, size):
    return (data + b"\x80").ljust(size, b"\0")


@both_forms("jolteon-forkskinny-64-192", "jolteon-forkskinny-128-256", "jolteon-aes-128")
@pytest.mark.parametrize("blocks", [2, 4])
def test_jolteon_cut_short(name, blocks):
    n = SCHEMES[name].tag_bytes
    message = DATA[: blocks * n]
    record = seal(name, message)
    rest, dropped, last = record.payload[: -2 * n], record.payload[-2 * n : -n], record.payload[-n:]
    if name != "jolteon-aes-128-artifact":  # whose last piece does not depend on the checksum anyway
        last = xor(last, xor(dropped, message[-2 * n : -n]))
    assert_only_the_artifact_accepts(record._replace(payload=rest + last))


@both_forms("jolteon-aes-128")
def test_jolteon_aes_with_its_body_replaced(name):
    record = seal(name, DATA[:48])
    assert_only_the_artifact_accepts(record._replace(payload=bytes(32) + record.payload[32:]))


@both_forms("jolteon-aes-128", "espeon-aes-128")
def test_a_trailing_zero_cut_off(name):
    record = seal(name, DATA[:9] + b"\0")
    assert_only_the_artifact_accepts(record._replace(payload=record.payload[:-1]))


def tail(record, message, nonce_bytes):
    """A record without its first block, which becomes the nonce."""
    payload = record.payload[16:-16] + xor(record.payload[-16:], message[:16])
    return record._replace(nonce=record.payload[:nonce_bytes], payload=payload)


@both_forms("espeon-forkskinny-128-256")
@pytest.mark.parametrize("length", [32, 64])
def test_espeon_tail_after_a_block_that_looks_like_a_nonce(name, length):
    """One block in 65,536 does. The key spares us the wait: it tells which message begins with such a block."""
    lucky = DATA[:13] + b"\0\0" + DATA[15:32]
    message = with_its_right_tag(name, lucky)[1][:16] + DATA[16:length]
    record = seal(name, message)
    assert record.payload[:16] == lucky[:16]
    assert_only_the_artifact_accepts(tail(record, message, 13))


@both_forms("espeon-forkskinny-128-384")
def test_espeon_tail_under_the_zero_nonce(name):
    assert_only_the_artifact_accepts(tail(seal(name, DATA[:32], nonce=bytes(16)), DATA, 16))


@pytest.mark.parametrize("name", ["espeon-forkskinny-128-384", "espeon-aes-128"])
def test_espeon_tail_under_a_nonce_that_looks_like_a_counter(name):
    assert unseal(tail(seal(name, DATA[:32], nonce=(1024).to_bytes(16, "big")), DATA, 16)) is None


@both_forms("espeon-forkskinny-128-384")
def test_espeon_under_a_neighbouring_nonce(name):
    assert_only_the_artifact_accepts(seal(name, DATA[:16], nonce=bytes(16))._replace(nonce=bytes(15) + b"\1"))


@pytest.mark.parametrize("name", EEVEE)
def test_eevee_with_other_associated_data(name):
    assert unseal(seal(name, DATA[:40], ad=b"meter 1")._replace(ad=b"meter 2")) is None


@pytest.mark.parametrize("name", EEVEE)
def test_eevee_with_lone_associated_data_padded(name):
    assert unseal(seal(name, b"", ad=b"short")._replace(ad=pad(b"short", SCHEMES[name].tag_bytes))) is None


@pytest.mark.parametrize("name", EEVEE)
def test_eevee_with_the_sum_of_three_tags(name):
    n = SCHEMES[name].tag_bytes
    a, b, c, d = (DATA[start : start + n] for start in range(0, 4 * n, n))
    first, second, third = (seal(name, b"", ad=ad) for ad in (a + c, a + d, b + c))
    assert unseal(first._replace(ad=b + d, tag=xor(first.tag, xor(second.tag, third.tag)))) is None


@both_forms("ctr-htmac-skinny-128-256")
def test_htmac_tag_made_without_the_key(name):
    record = seal(name, DATA[:20])._replace(payload=b"anything")
    tag = hashlib.blake2s(record.nonce.ljust(64, b"\0") + record.payload).digest()[:16]
    assert_only_the_artifact_accepts(record._replace(tag=tag))


@both_forms("ctr-htmac-skinny-128-256")
def test_htmac_with_a_byte_moved_into_the_associated_data(name):
    record = seal(name, DATA[:20], ad=b"header")
    assert_only_the_artifact_accepts(record._replace(ad=record.ad + record.payload[:1], payload=record.payload[1:]))


@both_forms("ctr-pmac-skinny-128-256")
@pytest.mark.parametrize("field", ["ad", "payload"])
def test_pmac_with_a_last_piece_padded(name, field):
    record = seal(name, DATA[:8], ad=b"header")
    assert_only_the_artifact_accepts(record._replace(**{field: pad(getattr(record, field), 16)}))


def zero_sum(values):
    """A non-empty choice among the values, as a bit mask, whose XOR is zero."""
    basis = {}
    for position, value in enumerate(values):
        choice = 1 << position
        while value and value.bit_length() in basis:
            other, others = basis[value.bit_length()]
            value, choice = value ^ other, choice ^ others
        if not value:
            return choice
        basis[value.bit_length()] = value, choice
    raise AssertionError("the values are independent")


@both_forms("ctr-pmac-skinny-128-256")
def test_pmac_with_terms_read_from_a_long_keystream(name):
    """In the artifact, keystream block 256 j + 1 is the MAC's term for a j-th block of AD that equals the nonce."""
    count, nonces = 129, (DATA[:16], DATA[16:32])
    streams = xor(*(seal(name, bytes(16 * (256 * count + 2)), nonce=nonce).payload for nonce in nonces))
    starts = (16 * (256 * j + 1) for j in range(1, count + 1))
    choice = zero_sum([int.from_bytes(streams[start : start + 16], "big") for start in starts])
    record = seal(name, b"reading", ad=nonces[0] * count + b"end")
    ad = b"".join(nonces[choice >> j & 1] for j in range(count)) + b"end"
    assert_only_the_artifact_accepts(record._replace(ad=ad))


@pytest.mark.parametrize("name", [name for name in DEFAULTS if SCHEMES[name].max_ad])
def test_the_boundary_between_associated_data_and_message_is_bound(name):
    assert seal(name, DATA[5:20], ad=DATA[:5]).tag != seal(name, DATA[6:20], ad=DATA[:6]).tag
