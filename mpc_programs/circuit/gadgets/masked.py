"""Evaluates a small function of any degree in one round, for `--optimize rounds`.

Each input x that occurs in a product gets a random mask r, and c = x ^ r is opened, which reveals nothing. The
function of r ^ c is then a sum of products of masks, with public coefficients. Those products do not depend on any
input, so the scheduler prepares them for the whole circuit at once, in its first rounds.
"""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import combinations
from operator import xor

import numpy as np

from mpc_programs.circuit.ir.bits import Bits
from mpc_programs.circuit.ir.graph import Circuit, Code, Op
from mpc_programs.circuit.ir.packing import Flags

Monomial = tuple[int, ...]  # the numbers of its variables, rising
Function = Callable[..., list[Bits]]


def applies_to(bits: Bits) -> bool:
    target = bits.target
    return target.optimize == "rounds" and target.cheap_openings and not bits.is_public


def normal_form(truth: Flags) -> list[list[Monomial]]:
    """The monomials of each output, from a truth table with a row for each."""
    table, points = truth.copy(), np.arange(truth.shape[1])
    arity = len(points).bit_length() - 1
    for variable in range(arity):
        having = points[points >> variable & 1 == 1]
        table[:, having] ^= table[:, having ^ 1 << variable]
    return [[tuple(v for v in range(arity) if point >> v & 1) for point in np.flatnonzero(row)] for row in table]


@cache
def _monomials(function: Function, arity: int) -> list[list[Monomial]]:
    points = Bits.from_flags(np.arange(1 << arity) >> np.arange(arity)[:, None] & 1 == 1)
    return normal_form(Bits.join(function(*points.split(arity))).to_flags())


def _mask_like(circuit: Circuit, bits: Bits) -> Bits:
    # Where randomness takes no communication, it need not take a round of its own.
    wires = circuit.add(Op(Code.RANDOM, bits.lanes, len(bits)), early=circuit.target.local_shares)
    return Bits.of_wires(circuit, wires, bits.lanes)


def in_one_round(function: Function, inputs: Sequence[Bits]) -> list[Bits]:
    """The function must work row by row. At least one input must be secret."""
    circuit = next(bits.circuit for bits in inputs if bits.circuit)
    outputs = _monomials(function, len(inputs))
    products = {monomial for output in outputs for monomial in output if len(monomial) > 1}
    divisors = {part for whole in products for size in range(len(whole)) for part in combinations(whole, size + 1)}
    value: dict[Monomial, Bits] = {(): ~Bits.zeros(len(inputs[0]), inputs[0].lanes)}
    for monomial in sorted(divisors, key=lambda monomial: (len(monomial), monomial)):
        half = len(monomial) // 2
        value[monomial] = value[monomial[:half]] & value[monomial[half:]] if half else _mask_like(circuit, inputs[0])
    variables = sorted({variable for monomial in products for variable in monomial})
    opened = [(inputs[variable] ^ value[variable,]).settled().opened() for variable in variables]
    for variable, difference in zip(variables, opened, strict=True):  # put r ^ c in the place of r, in all products
        for monomial in sorted(divisors):
            if variable in monomial:
                value[monomial] ^= value[tuple(v for v in monomial if v != variable)] & difference
    value.update(((variable,), bits) for variable, bits in enumerate(inputs))
    return [reduce(xor, (value[monomial] for monomial in output)) for output in outputs]
