"""Stretches of an input, with their records in columns, and how they are cut into runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from mpc_programs.circuit.ir.packing import Flags, Indices
from mpc_programs.pipeline.records import Batch, Record

OVERHEAD_BYTES = 32  # what a record counts in a run for its nonce, key and tag

T = TypeVar("T")


class Line(NamedTuple):
    """One entry of a file: a record that passed every check on public data, or why there is none."""

    number: int
    device: str | None
    record: Record | None
    error: str = ""
    needs_nonce: bool = False  # of a message: its nonce is a placeholder


@dataclass(frozen=True, eq=False)
class Lines:
    """Consecutive entries. Those of a JSON array may share a line, so numbers alone do not give their order."""

    has_record: Flags  # for each entry
    numbers: Indices  # of the records
    batch: Batch
    rejected: list[Line]  # the entries without a record

    @staticmethod
    def of(lines: Iterable[Line]) -> "Lines":
        lines = list(lines)
        return Lines(
            np.array([bool(line.record) for line in lines], np.bool_),
            np.array([line.number for line in lines if line.record], np.int64),
            Batch.of(line.record for line in lines if line.record),
            [line for line in lines if not line.record],
        )

    @staticmethod
    def by_number(numbers: Indices, batch: Batch, rejected: list[Line]) -> "Lines":
        """For entries that each have a line of their own."""
        order = np.argsort(np.concatenate([numbers, [line.number for line in rejected]]))
        return Lines(order < len(numbers), numbers, batch, rejected)

    @staticmethod
    def chained(parts: Sequence["Lines"]) -> "Lines":
        if len(parts) < 2:
            return parts[0] if parts else Lines.of([])
        return Lines(
            np.concatenate([part.has_record for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            Batch.chained([part.batch for part in parts]),
            [line for part in parts for line in part.rejected],
        )

    def __len__(self) -> int:
        return len(self.has_record)

    def in_order(self, of_records: Iterable[T], of_rejected: Iterable[T]) -> Iterator[T]:
        """One value for each entry, from one for each record and one for each of the others."""
        if not self.rejected:
            return iter(of_records)
        sources = iter(of_rejected), iter(of_records)
        return map(next, map(sources.__getitem__, self.has_record.tolist()))

    def __iter__(self) -> Iterator[Line]:
        return self.in_order(map(Line, self.numbers.tolist(), self.batch.devices, self.batch), self.rejected)

    def checked(self, check: Callable[[Record], object]) -> "Lines":
        """With the records rejected that `check` refuses, as in `Batch.refusals`."""
        return self.refusing(self.batch.refusals(check))

    def refusing(self, reasons: Mapping[int, str]) -> "Lines":
        """With the records at these positions of the batch rejected."""
        if not reasons:
            return self
        places, has_record = np.flatnonzero(self.has_record)[list(reasons)], self.has_record.copy()
        has_record[places] = False
        refused = (Line(int(self.numbers[at]), self.batch.devices[at], None, why) for at, why in reasons.items())
        rejected = dict(zip([*np.flatnonzero(~self.has_record), *places], [*self.rejected, *refused], strict=True))
        kept = np.flatnonzero(has_record[self.has_record])
        return Lines(has_record, self.numbers[kept], self.batch[kept], [rejected[at] for at in sorted(rejected)])

    def sizes(self) -> Indices:
        """What each entry counts in a run."""
        sizes = np.full(len(self), OVERHEAD_BYTES)
        sizes[self.has_record] += self.batch.ad.lengths + self.batch.payload.lengths
        return sizes

    def split(self, count: int) -> tuple["Lines", "Lines"]:
        """The first entries, and the rest."""
        records = int(np.count_nonzero(self.has_record[:count]))
        others = count - records
        return (
            Lines(self.has_record[:count], self.numbers[:records], self.batch[:records], self.rejected[:others]),
            Lines(self.has_record[count:], self.numbers[records:], self.batch[records:], self.rejected[others:]),
        )

    def divided(self, parts: int) -> Iterator["Lines"]:
        """In at most so many stretches, all but the last with the same number of entries."""
        rest, count = self, -(-len(self) // parts)
        while len(rest):
            first, rest = rest.split(min(count, len(rest)))
            yield first


def recut(stretches: Iterable[Lines], size: int) -> Iterator[Lines]:
    """The same entries, in stretches with about `size` bytes of data and overhead."""
    held: list[Lines] = []
    room = size
    for lines in stretches:
        while (ends := np.cumsum(lines.sizes())).max(initial=0) >= room:
            last, lines = lines.split(1 + int(np.searchsorted(ends, room)))
            yield Lines.chained([*held, last])
            held, room = [], size
        if len(lines):
            held.append(lines)
            room -= int(ends[-1])
    if held:
        yield Lines.chained(held)
