"""The MP-SPDZ engine: finds an installation, compiles and caches programs, and runs one party's machine."""

from harness.engines.engine import Engine
from harness.engines.job import Executable, Fit, Heartbeat, Job, Report
from harness.engines.mpspdz import machine, memory
from harness.engines.mpspdz.bytecode import bytecode_for
from harness.engines.mpspdz.installation import Installation
from harness.engines.mpspdz.layouts import capacities_for, layout_of
from harness.engines.seat import Seat
from harness.formats.shares import ShareFile
from mpc_programs.circuit import Program


class MpSpdz(Engine):
    @property
    def title(self) -> str:
        return f"MP-SPDZ {self.protocol.name}"

    def check(self) -> list[str]:
        installation = Installation.find()
        installation.machine(self.protocol.name)
        plain = self.protocol.honest_majority and not self.protocol.malicious  # no checks, no oblivious transfer
        found = installation.release_warnings() if plain else installation.warnings()
        return [f"MP-SPDZ: {text}" for text in found + installation.protocol_warnings(self.protocol)]

    def fit(self, program: Program, parties: int) -> Fit:
        capacities = capacities_for(self.protocol, program, coarse=True)
        return memory.fit(self.protocol, layout_of(self.protocol, program, parties, capacities))

    def compile(self, program: Program, parties: int, *, alone: bool = False) -> Executable:
        return Executable(program, *bytecode_for(self.protocol, program, parties, reproducible=alone))

    def _run(self, job: Job, seat: Seat, shares: ShareFile, heartbeat: Heartbeat) -> Report:
        return machine.run(self.protocol, job, seat, shares, heartbeat)
