"""The integers that a circuit can compute for each group, and where they lie in the group's slot of a result."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Column(NamedTuple):
    """A little-endian integer in every message."""

    offset: int  # in bits
    bits: int
    signed: bool

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1


class Quantity(NamedTuple):
    """For n values x, `spread` is n sum(x^2) - sum(x)^2, and `between` counts those with low <= x < high."""

    kind: Literal["count", "sum", "spread", "min", "max", "between"]
    column: Column = Column(0, 0, False)
    low: int = 0
    high: int = 0

    @property
    def signed(self) -> bool:
        return self.column.signed and self.kind in ("sum", "min", "max")

    def width(self, levels: int) -> int:
        """Bits that hold it exactly, for a group of at most 2^levels records."""
        bits = self.column.bits
        return {"sum": bits + levels, "spread": 2 * (bits + levels - 1), "min": bits, "max": bits}.get(
            self.kind, levels + 1
        )


COUNT = Quantity("count")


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
