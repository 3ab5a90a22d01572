"""The code that authenticates key shares."""

import random

import numpy as np
import pytest

from mpc_programs.circuit import Bits
from mpc_programs.pipeline import keycheck
from tests.circuits.support import bits, strings, xor

SCHEME = "aes-128-gcm"


def remainder(a, b):
    while a.bit_length() >= b.bit_length():
        a ^= b << a.bit_length() - b.bit_length()
    return a


def coprime(a, b):
    while b:
        a, b = b, remainder(a, b)
    return a == 1


def is_irreducible(modulus):
    """Ben-Or's test: no factor in common with x^(2^k) - x, for k up to half the degree."""
    power = 2
    for _ in range((modulus.bit_length() - 1) // 2):
        power = remainder(int("0".join(f"{power:b}"), 2), modulus)
        if not coprime(modulus, power ^ 2):
            return False
    return True


def test_the_modulus_is_irreducible():
    degree = keycheck.FIELD.degree
    (low,) = strings(keycheck.FIELD.times_x(Bits.little_endian(np.array([1]), degree // 8), degree))
    modulus = 1 << degree | int.from_bytes(low, "little")
    assert is_irreducible(modulus)
    assert not is_irreducible(1 << degree | 1 << 2 | 1)  # a square


def encoded(key_bytes):
    rng = random.Random(key_bytes)
    key, x = bits(rng.randbytes(key_bytes)), bits(rng.randbytes(keycheck.ELEMENT_BYTES))
    return strings(keycheck.encode(key, x, keycheck.context(["meter"], SCHEME, "device")))[0]


def intact(values, device="meter", scheme=SCHEME, role="device"):
    return ~keycheck.residue(bits(*values), keycheck.context([device] * len(values), scheme, role)).to_flags().any(0)


@pytest.mark.parametrize("key_bytes", [16, 32, 64])
def test_an_altered_share_fails(key_bytes):
    value, rng = encoded(key_bytes), random.Random(4)
    size = len(value)
    shifts = [(1 << i | 1 << j).to_bytes(size, "little") for i in range(8 * size) for j in range(i + 1)]
    shifts += [rng.randbytes(size) for _ in range(1000)]
    assert intact([value]).all()
    assert not intact([xor(value, shift) for shift in shifts]).any()


@pytest.mark.parametrize("key_bytes", [16, 32, 64])
@pytest.mark.parametrize("other", [{"device": "meter2"}, {"scheme": "aes-128-gcm-siv"}, {"role": "owner"}])
def test_a_key_fails_in_another_context(key_bytes, other):
    assert not intact([encoded(key_bytes)], **other).any()
