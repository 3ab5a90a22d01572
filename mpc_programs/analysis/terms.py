"""Integers that are computed from a record, as formulas. Each knows its range, so that none can overflow.

A condition is a term that is 0 or 1. The functions here fold what the ranges already decide.
"""

import hashlib
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal


class Source(IntEnum):
    MESSAGE = 0
    PARAMETERS = 1  # the owner's, which are the same for all records
    CLOCK = 2  # public: a byte for each name in CLOCK


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """Held in two's complement if it can be negative. Equal formulas are equal terms, and are computed once."""

    op: Literal["read", "bits", "sum", "product", "negative", "zero", "choice"]
    operands: tuple["Term", ...]
    constants: tuple[int, ...]
    lowest: int
    highest: int

    @cached_property
    def _digest(self) -> bytes:
        """Comparing operands instead would visit a shared one once for every path to it."""
        own = ascii((self.op, self.constants, self.lowest, self.highest)).encode()
        return hashlib.sha256(own + b"".join(operand._digest for operand in self.operands)).digest()

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._digest == other._digest

    @property
    def signed(self) -> bool:
        return self.lowest < 0

    @property
    def bits(self) -> int:
        return max(1, max(self.highest, ~self.lowest).bit_length() + self.signed)

    @property
    def is_constant(self) -> bool:
        return self.lowest == self.highest

    @property
    def operations(self) -> int:
        """On single bits, roughly, and without those of its operands."""
        if self.op == "product":
            return self.operands[0].bits * self.operands[1].bits
        weights = self.constants[1:] if self.op == "sum" else [1] * len(self.operands)
        return sum(weight.bit_count() * operand.bits for weight, operand in zip(weights, self.operands, strict=True))


def constant(value: int) -> Term:
    return Term("sum", (), (value,), value, value)


ZERO, ONE = constant(0), constant(1)


def _folded(term: Term) -> Term:
    hash(term)  # now, while its operands' digests are known, so that no later use recurses
    return constant(term.lowest) if term.is_constant else term


def read(source: Source, offset: int, size: int, *, signed: bool = False, big_endian: bool = False) -> Term:
    """The integer in `size` bytes."""
    lowest = -(1 << 8 * size - 1) if signed else 0
    return Term("read", (), (source, offset, size, big_endian), lowest, lowest + (1 << 8 * size) - 1)


CLOCK = {
    name: Term("read", (), (Source.CLOCK, offset, 1, False), *span)
    for offset, (name, span) in enumerate(
        {"hour": (0, 23), "weekday": (0, 6), "day": (1, 31), "month": (1, 12)}.items()
    )
}


def bits(term: Term, start: int, count: int | None = None) -> Term:
    """Of a term that is not negative: `count` bits from bit `start` on, or all of them."""
    highest = term.highest >> start
    return _folded(Term("bits", (term,), (start,), 0, highest if count is None else min(highest, (1 << count) - 1)))


def linear(summands: Iterable[tuple[int, Term]], offset: int = 0) -> Term:
    """The offset plus each term times its coefficient. Sums within sums become one, which needs one adder."""
    weights = Counter[Term]()
    for factor, term in summands:
        if term.op == "sum":
            offset += factor * term.constants[0]
            weights.update({inner: factor * n for inner, n in zip(term.operands, term.constants[1:], strict=True)})
        else:
            weights[term] += factor
    kept = {term: weight for term, weight in weights.items() if weight}
    if not offset and list(kept.values()) == [1]:
        return next(iter(kept))
    ends = [(weight * term.lowest, weight * term.highest) for term, weight in kept.items()]
    span = offset + sum(map(min, ends)), offset + sum(map(max, ends))
    return _folded(Term("sum", tuple(kept), (offset, *kept.values()), *span))


def product(a: Term, b: Term) -> Term:
    if a.is_constant or b.is_constant:
        return linear([(a.lowest, b) if a.is_constant else (b.lowest, a)])
    corners = [x * y for x in (a.lowest, a.highest) for y in (b.lowest, b.highest)]
    return _folded(Term("product", (a, b), (), max(0, min(corners)) if a == b else min(corners), max(corners)))


def is_negative(term: Term) -> Term:
    return _folded(Term("negative", (term,), (), int(term.highest < 0), int(term.signed)))


def is_zero(term: Term) -> Term:
    if (term.lowest, term.highest) == (0, 1):
        return negation(term)
    return _folded(Term("zero", (term,), (), int(term == ZERO), int(term.lowest <= 0 <= term.highest)))


def negation(condition: Term) -> Term:
    return linear([(-1, condition)], 1)


def less(a: Term, b: Term) -> Term:
    return is_negative(linear([(1, a), (-1, b)]))


def choice(condition: Term, a: Term, b: Term, span: tuple[int, int] | None = None) -> Term:
    """`a` where the condition holds, and else `b`. `span` is for a caller who knows a narrower range of the result."""
    if condition.is_constant or a == b:
        return a if condition.lowest else b
    span = span or (min(a.lowest, b.lowest), max(a.highest, b.highest))
    return _folded(Term("choice", (condition, a, b), (), *span))


def both(a: Term, b: Term) -> Term:
    return a if b == ONE else choice(a, b, ZERO)


def in_order(terms: Iterable[Term], known: Container[Term] = ()) -> list[Term]:
    """These terms and all that they are made of, each once and after its operands, but for those that are known."""
    done: dict[Term, None] = {}
    pending = [term for term in terms if term not in known]
    while pending:
        if missing := [operand for operand in pending[-1].operands if operand not in done and operand not in known]:
            pending += missing
        else:
            done[pending.pop()] = None
    return list(done)
