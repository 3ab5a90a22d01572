"""Emits those of our instructions that compute in GF(2^n) or modulo a prime. A register holds one lane of a wire."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from mpc_programs.circuit.ir.graph import Code, Op, is_binary
from mpc_programs.circuit.ir.program import Instruction, Pool
from mpc_programs.mpspdz import prologue
from mpc_programs.mpspdz.compiler import (
    Program,
    bit,
    bits_to_integers,
    instructions,
    library,
    regint,
)
from mpc_programs.mpspdz.layout import Layout
from mpc_programs.mpspdz.registers import RegisterFile, repeat

_LIMB = 30  # bits of a constant that fit an immediate operand


def involves_field(instruction: Instruction) -> bool:
    op = instruction.op
    return bool(op.field) or op.code is Code.DABIT or any(operand.pool.field for operand in instruction.operands)


class Field:
    """MP-SPDZ has the same instructions and registers for both kinds of field, under names that differ by a g."""

    def __init__(self, field: int) -> None:
        self._g = "g" if is_binary(field) else ""

    def __call__(self, name: str, *arguments: Any) -> None:
        """The instruction is vectorised by the size of its first register."""
        getattr(instructions, self._g + name)(*arguments)

    def multiply(self, *arguments: Any) -> None:
        """Any number of (size, product, factor, factor) in one round."""
        self("muls_class", *arguments)

    def registers(self, clear: bool, size: int) -> RegisterFile:
        """The machine sizes its register files by what instructions mention, and overlooks some vectors."""
        file = RegisterFile(("c" if clear else "s") + self._g, size)
        self("ldi" if clear else "ldsi", file(max(size - 1, 0)), 0)
        return file

    def memory(self, clear: bool, size: int) -> int:
        address: int = Program.prog.malloc(size, ("c" if clear else "s") + self._g)
        return address


class FieldLowering:
    def __init__(self, layout: Layout, bit_row: Callable[[Pool, int], Any]) -> None:
        """`bit_row` gives the first register of a slot that holds packed bits."""
        self._layout = layout
        self._bit_row = bit_row
        self._files = {
            pool: Field(pool.field).registers(pool.clear, slots * layout.capacity[pool.lanes])
            for pool, slots in layout.program.pools.items()
            if pool.field
        }
        self._scratch_files: dict[tuple[str, int, int], Any] = {}
        self._constants: dict[tuple[int, int], int] = {}  # by field and value, an address
        self._twins: dict[int, RegisterFile] = {}  # by a DABIT's first slot
        self._tables: dict[tuple[int, int, int], int] = {}

    def _rows(self, pool: Pool, slot: int, rows: int = 1) -> Any:
        lanes = self._layout.capacity[pool.lanes]
        return self._files[pool](slot * lanes, rows * lanes)

    def _result(self, instruction: Instruction) -> Any:
        return self._rows(instruction.pool, instruction.slot, instruction.op.size)

    def _runs(self, instruction: Instruction) -> Iterator[list[Any]]:
        pools = [instruction.pool, *(operand.pool for operand in instruction.operands)]
        for rows, *slots in instruction.runs():
            yield [self._rows(pool, slot, rows) for pool, slot in zip(pools, slots, strict=True)]

    def _scratch(self, field: int, clear: bool, size: int) -> RegisterFile:
        """Registers for use within one instruction of the program. Sizes are rounded up, so that few files exist."""
        key = "clear" if clear else "secret", field, 1 << (size - 1).bit_length()
        if key not in self._scratch_files:
            self._scratch_files[key] = Field(field).registers(clear, key[2])
        file: RegisterFile = self._scratch_files[key]
        return file

    def _integer_file(self, size: int) -> RegisterFile:
        key = "integers", 0, 1 << (size - 1).bit_length()
        if key not in self._scratch_files:
            self._scratch_files[key] = RegisterFile("ci", key[2])
            instructions.ldint(self._scratch_files[key](key[2] - 1), 0)
        file: RegisterFile = self._scratch_files[key]
        return file

    def _integers(self, size: int) -> Any:
        return self._integer_file(size)(0, size)

    def local(self, instruction: Instruction, public: int) -> None:
        """`public` is the address of the instruction's public data."""
        op, emit = instruction.op, Field(instruction.op.field)
        match op.code:
            case Code.XOR | Code.MASK:
                left, right = (operand.pool.clear for operand in instruction.operands)
                sum_, product = ("addc", "mulc") if left else ("addm" if right else "adds", "mulm")
                for registers in self._runs(instruction):
                    emit(sum_ if op.code is Code.XOR else product, *registers)
            case Code.NOT:
                for registers in self._runs(instruction):
                    emit("addci" if op.clear else "addsi", *registers, 1)
            case Code.LIFT:
                emit("ldsi", self._result(instruction), 0)
                for result, value in self._runs(instruction):
                    emit("addm", result, result, value)
            case Code.CONSTANT:
                self._load_constants(instruction)
            case Code.PUBLIC:
                self._load_public(instruction, public)
            case Code.TAKE | Code.FOLD:
                self._move(instruction, public)
            case Code.RANDOM_BIT:
                emit("bit", self._result(instruction))
            case Code.DABIT | Code.TWIN:
                self._dabits(instruction)
            case Code.SPLIT:
                self._split(instruction)
            case Code.EMBED:
                ((pool, slots),) = instruction.operands
                for row, slot in enumerate(slots.tolist()):
                    self._embed(instruction, row, self._bit_row(pool, slot))
            case Code.OUTPUT | Code.ABORT:
                self._report(instruction)
            case _:
                raise ValueError(f"MP-SPDZ cannot run {op.code.name} in a field")

    def _address_of(self, field: int, value: int) -> int:
        if (field, value) not in self._constants:
            emit, register = Field(field), self._scratch(field, True, 1)
            top, *lower = reversed(range(0, max(value.bit_length(), 1), _LIMB))
            emit("ldi", register(0), value >> top)
            for shift in lower:
                emit("mulci", register(0), register(0), 1 << _LIMB)
                emit("addci", register(0), register(0), (value >> shift) % (1 << _LIMB))
            self._constants[field, value] = emit.memory(True, 1)
            emit("stmc", register(0), self._constants[field, value])
        return self._constants[field, value]

    def _load_constant(self, field: int, result: Any, value: int) -> None:
        if value >> _LIMB:
            addresses = self._integers(result.size)
            instructions.ldint(addresses, self._address_of(field, value))
            Field(field)("ldmci", result, addresses)
        else:
            Field(field)("ldi", result, value)

    def _load_constants(self, instruction: Instruction) -> None:
        field, slot = instruction.op.field, instruction.slot
        for value, equal in groupby(instruction.op.values):
            rows = len(list(equal))
            self._load_constant(field, self._rows(instruction.pool, slot, rows), value)
            slot += rows

    def _embed(self, instruction: Instruction, row: int, bits: Any) -> None:
        result = self._rows(instruction.pool, instruction.slot + row)
        integers = self._integers(result.size)
        bits_to_integers(integers, bits)
        Field(instruction.op.field)("convint", result, integers)

    def _load_public(self, instruction: Instruction, address: int) -> None:
        words = self._layout.words(instruction.op.lanes)
        bits = RegisterFile("cb", instruction.op.size * words)
        bit.ldmcb(bits(0, instruction.op.size * words), address)
        for row in range(instruction.op.size):
            self._embed(instruction, row, bits(row * words))

    def _dabits(self, instruction: Instruction) -> None:
        """One instruction of the machine gives both sides, so the prime side waits here for its TWIN."""
        op = instruction.op
        lanes = self._layout.capacity[op.lanes]
        if op.code is Code.TWIN:
            twin = self._twins.pop(self._twin_key(instruction.operands[0].pool, int(instruction.operands[0].slots[0])))
            instructions.movs(self._result(instruction), twin(0, op.size * lanes))
            return
        twin = Field(op.values[0]).registers(False, op.size * lanes)
        self._twins[self._twin_key(instruction.pool, instruction.slot)] = twin
        for row in range(op.size):
            bits = self._bit_row(instruction.pool, instruction.slot + row)
            bits.size = lanes
            instructions.dabit(twin(row * lanes, lanes), bits)

    def _twin_key(self, pool: Pool, slot: int) -> int:
        number: int = self._bit_row(pool, slot).i
        return number

    def _split(self, instruction: Instruction) -> None:
        ((pool, slots),) = instruction.operands
        planes = range(instruction.slot, instruction.slot + instruction.op.size, len(slots))
        if instruction.op.field:
            for rows, slot, source in instruction.runs():
                results = (self._rows(instruction.pool, plane + slot - instruction.slot, rows) for plane in planes)
                instructions.gbitdec(self._rows(pool, source, rows), 1, *results)
            return
        for row, source in enumerate(slots.tolist()):
            self._to_bits(self._rows(pool, source), [self._bit_row(instruction.pool, plane + row) for plane in planes])

    @staticmethod
    def _to_bits(elements: Any, planes: list[Any]) -> None:
        for plane in planes:
            plane.size = elements.size  # the compiler expects the size in lanes here
        bit.convcintvec(elements, *planes)

    def _report(self, instruction: Instruction) -> None:
        """The lowest bit of each element is packed, and then reported as under `bits`."""
        ((pool, slots),) = instruction.operands
        lanes, words = self._layout.capacity[pool.lanes], self._layout.words(pool.lanes)
        low, residues = self._scratch(pool.field, True, lanes), self._scratch(3, True, lanes)
        packed, integers = RegisterFile("cb", words), self._integers(lanes)
        for slot in slots.tolist():
            instructions.gandci(low(0, lanes), self._rows(pool, slot), 1)
            instructions.gconvgf2n(integers, low(0, lanes))
            instructions.convint(residues(0, lanes), integers)
            self._to_bits(residues(0, lanes), [packed(0)])
            if instruction.op.code is Code.OUTPUT:
                bit.print_regb(packed(0, words))
            else:
                prologue.abort_unless_zero(packed(0, words), instruction.op.label)

    def _table(self, op: Op, side: int, size: int) -> int:
        key = op.field, side, 1 << (size - 1).bit_length()
        if key not in self._tables:
            self._tables[key] = Field(op.field).memory(False, key[2])
        return self._tables[key]

    def _move(self, instruction: Instruction, index_address: int) -> None:
        """Both sides go to memory, and a run-time loop adds one lane of all rows at a time to a result of zeros."""
        op, emit = instruction.op, Field(instruction.op.field)
        ((source, _),) = instruction.operands
        widths = self._layout.capacity[source.lanes], self._layout.capacity[op.lanes]
        before, after = (self._table(op, side, op.size * width) for side, width in enumerate(widths))
        for rows, slot, origin in instruction.runs():
            emit("stms", self._rows(source, origin, rows), before + (slot - instruction.slot) * widths[0])
        emit("ldsi", self._result(instruction), 0)
        emit("stms", self._result(instruction), after)
        values, word, index = self._scratch(op.field, False, 2 * op.size), RegisterFile("cb", 1), regint()
        moved, total = values(0, op.size), values(op.size, op.size)

        def move(lane: Any) -> None:
            lanes = (index - 1, lane) if op.code is Code.TAKE else (lane, index - 1)
            origin, target = regint(size=op.size), regint(size=op.size)
            instructions.incint(origin, lanes[0] + before, widths[0])
            instructions.incint(target, lanes[1] + after, widths[1])
            emit("ldmsi", moved, origin)
            emit("ldmsi", total, target)
            emit("adds", total, total, moved)
            emit("stmsi", total, target)

        def step(lane: Any) -> None:
            bit.ldmcbi(word(0), lane + index_address)
            bit.convcbit(index, word(0))
            library.if_(index != 0)(lambda: move(lane))

        repeat(widths[op.code is Code.TAKE], step)
        emit("ldms", self._result(instruction), after)

    def exchange(self, layer: list[Instruction]) -> None:
        for instruction in layer:
            if instruction.op.code in (Code.INPUT, Code.RANDOM):
                self._input(instruction)
        for field in dict.fromkeys(instruction.op.field for instruction in layer):
            chosen = [instruction for instruction in layer if instruction.op.field == field]
            products = [run for i in chosen if i.op.code is Code.AND for run in self._runs(i)]
            if products:
                Field(field).multiply(*(x for run in products for x in (run[0].size, *run)))
            for code in (Code.OPEN_MASKED, Code.OPEN):
                if openings := [run for i in chosen if i.op.code is code for run in self._runs(i)]:
                    self._open(field, openings, checked=code is Code.OPEN)

    def _open(self, field: int, runs: list[list[Any]], checked: bool) -> None:
        """One opening takes vectors of one size only, so several are first put end to end."""
        emit = Field(field)
        if len({result.size for result, _ in runs}) == 1:
            emit("asm_open", checked, *(register for run in runs for register in run))
            return
        size = sum(result.size for result, _ in runs)
        clear, secret = self._scratch(field, True, size), self._scratch(field, False, size)
        starts = self._end_to_end(field, secret, runs)
        emit("asm_open", checked, clear(0, size), secret(0, size))
        for (result, _), start in zip(runs, starts, strict=True):
            emit("movc", result, clear(start, result.size))

    @staticmethod
    def _end_to_end(field: int, file: RegisterFile, runs: list[list[Any]]) -> list[int]:
        """Copies the secrets of some openings into a file, and returns where each starts."""
        starts = [0]
        for _, value in runs:
            Field(field)("movs", file(starts[-1], value.size), value)
            starts.append(starts[-1] + value.size)
        return starts[:-1]

    def _input(self, instruction: Instruction) -> None:
        emit, total = Field(instruction.op.field), self._result(instruction)
        others = range(1, self._layout.parties)
        spare = self._scratch(instruction.op.field, False, len(others) * total.size)
        given = [spare((party - 1) * total.size, total.size) for party in others]
        emit("asm_input", total, 0, *(x for party in others for x in (given[party - 1], party)))
        for summand in given:
            emit("adds", self._result(instruction), self._result(instruction), summand)
