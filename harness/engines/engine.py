"""What every engine does. `registry` has the one for each protocol."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from harness.engines.job import Executable, Fit, Heartbeat, Job, Report
from harness.engines.protocols import Protocol
from harness.engines.seat import Seat, is_loopback
from harness.formats.shares import ShareFile
from harness.support.errors import CheckFailed, EngineError, KeyShareWrong, UserError
from mpc_programs.analysis.parameters import PARAMETERS_ALTERED
from mpc_programs.circuit import Program
from mpc_programs.pipeline.decryption import KEY_CHECK_FAILED


class ParametersRefused(EngineError):
    """The tag of the owner's parameters is wrong, so the run stopped short of a user's own program."""


# By the label of a program's ABORT instruction.
_ABORTS: dict[str, type[EngineError]] = {KEY_CHECK_FAILED: KeyShareWrong, PARAMETERS_ALTERED: ParametersRefused}


def aborted(label: str) -> type[EngineError]:
    """The failure that one of a program's own checks stands for."""
    return _ABORTS.get(label, CheckFailed)


@dataclass(frozen=True)
class Engine(ABC):
    protocol: Protocol

    @property
    @abstractmethod
    def title(self) -> str: ...

    def describe(self, parties: int) -> str:
        return f"{self.title}; secure with at most {self.protocol.threat_model(parties)}"

    @abstractmethod
    def check(self) -> list[str]:
        """Raises UserError unless the engine is installed. Returns why it may not work, or may fall short of the
        protocol's threat model."""

    @abstractmethod
    def fit(self, program: Program, parties: int) -> Fit:
        """A protocol's `chunk_bytes` alone does not bound a party's memory."""

    @abstractmethod
    def compile(self, program: Program, parties: int, *, alone: bool = False) -> Executable:
        """A party that compiles `alone`, rather than for all, gets the same as its peers whatever their caches hold."""

    def run(self, job: Job, seat: Seat, shares: ShareFile, heartbeat: Heartbeat = lambda: None) -> Report:
        """One party's side of a run, if the whole run succeeded with all its checks.

        Otherwise it raises PeerGone, CheckFailed, KeyShareWrong or ParametersRefused, or else a plain EngineError.
        """
        hosts = [seat.port.getsockname()[0], *(host for host, _ in seat.addresses)]
        if (seat.identity is None or seat.one_machine) and not all(map(is_loopback, hosts)):
            raise UserError(f"{self.protocol.name} would run without TLS here, which is allowed on loopback only")
        return self._run(job, seat, shares, heartbeat)

    @abstractmethod
    def _run(self, job: Job, seat: Seat, shares: ShareFile, heartbeat: Heartbeat) -> Report: ...
