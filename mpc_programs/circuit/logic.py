"""Small circuits that several schemes need."""

from mpc_programs.circuit import masked
from mpc_programs.circuit.bits import Bits


def _all_four(a: Bits, b: Bits, c: Bits, d: Bits) -> list[Bits]:
    return [a & b & c & d]


def all_set(bits: Bits) -> Bits:
    """One row: the AND of all rows, as a balanced tree."""
    while len(bits) >= 4 and masked.applies_to(bits):
        whole = len(bits) // 4 * 4
        bits = Bits.join([*masked.in_one_round(_all_four, bits[:whole].split(4)), bits[whole:]])
    while len(bits) > 1:
        half = len(bits) // 2
        bits = Bits.join([bits[:half] & bits[half : 2 * half], bits[2 * half :]])
    return bits


def equal(a: Bits, b: Bits) -> Bits:
    """One row that is set where all rows agree. Nothing about a difference is opened."""
    return all_set(~(a ^ b))


def select(condition: Bits, if_set: Bits, otherwise: Bits) -> Bits:
    return otherwise ^ (if_set ^ otherwise).where(condition)


def add(a: Bits, b: Bits) -> Bits:
    """The sum of two little-endian integers modulo 2^rows, with a ripple carry. On public rows it is free."""
    carry = Bits.zeros(1, a.lanes)
    total = []
    for row in range(len(a)):
        x, y = a[row] ^ carry, b[row] ^ carry
        total.append(x ^ b[row])
        carry ^= x & y
    return Bits.join(total)
