"""Exact arithmetic on fractions. A value is a term times a public step, so a constant factor needs no gate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from mpc_programs.analysis import terms
from mpc_programs.analysis.terms import ZERO, Term


@dataclass(frozen=True)
class Scaled:
    term: Term
    step: Fraction = Fraction(1)  # positive

    @staticmethod
    def of(value: Fraction) -> "Scaled":
        return Scaled(terms.ONE).times(value)

    @property
    def constant(self) -> Fraction | None:
        return self.term.lowest * self.step if self.term.is_constant else None

    @property
    def truth(self) -> Term:
        """The condition that it is not zero."""
        return terms.negation(terms.is_zero(self.term))

    def times(self, factor: Fraction) -> "Scaled":
        sign = (factor > 0) - (factor < 0)
        return Scaled(terms.linear([(sign, self.term)]), self.step * abs(factor)) if sign else Scaled(ZERO)

    def __neg__(self) -> "Scaled":
        return self.times(Fraction(-1))

    def __add__(self, other: "Scaled") -> "Scaled":
        return total([self, other])

    def __sub__(self, other: "Scaled") -> "Scaled":
        return self + -other

    def __mul__(self, other: "Scaled") -> "Scaled":
        return Scaled(terms.product(self.term, other.term), self.step * other.step)

    def __abs__(self) -> "Scaled":
        term = self.term
        span = 0, max(term.highest, -term.lowest)
        return Scaled(terms.choice(terms.is_negative(term), (-self).term, term, span), self.step)

    def below(self, other: "Scaled") -> Term:
        if (bound := other.constant) is not None:  # rounded to our step, which keeps the comparison narrow
            return terms.less(self.term, terms.constant(math.ceil(bound / self.step)))
        if self.constant is not None:
            return (-other).below(-self)
        return terms.is_negative((self - other).term)


def _aligned(values: Sequence[Scaled]) -> tuple[list[Term], Fraction]:
    """The values as multiples of the largest step that suits them all."""
    steps = [value.step for value in values if value.term != ZERO] or [Fraction(1)]
    step = Fraction(math.gcd(*(each.numerator for each in steps)), math.lcm(*(each.denominator for each in steps)))
    return [terms.linear([(int(value.step / step), value.term)]) for value in values], step


def total(values: Sequence[Scaled]) -> Scaled:
    summands, step = _aligned(values)
    return Scaled(terms.linear((1, term) for term in summands), step)


def choice(condition: Term, a: Scaled, b: Scaled) -> Scaled:
    (first, second), step = _aligned([a, b])
    return Scaled(terms.choice(condition, first, second), step)


def extreme(pick: Callable[[int, int], int], values: Sequence[Scaled]) -> Scaled:
    """For `min` or `max`, by a balanced tree of comparisons."""
    if len(values) == 1:
        return values[0]
    left, right = extreme(pick, values[: len(values) // 2]), extreme(pick, values[len(values) // 2 :])
    (a, b), step = _aligned([left, right])
    span = pick(a.lowest, b.lowest), pick(a.highest, b.highest)
    return Scaled(terms.choice(left.below(right) if pick is min else right.below(left), a, b, span), step)
