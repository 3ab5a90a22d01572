"""A party's wires and streams in the kernel. It trusts its pointers, so whatever it is given is checked here."""

import ctypes
import threading
from collections.abc import Sequence
from operator import attrgetter

import numpy as np
from cachetools import LRUCache

from harness.engines.embedded.kernel import Kernel
from harness.engines.embedded.kernel.plan import FIXED_DATA, LAST_MESSAGE, LAST_REPLY, MESSAGE, TABLES, Plan, Sized
from harness.engines.embedded.messages import Layout, Octets, Workspace
from harness.support.errors import EngineError
from mpc_programs.circuit import Inputs, Program
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import NO_LANE, Indices, Planes, words_for
from mpc_programs.circuit.ir.program import MOST_WEIGHT, Instruction

_plans: LRUCache[bytes, Plan] = LRUCache(MOST_WEIGHT, attrgetter("weight"))
_lock = threading.Lock()


def _plan(program: Program, layouts: Sequence[Layout]) -> Sized:
    with _lock:
        if not ((plan := _plans.get(program.gates_digest)) and plan.suits(program)):
            plan = _plans[program.gates_digest] = Plan(program, layouts)
    return plan.sized(program, layouts)


class NativeStream:
    def __init__(self, kernel: Kernel, seed: bytes) -> None:
        self._mask, self._state = kernel.mask, ctypes.create_string_buffer(seed, len(seed) + 8)

    def add_to(self, octets: Octets) -> None:
        assert octets.flags.c_contiguous and octets.flags.writeable
        self._mask(self._state, octets.ctypes.data, octets.nbytes)


def _datum(instruction: Instruction, inputs: Inputs) -> Planes | Indices:
    """What the instruction reads, or room for what it writes."""
    op, _, operands = instruction
    if op.code is Code.PUBLIC:
        planes = np.ascontiguousarray(inputs.planes(op.source), np.uint64)
        if planes.shape == (op.size, words_for(op.lanes)):
            return planes
    elif op.code in (Code.TAKE, Code.FOLD):
        index, source = np.ascontiguousarray(inputs.index(op.source), np.int64), operands[0].pool.lanes
        count, bound = (op.lanes, source) if op.code is Code.TAKE else (source, op.lanes)
        if index.shape == (count,) and index.min() >= NO_LANE and index.max() < bound:
            return index
    else:
        return np.empty((len(operands[0].slots), words_for(op.lanes)), np.uint64)
    raise EngineError(f"the inputs do not fit the program's {op.code.name}")


def bound_data(plan: Sized, inputs: Inputs) -> list[Planes | Indices]:
    return [_datum(instruction, inputs) for instruction in plan.bound]


class NativeGates:
    def __init__(
        self, kernel: Kernel, program: Program, layouts: Sequence[Layout], inputs: Inputs, workspace: Workspace
    ) -> None:
        plan = _plan(program, layouts)
        self._run, self._plan = kernel.run, plan
        self._bound = bound_data(plan, inputs)
        self._memory = workspace.room("tiles", plan.memory_bytes), workspace.room("tables", plan.table_bytes)
        self._data = np.array([0] * len(FIXED_DATA) + [datum.ctypes.data for datum in self._bound], np.uintp)
        self._data[TABLES] = self._memory[1].ctypes.data
        code = (part.ctypes.data for part in (plan.segments, plan.code, plan.places))
        self._machine = (ctypes.c_void_p * 5)(*code, self._data.ctypes.data, self._memory[0].ctypes.data)

    def compute(self, step: int, last_message: Octets, last_reply: Octets, message: Octets) -> list[Planes]:
        for entry, octets in ((LAST_MESSAGE, last_message), (LAST_REPLY, last_reply), (MESSAGE, message)):
            self._data[entry] = octets.ctypes.data
        (first_segment, first), (end_segment, end) = self._plan.steps[step : step + 2]
        self._run(self._machine, first_segment, end_segment)
        return [self._bound[n].view(np.uint64) for n in range(first, end) if not self._plan.bound[n].op.size]
