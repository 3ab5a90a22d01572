"""The embedded engine: three parties, replicated sharing, secure against one that is semi-honest."""

import time
from collections import Counter, defaultdict
from functools import cached_property

from harness.engines.embedded import kernel
from harness.engines.embedded.messages import Workspace
from harness.engines.embedded.replicated import Party
from harness.engines.embedded.ring import Ring
from harness.engines.engine import Engine
from harness.engines.job import Executable, Fit, Heartbeat, Job, Measurement, Report
from harness.engines.seat import Seat
from harness.formats.shares import ShareFile
from mpc_programs.circuit import Program
from mpc_programs.pipeline.decryption import KEYS, ONLINE

_ROOM = 400_000_000  # bytes


class Embedded(Engine):
    @property
    def title(self) -> str:
        return f"embedded engine (replicated sharing; {kernel.chosen()})"

    @cached_property
    def _workspaces(self) -> dict[int, Workspace]:
        """By party. Each runs one job at a time."""
        return defaultdict(Workspace)

    def check(self) -> list[str]:
        kernel.chosen()  # it is built here, and not by three parties at once
        return []

    def fit(self, program: Program, parties: int) -> Fit:
        """A party holds two shares of each wire, and three messages. Only a wide analysis comes near the limit."""
        wires = sum(slots * pool.lanes * (2 - pool.clear) for pool, slots in program.pools.items())
        widest = max((sum(op.size * op.lanes for op, _, _ in step.exchange) for step in program.steps), default=0)
        return Fit((wires + 3 * widest) / 8 / _ROOM)

    def compile(self, program: Program, parties: int, *, alone: bool = False) -> Executable:
        return Executable(program)

    def _run(self, job: Job, seat: Seat, shares: ShareFile, heartbeat: Heartbeat) -> Report:
        """Rounds are counted from the first input. Connecting, seeds and comparing digests come before that."""
        started = time.perf_counter()
        rounds, sent = Counter[str](), Counter[str]()
        online, choice, digest = 0.0, kernel.chosen(), job.digest(self.protocol, shares.sharing)
        with Ring(seat, shares.party, job.timeout) as ring:
            party = Party(job.program, job.inputs, shares, ring, digest, choice.kernel, self._workspaces[shares.party])
            for number, step in enumerate(job.program.steps):
                before = time.perf_counter(), ring.sent, ring.rounds
                party.run(number)
                online += (time.perf_counter() - before[0]) * (step.phase == ONLINE)
                sent[step.phase] += ring.sent - before[1]
                rounds[step.phase] += ring.rounds - before[2]
                if step.exchange:
                    heartbeat()
        measurement = Measurement(
            rounds_online=rounds[ONLINE],
            rounds_total=rounds.total(),
            bytes_keys=sent[KEYS],
            bytes_online=sent[ONLINE],
            bytes_total=ring.sent,
            seconds_online=online,
            seconds_total=time.perf_counter() - started,
        )
        return Report(party.outputs, party.kept, measurement, kernel=choice.name)
