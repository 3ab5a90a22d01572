"""The native kernel: built on first use, kept in the cache, and chosen for this processor.

It takes 512 lanes at a time through all gates between two rounds, so most wires never leave the processor's cache, and
fetching the others is what limits it. It computes GHASH on public ciphertext as carry-less products of shares, which
need no round. A run with the same gates as an earlier one reuses its plan, even with another number of records.

Valgrind checks that no branch and no address depends on a secret. It cannot run `avx512` and `vaes`, which differ from
`avx2` only in the width of their vectors.
"""

import ctypes
import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.support.errors import Error, UserError
from harness.support.names import look_up
from harness.support.toolchain import compile_objects, host_compiler, link

VARIABLE = "TRANSCIPHER_KERNEL"
REFERENCE = "numpy"
SETS = {"x86_64": ("avx512", "vaes", "avx2", "sse4"), "aarch64": ("neon",), "arm64": ("neon",)}  # the fastest first
DIRECTORY = Path(__file__).parent
FLAGS = "-std=c11", "-O2", "-ffreestanding", "-fPIC", "-fno-stack-protector"


def _library(names: Sequence[str], *flags: str) -> ctypes.CDLL:
    compiler = host_compiler()
    objects = compile_objects(compiler, [DIRECTORY / name for name in names], (*FLAGS, *flags))
    path = link(compiler, "kernel.so", objects, ["-shared", *["-nostdlib"] * (sys.platform == "linux")])
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise UserError(f"the kernel cannot be loaded: {error}") from None


class Kernel:
    """The functions of kernel.h for one instruction set."""

    def __init__(self, name: str) -> None:
        library = _library(["gates.c", "stream.c"], f"-DSET={name}")
        self.name, self.run, self.mask = name, library.kernel_run, library.kernel_mask
        self.run.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t
        self.mask.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t
        self.run.restype = self.mask.restype = None


@dataclass(frozen=True)
class Choice:
    kernel: Kernel | None
    reason: str = ""  # why there is none

    @property
    def name(self) -> str:
        return self.kernel.name if self.kernel else REFERENCE

    def __str__(self) -> str:
        return f"{self.name} kernel" if self.kernel else f"NumPy, because {self.reason}"


def supported() -> list[str]:
    """The instruction sets that this processor runs, the fastest first. Raises an Error that says why there is none."""
    if not (sets := SETS.get(platform.machine())) or sys.maxsize < 1 << 32:
        raise UserError("the kernel is for x86-64 and AArch64")
    processor = _library(["processor.c"])
    if found := [name for name in sets if processor[f"has_{name}"]()]:
        return found
    raise UserError("this processor has no AES instructions")


@cache
def _choice(wanted: str) -> Choice:
    if wanted == REFERENCE:
        return Choice(None, f"{VARIABLE} says so")
    if wanted:
        look_up(f"value of {VARIABLE}", wanted, dict.fromkeys([*supported(), REFERENCE]))
        return Choice(Kernel(wanted))
    try:
        return Choice(Kernel(supported()[0]))
    except Error as error:
        return Choice(None, str(error))


def chosen() -> Choice:
    """The fastest that can be had, unless the environment names one."""
    return _choice(os.environ.get(VARIABLE, "").strip().lower())
