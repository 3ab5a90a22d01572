"""Runs one of our programs from within a user's, which finds the results in secret memory."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mpc_programs.circuit import Inputs
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import words_for
from mpc_programs.circuit.ir.program import Instruction
from mpc_programs.mpspdz.compiler import Program, bit, bit_types, instructions, library, regint
from mpc_programs.mpspdz.layout import Layout
from mpc_programs.mpspdz.lowering import Lowering


class Handover(Lowering):
    """Leaves the rows that our program keeps in secret memory, where another tape finds them."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.kept: dict[str, int] = {}  # addresses, by label

    def _local(self, instruction: Instruction) -> None:
        if instruction.op.code is not Code.KEEP:
            super()._local(instruction)
            return
        ((pool, slots),) = instruction.operands
        words = self.layout.words(pool.lanes)
        address = self.kept[instruction.op.label] = bit_types.sbit.malloc(len(slots) * words)
        for row, slot in enumerate(slots.tolist()):
            bit.stmsb(self.row(pool, slot), address + row * words)


class FromMemory(Handover):
    """Its inputs are not the parties', but in secret memory, at an address for each name."""

    def __init__(self, layout: Layout, inputs: Inputs, addresses: Mapping[str, int]) -> None:
        super().__init__(layout)
        self._inputs, self._addresses = inputs, addresses

    def _input(self, inputs: list[Instruction]) -> None:
        for instruction in inputs:
            name = self._inputs.devices(instruction.op.source)[0]
            bit.ldmsb(self.row(instruction.pool, instruction.slot, instruction.op.size), self._addresses[name])


def stored(rows: Sequence[Any]) -> int:
    """The address of an input for `FromMemory`. Each row is an `sbits` with one bit per lane."""
    words = words_for(rows[0].n)
    address: int = bit_types.sbit.malloc(len(rows) * words)
    for number, row in enumerate(rows):
        row.store_in_mem(address + number * words)
    return address


def call(make: Callable[[], Handover]) -> dict[str, int]:
    """Emits a lowering as a tape of its own, which the compiler must leave as it is, and a call of that tape.

    Returns the addresses of the rows that it keeps, by their labels.
    """
    program = Program.prog
    kept = {}

    def circuit() -> None:
        lowering = make()
        lowering.emit()
        kept.update(lowering.kept)

    usual, program.options = program.options, copy.copy(program.options)
    program.options.merge_opens = program.options.dead_code_elimination = False
    program.options.noreallocate = True
    try:
        tape = program.new_tape(circuit, single_thread=True)
    finally:
        program.options = usual
    library.break_point()  # the compiler does not know that the tape reads and writes memory
    instructions.call_tape(tape, regint(0))
    library.break_point()
    return kept
