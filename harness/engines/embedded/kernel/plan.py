"""A program in the kernel's terms. kernel.h describes them."""

from array import array
from collections.abc import Sequence
from enum import IntEnum, auto

import numpy as np

from harness.engines.embedded.kernel.tiles import Segment, Tiles, as_set
from harness.engines.embedded.messages import Layout, Part
from harness.support.errors import EngineError
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.program import Instruction, Operand, Pool, Program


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

_FIELDS, _DATA_FIELDS = 9, 4  # of an instruction: all, and those after its operands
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


class Plan:
    """It holds nothing of any batch. `bound` lists the instructions that each need a further entry of `data`."""

    def __init__(self, program: Program, layouts: Sequence[Layout]) -> None:
        self.code, self.segments, self.slots = array("q"), array("q"), array("i", [0])
        self.bound: list[Instruction] = []
        self.steps = [(0, 0)]  # before and after each step: the number of segments, and that of `bound`
        self.memory_bytes = self.table_bytes = 0
        self._tiles = {lanes: Tiles(lanes) for lanes in program.lane_counts}
        self._first_slot: dict[Pool, int] = {}
        for pool, count in program.pools.items():  # clear and secret wires share their tiles
            self._first_slot[pool] = self._tiles[pool.lanes].working_slots
            self._tiles[pool.lanes].working_slots += count
        self._operands: dict[int, tuple[int, int]] = {}
        segments: list[Segment] = []
        last: Sequence[Part] = ()
        for step, layout in zip(program.steps, layouts, strict=True):
            segments += self._step(last, step.local, layout.parts)
            self.steps.append((len(segments), len(self.bound)))
            last = layout.parts
        places = {lanes: self._place(tiles) for lanes, tiles in self._tiles.items()}
        for each in segments:
            self.segments.extend(each.span + places[each.tiles.lanes])
            for pairs in (each.restored, each.saved):
                self.segments.extend((len(self.slots), len(pairs) // 2))
                self.slots.extend(pairs)
        del self._tiles, self._operands

    def _place(self, tiles: Tiles) -> tuple[int, ...]:
        tiles.place_saved_wires()
        working = self.memory_bytes + -self.memory_bytes % _CACHE_LINE
        saved = working + tiles.working_slots * tiles.slot_bytes
        self.memory_bytes = saved + tiles.count * tiles.saved_slots * tiles.slot_bytes
        return tiles.lanes, working, saved, tiles.saved_slots

    def _listed(self, operand: Operand) -> tuple[int, int]:
        """Where `slots` lists it, and the same slots as a set if that is of any use."""
        if (found := self._operands.get(id(operand))) is None:
            slots = operand.slots + self._first_slot[operand.pool]
            found = len(self.slots), as_set(slots) if self._tiles[operand.pool.lanes].count > 1 else 0
            self._operands[id(operand)] = found
            self.slots.frombytes(slots.astype(np.int32).tobytes())
        return found

    def _entry(self, instruction: Instruction) -> int:
        self.bound.append(instruction)
        return len(FIXED_DATA) + len(self.bound) - 1

    def _append(self, segment: Segment, gate: Gate, instruction: Instruction, data: Sequence[int]) -> None:
        op, slot, operands = instruction
        out, rows = self._first_slot[instruction.pool] + slot, op.size or len(operands[0].slots)
        left = right = 0, 0
        if gate not in _READ_NO_OPERAND:
            left, right = self._listed(operands[0]), self._listed(operands[-1])
        segment.code += gate, rows, out, left[0], right[0], *data, *[0] * (_DATA_FIELDS - len(data))
        if segment.tiles.count > 1:
            result = 0 if gate in _WRITE_NO_SLOT else (1 << rows) - 1 << out
            segment.needs |= (result if gate is Gate.RECEIVE_OPENING else left[1] | right[1]) & ~segment.writes
            segment.writes |= result

    def _step(self, received: Sequence[Part], local: Sequence[Instruction], sent: Sequence[Part]) -> list[Segment]:
        """Wires with different lanes meet only in tables, so all else is gathered into as few segments as can be."""
        segments: list[Segment] = []
        latest: dict[int, int] = {}  # by lanes, a position in `segments`
        tables = 0

        def emit(gate: Gate, instruction: Instruction, *data: int, after: int = -1) -> int:
            lanes = instruction.operands[0].pool.lanes if gate is Gate.SCATTER else instruction.op.lanes
            if latest.get(lanes, -1) <= after:
                latest[lanes] = len(segments)
                segments.append(Segment(self._tiles[lanes]))
            self._append(segments[latest[lanes]], gate, instruction, data)
            return latest[lanes]

        for each, offset in received:
            gate = Gate.RECEIVE_OPENING if each.op.code is Code.OPEN else Gate.RECEIVE_SHARES
            emit(gate, each, LAST_MESSAGE, LAST_REPLY, offset)
        for each in local:
            if (op := each.op).code in _LOCAL:
                emit(_LOCAL[op.code], each)
            elif op.code in _WITH_PLANES:
                emit(_WITH_PLANES[op.code], each, self._entry(each))
            elif op.code in (Code.TAKE, Code.FOLD):
                index, source = self._entry(each), each.operands[0].pool.lanes
                into, out_of, lanes = (NOTHING, index, source) if op.code is Code.TAKE else (index, NOTHING, op.lanes)
                filled = emit(Gate.SCATTER, each, TABLES, into, tables, lanes)
                emit(Gate.GATHER, each, TABLES, out_of, tables, lanes, after=filled)
                tables += 8 * lanes * -(-op.size // _GROUP)
            else:
                raise EngineError(f"the embedded engine cannot run {op.code.name}")
        for each, offset in sent:
            if each.op.code in _SENDING:
                emit(_SENDING[each.op.code], each, MESSAGE, NOTHING, offset)
        for segment in segments:
            start = len(self.code) // _FIELDS
            self.code.extend(segment.code)
            segment.code, segment.span = [], (start, len(self.code) // _FIELDS)
            segment.tiles.segments += [segment] * (segment.tiles.count > 1)
        self.table_bytes = max(self.table_bytes, tables)
        return segments
