"""A batch decrypted into one lane per record, and which of its records count."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import xor

import numpy as np

from mpc_programs.analysis.quantities import levels_for
from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.arithmetic import Heap, greater
from mpc_programs.circuit.ir.packing import NO_LANE, Indices
from mpc_programs.pipeline.decryption import Checked
from mpc_programs.pipeline.records import Batch, Record


@dataclass(frozen=True)
class Readings:
    """Lanes are in the order of the batch. The messages of records that do not count are not yet zero."""

    messages: Bits
    valid: Bits
    counted: Bits


def first_valid(records: Sequence[Record], valid: Sequence[bool]) -> list[bool]:
    """What `Readings.counted` holds, worked out from the opened verdicts."""
    accepted, first = np.flatnonzero(valid), np.zeros(len(records), np.bool_)
    first[accepted[np.unique(Batch.of(records).copies[accepted], return_index=True)[1]]] = True
    counted: list[bool] = first.tolist()
    return counted


def first_valid_bits(records: Sequence[Record], valid: Bits) -> Bits:
    """A prefix OR along the copies of each (device, nonce), by pointer jumping. Without copies it has no gates."""
    copies, previous = Batch.of(records).copies, np.full(len(records), NO_LANE)
    if (longest := np.bincount(copies).max()) > 1:
        order = np.argsort(copies, kind="stable")
        later = np.flatnonzero(np.diff(copies[order]) == 0) + 1
        previous[order[later]] = order[later - 1]
    earlier, reach = valid.take(previous), 1
    while reach < longest - 1:
        earlier |= earlier.take(previous)
        previous, reach = np.where(previous >= 0, previous[previous], NO_LANE), 2 * reach
    return valid & ~earlier


def earliest(counted: Bits, cell: Indices, times: Indices, allowance: Indices) -> Bits:
    """Of each cell's counted records, as many as its allowance, by time and then by position.

    Only the records of a cell that has too many take gates: a running count, by pointer jumping.
    """
    sizes, order = np.bincount(cell), np.lexsort([times, cell])
    order = order[(sizes > allowance)[cell[order]]]
    if not len(order):
        return counted
    lanes, levels = np.arange(len(order)), levels_for(int(sizes.max()))
    before, running = lanes - np.searchsorted(cell[order], cell[order]), Heap.of(counted.take(order))
    for level in range(levels):
        running = (running + running.take(np.where(before >> level, lanes - (1 << level), NO_LANE))).lowered(3)
    most = Bits.little_endian(allowance[cell[order]], 4).fit(levels + 1)
    return counted & ~greater(running.totals([levels + 1])[0], most).fold(order, len(cell))


def gather(records: Sequence[Record], checked: Sequence[Checked], size: int) -> Readings:
    """For one or more records, all with messages of `size` bytes."""
    placed = []
    for result in checked:
        assert result.message is not None
        placed.append(Bits.join([result.verdict, result.message.head(size)]).fold(result.group.positions, len(records)))
    both = reduce(xor, placed)
    return Readings(both[1:], both[0], first_valid_bits(records, both[0]))
