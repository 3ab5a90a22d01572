"""The integers that a circuit can compute for each group, and where they lie in the group's slot of a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mpc_programs.analysis.terms import ONE, ZERO, Term

TIME_BITS = 32


class Quantity(NamedTuple):
    """Of the n records of a group, with the values x of `term` and y of `other`. These can be released:

    - `count`, `sum`, `min` and `max`;
    - `spread`: n sum(x y) - sum(x) sum(y);
    - `between`: how many have low <= x < high;
    - `quantile`: the x at place floor((n - 1) low / high) in rising order;
    - `increase`: each device's last x minus its first, summed.

    The others lead to those: the sum of the `products` x y, a device's `first` and `last` time with its x, and the
    number of `devices`.
    """

    kind: Literal[
        "count",
        "sum",
        "spread",
        "min",
        "max",
        "between",
        "quantile",
        "increase",
        "products",
        "first",
        "last",
        "devices",
    ]
    term: Term = ZERO
    other: Term = ZERO
    low: int = 0
    high: int = 0

    @property
    def signed(self) -> bool:
        if self.kind == "spread":
            return self.term != self.other
        return self.kind == "increase" or (self.term.signed and self.kind != "between")

    @property
    def is_maximum(self) -> bool:
        """Whether parts of a group combine by their maximum, and not by their sum."""
        return self.kind in ("min", "max", "quantile", "first", "last")

    def width(self, levels: int) -> int:
        """Bits that hold it exactly, for a group of at most 2^levels records."""
        bits = self.term.bits
        match self.kind:
            case "min" | "max" | "quantile":
                return bits
            case "first" | "last":
                return bits + TIME_BITS
            case "sum" | "increase":
                return bits + levels + (self.kind == "increase")
            case "products":
                return bits + self.other.bits + levels
            case "spread":
                return bits + self.other.bits + 2 * (levels - 1) + self.signed
        return levels + 1


COUNT, DEVICES = Quantity("count"), Quantity("devices")


@dataclass(frozen=True)
class Plan:
    """What is released of each group, from which of its records, and when."""

    quantities: tuple[Quantity, ...]
    where: Term = ONE
    min_records: int = 1
    min_devices: int = 1

    @property
    def terms(self) -> list[Term]:
        return [self.where, *(term for quantity in self.quantities for term in (quantity.term, quantity.other))]

    def has(self, kind: str) -> bool:
        return any(quantity.kind == kind for quantity in self.quantities)

    @property
    def by_device(self) -> bool:
        """Whether each device's records in a group must be summed up before the group's are."""
        return self.min_devices > 1 or self.has("increase")

    def running(self, *, of_devices: bool) -> list[Quantity]:
        """The running totals of a group, or of one device in a group."""
        totals = [COUNT, DEVICES] if self.by_device and not of_devices else [COUNT]
        for quantity in self.quantities:
            kind, x, y, *_ = quantity
            if kind == "spread":
                totals += [Quantity("sum", x), Quantity("sum", y), Quantity("products", x, y)]
            elif kind == "increase" and of_devices:
                totals += [Quantity("first", x), Quantity("last", x)]
            else:
                totals.append(quantity)
        return list(dict.fromkeys(totals))


def levels_for(records: int) -> int:
    return max(1, (records - 1).bit_length())


def slot_bytes(quantities: Sequence[Quantity], levels: int) -> int:
    """A slot is one set bit and then the quantities, packed. That of a withheld group is all zero."""
    return -(-(1 + sum(quantity.width(levels) for quantity in quantities)) // 8)


def read_slot(slot: bytes, quantities: Sequence[Quantity], levels: int) -> dict[Quantity, int] | None:
    rest, released = divmod(int.from_bytes(slot, "little"), 2)
    if not released:
        return None
    values = {}
    for quantity in quantities:
        modulus = 1 << quantity.width(levels)
        rest, value = divmod(rest, modulus)
        values[quantity] = value - modulus if quantity.signed and 2 * value >= modulus else value
    return values
