"""The steps of the ledger. Each holds all that its run needs, so that a party can repeat one that it has committed."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import msgspec

from harness.service.entries import Entry


class Task(msgspec.Struct, tag=True, array_like=True):
    pass


class Check(Task):
    """Opens the verdicts of new records. The valid ones join their groups."""

    terms: bytes  # a digest of the analyses
    entries: list[Entry]
    now: float
    horizon: int  # nonces of records before this time are forgotten, and such records refused


class Enrol(Task):
    """Carries out an order."""

    order: bytes


class Refile(Task):
    """Sorts the waiting records again, after the parties' files have changed."""

    now: float


class Group(NamedTuple):
    id: int
    key: str  # in JSON
    label: str
    records: int
    held: int
    version: bytes | None
    partial: bytes | None


class Cell(NamedTuple):
    """One device's part of a group."""

    group: int
    device: str
    folded: int  # records
    version: bytes | None
    partial: bytes | None


class Held(NamedTuple):
    id: int
    group: int
    device: str
    tag: bytes  # of the key
    body: bytes


class Work(Task):
    analysis: str
    terms: bytes  # a digest of the analysis and its owner's key
    groups: list[Group]
    records: list[Held]


class Fold(Work):
    """Adds records to partial aggregates. Without records, it adds cells to their groups."""

    cells: list[Cell]
    closing: bool  # whether the groups are due


class Release(Work):
    """Seals a result: of the records or, without records, of the groups' partial aggregates."""

    batch: int


class GiveUp(Work):
    """Seals a notice of what the groups held."""

    batch: int


class FirstFormat(Task):
    """A batch that was pinned in a database of format 1, where checking and releasing were one run."""

    bodies: list[bytes]


AnyTask: TypeAlias = Check | Enrol | Refile | Fold | Release | GiveUp | FirstFormat


class Step(NamedTuple):
    number: int  # from 1
    digest: bytes
    task: AnyTask
    content: bytes

    @staticmethod
    def of(ledger: str, number: int, previous: bytes, task: AnyTask) -> "Step":
        content = msgspec.msgpack.encode((ledger, number, previous, task))
        return Step(number, hashlib.sha256(content).digest(), task, content)

    @staticmethod
    def stored(number: int, digest: bytes, content: bytes) -> "Step":
        if content.startswith(b"{"):
            return Step(number, digest, FirstFormat(content.split(b"\n")), content)
        return Step(number, hashlib.sha256(content).digest(), _decode(content)[3], content)

    @property
    def batch(self) -> int | None:
        """The number of its result, if it seals one. Such a step is never given up once it has begun."""
        if isinstance(self.task, FirstFormat):
            return self.number
        return self.task.batch if isinstance(self.task, Release | GiveUp) else None


class Outcome(NamedTuple):
    """Of a step's run, at this party."""

    valid: Sequence[bool] = ()
    sealed: bytes | None = None
    partials: Sequence[tuple[int, str, bytes]] = ()  # by group and device; a group's own has no device


_decode = msgspec.msgpack.Decoder(tuple[str, int, bytes, AnyTask]).decode
