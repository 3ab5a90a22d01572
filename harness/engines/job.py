"""What a party is given for one run, and what it reports."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple, TypeAlias

from harness.engines import DEFAULT_TIMEOUT
from harness.engines.protocols import Protocol
from harness.formats.shares import Sharing
from mpc_programs.circuit import Inputs, Program
from mpc_programs.circuit.ir.packing import Planes

Heartbeat: TypeAlias = Callable[[], object]  # called after each round; it may raise to end the run


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()


@dataclass(frozen=True)
class Bytecode:
    files: Mapping[str, bytes]  # by path below MP-SPDZ's Programs directory
    capacities: Sequence[int]  # for each of the program's lane counts
    has_own_program: bool = False  # a user's, which follows ours


class Fit(NamedTuple):
    """How a program fits a party's memory."""

    load: float = 0.0  # above 1, it does not
    runs: int = 1  # into which its batch is best cut, if it can be


@dataclass(frozen=True)
class Executable:
    """A program as an engine runs it. It serves every batch of the program's shape."""

    program: Program
    bytecode: Bytecode | None = None  # if the engine does not read programs itself
    compile_seconds: float | None = None  # None if nothing had to be compiled

    @cached_property
    def digest(self) -> bytes:
        return self.digest_without(())

    def digest_without(self, endings: tuple[str, ...]) -> bytes:
        files = self.bytecode.files if self.bytecode else {}
        return _digest(self.program.digest, *(files[name] for name in sorted(files) if not name.endswith(endings)))


@dataclass(frozen=True)
class Job:
    """The same for all parties, and public."""

    executable: Executable
    inputs: Inputs
    context: bytes = b""  # anything else that the parties must agree on
    timeout: float = DEFAULT_TIMEOUT  # seconds without the end of a round
    stop_after: str | None = None  # for `Report.until`: the last phase to run; there is no output then
    sealing: tuple[Program, Inputs] | None = None  # the circuit that follows a user's own program in the bytecode

    @property
    def program(self) -> Program:
        return self.executable.program

    def digest(self, protocol: Protocol, sharing: Sharing) -> bytes:
        """What the parties compare before they compute."""
        bytecode = self.executable.bytecode
        settings = f"{protocol.name} {self.stop_after} {bytecode and bytecode.capacities}".encode()
        circuits = [(self.program, self.inputs), *([self.sealing] if self.sealing else [])]
        public = (digest for program, inputs in circuits for digest in (program.digest, inputs.digest()))
        return _digest(settings, sharing.identifier.encode(), *public, self.context)


@dataclass
class Measurement:
    """Of one party. None stands for what its engine does not report.

    `online` is the cipher and the tag check without preprocessing, `keys` all input and the key check without
    preprocessing, `offline` the preprocessing, and `total` the whole run, output included.
    """

    rounds_online: int | None = 0
    rounds_offline: int | None = 0
    rounds_total: int | None = 0
    bytes_keys: int | None = 0
    bytes_online: int | None = 0
    bytes_offline: int | None = 0
    bytes_total: int | None = 0
    seconds_online: float | None = 0.0
    seconds_offline: float | None = 0.0
    seconds_total: float | None = 0.0
    peak_memory: int | None = 0  # bytes, of a process that the engine starts beside the party's own

    def __add__(self, later: "Measurement") -> "Measurement":
        total = Measurement()
        for name in (column.name for column in fields(self)):
            values = getattr(self, name), getattr(later, name)
            setattr(total, name, None if None in values else max(values) if name == "peak_memory" else sum(values))
        return total

    def count_as_offline(self, effort: "Effort") -> None:
        for unit, amount in effort._asdict().items():
            if (known := getattr(self, f"{unit}_offline")) is not None:
                setattr(self, f"{unit}_offline", known + amount)


class Effort(NamedTuple):
    seconds: float
    bytes: int
    rounds: int

    def without(self, part: "Effort") -> "Effort":
        return Effort(self.seconds - part.seconds, self.bytes - part.bytes, self.rounds - part.rounds)


@dataclass
class Report:
    outputs: dict[str, Planes]  # opened values, by label
    kept: dict[str, Planes] = field(repr=False)  # this party's XOR shares, by label
    measurement: Measurement
    log: str = ""  # the engine's own account of the run, free of inputs and outputs
    # Where one run does not tell the phases apart: by phase, all that was spent until its end, without preprocessing.
    until: Mapping[str, Effort] = field(default_factory=dict)
    printed: bytes = field(default=b"", repr=False)  # by a user's own MP-SPDZ program
    kernel: str | None = None  # what ran the embedded engine's gates
    files: dict[str, bytes] = field(default_factory=dict, repr=False)  # that a user's program wrote, by path
