"""Emits a program's instructions as MP-SPDZ instructions on vectors of bits."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import WORD
from mpc_programs.circuit.ir.program import Instruction, Pool, Step
from mpc_programs.mpspdz import prologue
from mpc_programs.mpspdz.compiler import (
    bit,
    library,
    lift_time_limits,
)
from mpc_programs.mpspdz.fields import involves_field
from mpc_programs.mpspdz.layout import ROUND_MARK, Layout, spans
from mpc_programs.mpspdz.registers import RegisterFile
from mpc_programs.mpspdz.shuffle import Shuffler
from mpc_programs.mpspdz.tables import TableLowering

_INPUTS = (Code.INPUT, Code.RANDOM)  # randomness is the XOR of random inputs, which every machine can take


class Lowering:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._files = {
            pool: RegisterFile("cb" if pool.clear else "sb", slots * layout.words(pool.lanes))
            for pool, slots in layout.program.pools.items()
            if not pool.field
        }
        self._fields = TableLowering(layout, self.row)
        self._shuffler = Shuffler(max(map(layout.words, layout.program.lane_counts)))
        self._public = 0  # the address of the next instruction's public data

    def emit(self) -> None:
        lift_time_limits()
        if self.layout.hides_triple_count:
            prologue.hide_triple_count()
        first, *later = self.layout.timers
        library.start_timer(self.layout.timers[first])
        prologue.agree(self.layout)
        switches = prologue.load_public_data(self.layout)
        self._public = switches + len(later)
        self._finish_phase(first)
        for address, phase in enumerate(later, switches):
            prologue.if_set(address, partial(self._whole_phase, phase))

    def _whole_phase(self, phase: str) -> None:
        library.start_timer(self.layout.timers[phase])
        self._finish_phase(phase)

    def _finish_phase(self, phase: str) -> None:
        self._steps(phase)
        library.stop_timer(self.layout.timers[phase])

    def _steps(self, phase: str) -> None:
        for step in self.layout.program.steps:
            if step.phase == phase:
                self._step(step)
                if step.exchange:
                    library.print_ln(ROUND_MARK)

    def _step(self, step: Step) -> None:
        for instruction in step.local:
            self._local(instruction)
            self._public += self.layout.public_size(instruction)
        if step.exchange:
            self._exchange(step.exchange)

    def row(self, pool: Pool, slot: int, rows: int = 1) -> Any:
        words = self.layout.words(pool.lanes)
        return self._files[pool](slot * words, rows * words)

    def _gates(self, instruction: Instruction) -> Iterator[list[Any]]:
        """[bits, result, operands...] for each stretch of an instruction's rows."""
        lanes = self.layout.capacity[instruction.op.lanes]
        words = self.layout.words(instruction.op.lanes)
        files = [self._files[instruction.pool], *(self._files[operand.pool] for operand in instruction.operands)]
        for rows, *slots in instruction.runs():
            for word, bits in spans(rows, lanes):
                yield [bits, *(file(slot * words + word) for file, slot in zip(files, slots, strict=True))]

    def _local(self, instruction: Instruction) -> None:
        op = instruction.op
        match op.code:
            case _ if involves_field(instruction):
                self._fields.local(instruction, self._public)
            case Code.PUBLIC:
                bit.ldmcb(self.row(instruction.pool, instruction.slot, op.size), self._public)
            case Code.XOR:
                bit.xors(*(x for gate in self._gates(instruction) for x in gate))
            case Code.NOT | Code.LIFT | Code.MASK:
                negate = bit.notcb if op.clear else bit.nots
                emit = {Code.NOT: negate, Code.LIFT: bit.convcbit2s, Code.MASK: bit.andm}[op.code]
                for gate in self._gates(instruction):
                    emit(*gate)
            case Code.TAKE | Code.FOLD:
                self._move(instruction)
            case Code.OUTPUT | Code.ABORT:
                ((pool, slots),) = instruction.operands
                for slot in slots.tolist():
                    if op.code is Code.OUTPUT:
                        bit.print_regb(self.row(pool, slot))
                    else:
                        prologue.abort_unless_zero(self.row(pool, slot), op.label)
            case _:
                raise ValueError(f"MP-SPDZ cannot run {op.code.name}")

    def _move(self, instruction: Instruction) -> None:
        shuffler = self._shuffler
        ((source, slots),) = instruction.operands
        before, after = self.layout.words(source.lanes), self.layout.words(instruction.op.lanes)
        for start in range(0, len(slots), WORD):
            group = slots[start : start + WORD].tolist()
            for row, slot in enumerate(group):
                shuffler.store_row(row, self.row(source, slot))
            if instruction.op.code is Code.TAKE:
                shuffler.to_table(before)
                shuffler.gather(after, self._public)
            else:
                shuffler.clear_table(after)
                shuffler.scatter(before, self._public)
                shuffler.from_table(after)
            for row in range(len(group)):
                shuffler.load_row(row, self.row(instruction.pool, instruction.slot + start + row))

    def _exchange(self, layer: list[Instruction]) -> None:
        self._fields.exchange([instruction for instruction in layer if instruction.op.field])
        layer = [instruction for instruction in layer if not instruction.op.field]
        if inputs := [instruction for instruction in layer if instruction.op.code in _INPUTS]:
            self._input(inputs)
        for code, emit in ((Code.AND, bit.ands), (Code.OPEN, bit.reveal)):
            gates = (gate for instruction in layer if instruction.op.code is code for gate in self._gates(instruction))
            if arguments := [x for gate in gates for x in gate]:
                emit(*arguments)
                if code is Code.OPEN and self.layout.domain == "garbled":
                    library.break_point()

    def _input(self, inputs: list[Instruction]) -> None:
        """Party 0's inputs go straight to their slots, and the others' are added to them."""
        arguments, sums = [], []
        for op, slot, _ in inputs:
            lanes, words = self.layout.capacity[op.lanes], self.layout.words(op.lanes)
            file, offset = self._files[Pool(False, op.lanes)], slot * words
            arguments += prologue.input_arguments(0, file, offset, op.size, lanes)
            for party in range(1, self.layout.parties):
                spare = RegisterFile("sb", op.size * words)
                arguments += prologue.input_arguments(party, spare, 0, op.size, lanes)
                for word, bits in spans(op.size, lanes):
                    sums += [bits, file(offset + word), file(offset + word), spare(word)]
        bit.inputb(*arguments)
        bit.xors(*sums)
