"""The outputs of an analysis: how they are written, what the circuit computes for them, and their values."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import TypeAlias

from harness.formats.expressions import Scope
from harness.formats.layout import exact
from harness.support.names import suggestion
from mpc_programs.analysis.quantities import COUNT, Quantity
from mpc_programs.analysis.scaled import Scaled
from mpc_programs.analysis.terms import Term

Value: TypeAlias = int | float | list[int] | list[float] | dict[str, float] | None

_OF_ONE = "sum", "mean", "variance", "stddev", "min", "max", "median", "increase"
_ARGUMENTS = {
    "count": (),
    **dict.fromkeys(_OF_ONE, ("FIELD",)),
    "percentile": ("FIELD", "PERCENT"),
    "count_above": ("FIELD", "THRESHOLD"),
    "histogram": ("FIELD", "EDGE", "EDGE", "..."),
    "covariance": ("FIELD", "FIELD"),
    "correlation": ("FIELD", "FIELD"),
    "regression": ("Y", "X"),
}
_FORMS = {name: f"{name}({', '.join(arguments)})" if arguments else name for name, arguments in _ARGUMENTS.items()}
_CALL = re.compile(r"(\w+)\s*(?:\((.*)\))?", re.DOTALL)
_ALONE = "; outputs cannot be combined, but a field may be an expression, as in sum(a + b)"
_PRECISE = Context(prec=50)


def _root(value: Fraction) -> float:
    return float(_PRECISE.sqrt(_PRECISE.divide(value.numerator, value.denominator)))


@dataclass(frozen=True)
class Output:
    function: str
    quantities: tuple[Quantity, ...]  # all that the owner gets to know for it
    steps: tuple[Fraction, ...] = ()  # of its one or two values
    bounds: tuple[Fraction, ...] = ()  # a threshold or edges, as written

    def value(self, known: Mapping[Quantity, int]) -> Value:
        """Exact, or the float nearest to the exact value. None if these records do not define it."""
        numbers = [known[quantity] for quantity in self.quantities]
        if self.function in ("count", "count_above", "histogram"):
            return numbers if self.function == "histogram" else numbers[0]
        step, other = self.steps[0], self.steps[-1]
        match self.function, numbers:
            case "mean", [total, count] if count:
                return float(total * step / count)
            case "variance" | "stddev" | "covariance", [spread, count] if count > 1:
                value = spread * step * other / (count * (count - 1))
                return _root(value) if self.function == "stddev" else float(value)
            case "correlation", [both, first, second] if first and second:
                return _root(Fraction(both**2, first * second)) * (-1 if both < 0 else 1)
            case "regression", [both, of_x, sum_y, sum_x, count] if of_x:
                slope = Fraction(both, of_x)
                return {
                    "slope": float(slope * step / other),
                    "intercept": float((sum_y - slope * sum_x) * step / count),
                }
            case _, [stored]:
                return int(stored * step) if step.denominator == 1 else float(stored * step)
        return None


def _split(arguments: str) -> list[str]:
    """At the commas outside parentheses. Square brackets around edges, or around a name, mean nothing."""
    parts, depth = [""], 0
    for character in arguments:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    parts = [part.lstrip("[ \t\n") for part in parts]
    return [part.strip() if "[" in part else part.rstrip("] \t\n") for part in parts] if any(parts) else []


def edges_of(histogram: str) -> tuple[str, list[str]]:
    """What a histogram is of, and its edges, as they are written."""
    name, *edges = _split(histogram.strip().partition("(")[2].removesuffix(")"))
    return name, edges


def _between(term: Term, low: int, high: int) -> Quantity:
    low, high = (min(max(bound, term.lowest), term.highest + 1) for bound in (low, high))
    return Quantity("between", term, low=low, high=high)


def _quantities(function: str, values: list[Scaled], bounds: tuple[Fraction, ...]) -> tuple[Quantity, ...]:
    x, y, step = values[0].term, values[-1].term, values[0].step
    if function == "histogram":
        if any(low >= high for low, high in pairwise(bounds)):
            raise ValueError("the edges must rise")
        return tuple(_between(x, low, high) for low, high in pairwise(math.ceil(bound / step) for bound in bounds))
    if function == "count_above":
        return (_between(x, math.floor(bounds[0] / step) + 1, x.highest + 1),)
    if function in ("median", "percentile"):
        if not 0 <= (share := bounds[0] / 100 if bounds else Fraction(1, 2)) <= 1:
            raise ValueError("a percentile is between 0 and 100")
        return (Quantity("quantile", x, low=share.numerator, high=share.denominator),)
    spread = Quantity("spread", x, y)
    return {
        "mean": (Quantity("sum", x), COUNT),
        **dict.fromkeys(("variance", "stddev", "covariance"), (spread, COUNT)),
        "correlation": (spread, Quantity("spread", x, x), Quantity("spread", y, y)),
        "regression": (spread, Quantity("spread", y, y), Quantity("sum", x), Quantity("sum", y), COUNT),
        **{kind: (Quantity(kind, x),) for kind in ("sum", "min", "max", "increase")},
    }[function]


def parse_output(text: str, scope: Scope) -> Output:
    """Raises ValueError with the reason."""
    call = _CALL.fullmatch(unicodedata.normalize("NFC", text.strip()))
    if not call or min(accumulate((each == "(") - (each == ")") for each in f" {call[2] or ''}")) < 0:
        hint = "; in a [list], put an output that has commas in quotes" if text.count("(") > text.count(")") else _ALONE
        raise ValueError(f"it is not of the form function(field){hint}")
    function, arguments = call[1], _split(call[2] or "")
    if function not in _FORMS:
        raise ValueError(f"unknown function{suggestion(function, _FORMS)}; there are {', '.join(_FORMS.values())}")
    expected = _ARGUMENTS[function]
    if not (len(arguments) > 2 if function == "histogram" else len(arguments) == len(expected)) or "" in arguments[:1]:
        raise ValueError(f"write it as {_FORMS[function]}")
    if function == "count":
        return Output(function, (COUNT,))
    count = sum(name in ("FIELD", "X", "Y") for name in expected)
    values, bounds = list(map(scope.value, arguments[:count])), tuple(map(exact, arguments[count:]))
    return Output(function, _quantities(function, values, bounds), tuple(value.step for value in values), bounds)
