"""A party process. It holds one party's shares, and takes its orders on standard input."""

import socket
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.engines.job import Executable, Job, Report
from harness.engines.protocols import Protocol
from harness.engines.registry import engine_for
from harness.engines.seat import Address, Seat, reserve_port
from harness.engines.tls import new_identity, party_name
from harness.formats.shares import ShareFile, Sharing, read_shares
from harness.support.mapped import Mapped
from harness.support.parent import Notice, Parent, serve
from mpc_programs.circuit.ir.packing import Planes

ARGUMENTS = ("-P", "-c", "from harness.engines.worker import main; main()")  # for a Python interpreter
_NOTICE_SECONDS = 0.05


@dataclass(frozen=True)
class Hello:
    sharing: Sharing
    party: int
    port: int
    certificate: bytes


class _Pulse:
    """Tells the launcher in notices how many more rounds have ended. Waking it for each would slow a fast run down."""

    def __init__(self, parent: Parent) -> None:
        self._parent, self._beats, self._due = parent, 0, 0.0

    def beat(self) -> None:
        self._beats += 1
        if time.monotonic() >= self._due:
            self.send()

    def send(self) -> None:
        self._parent.send(Notice(self._beats))
        self._beats, self._due = 0, time.monotonic() + _NOTICE_SECONDS


class Worker:
    """An order is a function of the worker, and its result is the answer."""

    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._executables: dict[bytes, Executable] = {}
        self.resources = parent.resources
        self.state: dict[str, Any] = {}  # for orders that build on each other
        self.kept: dict[str, Planes] = {}  # its shares of the outputs of the last run
        self.files: dict[str, bytes] = {}  # what that run wrote; the launcher learns only their names

    def greet(self, shares: Path | ShareFile, host: str, tls: bool) -> Hello:
        self.shares = shares if isinstance(shares, ShareFile) else read_shares(shares)
        self._identity = new_identity(party_name(self.shares.party), days=30) if tls else None
        self._port = self.resources.enter_context(reserve_port(host))
        certificate = self._identity.certificate if self._identity else b""
        return Hello(self.shares.sharing, self.shares.party, self._port.getsockname()[1], certificate)

    def take_seat(
        self,
        protocol: Protocol,
        addresses: list[Address],
        certificates: list[bytes],
        one_machine: bool,
        links: Sequence[int],
    ) -> None:
        self._engine = engine_for(protocol)
        sockets = [self.resources.enter_context(socket.socket(fileno=link)) for link in links]
        self._seat = Seat(self._port, addresses, self._identity, certificates, one_machine, sockets)

    def learn(self, executable: Executable, retain: Collection[bytes]) -> None:
        """The launcher says, by their digests, which executables the parties go on holding."""
        known = self._executables | {executable.digest: executable}
        self._executables = {digest: known[digest] for digest in retain}

    def run(self, executable: bytes, rest_of_job: dict[str, Any], hand_over_shares: bool) -> Report:
        rest = {name: value.load() if isinstance(value, Mapped) else value for name, value in rest_of_job.items()}
        job = Job(self._executables[executable], **rest)
        pulse = _Pulse(self._parent)
        report = self._engine.run(job, self._seat, self.shares, pulse.beat)
        pulse.send()
        if not job.stop_after:
            self.kept, self.files = report.kept, report.files
        report.files = dict.fromkeys(report.files, b"")
        return report if hand_over_shares else replace(report, kept={})


def main() -> None:
    serve(Worker)


if __name__ == "__main__":
    from harness.engines import worker  # answers must name their classes by this module, not by __main__

    worker.main()
