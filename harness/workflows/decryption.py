"""Decrypts or verifies records on a cluster, in as many runs as its protocol's memory needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain
from operator import xor
from typing import NamedTuple

from harness.engines.cluster import Cluster
from harness.engines.job import Job
from harness.engines.protocols import MOST_TABLES
from harness.formats.lines import Line
from harness.formats.records import check_field_size, chunked
from harness.support.overlap import overlapped
from harness.workflows.plaintext_shares import spool_shares
from harness.workflows.records import Outcome, Progress
from harness.workflows.stats import Stats
from mpc_programs.circuit import Target
from mpc_programs.circuit.gadgets.tables import tables_in
from mpc_programs.pipeline.decryption import Readout, Release, build_decryption
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES


def device_schemes(cluster: Cluster) -> list[Scheme]:
    """The schemes that records for this cluster can have."""
    holders = cluster.sharing.holders.values()
    return [SCHEMES[name] for name in sorted({holder.scheme for holder in holders if holder.role == "device"})]


class _Chunk(NamedTuple):
    lines: list[Line]
    records: int  # how many of the lines hold one
    readout: Readout
    job: Job | None  # None without records


@dataclass
class Decryptor:
    cluster: Cluster
    target: Target
    release: Release
    measure_phases: bool = False  # costs some protocols a short extra run
    advance: Progress = lambda records: None
    stats: Stats = field(default_factory=Stats)
    spool: str | None = None  # from `collecting_shares`

    def _unless_too_long(self, line: Line) -> Line:
        try:
            if record := line.record:
                size = len(record.ad) + len(record.payload)
                check_field_size(SCHEMES[record.scheme], size, self.target.representation)
        except ValueError as error:
            return Line(line.number, line.device, None, str(error))
        return line

    def _prepare(self, lines: Sequence[Line]) -> list[_Chunk]:
        """The launcher's part, which needs no party. It gives one run, unless that would hold too many tables."""
        lines = list(map(self._unless_too_long, lines))
        if not (records := [line.record for line in lines if line.record]):
            return [_Chunk(lines, 0, Readout([]), None)]
        for name in sorted({record.scheme for record in records}):
            self.cluster.protocol.check_scheme(SCHEMES[name], self.target.representation)
        program, inputs, readout = build_decryption(records, self.target, self.release)
        if program.prepared and tables_in(program) > MOST_TABLES and len(records) > 1:
            return self._prepare(lines[: len(lines) // 2]) + self._prepare(lines[len(lines) // 2 :])
        return [_Chunk(lines, len(records), readout, self.cluster.prepare(program, inputs))]

    def _run(self, chunk: _Chunk) -> tuple[list[bool], Sequence[bytes | None]]:
        if (job := chunk.job) is None:
            return [], []
        heartbeat = partial(self.advance, chunk.records / max(job.program.heartbeats, 1))
        reports = self.cluster.run(job, collect_shares=self.release == "plaintext", heartbeat=heartbeat)
        if self.measure_phases:
            self.cluster.separate_phases(job, reports)
        self.stats.add(job, reports)
        combined = {label: reduce(xor, (report.kept[label] for report in reports)) for label in reports[0].kept}
        outputs = reports[0].outputs | combined
        messages = chunk.readout.messages(outputs) if self.release == "plaintext" else [None] * chunk.records
        return chunk.readout.verdicts(outputs).tolist(), messages

    def _outcomes(self, chunk: _Chunk) -> list[Outcome]:
        with self.cluster.lock:  # no other run may replace the shares that the parties keep
            results = zip(*self._run(chunk), strict=True)
            outcomes = [Outcome.of(line, *next(results)) if line.record else Outcome.of(line) for line in chunk.lines]
            if self.spool:
                rows = [(outcome.device, not outcome.error, outcome.valid) for outcome in outcomes]
                self.cluster.ask_all(partial(spool_shares, spool=self.spool, readout=chunk.readout, rows=rows))
        return outcomes

    def decrypt(self, lines: Iterable[Line]) -> Iterator[list[Outcome]]:
        """The outcomes of all lines in order, run by run. Each run has passed all its checks when it is yielded.

        The next run is prepared meanwhile, unless that would disturb the times that are being measured.
        """
        target = self.target
        size = self.cluster.protocol.chunk_for(device_schemes(self.cluster), target.representation, target.optimize)
        chunks = chain.from_iterable(map(self._prepare, chunked(lines, size)))
        return map(self._outcomes, chunks) if self.measure_phases else overlapped(self._outcomes, chunks)
