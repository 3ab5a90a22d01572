"""Compiles programs with MP-SPDZ's compiler, and caches the bytecode by shape. It holds no key and no record."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

import mpc_programs.mpspdz
from harness.engines.job import Bytecode
from harness.engines.mpspdz.installation import Installation
from harness.engines.mpspdz.layouts import capacities_for, layout_of
from harness.engines.protocols import Protocol
from harness.support.errors import EngineError
from harness.support.paths import cache_directory
from harness.support.scratch import scratch_directory
from mpc_programs.circuit.ir.packing import WORD, words_for
from mpc_programs.circuit.ir.program import Program
from mpc_programs.mpspdz.interface import COMPILE_SCRIPT, COMPILED_FILES, COMPILER_SOURCES, CompilerFlag
from mpc_programs.mpspdz.layout import Domain, Layout

PROGRAM = "circuit"

_SOURCES = Path(mpc_programs.mpspdz.__file__).parent
_DOMAIN_FLAGS: dict[Domain, list[str]] = {
    "ring": [CompilerFlag.RING],
    "field": [],
    "binary": [CompilerFlag.BINARY],
    "garbled": [CompilerFlag.BINARY, CompilerFlag.GARBLED],
}
_AS_PLANNED = [CompilerFlag.NO_MERGING, CompilerFlag.NO_ALLOCATION]
# A cached program is used if it computes on at most so many times the words needed. For a small run, that costs less
# than compiling. A large one stays below 1.1 bits sent for each AND.
_TOLERANCE_IF_SMALL, _TOLERANCE_IF_LARGE, _LARGE_WORDS = 1.35, 1.09, 4096


@cache
def toolchain_digest(installation: Installation) -> bytes:
    sources = [*_SOURCES.glob("*.*"), *installation.root.glob(COMPILER_SOURCES)]
    return hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in sorted(sources))).digest()


def _cached_variant(directory: Path, needed: Sequence[int]) -> Path | None:
    """The smallest program of this shape that is large enough, unless it is wastefully large."""
    words = sum(map(words_for, needed))
    allowance = WORD * (words * (_TOLERANCE_IF_SMALL if words < _LARGE_WORDS else _TOLERANCE_IF_LARGE) + len(needed))
    usable = []
    for listing in directory.glob("*/capacities.json"):
        capacities = json.loads(listing.read_text())
        if all(have >= need for have, need in zip(capacities, needed, strict=True)) and sum(capacities) <= allowance:
            usable.append((sum(capacities), listing.parent))
    return min(usable)[1] if usable else None


def run_compiler(
    entry: str,
    domain: Domain,
    options: Sequence[str],
    request: object,
    scratch: Path,
    answer: Callable[[Any], object] = lambda question: None,
) -> str | None:
    """Compiles one of our .mpc files into scratch/Programs. On failure, returns the log.

    The file receives the request on standard input, where it may also ask questions.
    """
    environment = os.environ | {
        "PYTHONPATH": str(_SOURCES.parents[1]),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONHASHSEED": "0",  # each party of a deployment compiles for itself, and all must get the same
        "PYTHONPYCACHEPREFIX": str(cache_directory("python")),  # keeps .pyc files out of the installation
    }
    compiler = Installation.find().root / COMPILE_SCRIPT
    command = [sys.executable, str(compiler), *_DOMAIN_FLAGS[domain], *options, str(_SOURCES / f"{entry}.mpc")]
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, Pipe())
        log = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
        process = stack.enter_context(
            subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, stderr=log, cwd=scratch, env=environment
            )
        )
        stack.callback(process.kill)
        theirs.close()
        with suppress(EOFError, ConnectionError):
            ours.send(request)
            while True:
                ours.send(answer(ours.recv()))
        if status := process.wait():
            log.seek(0)
            return log.read().decode(errors="replace").strip() or f"status {status}"
    return None if (scratch / "Programs").is_dir() else "it wrote no program"


def compiled_files(programs: Path) -> dict[str, bytes]:
    paths = [path for pattern in COMPILED_FILES for path in programs.glob(pattern)]
    return {str(path.relative_to(programs)): path.read_bytes() for path in paths}


def _compile(layout: Layout, destination: Path) -> None:
    with scratch_directory(cache_directory("bytecode")) as scratch:
        if log := run_compiler(PROGRAM, layout.domain, _AS_PLANNED, layout, scratch):
            raise EngineError(f"MP-SPDZ's compiler failed: {log.splitlines()[-1]}").with_log(log)
        programs = scratch / "Programs"
        (programs / "capacities.json").write_text(json.dumps(list(layout.capacity.values())))
        try:
            programs.rename(destination)
        except OSError:
            if not destination.is_dir():  # otherwise another process has just compiled the same
                raise


def bytecode_for(
    protocol: Protocol, program: Program, parties: int, *, reproducible: bool
) -> tuple[Bytecode, float | None]:
    """The bytecode, and the seconds spent compiling it unless it was cached."""
    installation = Installation.find()
    settings = repr((protocol.domain, protocol.malicious, protocol.pads_lanes, protocol.sacrifice, parties)).encode()
    shape = hashlib.sha256(toolchain_digest(installation) + settings + program.gates_digest).hexdigest()[:32]
    directory = cache_directory(f"bytecode/{shape}")
    capacities = capacities_for(protocol, program, coarse=reproducible)
    variant = directory / hashlib.sha256(repr(capacities).encode()).hexdigest()[:32]
    if not variant.is_dir() and protocol.pads_lanes and not reproducible:
        variant = _cached_variant(directory, program.lane_counts) or variant
    seconds = None
    if not variant.is_dir():
        started = time.perf_counter()
        _compile(layout_of(protocol, program, parties, capacities), variant)
        seconds = time.perf_counter() - started
    return Bytecode(compiled_files(variant), json.loads((variant / "capacities.json").read_text())), seconds
