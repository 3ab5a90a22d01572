"""Finds a compiler and runs it, keeping each object and each linked file in the cache under a hash of its inputs.

A file appears in the cache by an atomic rename, so any number of processes may build at once.
"""

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.support.errors import EngineError, UserError
from harness.support.paths import cache_directory
from harness.support.scratch import scratch_directory

COMPILERS = ("gcc", "zig")
_INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
_INSTALL_ZIG = "pip install 'transcipher[device]'"


@dataclass(frozen=True)
class Compiler:
    name: str
    command: tuple[str, ...]
    libraries: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        """Changes when the compiler is upgraded, and costs no process to learn."""
        status = os.stat(self.command[0])
        return f"{self.command} {status.st_size} {status.st_mtime_ns}"

    def run(self, arguments: Sequence[str | Path]) -> None:
        zig_cache = str(cache_directory("zig"))
        environment = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": zig_cache, "ZIG_LOCAL_CACHE_DIR": zig_cache}
        try:
            done = subprocess.run(
                [*self.command, *arguments], env=environment, capture_output=True, text=True, errors="replace"
            )
        except OSError as error:
            raise EngineError(f"cannot run {self.command[0]}: {error.strerror}") from error
        if done.returncode:
            lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
            cause = next((line for line in lines if re.search("error|undefined", line, re.IGNORECASE)), lines[-1])
            failure = EngineError(f"{self.name} could not build the C code: {cause.strip()}")
            failure.add_note(done.stderr)
            raise failure


def _zig() -> str | None:
    spec = importlib.util.find_spec("ziglang")
    return shutil.which("zig", path=Path(spec.origin).parent) if spec and spec.origin else None


def cross_compiler(name: str | None = None) -> Compiler:
    """The named compiler for the Cortex-M4, else that of TRANSCIPHER_ARM_COMPILER, else GCC if present, else zig."""
    gcc = shutil.which("arm-none-eabi-gcc")
    name = name or os.environ.get("TRANSCIPHER_ARM_COMPILER") or ("gcc" if gcc else "zig")
    if name not in COMPILERS:
        raise UserError(f"unknown ARM compiler {name!r}; choose {' or '.join(COMPILERS)}")
    if name == "gcc":
        if not gcc:
            raise UserError("arm-none-eabi-gcc is not on the PATH; install it, or use zig")
        return Compiler(name, (gcc, "-mcpu=cortex-m4", "-mthumb"), ("-lgcc",))
    if not (zig := _zig()):
        raise UserError(f"no compiler for the Cortex-M4; install arm-none-eabi-gcc, or zig with: {_INSTALL_ZIG}")
    target = ("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m4")
    return Compiler(name, (zig, "cc", *target, "-fno-sanitize=all", "-fomit-frame-pointer", "-fno-unwind-tables"))


def host_compiler() -> Compiler:
    if cc := shutil.which("cc"):
        return Compiler("cc", (cc,))
    if zig := _zig():
        return Compiler("zig", (zig, "cc", "-fno-sanitize=all"))
    raise UserError(f"no C compiler; install one as cc, or zig with: {_INSTALL_ZIG}")


def with_headers(source: Path, include: Sequence[Path]) -> dict[Path, bytes]:
    """The text of a source and of every header of ours that it may include, under any condition."""
    texts: dict[Path, bytes] = {}
    waiting = [source]
    while waiting:
        if (path := waiting.pop()) not in texts:
            texts[path] = path.read_bytes()
            for name in _INCLUDE.findall(texts[path]):
                candidates = (directory / os.fsdecode(name) for directory in (path.parent, *include))
                waiting += [candidate.resolve() for candidate in candidates if candidate.is_file()]
    return texts


def _cached(name: str, inputs: Callable[[], Sequence[object]], make: Callable[[Path], object]) -> Path:
    while True:
        state = inputs()
        digest = hashlib.sha256(repr(state).encode()).hexdigest()[:24]
        try:
            product = cache_directory("c") / f"{digest}-{name}"
            if product.exists():
                return product
            with scratch_directory(product.parent) as scratch:
                make(scratch / name)
                if inputs() == state:  # a source saved meanwhile must not be filed under its old hash
                    return (scratch / name).replace(product)
        except OSError as error:
            raise EngineError(f"cannot use the build cache ({error}); set TRANSCIPHER_CACHE to a directory") from error


def generated_source(name: str, text: str) -> Path:
    return _cached(name, lambda: [text], lambda path: path.write_text(text))


def compile_objects(
    compiler: Compiler, sources: Sequence[Path], flags: Sequence[str], include: Sequence[Path] = ()
) -> list[Path]:
    def compile_one(source: Path) -> Path:
        return _cached(
            f"{source.stem}.o",
            lambda: [compiler.identity, source.suffix, *flags, *with_headers(source, include).values()],
            lambda path: compiler.run([*flags, *(f"-I{directory}" for directory in include), "-c", source, "-o", path]),
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sources))


def link(
    compiler: Compiler, name: str, objects: Sequence[Path], flags: Sequence[str], script: Path | None = None
) -> Path:
    """Link objects of `compile_objects`, whose names stand for their contents."""
    layout = ["-T", str(script)] if script else []
    return _cached(
        name,
        lambda: [compiler.identity, *flags, *(path.name for path in objects), script and script.read_bytes()],
        lambda path: compiler.run([*flags, *layout, *objects, *compiler.libraries, "-o", path]),
    )
