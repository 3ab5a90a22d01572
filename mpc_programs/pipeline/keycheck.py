"""Authenticated key shares: an algebraic manipulation detection code (Cramer et al., EUROCRYPT 2008).

A party can input any value as its share, and so shift a key by a difference of its choice. The dealer therefore
shares key || x || f, with x random in GF(2^48) and, for a key of k field elements s_0 .. s_(k-1),

    f = x^(2^k + 1) + c_0 x^3 + c_1 x^5 + the sum of s_j x^(2^j)

where c_0, c_1 are a public hash of the device, its scheme and its role. This is Cramer's code with most message
coordinates zero. Those in use sit where squaring, which is linear, supplies the power, so that the check takes k field
products in one layer. A shift passes with probability at most 2^(k-48): 2^-45 for keys of 16 bytes, 2^-42 for 32
and 2^-37 for 64.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import reduce
from operator import xor

from mpc_programs.circuit import Bits, Strings
from mpc_programs.circuit.gadgets.gf2 import BinaryField, karatsuba_terms

FIELD = BinaryField(48, (0, 2, 3, 5))
ELEMENT_BYTES = 6
CODE_BYTES = 2 * ELEMENT_BYTES  # what a share has beyond the key


def context(devices: Sequence[str], scheme: str, role: str) -> Bits:
    labels = (json.dumps(["transcipher key", device, scheme, role]).encode() for device in devices)
    return Strings([hashlib.sha256(label).digest() for label in labels]).head(2 * ELEMENT_BYTES)


def _checksum(key: Bits, x: Bits, public: Bits) -> Bits:
    count = max(3, -(-len(key) // FIELD.degree))  # so that x^(2^k + 1) lies above x^5
    elements = key.fit(count * FIELD.degree).split(count)
    powers = [x]
    for _ in range(count):
        powers.append(FIELD.square(powers[-1]))
    terms = [karatsuba_terms(power) for power in powers[:count]]
    c0, c1 = map(karatsuba_terms, public.split(2))
    elements[0] ^= powers[count] ^ FIELD.from_products(c0 & terms[1] ^ c1 & terms[2])  # all that x multiplies
    products = (karatsuba_terms(element) & term for element, term in zip(elements, terms, strict=True))
    return FIELD.from_products(reduce(xor, products))


def encode(key: Bits, x: Bits, public: Bits) -> Bits:
    """What the dealer shares. `x` must be uniformly random and stay secret."""
    return Bits.join([key, x, _checksum(key, x, public)])


def residue(encoded: Bits, public: Bits) -> Bits:
    """Zero for an intact key. If the key or x is shifted, it is a polynomial in that key's x and not constant, so the
    residues of distinct keys may be added up and tested as one. Shifts of f alone can cancel, and change no key."""
    x, f = encoded.bytes(-CODE_BYTES).split(2)
    return _checksum(encoded.bytes(0, -CODE_BYTES), x, public) ^ f
