"""Stretches of an input, with their records in columns, and how they are cut into runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import merge
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.records import Batch, Record

OVERHEAD_BYTES = 32  # what a record counts in a run for its nonce, key and tag

_number = attrgetter("number")


class Line(NamedTuple):
    """One entry of a file: a record that passed every check on public data, or why there is none."""

    number: int
    device: str | None
    record: Record | None
    error: str = ""
    needs_nonce: bool = False  # of a message: its nonce is a placeholder


@dataclass(frozen=True, eq=False)
class Lines:
    """Consecutive entries, whose numbers do not fall."""

    numbers: Indices  # of the records
    batch: Batch
    rejected: list[Line]  # the entries without a record

    @staticmethod
    def of(lines: Iterable[Line]) -> "Lines":
        lines = list(lines)
        numbers = np.array([line.number for line in lines if line.record], np.int64)
        batch = Batch.of(line.record for line in lines if line.record)
        return Lines(numbers, batch, [line for line in lines if not line.record])

    @staticmethod
    def chained(parts: Sequence["Lines"]) -> "Lines":
        numbers = np.concatenate([np.empty(0, np.int64), *(part.numbers for part in parts)])
        rejected = [line for part in parts for line in part.rejected]
        return Lines(numbers, Batch.chained([part.batch for part in parts]), rejected)

    def __len__(self) -> int:
        return len(self.numbers) + len(self.rejected)

    def __iter__(self) -> Iterator[Line]:
        return merge(map(Line, self.numbers.tolist(), self.batch.devices, self.batch), self.rejected, key=_number)

    def checked(self, check: Callable[[Record], object]) -> "Lines":
        """With the records rejected that `check` refuses, as in `Batch.refusals`."""
        return self.refusing(self.batch.refusals(check))

    def refusing(self, reasons: Mapping[int, str]) -> "Lines":
        """With the records at these positions of the batch rejected."""
        if not reasons:
            return self
        refused = [Line(int(self.numbers[at]), self.batch.devices[at], None, why) for at, why in reasons.items()]
        kept = np.delete(np.arange(len(self.batch)), list(reasons))
        return Lines(self.numbers[kept], self.batch[kept], sorted(self.rejected + refused, key=_number))

    def sizes(self) -> Indices:
        """What each record counts in a run."""
        return self.batch.ad.lengths + self.batch.payload.lengths + OVERHEAD_BYTES

    def split(self, size: int) -> tuple["Lines", "Lines"]:
        """The first entries that reach a size, and the rest."""
        sizes = np.concatenate([self.sizes(), np.full(len(self.rejected), OVERHEAD_BYTES)])
        order = np.argsort([*self.numbers, *map(_number, self.rejected)], kind="stable") if self.rejected else None
        count = 1 + int(np.searchsorted(np.cumsum(sizes if order is None else sizes[order]), size))
        records = count if order is None else int(np.count_nonzero(order[:count] < len(self.batch)))
        return (
            Lines(self.numbers[:records], self.batch[:records], self.rejected[: count - records]),
            Lines(self.numbers[records:], self.batch[records:], self.rejected[count - records :]),
        )


def _size(lines: Lines) -> int:
    return int(lines.sizes().sum()) + OVERHEAD_BYTES * len(lines.rejected)


def recut(stretches: Iterable[Lines], size: int) -> Iterator[Lines]:
    """The same entries, in stretches with about `size` bytes of data and overhead."""
    held: list[Lines] = []
    room = size
    for lines in stretches:
        while _size(lines) >= room:
            last, lines = lines.split(room)
            yield Lines.chained([*held, last])
            held, room = [], size
        if len(lines):
            held.append(lines)
            room -= _size(lines)
    if held:
        yield Lines.chained(held)
