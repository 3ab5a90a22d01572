"""Records, and how a batch of them is sorted into groups that one call of a mode can handle."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from operator import attrgetter
from typing import NamedTuple, TypeVar, overload

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, SlicedText, Strings, Text
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.circuit.ir.packing import Flags, Indices
from mpc_programs.modes import Aead, Framed
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

T = TypeVar("T")


class Record(NamedTuple):
    """`payload` is a ciphertext, or a message: one under a MAC, or one not yet encrypted, whose tag is empty."""

    device: str
    scheme: str
    nonce: bytes
    ad: bytes
    payload: bytes
    tag: bytes = b""
    time: int | None = None  # in Unix seconds, when it was received; no tag covers it

    @property
    def data(self) -> tuple[bytes, bytes, bytes, bytes]:
        return self.nonce, self.ad, self.payload, self.tag


@dataclass(frozen=True, eq=False)
class Batch(Sequence[Record]):
    """Records in columns, so that work on all of them is not a Python loop."""

    devices: list[str]
    schemes: list[str]
    nonce: Strings
    ad: Strings
    payload: Strings
    tag: Strings
    times: list[int | None] | None = field(default=None, kw_only=True)  # or no record has one

    @staticmethod
    def of(records: Iterable[Record]) -> "Batch":
        if isinstance(records, Batch):
            return records
        devices, schemes, *data, times = list(zip(*records, strict=True)) or [()] * len(Record._fields)
        return Batch(list(devices), list(schemes), *map(Strings, data)).received_at(list(times))

    @staticmethod
    def chained(parts: Sequence["Batch"]) -> "Batch":
        devices, schemes = (list(chain(*map(attrgetter(name), parts))) for name in ("devices", "schemes"))
        whole = Batch(devices, schemes, *(Strings.chained([part.data[n] for part in parts]) for n in range(4)))
        return whole.received_at(list(chain(*(part.times or [None] * len(part) for part in parts))))

    def received_at(self, times: list[int | None] | None) -> "Batch":
        return replace(self, times=times if times and times.count(None) < len(times) else None)

    @property
    def data(self) -> tuple[Strings, Strings, Strings, Strings]:
        return self.nonce, self.ad, self.payload, self.tag

    def __len__(self) -> int:
        return len(self.devices)

    def __iter__(self) -> Iterator[Record]:
        data = (column.strings() for column in self.data)
        return map(Record, self.devices, self.schemes, *data, self.times or repeat(None))

    @overload
    def __getitem__(self, which: int) -> Record: ...
    @overload
    def __getitem__(self, which: slice | Indices) -> "Batch": ...
    def __getitem__(self, which: int | slice | Indices) -> "Record | Batch":
        if isinstance(which, int):
            position = range(len(self))[which]
            nonce, ad, payload, tag = (column.at(position) for column in self.data)
            time = self.times[which] if self.times else None
            return Record(self.devices[which], self.schemes[which], nonce, ad, payload, tag, time)

        def chosen(column: list[T]) -> list[T]:
            return column[which] if isinstance(which, slice) else list(map(column.__getitem__, which.tolist()))

        part = Batch(chosen(self.devices), chosen(self.schemes), *(column.select(which) for column in self.data))
        return part.received_at(chosen(self.times)) if self.times else part

    @cached_property
    def device_numbers(self) -> tuple[list[str], Indices]:
        return numbered(self.devices)

    @cached_property
    def scheme_numbers(self) -> tuple[list[str], Indices]:
        return numbered(self.schemes)

    @cached_property
    def copies(self) -> Indices:
        """A number for each record, which those share that have the same device and nonce."""
        size, start = int(self.nonce.lengths.max(initial=0)), np.zeros(len(self), np.int64)
        words = self.nonce.rows(np.arange(len(self)), start, size + -size % 8).view(np.int64)
        return ranks([self.device_numbers[1], self.nonce.lengths, *words.T])

    @cached_property
    def _unusual_headers(self) -> Flags:
        unusual, (names, scheme) = np.zeros(len(self), np.bool_), self.scheme_numbers
        for number, name in enumerate(names):
            if isinstance(mode := SCHEMES[name].mode, Framed):
                at = np.flatnonzero(scheme == number)
                nonces, ads = self.nonce.select(at).strings(), self.ad.select(at).strings()
                unusual[at] = [
                    bool(mode.header_fault(nonce, ad, length) or mode.other_traffic(nonce, ad))
                    for nonce, ad, length in zip(nonces, ads, self.payload.lengths[at].tolist(), strict=True)
                ]
        return unusual

    def refusals(self, check: Callable[[Record], object]) -> dict[int, str]:
        """By position, why `check` raises ValueError. Its answer must follow from a record's scheme, its lengths, its
        mode's `message_length`, `header_fault` and `other_traffic`, and whether it has a time: it sees one record of
        each kind."""
        names, scheme = self.scheme_numbers
        unique = (
            np.array([SCHEMES[name].mode.reads_payloads for name in names], np.bool_)[scheme] | self._unusual_headers
        )
        own_kind = np.where(unique, np.arange(len(self)), -1)
        found: dict[int, str] = {}
        timed = [np.array([time is None for time in self.times], np.int64)] if self.times else []
        for kind in classes([scheme, *(column.lengths for column in self.data), own_kind, *timed]):
            try:
                check(self[int(kind[0])])
            except ValueError as error:
                found |= dict.fromkeys(kind.tolist(), str(error))
        return found


@dataclass(frozen=True)
class Group:
    """Records of one scheme and one nonce size."""

    scheme: Scheme
    positions: Indices  # in the batch
    devices: Sequence[str]
    nonce: Bits
    ad: Text
    payload: Text
    tag: Bits

    @cached_property
    def device_numbers(self) -> tuple[list[str], Indices]:
        return numbered(self.devices)

    def protect(self, keys: Keys) -> tuple[SlicedText | None, Bits]:
        """The ciphertexts, unless the scheme is a MAC, and the tags."""
        mode = self.scheme.mode
        if isinstance(mode, Aead):
            return mode.encrypt(keys, self.nonce, self.ad, self.payload)
        return None, mode.tag(keys, self.nonce, self.payload)

    def check(self, keys: Keys) -> tuple[SlicedText | None, Bits]:
        """The messages, unless the scheme is a MAC, and the verdicts."""
        mode = self.scheme.mode
        if isinstance(mode, Aead):
            return mode.decrypt(keys, self.nonce, self.ad, self.payload, self.tag)
        return None, equal(mode.tag(keys, self.nonce, self.payload), self.tag)


def grouped(records: Sequence[Record]) -> Iterator[Group]:
    """The records must have passed their schemes' checks."""
    batch = Batch.of(records)
    kinds = classes([batch.scheme_numbers[1], batch.nonce.lengths])
    for positions in sorted(kinds, key=lambda kind: batch.schemes[kind[0]]):
        part = batch if len(kinds) == 1 else batch[positions]
        scheme = SCHEMES[part.schemes[0]]
        nonce, tag = part.nonce.head(int(part.nonce.lengths[0])), part.tag.head(scheme.tag_bytes)
        yield Group(scheme, positions, part.devices, nonce, part.ad, part.payload, tag)


def numbered(names: Sequence[str]) -> tuple[list[str], Indices]:
    """The distinct names in order of appearance, and the place of each entry among them."""
    if names and names.count(names[0]) == len(names):
        return [names[0]], np.zeros(len(names), np.int64)
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return list(places), np.fromiter(map(places.__getitem__, names), np.int64, len(names))


def ranks(columns: Sequence[Indices]) -> Indices:
    """For each row of a table, how many distinct rows sort before it. The first column is the most significant."""
    found = np.zeros(len(columns[0]), np.int64)
    if varying := [column for column in columns if (column != column[:1]).any()]:
        order = np.lexsort(varying[::-1])
        found[order[1:]] = np.cumsum(np.any([np.diff(column[order]) != 0 for column in varying], axis=0))
    return found


def classes(columns: Sequence[Indices]) -> list[Indices]:
    """For each distinct row of a table, in the order of `ranks`, the positions at which it stands."""
    rank = ranks(columns)
    if len(rank) and not rank.any():
        return [np.arange(len(rank))]
    return np.split(np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank)))[:-1]
