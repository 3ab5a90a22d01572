"""Runs a user's own MP-SPDZ program on a decrypted batch, and seals its result if there is an owner."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.engines.cluster import Cluster
from harness.engines.engine import Engine, ParametersRefused
from harness.engines.job import Job
from harness.engines.mpspdz.layouts import own_layout
from harness.engines.mpspdz.own_program import compile_own
from harness.engines.protocols import PROTOCOLS, Protocol
from harness.engines.registry import engine_for
from harness.formats import layout
from harness.formats.analysis import time_of
from harness.formats.keys import Holder
from harness.formats.layout import Packing
from harness.formats.sealed import Header
from harness.formats.text import open_text
from harness.support import limits
from harness.support.errors import InvalidTag, UserError
from harness.workflows.analysis import check_fit
from harness.workflows.program_files import keep_files
from harness.workflows.sealing import SealingNonce, batch_identifier, parts_for
from harness.workflows.stats import Stats
from mpc_programs.analysis.handover import Message, Owner, build_handover, build_sealing
from mpc_programs.analysis.parameters import PARAMETERS_ALTERED
from mpc_programs.analysis.sealing import sealed_parts
from mpc_programs.circuit import Inputs
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.mpspdz.layout import Layout
from mpc_programs.mpspdz.request import Contents, Request
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

_ARITHMETIC = ("ring", "field")


@dataclass(frozen=True)
class UserProgram:
    path: Path
    source: str
    arguments: Sequence[str] = ()
    compiler_options: Sequence[str] = ()

    @staticmethod
    def read(path: Path, arguments: Sequence[str] = (), compiler_options: Sequence[str] = ()) -> "UserProgram":
        with open_text(path) as file:
            source = file.read(limits.LINE_CHARACTERS + 1)
        if len(source) > limits.LINE_CHARACTERS:
            raise UserError(f"{path} is longer than {limits.LINE_CHARACTERS} characters")
        return UserProgram(path, source, list(map(str, arguments)), compiler_options)

    @property
    def sha256(self) -> str:
        """Of its text, in UTF-8 and with plain line ends."""
        return hashlib.sha256(self.source.encode(errors="surrogateescape")).hexdigest()


class Recipient(NamedTuple):
    owner: Holder
    nonce: SealingNonce
    name: str | None = None  # this and the next are for the header
    group: str = ""


@dataclass(frozen=True)
class Task:
    """For one or more records that pass `packing.check`. `parameters` is what `load_parameters` gave."""

    program: UserProgram
    records: Sequence[Record]
    packing: Packing
    recipient: Recipient | None = None
    parameters: Record | None = None
    out: Path | None = None
    any_size: bool = False
    devices: Mapping[str, str] = field(default_factory=dict)  # as in `Order`


class Ran(NamedTuple):
    valid: list[bool]
    printed: bytes  # at party 0
    sealed: bytes | None


def check_arithmetic(protocol: Protocol) -> None:
    if protocol.domain not in _ARITHMETIC:
        others = ", ".join(other.name for other in PROTOCOLS.values() if other.domain in _ARITHMETIC)
        raise UserError(f"{protocol.name} has no sint or sfix; a program runs under {others}")


def _message(fields: layout.Layout) -> Message:
    return Message(fields.size, [value.term for value in fields.values.values()], fields.usable)


def _owner(task: Task) -> Owner | None:
    if not (holder := task.recipient.owner if task.recipient else task.parameters):
        return None
    parameters = (task.parameters, _message(task.packing.secrets)) if task.parameters else None
    return Owner(holder.device, SCHEMES[holder.scheme], parameters, task.recipient is not None)


class _Envelope:
    """The sealing of a result, whose contents are known only once the program has been compiled."""

    def __init__(self, engine: Engine, parties: int, task: Task) -> None:
        self._engine, self._parties, self._task = engine, parties, task
        self._contents: Contents | None = None

    def _header(self, contents: Contents, owner: Holder, nonce: SealingNonce, name: str | None, group: str) -> Header:
        task, packing = self._task, self._task.packing
        program = {
            "sha256": task.program.sha256,
            "arguments": list(task.program.arguments),
            "integer_bytes": contents.integer_bytes,
            "values": [entry._asdict() for entry in contents.entries],
        }
        return Header(
            owner.device,
            owner.scheme,
            packing.model_dump(mode="json", include=set(Packing.model_fields)),
            batch_identifier(task.records, timed=packing.time == "received"),
            [group],
            0,
            nonce.of_size(SCHEMES[owner.scheme].nonce_bytes),
            batch_identifier([task.parameters]) if task.parameters else None,
            program,
            name,
        )

    def _prepare(self, contents: Contents) -> None:
        assert self._task.recipient
        header, integers, size = (
            self._header(contents, *self._task.recipient),
            contents.integers,
            contents.integer_bytes,
        )
        scheme, engine = SCHEMES[header.scheme], self._engine
        parts = range(parts_for(scheme, integers * size, len(header.dumps(b"")), f"{integers:,} numbers", "seal fewer"))
        program, inputs = build_sealing(scheme, integers, size, header.nonces(parts), header.ads(parts, len(parts)))
        if program.fields or any(op.code is Code.RANDOM for op, _, _ in program.instructions()):
            raise UserError(f"{scheme.name} needs a field or shared randomness, so it cannot seal a program's result")
        if not self._task.any_size and (load := engine.fit(program, self._parties).load) > 1:
            raise UserError(
                f"one run of {engine.protocol.name} seals about {int(integers / load):,} numbers, not {integers:,}; "
                "seal fewer, or pass --any-size if the parties have the memory"
            )
        self.header, self.parts, self.circuit, self._contents = header, len(parts), (program, inputs), contents

    def fitted_to(self, contents: Contents) -> tuple[Layout, Inputs]:
        if contents != self._contents:
            self._prepare(contents)
        return own_layout(self._engine.protocol, self.circuit[0], self._parties), self.circuit[1]


class OwnRun:
    """`program` is the circuit that decrypts the records. The user's follows it."""

    def __init__(self, protocol: Protocol, parties: int, task: Task) -> None:
        check_arithmetic(protocol)
        self._protocol, self._parties, self._task = protocol, parties, task
        handover = build_handover(task.records, _message(task.packing.message), _owner(task), protocol.target())
        self.program, self._inputs, self._readout = handover
        self._envelope, self._seals = _Envelope(engine_for(protocol), parties, task), False

    def compile(self, timeout: float, context: bytes = b"") -> Job:
        task, program, packing = self._task, self._task.program, self._task.packing
        request = Request(
            own_layout(self._protocol, self.program, self._parties),
            packing.message.values,
            packing.secrets.values,
            {
                "devices": [task.devices.get(record.device, record.device) for record in task.records],
                "ads": [record.ad for record in task.records],
                "times": [time_of(record, packing) for record in task.records],
            },
            task.recipient is not None,
            program.source,
            [str(program.path.absolute()), *program.arguments],
        )
        envelope = self._envelope
        executable, contents = compile_own(str(program.path), request, program.compiler_options, envelope.fitted_to)
        self._seals = contents is not None
        sealing = envelope.circuit if contents else None
        # MP-SPDZ's schedule quotes the compiler's command line, which differs from host to host.
        context = executable.digest_without((".sch",)) + context
        return Job(executable, self._inputs, context, timeout, sealing=sealing)

    def finish(self, outputs: Mapping[str, Planes]) -> tuple[list[bool], bytes | None]:
        """The verdicts, and the result if the program sealed one."""
        envelope = self._envelope
        sealed = envelope.header.dumps(sealed_parts(outputs, envelope.parts)) if self._seals else None
        return self._readout.verdicts(outputs).tolist(), sealed


def run_program(cluster: Cluster, task: Task, stats: Stats) -> Ran:
    """Nothing is returned or kept unless all parties' checks passed."""
    run = OwnRun(cluster.protocol, cluster.sharing.parties, task)
    if not task.any_size:
        check_fit(cluster, run.program, len(task.records))
    job = run.compile(cluster.timeout)
    with cluster.lock:
        try:
            reports = cluster.run(job)
        except ParametersRefused:
            raise InvalidTag(PARAMETERS_ALTERED) from None
        stats.add(job, reports)
        keep_files(cluster, reports, task.out)
    valid, sealed = run.finish(reports[0].outputs)
    return Ran(valid, reports[0].printed, sealed)
