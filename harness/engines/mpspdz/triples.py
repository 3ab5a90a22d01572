"""Sizes the batches in which a machine makes AND triples.

A malicious protocol makes more triples than it needs, shuffles them into buckets, and spends the rest of each bucket on
checking one. The larger the batch, the smaller the buckets that give 40 bits of security. MP-SPDZ itself enforces the
least batch for each size of bucket, so a choice made here changes cost and memory, and never takes security below that.
See Protocols/ShuffleSacrifice.h in 0.4.3. Programs with field arithmetic, and users' own, keep MP-SPDZ's defaults.
"""

from collections.abc import Iterator
from typing import NamedTuple

from harness.engines.protocols import Sacrifice
from mpc_programs.mpspdz.interface import LEAST_BATCH, MachineFlag

_TRANSFERS_AT_ONCE = 624_960  # with each peer. A larger batch is rounded up to a multiple.


class Batches(NamedTuple):
    work: int  # unchecked triples that are made in all
    memory: int  # bytes, at the peak of one batch
    bucket: int
    size: int

    @property
    def flags(self) -> tuple[str, ...]:
        return MachineFlag.BUCKET_SIZE, str(self.bucket), MachineFlag.BATCH_SIZE, str(self.size)


def _batches(sacrifice: Sacrifice, parties: int, needed: int, bucket: int, count: int) -> Batches:
    size = max(LEAST_BATCH[bucket], -(-needed // count))
    made = size * bucket**sacrifice.passes
    if sacrifice.transfer_bytes and made > _TRANSFERS_AT_ONCE:
        made += -made % _TRANSFERS_AT_ONCE
    memory = made * sacrifice.triple_bytes + (parties - 1) * min(made, _TRANSFERS_AT_ONCE) * sacrifice.transfer_bytes
    return Batches(count * made, memory, bucket, size)


def _choices(sacrifice: Sacrifice, parties: int, needed: int) -> Iterator[Batches]:
    """For each bucket, batches that come out even, and one more of them, which are smaller."""
    for bucket, least in LEAST_BATCH.items():
        count = max(1, needed // max(least, sacrifice.usual_batch))
        yield from (_batches(sacrifice, parties, needed, bucket, count + more) for more in (0, 1))


def batches_for(sacrifice: Sacrifice, parties: int, ands: int, room: float) -> Batches:
    """The least work that fits so many bytes, or else the least memory."""
    choices = list(_choices(sacrifice, parties, -(-ands // sacrifice.lanes)))
    fitting = [choice for choice in choices if choice.memory <= room]
    return min(fitting, key=lambda choice: choice.work) if fitting else min(choices, key=lambda choice: choice.memory)
