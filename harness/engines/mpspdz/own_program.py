"""Compiles a user's own program, and caches its bytecode together with all that it depended on."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from harness.engines.job import Bytecode, Executable
from harness.engines.mpspdz.bytecode import PROGRAM, compiled_files, run_compiler, toolchain_digest
from harness.engines.mpspdz.installation import Installation
from harness.support.errors import UserError
from harness.support.paths import cache_directory
from harness.support.scratch import scratch_directory
from harness.support.secret_files import replacing
from mpc_programs.circuit import Inputs
from mpc_programs.mpspdz.interface import COMPILER_ERROR, COMPILER_VARIABLES
from mpc_programs.mpspdz.layout import Layout
from mpc_programs.mpspdz.request import Contents, Notes, Request
from mpc_programs.mpspdz.watch import fingerprint
from mpc_programs.plugins import VARIABLE

Sealer = Callable[[Contents], tuple[Layout, Inputs]]  # gives the circuit that seals such a result

_ENTRY = "program"


class _Compiled(NamedTuple):
    notes: Notes
    basis: str
    files: dict[str, bytes]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _shape(layout: Layout) -> str:
    return _digest(layout.program.digest, *(value for name, value in vars(layout).items() if name != "program"))


def _name(request: Request, options: Sequence[str]) -> str:
    """Of the entry in the cache. An edit, or other public lists, replace an entry rather than add one."""
    fields = [
        [(name, field.term.lowest, field.term.highest, field.step) for name, field in each.items()]
        for each in (request.fields, request.parameters)
    ]
    python = sys.executable, sys.version, [os.environ.get(name) for name in (VARIABLE, *COMPILER_VARIABLES)]
    program = os.path.realpath(request.arguments[0]), list(request.arguments), list(options)
    return _digest(toolchain_digest(Installation.find()), python, _shape(request.layout), fields, program)[:32]


def _basis(request: Request, notes: Notes, sealer: Sealer) -> str:
    """All else that went into the bytecode, but for files."""
    lists = [list(request.lists[name]) for name in notes.lists]
    return _digest(request.source, lists, notes.contents and _shape(sealer(notes.contents)[0]))


def _is_current(compiled: _Compiled, request: Request, sealer: Sealer) -> bool:
    notes = compiled.notes
    unchanged = notes.files is not None and all(fingerprint(path) == found for path, found in notes.files.items())
    with suppress(UserError):  # what it sealed then may be too much now, and the program may have changed since
        return unchanged and compiled.basis == _basis(request, notes, sealer)
    return False


def _compile(shown: str, request: Request, options: Sequence[str], sealer: Sealer) -> _Compiled:
    heard: list[Notes] = []

    def answer(notes: Notes) -> object:
        heard.append(notes)
        return notes.contents and sealer(notes.contents)

    with scratch_directory() as scratch:
        log = run_compiler(_ENTRY, request.layout.domain, options, request, scratch, answer)
        if log is not None or not heard:
            log = log or "it left the compiler before its end"
            lines = re.findall(rf'File "{re.escape(request.arguments[0])}", line (\d+)', log)
            reason = log.splitlines()[-1].removeprefix(COMPILER_ERROR)
            raise UserError(f"{shown}{f', line {lines[-1]}' if lines else ''}: {reason}")
        files = compiled_files(scratch / "Programs")
    # The machine is always asked for PROGRAM. A schedule names its tapes itself.
    files = {re.sub(rf"/{_ENTRY}(?=(\.sch)?$)", f"/{PROGRAM}", name): data for name, data in files.items()}
    return _Compiled(heard[0], _basis(request, heard[0], sealer), files)


def compile_own(
    shown: str, request: Request, options: Sequence[str], sealer: Sealer
) -> tuple[Executable, Contents | None]:
    """Also returns what the program seals. Its mistakes are UserErrors that start with `shown`."""
    path, compiled, seconds = cache_directory("bytecode/own") / _name(request, options), None, None
    with suppress(FileNotFoundError, msgspec.DecodeError):
        compiled = msgspec.msgpack.decode(path.read_bytes(), type=_Compiled)
    if not (compiled and _is_current(compiled, request, sealer)):
        started = time.perf_counter()
        compiled = _compile(shown, request, options, sealer)
        seconds = time.perf_counter() - started
        if compiled.notes.files is not None:
            with suppress(UnicodeError), replacing(path) as file:  # a path need not be text
                file.write(msgspec.msgpack.encode(compiled))
    program = request.layout.program
    bytecode = Bytecode(compiled.files, program.lane_counts, has_own_program=True)
    return Executable(program, bytecode, seconds), compiled.notes.contents
