"""GF(2^128) on blocks in GCM's bit order: the most significant bit of byte 0 is the coefficient of x^0."""

from collections.abc import Iterable
from functools import reduce
from operator import xor

import numpy as np

from mpc_programs.aes import cells
from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.cells import in_cells
from mpc_programs.circuit.gadgets.gf2 import BinaryField, karatsuba_terms
from mpc_programs.circuit.ir.graph import Code, Op

_FIELD = BinaryField(128, (0, 1, 2, 7))
_REFLECT = np.arange(128) ^ 7


def sum_of_products(pairs: Iterable[tuple[Bits, Bits]]) -> Bits:
    """One layer of 2,187 ANDs for each pair of secret blocks, and none for a pair with a public one."""
    polynomials = [(a[_REFLECT], b[_REFLECT]) for a, b in pairs]
    if any(in_cells(*pair) for pair in polynomials):
        return cells.sum_of_products(polynomials)[_REFLECT]
    products = (karatsuba_terms(a) & karatsuba_terms(b) for a, b in polynomials)
    return _FIELD.from_products(reduce(xor, products))[_REFLECT]


def multiply(a: Bits, b: Bits) -> Bits:
    if (circuit := a.circuit) and circuit.target.carryless and b.is_public and not a.is_public:
        operands = circuit.lift(a[_REFLECT].wires(circuit), a.lanes), b[_REFLECT].wires(circuit)
        product = circuit.add(Op(Code.CARRYLESS, a.lanes, 2 * _FIELD.degree - 1, operands))
        return _FIELD.reduce(Bits.of_wires(circuit, product, a.lanes))[_REFLECT]
    return sum_of_products([(a, b)])


def square(a: Bits) -> Bits:
    """Linear, so it needs no AND."""
    return _FIELD.square(a[_REFLECT])[_REFLECT]


def times_x(a: Bits) -> Bits:
    return _FIELD.times_x(a[_REFLECT])[_REFLECT]
