"""The figures of a command that runs the parties once or several times."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.engines.job import Job, Measurement, Report
from harness.support.errors import Caution


@dataclass
class Stats:
    and_gates: int = 0
    compilations: int = 0
    compile_seconds: float = 0.0
    parties: list[Measurement] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)  # of the last run, by party
    kernel: str | None = None  # party 0's, under the embedded engine

    def add(self, job: Job, reports: Sequence[Report]) -> None:
        self.and_gates += job.program.and_gates() + (job.sealing[0].and_gates() if job.sealing else 0)
        self.compilations += job.executable.compile_seconds is not None
        self.compile_seconds += job.executable.compile_seconds or 0.0
        earlier = self.parties or [Measurement() for _ in reports]
        self.parties = [total + report.measurement for total, report in zip(earlier, reports, strict=True)]
        self.logs = [report.log for report in reports]
        self.kernel = reports[0].kernel

    def warn_of_gaps(self) -> None:
        """For a command that reports figures, so that none is missing in silence."""
        if missing := dict.fromkeys(name for party in self.parties for name, x in vars(party).items() if x is None):
            names = ", ".join(name.replace("_", " ", 1) for name in missing)
            warnings.warn(
                f"these figures cannot be read from MP-SPDZ's log, and are left empty: {names}; "
                "docs/reference/formats.md lists the causes",
                Caution,
                stacklevel=2,
            )

    def summary(self, total_seconds: float) -> dict[str, Any]:
        """What --stats writes: party 0's figures. Rounds leave out preprocessing where the engine tells them apart."""
        first = self.parties[0] if self.parties else Measurement()
        return {
            "and_gates": self.and_gates,
            "rounds": first.rounds_total and first.rounds_total - (first.rounds_offline or 0),
            "compilations": self.compilations,
            "kernel": self.kernel,
            "bytes": {"keys": first.bytes_keys, "online": first.bytes_online, "total": first.bytes_total},
            "seconds": {"compile": self.compile_seconds, "online": first.seconds_online, "total": total_seconds},
        }
