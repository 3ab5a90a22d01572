"""A program in the kernel's terms. kernel.h describes them."""

from collections.abc import Sequence
from enum import IntEnum, auto
from operator import ge
from typing import NamedTuple

import numpy as np

from harness.engines.embedded.kernel.tiles import TILE_LANES, Places, Tiles, WideTiles, is_wide, place_bytes
from harness.engines.embedded.messages import Layout, Part
from harness.support.errors import EngineError
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.circuit.ir.program import Instruction, Pool, Program


class Gate(IntEnum):
    COPY = 0
    XOR = auto()
    NOT = auto()
    MASK = auto()
    CARRYLESS = auto()
    LOAD = auto()
    STORE = auto()
    SCATTER = auto()
    GATHER = auto()
    SEND_PRODUCT = auto()
    SEND_OPENING = auto()
    RECEIVE_SHARES = auto()
    RECEIVE_OPENING = auto()


NOTHING, MESSAGE, LAST_MESSAGE, LAST_REPLY, TABLES = FIXED_DATA = range(5)  # the first entries of `data`

_FIELDS, _OFFSET = 9, 7  # of an instruction: their number, and the first that depends on lanes
_UNUSED: Places = np.empty(0, np.int32)
_GROUP = 32  # as in gates.c
_CACHE_LINE = 64
_LOCAL = {
    Code.LIFT: Gate.COPY,
    Code.XOR: Gate.XOR,
    Code.NOT: Gate.NOT,
    Code.MASK: Gate.MASK,
    Code.CARRYLESS: Gate.CARRYLESS,
}
_WITH_PLANES = {Code.PUBLIC: Gate.LOAD, Code.OUTPUT: Gate.STORE, Code.KEEP: Gate.STORE, Code.ABORT: Gate.STORE}
_SENDING = {Code.AND: Gate.SEND_PRODUCT, Code.OPEN: Gate.SEND_OPENING}
_READ_NO_OPERAND = frozenset({Gate.LOAD, Gate.GATHER, Gate.RECEIVE_SHARES, Gate.RECEIVE_OPENING})
_WRITE_NO_SLOT = frozenset({Gate.STORE, Gate.SCATTER, Gate.SEND_PRODUCT})


class Sized(NamedTuple):
    """A plan for one program."""

    segments: Indices
    code: Indices
    places: Places
    bound: list[Instruction]  # those that each need a further entry of `data`
    steps: list[tuple[int, int]]  # before and after each step: the number of segments, and that of `bound`
    memory_bytes: int
    table_bytes: int


class _Draft(NamedTuple):
    gate: Gate
    instruction: Instruction
    data: tuple[int, ...]
    extent: int  # the number of its part among all messages' parts, or of its table among all tables


class Plan:
    """It serves all programs with the same gates. A space is a position in a program's lane counts."""

    def __init__(self, program: Program, layouts: Sequence[Layout]) -> None:
        self.weight, self._wide = program.weight, list(map(is_wide, program.lane_counts))
        self._space = {lanes: space for space, lanes in enumerate(program.lane_counts)}
        self._first_slot: dict[Pool, int] = {}
        slots = dict.fromkeys(self._space, 0)
        for pool, count in program.pools.items():  # clear and secret wires share their tiles
            self._first_slot[pool] = slots[pool.lanes]
            slots[pool.lanes] += count
        tiles = [(WideTiles if is_wide(lanes) else Tiles)(count) for lanes, count in slots.items()]
        self._bound: list[tuple[int, int]] = []  # a step, and a position among its local instructions
        self._tables: list[tuple[int, int, int]] = []  # a step, a space, and bytes for each lane
        self._steps, self._segments = [(0, 0)], list[tuple[int, int, int]]()
        code: list[int] = []
        lists: dict[int, tuple[int, Places]] = {}
        listed = parts = 0
        last: Sequence[Part] = ()
        for number, (step, layout) in enumerate(zip(program.steps, layouts, strict=True)):
            for space, drafts in self._step(number, last, step.local, layout.parts, parts):
                start = len(code) // _FIELDS
                self._segments.append((start, start + len(drafts), space))
                for gate, instruction, data, extent in drafts:
                    code += gate, instruction.op.size or len(instruction.operands[0].slots)
                    for places in self._operands(tiles[space], gate, instruction):
                        if id(places) not in lists:
                            lists[id(places)], listed = (listed, places), listed + len(places)
                        code.append(lists[id(places)][0])
                    code += *data, extent, 0
            self._steps.append((len(self._segments), len(self._bound)))
            last, parts = layout.parts, parts + len(layout.parts)
        for each in tiles:
            each.settle()
        self._code = np.array(code, np.int64).reshape(-1, _FIELDS)
        self._places = np.concatenate([_UNUSED, *(places for _, places in lists.values())])
        self._place_counts = [(each.shared, each.own) for each in tiles]

    def _operands(self, tiles: Tiles, gate: Gate, instruction: Instruction) -> tuple[Places, Places, Places]:
        """Its result, and its left and right operand."""
        op, slot, operands = instruction
        tiles.begin_instruction(len(self._segments))
        reads = () if gate in _READ_NO_OPERAND else operands
        read = [tiles.read(slots, self._first_slot[pool]) for pool, slots in reads] or [_UNUSED]
        if gate in _WRITE_NO_SLOT:
            return _UNUSED, read[0], read[-1]
        write = tiles.rewrite if gate is Gate.RECEIVE_OPENING else tiles.write
        return write(self._first_slot[instruction.pool] + slot, op.size), read[0], read[-1]

    def _step(
        self, number: int, received: Sequence[Part], local: Sequence[Instruction], sent: Sequence[Part], parts: int
    ) -> list[tuple[int, list[_Draft]]]:
        """Wires with different lanes meet only in tables, so all else is gathered into as few segments as can be."""
        segments: list[tuple[int, list[_Draft]]] = []
        latest: dict[int, int] = {}  # by lanes, a position in `segments`

        def emit(gate: Gate, each: Instruction, *data: int, extent: int = 0, after: int = -1) -> int:
            lanes = each.operands[0].pool.lanes if gate is Gate.SCATTER else each.op.lanes
            if latest.get(lanes, -1) <= after:
                latest[lanes] = len(segments)
                segments.append((self._space[lanes], []))
            segments[latest[lanes]][1].append(_Draft(gate, each, (*data, NOTHING, NOTHING)[:2], extent))
            return latest[lanes]

        def entry(position: int) -> int:
            self._bound.append((number, position))
            return len(FIXED_DATA) + len(self._bound) - 1

        for part, (each, _) in enumerate(received, parts - len(received)):
            gate = Gate.RECEIVE_OPENING if each.op.code is Code.OPEN else Gate.RECEIVE_SHARES
            emit(gate, each, LAST_MESSAGE, LAST_REPLY, extent=part)
        for position, each in enumerate(local):
            if (op := each.op).code in _LOCAL:
                emit(_LOCAL[op.code], each)
            elif op.code in _WITH_PLANES:
                emit(_WITH_PLANES[op.code], each, entry(position))
            elif op.code in (Code.TAKE, Code.FOLD):
                index, source, table = entry(position), each.operands[0].pool.lanes, len(self._tables)
                into, out_of, lanes = (NOTHING, index, source) if op.code is Code.TAKE else (index, NOTHING, op.lanes)
                filled = emit(Gate.SCATTER, each, TABLES, into, extent=table)
                emit(Gate.GATHER, each, TABLES, out_of, extent=table, after=filled)
                self._tables.append((number, self._space[lanes], 8 * -(-op.size // _GROUP)))
            else:
                raise EngineError(f"the embedded engine cannot run {op.code.name}")
        for part, (each, _) in enumerate(sent, parts):
            if each.op.code in _SENDING:
                emit(_SENDING[each.op.code], each, MESSAGE, extent=part)
        return segments

    def suits(self, program: Program) -> bool:
        """Whether a plan of its own would be no faster."""
        return all(map(ge, self._wide, map(is_wide, program.lane_counts)))

    def sized(self, program: Program, layouts: Sequence[Layout]) -> Sized:
        counts, spaces, memory = program.lane_counts, [], 0
        for lanes, (shared, own) in zip(counts, self._place_counts, strict=True):
            memory += -memory % _CACHE_LINE + shared * place_bytes(lanes)
            spaces.append((lanes, memory, own))
            memory += own * place_bytes(lanes) * -(-lanes // TILE_LANES)
        segments = np.array([(start, end, *spaces[space]) for start, end, space in self._segments], np.int64)
        tables, ends = [], dict[int, int]()  # the tables of each step start at 0
        for step, space, size in self._tables:
            tables.append((start := ends.get(step, 0), counts[space]))
            ends[step] = start + size * counts[space]
        code = self._code.copy()
        rows = np.flatnonzero(self._code[:, 0] >= Gate.SEND_PRODUCT)
        offsets = np.array([part.offset for layout in layouts for part in layout.parts], np.int64)
        code[rows, _OFFSET] = offsets[code[rows, _OFFSET]]
        rows = np.flatnonzero((self._code[:, 0] == Gate.SCATTER) | (self._code[:, 0] == Gate.GATHER))
        code[rows, _OFFSET:] = np.array(tables, np.int64).reshape(-1, 2)[code[rows, _OFFSET]]
        bound = [program.steps[step].local[position] for step, position in self._bound]
        return Sized(segments, code, self._places, bound, self._steps, memory, max(ends.values(), default=0))
