"""An analysis on a cluster that this process has started."""

import os
import secrets
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.engines.cluster import Cluster
from harness.formats.analysis import Analysis
from harness.formats.keys import Holder
from harness.formats.layout import Packing
from harness.formats.lines import Line
from harness.formats.records import chunked
from harness.formats.sealed import COUNTER_BYTES
from harness.formats.shares import Sharing
from harness.support.errors import UserError
from harness.support.names import quoted, suggestion
from harness.workflows import nonces
from harness.workflows.computation import Computation, Finished
from harness.workflows.decryption import device_schemes
from harness.workflows.records import Outcome, Outcomes, Progress
from harness.workflows.stats import Stats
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


def _fitting(line: Line, packing: Packing) -> Line:
    try:
        if line.record:
            packing.check(line.record)
    except ValueError as error:
        return line._replace(record=None, error=str(error))
    return line


def one_run(cluster: Cluster, lines: Iterable[Line], packing: Packing, *, any_size: bool = False) -> list[Line]:
    """All lines, with an error on those that cannot take part. Raises UserError if they are too many for one run."""
    protocol = cluster.protocol
    limit = CHUNKS_IN_A_RUN * protocol.chunk_for(device_schemes(cluster))
    fitting = (_fitting(line, packing) for line in lines)
    chunks = iter([list(fitting)]) if any_size else chunked(fitting, limit)
    batch = next(chunks, [])
    if next(chunks, None):
        raise UserError(
            f"one run of {protocol.name} takes {len(batch):,} records like these; "
            "split the file by device or time, or pass --any-size if the parties have the memory"
        )
    for name in sorted({line.record.scheme for line in batch if line.record}):
        protocol.check_scheme(SCHEMES[name])
    return batch


def outcomes_of(lines: Iterable[Line], valid: Sequence[bool], counted: Sequence[bool]) -> Outcomes:
    """The flags are those of the lines that have a record."""
    flags = iter([(good, None, good and not counts) for good, counts in zip(valid, counted, strict=True)])
    return Outcomes(Outcome.of(line, *next(flags)) if line.record else Outcome.of(line) for line in lines)


def analyse(
    cluster: Cluster,
    records: Sequence[Record],
    analysis: Analysis,
    owner: Holder,
    nonce: SealingNonce,
    stats: Stats,
    *,
    optimize: Optimization,
    measure_phases: bool,
    advance: Progress,
) -> Finished:
    """Raises EngineError, and gives out nothing, unless every party finished with all its checks passed."""
    target = cluster.protocol.target(optimize=optimize)
    computation = Computation(records, analysis, owner, nonce.counter, target, nonce.salt)
    job = cluster.prepare(computation.program, computation.inputs, computation.context)
    reports = cluster.run(job, heartbeat=partial(advance, len(records) / job.program.rounds))
    if measure_phases:
        cluster.separate_phases(job, reports)
    stats.add(job, reports)
    return computation.finish(reports[0].outputs)
