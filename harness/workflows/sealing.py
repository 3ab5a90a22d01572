"""The public side of a sealed result: its header and its nonces."""

import hashlib
import json
import os
import secrets
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness.formats.analysis import Analysis
from harness.formats.grouping import Key
from harness.formats.keys import Holder
from harness.formats.sealed import COUNTER_BYTES, MOST_BYTES, Header
from harness.formats.shares import Sharing
from harness.support.errors import UserError
from harness.support.names import quoted, suggestion
from harness.workflows import nonces
from mpc_programs.analysis.quantities import slot_bytes
from mpc_programs.analysis.sealing import PART_BYTES, seal, sealed_parts
from mpc_programs.circuit import Bits, Circuit, Strings
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.pipeline.decryption import KeyInput
from mpc_programs.pipeline.records import Batch, Record, ranks
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

_HASHED_AT_ONCE = 1 << 13  # records
_STRIDE = 1 << 48 - 8 * COUNTER_BYTES  # values of the 48-bit counter in one step of ours


class SealingNonce(NamedTuple):
    """Distinct counters give distinct nonces whatever the salts. The salt parts counters that may have been equal."""

    counter: int
    salt: bytes

    def of_size(self, size: int) -> bytes:
        if not 0 <= self.counter < 1 << 8 * COUNTER_BYTES:
            raise ValueError(f"the nonce counter must be below 2^{8 * COUNTER_BYTES}")
        return (self.counter.to_bytes(COUNTER_BYTES) + hashlib.sha256(b"transcipher nonce" + self.salt).digest())[:size]


def reserve_nonce(shares: Path | None) -> SealingNonce:
    """Another user or machine with a copy of the shares may repeat the counter, so the salt is random."""
    lock = shares and shares / "sealing"
    if lock and not lock.exists() and os.access(lock.parent, os.W_OK):
        lock.touch()
    return SealingNonce(nonces.reserve(_STRIDE, lock).start // _STRIDE, secrets.token_bytes(16))


def owner_named(sharing: Sharing, name: str) -> Holder:
    owners = {holder.device: holder for holder in sharing.holders.values() if holder.role == "owner"}
    if name not in owners:
        found = " is a device, not an owner" if name in sharing.holders else " is no owner in these shares"
        remedy = suggestion(name, owners) or "; make a key with `transcipher keygen --owner` and share it"
        raise UserError(f"{quoted(name)}{found}{remedy}")
    return owners[name]


def _head(record: Record) -> bytes:
    names = record.device.encode(), record.scheme.encode()
    return struct.pack(">6I", *map(len, (*names, *record.data))) + b"".join(names)


class BatchHash:
    """Of records in their order: of each, the lengths of its fields, the fields and, if `timed`, its `time` field."""

    def __init__(self, *, timed: bool) -> None:
        self._digest, self._timed = hashlib.sha256(b"transcipher batch" + b" with times" * timed), timed

    def add(self, whole: Batch) -> None:
        kinds = ranks([whole.device_numbers[1], whole.scheme_numbers[1], *(column.lengths for column in whole.data)])
        heads = [_head(whole[at]) for at in np.unique(kinds, return_index=True)[1].tolist()]
        columns = list(whole.data)
        if self._timed:
            columns.append(Strings([(time or 0).to_bytes(4) for time in whole.times or [0] * len(whole)]))
        for part in (slice(start, start + _HASHED_AT_ONCE) for start in range(0, len(whole), _HASHED_AT_ONCE)):
            data = Strings.side_by_side([column.select(part) for column in columns])
            self._digest.update(b"".join(map(add, map(heads.__getitem__, kinds[part].tolist()), data)))

    def __str__(self) -> str:
        return self._digest.hexdigest()


def batch_identifier(records: Sequence[Record], *, timed: bool = False) -> str:
    (digest := BatchHash(timed=timed)).add(Batch.of(records))
    return str(digest)


def parts_for(scheme: Scheme, size: int, header_bytes: int, what: str, remedy: str) -> int:
    """The number of parts in a result of `size` bytes. Raises UserError if it could not be sealed."""
    parts = max(1, -(-size // PART_BYTES))
    if (
        parts > 1 << 8 * (scheme.nonce_bytes - COUNTER_BYTES)
        or header_bytes + 2 * parts * (PART_BYTES + scheme.tag_bytes) > MOST_BYTES
    ):
        raise UserError(f"the result for {what} is too large to seal; {remedy}")
    return parts


@dataclass(frozen=True)
class Order:
    """What is to be computed, and for whom. `parameters` is what `load_parameters` gave."""

    analysis: Analysis
    owner: Holder
    nonce: SealingNonce
    parameters: Record | None = None
    name: str | None = None  # this and the next are for the header
    given_up: dict[str, int] | None = None
    devices: Mapping[str, str] = field(default_factory=dict)  # for records that name one of a device's several keys

    def __post_init__(self) -> None:
        if self.owner.role != "owner":
            raise UserError(f"{quoted(self.owner.device)} is a device, not an owner")

    def input_key(self, keys: KeyInput) -> Bits:
        return keys.of(SCHEMES[self.owner.scheme], [self.owner.device], role="owner")

    def check_size(self, groups: int, levels: int, header_bytes: int) -> int:
        """The number of parts in the result. Raises UserError if it could not be sealed."""
        size, remedy = groups * slot_bytes(self.analysis.quantities, levels), "ask for fewer groups or outputs"
        return parts_for(SCHEMES[self.owner.scheme], size, header_bytes, f"{groups} groups", remedy)


class Envelope:
    """A result for these groups, which can be filled in one run or in several."""

    def __init__(self, order: Order, batch: str, groups: Sequence[Key], levels: int) -> None:
        analysis, owner, self._scheme = order.analysis, order.owner, SCHEMES[order.owner.scheme]
        self.header = Header(
            owner.device,
            owner.scheme,
            json.loads(analysis.canonical()),
            batch,
            [analysis.label(*key) for key in groups],
            levels,
            order.nonce.of_size(self._scheme.nonce_bytes),
            batch_identifier([order.parameters]) if order.parameters else None,
            name=order.name,
            given_up=order.given_up,
        )
        self._slot = slot_bytes(analysis.quantities, levels)
        self._count = order.check_size(len(groups), levels, len(self.header.dumps(b"")))

    def _parts(self, groups: range) -> range:
        return range(groups.start * self._slot // PART_BYTES, max(1, -(-groups.stop * self._slot // PART_BYTES)))

    def seal(self, circuit: Circuit, key: Bits, slots: Bits | None, groups: range) -> None:
        """For a stretch of groups that starts at a multiple of PART_BYTES. Without `slots`, all are withheld."""
        parts = self._parts(groups)
        slots = Bits.zeros(8 * self._slot, max(1, len(groups))) if slots is None else slots
        seal(circuit, self._scheme, key, slots, self.header.nonces(parts), self.header.ads(parts, self._count))

    def sealed(self, outputs: Mapping[str, Planes], groups: range) -> bytes:
        return sealed_parts(outputs, len(self._parts(groups)))
