"""The only importer of MP-SPDZ's compiler: the names that `interface` lists, and what differs between releases."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from mpc_programs.mpspdz.interface import NAMES


def _listed(module: str) -> Any:
    return SimpleNamespace(**{name: getattr(import_module(module), name) for name in NAMES[module].split()})


instructions, bit = _listed("Compiler.instructions"), _listed("Compiler.GC.instructions")
library, types, bit_types = _listed("Compiler.library"), _listed("Compiler.types"), _listed("Compiler.GC.types")
Program, Tape = _listed("Compiler.program").Program, _listed("Compiler.program").Tape
CompilerError = _listed("Compiler.exceptions").CompilerError
regint = types.regint


def lift_time_limits() -> None:
    """From 0.4.3 the compiler gives up after five minutes, which a long record can need."""
    Program.prog.timeout = Program.prog.expansion_timeout = None


def integer_bits() -> int:
    """What a `sint` holds, with its sign. A program that lowers `bit_length` only narrows its comparisons."""
    return int(Program.prog.options.ring) or max(64, int(Program.prog.bit_length))


def access_words(instruction: Any, register: Any, address: Any) -> None:
    """An indirect load or store of consecutive words. 0.4.4 reads an address for each, and earlier ones the first."""
    instruction(register, regint.inc(register.size, address))


def bits_to_integers(integers: Any, bits: Any) -> None:
    """`convcbitvec` for registers with fixed numbers, which do not know their number of bits.

    From 0.4.4 a fourth argument asks the parties to exchange the result, which they all know here.
    """
    arguments = (integers.size, integers, bits, 0)[: len(bit.convcbitvec.arg_format)]
    super(bit.convcbitvec, bit.convcbitvec.__new__(bit.convcbitvec)).__init__(*arguments)
