"""Emits the instructions of the representation `tables`. The tables live in the machine's secret memory."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from mpc_programs.circuit.gadgets.tables import CELL_BITS, CELLS, ENTRIES, MASK, TABLES, maker
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import WORD
from mpc_programs.circuit.ir.program import Instruction, Pool, tiles_for
from mpc_programs.mpspdz.compiler import Program, bit, instructions, library, regint
from mpc_programs.mpspdz.fields import Field, FieldLowering
from mpc_programs.mpspdz.layout import ROUND_MARK, Layout
from mpc_programs.mpspdz.registers import RegisterFile, repeat


class _Store(NamedTuple):
    """The outputs of one maker in memory. Masks are by row and lane, and tables by cell, lane and entry."""

    masks: int
    tables: int
    lanes: int

    def mask(self, row: int) -> int:
        return self.masks + row * self.lanes

    def table(self, cell: int) -> int:
        return self.tables + cell * self.lanes * ENTRIES

    def from_lane(self, lane: int) -> "_Store":
        return self._replace(masks=self.masks + lane, tables=self.tables + lane * ENTRIES)


class _Maker(FieldLowering):
    def fill(self, store: _Store) -> None:
        """A run-time loop, which runs the maker on one tile of lanes after the other."""
        (tile,) = self._layout.capacity.values()
        repeat(store.lanes // tile, lambda number: self._tile(store, number * tile))

    def _tile(self, store: _Store, lane: Any) -> None:
        for step in self._layout.program.steps:
            for instruction in step.local:
                if instruction.op.code is Code.KEEP:
                    self._keep(instruction, store, lane)
                else:
                    self.local(instruction, 0)
            self.exchange(step.exchange)
        library.print_ln(ROUND_MARK)

    def _keep(self, instruction: Instruction, store: _Store, lane: Any) -> None:
        ((pool, slots),) = instruction.operands
        stride = {MASK: 1, TABLES: ENTRIES}[instruction.op.label]
        offset = lane * stride
        for row, slot in enumerate(slots.tolist()):
            entry, cell = divmod(row, CELLS)
            start = store.mask(row) if instruction.op.label == MASK else store.table(cell) + entry
            values = self._rows(pool, slot)
            addresses = self._integers(values.size)
            instructions.incint(addresses, offset + start, stride)
            instructions.gstmsi(values, addresses)


class TableLowering(FieldLowering):
    def __init__(self, layout: Layout, bit_row: Callable[[Pool, int], Any]) -> None:
        super().__init__(layout, bit_row)
        self._unused: dict[tuple[Pool, int], _Store] = {}  # by the slot of their mask

    def local(self, instruction: Instruction, public: int) -> None:
        match instruction.op.code:
            case Code.PUBLIC_WORD:
                self._load_words(instruction, public)
            case Code.LOOKUP:
                self._look_up(instruction)
            case _:
                super().local(instruction, public)

    def exchange(self, layer: list[Instruction]) -> None:
        by_maker = defaultdict(list)
        for instruction in layer:
            if instruction.op.code is Code.PREPARED:
                by_maker[instruction.op.label].append(instruction)
        for alike in by_maker.values():
            self._prepare(alike)
        if words := [instruction for instruction in layer if instruction.op.code is Code.OPEN_WORD]:
            self._open_words(words[0].op.field, [run for instruction in words for run in self._runs(instruction)])
        super().exchange(layer)

    def _prepare(self, alike: list[Instruction]) -> None:
        """Each instruction gets lanes of its own in the maker's store."""
        op, capacity = alike[0].op, self._layout.capacity
        program, needed = maker(op), sum(capacity[instruction.op.lanes] for instruction in alike)
        tile = -(-needed // tiles_for(needed))
        lanes, entries = tile * tiles_for(needed), CELLS * ENTRIES if op.values[1:] else 0
        masks = Field(op.field).memory(False, lanes * (op.size + entries))
        store = _Store(masks, masks + lanes * op.size, lanes)
        _Maker(replace(self._layout, program=program, capacity={1: tile}), self._bit_row).fill(store)
        for instruction in alike:
            for row in range(op.size):
                instructions.gldms(self._rows(instruction.pool, instruction.slot + row), store.mask(row))
            if entries:
                self._unused[instruction.pool, instruction.slot] = store
            store = store.from_lane(capacity[instruction.op.lanes])

    def _load_words(self, instruction: Instruction, public: int) -> None:
        """Clear bits become an integer one word at a time."""
        result = self._result(instruction)
        address, word, value = Program.prog.malloc(result.size, "ci"), RegisterFile("cb", 1)(0), regint()

        def convert(lane: Any) -> None:
            bit.ldmcbi(word, lane + public)
            bit.convcbit(value, word)
            instructions.stminti(value, lane + address)

        repeat(result.size, convert)
        integers = self._integers(result.size)
        instructions.ldmint(integers, address)
        instructions.gconvint(result, integers)

    def _open_words(self, field: int, runs: list[list[Any]]) -> None:
        """Two words travel in one element. An odd one out is paired with zero."""
        half = -(-sum(result.size for result, _ in runs) // 2)
        secret, clear = (self._scratch(field, in_clear, 2 * half) for in_clear in (False, True))
        instructions.gldsi(secret(2 * half - 1), 0)
        starts = self._end_to_end(field, secret, runs)
        self._load_constant(field, clear(0, half), 1 << WORD)
        instructions.gmulm(secret(half, half), secret(half, half), clear(0, half))
        instructions.gadds(secret(0, half), secret(0, half), secret(half, half))
        instructions.gasm_open(True, clear(0, half), secret(0, half))
        instructions.gshrci(clear(half, half), clear(0, half), WORD)
        instructions.gshlci(clear(0, half), clear(0, half), WORD)
        instructions.gshrci(clear(0, half), clear(0, half), WORD)
        for (result, _), start in zip(runs, starts, strict=True):
            instructions.gmovc(result, clear(start, result.size))

    def _look_up(self, instruction: Instruction) -> None:
        opened, mask = ((pool, int(slots[0])) for pool, slots in instruction.operands)
        store, result = self._unused.pop(mask), self._result(instruction)
        lanes, size = result.size, CELLS * result.size
        entries, cells = (self._scratch(instruction.op.field, clear, size) for clear in (False, True))
        doublings = [1 << step for step in range(CELLS.bit_length() - 1)]
        instructions.gmovc(cells(0, lanes), self._rows(*opened))
        for count in doublings:
            instructions.gshrci(cells(count * lanes, count * lanes), cells(0, count * lanes), count * CELL_BITS)
        instructions.gandci(cells(0, size), cells(0, size), ENTRIES - 1)
        integers = self._integer_file(2 * size)
        instructions.gconvgf2n(integers(0, size), cells(0, size))
        for cell in range(CELLS):
            instructions.incint(integers(size + cell * lanes, lanes), regint(store.table(cell)), ENTRIES)
        instructions.addint(integers(0, size), integers(0, size), integers(size, size))
        instructions.gldmsi(entries(0, size), integers(0, size))
        for count in reversed(doublings):
            part = count * lanes
            instructions.gadds(entries(0, part) if count > 1 else result, entries(0, part), entries(part, part))
