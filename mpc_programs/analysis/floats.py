"""An IEEE 754 single as a whole number of steps, rounded half to even."""

from fractions import Fraction

from mpc_programs.analysis.terms import ZERO, Term, bits, both, choice, constant, is_zero, less, linear

MAGNITUDE_BITS = 63  # of the number of steps
_BIAS, _FRACTION_BITS = 127, 23
_EXPONENTS = MAGNITUDE_BITS + 3  # that lie between half a step and the end of the range


def _rounded(numerator: Term, denominator: int) -> Term:
    """The quotient. The odd part of the denominator is divided out by a reciprocal that is long enough to be exact."""
    twos = (denominator & -denominator).bit_length()
    odd, raised = 2 * denominator >> twos, linear([(2, numerator)], denominator)
    quotient = upper = bits(raised, twos)
    if odd > 1:
        places = upper.bits + odd.bit_length()
        quotient = bits(linear([(-(-(1 << places) // odd), upper)]), places)
    tie = both(is_zero(bits(raised, 0, twos)), is_zero(linear([(1, upper), (-odd, quotient)])))
    return choice(tie, linear([(2, bits(quotient, 1))]), quotient)


def steps_of(single: Term, step: Fraction) -> tuple[Term, Term]:
    """The number of steps, and the condition that the value is finite and that number has at most MAGNITUDE_BITS.

    A step is between 2^-60 and 2^60, so subnormal values round to zero, and infinities and NaNs are out of range.
    """
    exponent, sign = bits(single, _FRACTION_BITS, 8), bits(single, 31)
    first = next(each for each in range(1, 255) if Fraction(2) ** (each + 2 - _BIAS) > step)  # below it, all is zero
    ratio = Fraction(2) ** (first - _BIAS - _FRACTION_BITS) / step
    scaled = linear([(ratio.numerator, linear([(1, bits(single, 0, _FRACTION_BITS))], 1 << _FRACTION_BITS))])
    room, shift = scaled.bits + _EXPONENTS, linear([(1, exponent)], 256 - first)
    for place in range(_EXPONENTS.bit_length()):
        scaled = bits(choice(bits(shift, place, 1), linear([(1 << (1 << place), scaled)]), scaled), 0, room)
    steps = choice(less(exponent, constant(first)), ZERO, _rounded(scaled, ratio.denominator))
    usable = both(less(exponent, constant(first + _EXPONENTS)), is_zero(bits(steps, MAGNITUDE_BITS)))
    magnitude = bits(steps, 0, MAGNITUDE_BITS)
    return choice(sign, linear([(-1, magnitude)]), magnitude), usable
