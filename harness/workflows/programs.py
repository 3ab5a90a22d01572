"""Runs a user's own MP-SPDZ program on a decrypted batch. It may read any file, so its bytecode is never cached."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.engines.cluster import Cluster
from harness.engines.job import Bytecode, Executable, Job
from harness.engines.mpspdz.bytecode import PROGRAM, compiled_files, layout_of, run_compiler
from harness.engines.protocols import PROTOCOLS, Protocol
from harness.formats.layout import Packing
from harness.formats.text import open_text
from harness.support import limits
from harness.support.errors import UserError
from harness.support.scratch import scratch_directory
from harness.workflows.analysis import check_fit
from harness.workflows.stats import Stats
from mpc_programs.analysis.handover import build_handover
from mpc_programs.mpspdz.interface import COMPILER_ERROR
from mpc_programs.mpspdz.request import Request
from mpc_programs.pipeline.records import Record

_ENTRY = "program"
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
        return UserProgram(path, source, arguments, compiler_options)


def check_arithmetic(protocol: Protocol) -> None:
    if protocol.domain not in _ARITHMETIC:
        others = ", ".join(other.name for other in PROTOCOLS.values() if other.domain in _ARITHMETIC)
        raise UserError(f"{protocol.name} has no sint or sfix; a program runs under {others}")


def _compile(program: UserProgram, request: Request) -> dict[str, bytes]:
    with scratch_directory() as scratch:
        log = run_compiler(_ENTRY, request.layout.domain, program.compiler_options, request, scratch)
        if log is not None:
            lines = re.findall(rf'File "{re.escape(request.arguments[0])}", line (\d+)', log)
            reason = log.splitlines()[-1].removeprefix(COMPILER_ERROR)
            raise UserError(f"{program.path}{f', line {lines[-1]}' if lines else ''}: {reason}")
        files = compiled_files(scratch / "Programs")
    # The machine is always asked for PROGRAM. A schedule names its tapes itself.
    return {re.sub(rf"/{_ENTRY}(?=(\.sch)?$)", f"/{PROGRAM}", name): data for name, data in files.items()}


def run_program(
    cluster: Cluster,
    program: UserProgram,
    records: Sequence[Record],
    packing: Packing,
    stats: Stats,
    *,
    any_size: bool = False,
) -> tuple[list[bool], bytes]:
    """The verdicts of one or more records, and what the program printed at party 0, if all parties' checks passed."""
    protocol = cluster.protocol
    check_arithmetic(protocol)
    fields, usable = packing.message.values, packing.message.usable
    terms = [field.term for field in fields.values()]
    decryption, inputs, readout = build_handover(records, packing.message_bytes, terms, usable, protocol.target())
    if not any_size:
        check_fit(cluster, decryption, len(records))
    request = Request(
        layout_of(protocol, decryption, cluster.sharing.parties, decryption.lane_counts, has_own_program=True),
        fields,
        [record.device for record in records],
        [record.ad for record in records],
        program.source,
        [str(program.path.absolute()), *program.arguments],
    )
    started = time.perf_counter()
    bytecode = Bytecode(_compile(program, request), decryption.lane_counts, has_own_program=True)
    executable = Executable(decryption, bytecode, time.perf_counter() - started)
    job = Job(executable, inputs, executable.digest, cluster.timeout)
    reports = cluster.run(job)
    stats.add(job, reports)
    return readout.verdicts(reports[0].outputs).tolist(), reports[0].printed
