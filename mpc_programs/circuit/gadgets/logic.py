"""Small circuits that several schemes need."""

from mpc_programs.circuit.gadgets import masked, tables
from mpc_programs.circuit.ir.bits import Bits


def _all_four(a: Bits, b: Bits, c: Bits, d: Bits) -> list[Bits]:
    return [a & b & c & d]


def all_set(bits: Bits) -> Bits:
    """One row: the AND of all rows, as a balanced tree."""
    if circuit := tables.circuit_of(bits):
        return ~tables.any_set(circuit, ~bits)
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
