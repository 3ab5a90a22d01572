"""Decrypts or verifies records on a cluster, in as many runs as its protocol's memory needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain, cycle
from operator import xor
from typing import NamedTuple

from harness.engines.cluster import Cluster
from harness.engines.job import Job, Report
from harness.formats.lines import Lines
from harness.formats.records import check_field_size
from harness.support.overlap import overlapped
from harness.workflows.outcomes import Outcome, outcomes_of
from harness.workflows.plaintext_shares import hold_shares, spool_shares
from harness.workflows.records import Progress
from harness.workflows.stats import Stats
from mpc_programs.circuit import Target
from mpc_programs.pipeline.decryption import Readout, Release, build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

_CACHED_RUN_BYTES = 640 << 10


def device_schemes(cluster: Cluster) -> list[Scheme]:
    """The schemes that records for this cluster can have."""
    holders = cluster.sharing.holders.values()
    return [SCHEMES[name] for name in sorted({holder.scheme for holder in holders if holder.role == "device"})]


class _Chunk(NamedTuple):
    lines: Lines
    readout: Readout
    job: Job | None  # None without records


class _Run(NamedTuple):
    """One that has passed all its checks."""

    cluster: Cluster
    chunk: _Chunk
    reports: Sequence[Report]
    valid: list[bool]

    def messages(self) -> Sequence[bytes]:
        """Each is opened, or is the sum of the shares that the parties handed over."""
        if not self.reports:
            return []
        first = self.reports[0]
        kept = {label: reduce(xor, (each.kept[label] for each in self.reports)) for label in first.kept}
        return self.chunk.readout.messages(first.outputs | kept)


@dataclass
class Decryptor:
    cluster: Cluster
    target: Target
    release: Release
    measure_phases: bool = False  # costs some protocols a short extra run
    advance: Progress = lambda records: None
    stats: Stats = field(default_factory=Stats)
    spool: str | None = None  # from `collecting_shares`
    others: Sequence[Cluster] = ()  # with the same shares, for runs side by side

    @property
    def run_bytes(self) -> int:
        """Without a network, rounds cost little, so runs that fit the processor's cache are fastest. A serial scheme
        has too many rounds for that."""
        schemes = device_schemes(self.cluster)
        size = self.cluster.protocol.chunk_for(schemes, self.target.representation, self.target.optimize)
        cached = self.cluster.linked and not any(scheme.mode.serial for scheme in schemes)
        return min(size, _CACHED_RUN_BYTES) if cached else size

    def _check_size(self, record: Record) -> None:
        check_field_size(SCHEMES[record.scheme], len(record.ad) + len(record.payload), self.target.representation)

    def _prepare(self, lines: Lines) -> list[_Chunk]:
        """The launcher's part, which needs no party. It gives one run, unless a party's memory calls for more."""
        lines = lines.checked(self._check_size)
        if not lines.batch:
            return [_Chunk(lines, Readout([]), None)]
        for name in sorted(lines.batch.scheme_numbers[0]):
            self.cluster.protocol.check_scheme(SCHEMES[name], self.target.representation)
        program, inputs, readout = build_decryption(lines.batch, self.target, self.release)
        if (runs := min(len(lines.batch), self.cluster.fit(program).runs)) > 1:
            return [chunk for part in lines.divided(runs) for chunk in self._prepare(part)]
        return [_Chunk(lines, readout, self.cluster.prepare(program, inputs))]

    def _run(self, task: tuple[Cluster, _Chunk]) -> _Run:
        cluster, (lines, readout, job) = task
        reports = []
        with cluster.lock:  # no other run may replace the shares that the parties keep
            if job:
                heartbeat = partial(self.advance, len(lines.batch) / max(job.program.heartbeats, 1))
                reports = cluster.run(job, collect_shares=self.release == "plaintext", heartbeat=heartbeat)
                if self.measure_phases:
                    cluster.separate_phases(job, reports)
            valid = readout.verdicts(reports[0].outputs if reports else {}).tolist()
            if self.spool:
                hold_shares(cluster, self.spool, lines, readout, valid)
        return _Run(*task, reports, valid)

    def _settle(self, run: _Run) -> None:
        """What has to happen in the order of the runs."""
        if run.chunk.job:
            self.stats.add(run.chunk.job, run.reports)
        if self.spool:
            spool_shares(run.cluster, self.spool)

    def decrypt(self, stretches: Iterable[Lines]) -> Iterator[list[Outcome]]:
        """For stretches of `run_bytes`, the outcomes of all lines in order, run by run.

        The next run is prepared meanwhile, unless that would disturb the times that are being measured.
        """
        clusters = [self.cluster, *self.others]
        tasks = zip(cycle(clusters), chain.from_iterable(map(self._prepare, stretches)))
        width = 0 if self.measure_phases and not self.others else len(clusters)
        for run in overlapped(self._run, tasks, width, self._settle):
            yield outcomes_of(run.chunk.lines, run.valid, run.messages() if self.release == "plaintext" else None)
