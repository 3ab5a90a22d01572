"""Registers with fixed numbers, and a loop that works with them.

Our program already says which gates share a round and when a register is free again. Compiling without MP-SPDZ's own
merging and allocation, which work register by register, makes the time to compile independent of the batch size.
"""

from collections.abc import Callable
from typing import Any

from mpc_programs.circuit.ir.packing import WORD
from mpc_programs.mpspdz.compiler import (
    Program,
    Tape,
    instructions,
    library,
    regint,
)


class _Register(Tape.Register):  # type: ignore[misc]
    """One mention of a register. The compiler takes a second write to the same object for a mistake, and the
    constructor of its own class, which prepares for allocation, would be most of the time to compile."""

    i = 0  # a plain attribute, in place of a property
    n = unit = WORD  # the checks of the bit instructions ask for these
    vector = duplicates = ()
    caller = None

    def __init__(self, kind: str, tape: Any, size: int, number: int) -> None:
        self.reg_type, self.program, self.size, self.i = kind, tape, size, number


class RegisterFile:
    """A range of registers of one of MP-SPDZ's kinds, such as "sb" for 64 secret bits each, or "cb" for clear ones."""

    def __init__(self, kind: str, size: int) -> None:
        self._kind = kind
        self._tape = Program.prog.curr_tape
        self._base = self._tape.new_reg(kind, size=max(size, 1)).i

    def __call__(self, offset: int, size: int = 1) -> Any:
        """Only memory and print instructions look at the size. The others take a number of bits."""
        return _Register(self._kind, self._tape, size, self._base + offset)


def repeat(count: Any, body: Callable[[Any], None]) -> None:
    """A run-time loop over 0 .. count - 1, for a count of at least 1. MP-SPDZ's `for_range` needs its allocator."""
    counter, one = regint(0), regint(1)

    def iteration() -> Any:
        body(counter)
        instructions.addint(counter, counter, one)
        return counter < count

    library.do_while(iteration)
