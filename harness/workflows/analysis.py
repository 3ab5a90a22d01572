"""An analysis on a cluster that this process has started."""

import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.engines.cluster import Cluster
from harness.formats.analysis import Analysis
from harness.formats.keys import Holder
from harness.formats.layout import Packing
from harness.formats.lines import Lines, recut
from harness.formats.sealed import COUNTER_BYTES
from harness.formats.shares import Sharing
from harness.support.errors import UserError
from harness.support.names import quoted, suggestion
from harness.workflows import nonces
from harness.workflows.computation import Computation, Finished
from harness.workflows.decryption import device_schemes
from harness.workflows.records import Progress
from harness.workflows.stats import Stats
from mpc_programs.circuit import Program
from mpc_programs.circuit.ir.graph import Optimization
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

CHUNKS_IN_A_RUN = 4  # `decrypt` can cut a file into runs, but an analysis cannot, so it may take more memory
_STRIDE = 1 << 48 - 8 * COUNTER_BYTES  # values of the 48-bit counter in one step of ours


class SealingNonce(NamedTuple):
    counter: int
    salt: bytes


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


def _too_many(cluster: Cluster, most: str) -> UserError:
    return UserError(
        f"one run of {cluster.protocol.name} takes {most} records like these; "
        "split the file by device or time, or pass --any-size if the parties have the memory"
    )


def check_fit(cluster: Cluster, program: Program, records: int) -> None:
    """Some schemes and analyses fill a party's memory with fewer records than `one_run` allows."""
    if records > 1 and (load := cluster.fit(program).load) > 1:
        raise _too_many(cluster, f"about {max(1, int(records / load)):,}")


def one_run(cluster: Cluster, stretches: Iterable[Lines], packing: Packing, *, any_size: bool = False) -> Lines:
    """All lines, with an error on those that cannot take part. Raises UserError if they are too many for one run."""
    protocol = cluster.protocol
    limit = CHUNKS_IN_A_RUN * protocol.chunk_for(device_schemes(cluster))
    runs = recut((lines.checked(packing.check) for lines in stretches), sys.maxsize if any_size else limit)
    lines = next(runs, Lines.of([]))
    if next(runs, None):
        raise _too_many(cluster, f"{len(lines):,}")
    for name in sorted(lines.batch.scheme_numbers[0]):
        protocol.check_scheme(SCHEMES[name])
    return lines


def analyse(
    cluster: Cluster,
    records: Sequence[Record],
    analysis: Analysis,
    owner: Holder,
    nonce: SealingNonce,
    stats: Stats,
    *,
    optimize: Optimization,
    any_size: bool,
    measure_phases: bool,
    advance: Progress,
) -> Finished:
    """Raises EngineError, and gives out nothing, unless every party finished with all its checks passed."""
    target = cluster.protocol.target(optimize=optimize)
    computation = Computation(records, analysis, owner, nonce.counter, target, nonce.salt)
    if not any_size:
        check_fit(cluster, computation.program, len(records))
    job = cluster.prepare(computation.program, computation.inputs, computation.context)
    reports = cluster.run(job, heartbeat=partial(advance, len(records) / job.program.rounds))
    if measure_phases:
        cluster.separate_phases(job, reports)
    stats.add(job, reports)
    return computation.finish(reports[0].outputs)
