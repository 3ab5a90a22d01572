"""A program: the gates for one shape of batch, in the order and the registers in which an engine runs them."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import accumulate, dropwhile
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mpc_programs.circuit.ir.graph import NO_SOURCE, Code, Op
from mpc_programs.circuit.ir.packing import Indices

MOST_WEIGHT = 200_000  # that a process keeps for later batches
_TILE = 128


class Pool(NamedTuple):
    """A register file. Wires of one kind and one lane count share its slots."""

    clear: bool
    lanes: int
    field: int = 0


_shared_pool = lru_cache(maxsize=1024)(Pool)  # one object for equal pools, which a pickle then holds once


def pool_of(op: Op) -> Pool:
    return _shared_pool(op.clear, op.lanes, op.field)


def tiles_for(lanes: int) -> int:
    """In how many equal parts an engine makes so many lanes of PREPARED with one label."""
    return -(-lanes // _TILE)


def _products(op: Op) -> int:
    return op.lanes * (op.size if op.code is Code.AND else op.values[0] if op.code is Code.PREPARED else 0)


class Operand(NamedTuple):
    pool: Pool
    slots: Indices


class Instruction(NamedTuple):
    op: Op
    slot: int  # its wires go to this slot of its pool, and those that follow
    operands: tuple[Operand, ...]

    @property
    def pool(self) -> Pool:
        return pool_of(self.op)

    def runs(self) -> Iterator[list[int]]:
        """[count, slot, slot of each operand] for each stretch in which all slots are consecutive."""
        columns = [operand.slots.tolist() for operand in self.operands]
        left, right = columns[0], columns[-1]  # an operation has one operand or two
        start = 0
        for row in range(1, len(left) + 1):
            if row == len(left) or left[row] != left[row - 1] + 1 or right[row] != right[row - 1] + 1:
                yield [row - start, self.slot + start, *[column[start] for column in columns]]
                start = row


class Step(NamedTuple):
    """Local instructions in order, and then those that share one round of communication, if any."""

    phase: str
    local: list[Instruction]
    exchange: list[Instruction]


@dataclass(frozen=True, eq=False)
class Program:
    """It holds nothing of any batch but sizes."""

    steps: list[Step]
    pools: dict[Pool, int]  # slots in each, in order of first use

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as plain tuples and one array. Thousands of small arrays would take longer than a small run."""
        distinct = {id(operand): operand for instruction in self.instructions() for operand in instruction.operands}
        numbers = {key: number for number, key in enumerate(distinct)}
        steps = [(phase, *(_flattened(part, numbers) for part in parts)) for phase, *parts in self.steps]
        operands = [(pool, len(slots)) for pool, slots in distinct.values()]
        slots = np.concatenate([np.empty(0, np.int64), *(operand.slots for operand in distinct.values())])
        return _restored, (steps, self.pools, operands, slots, self.gates_digest)

    def resized(self, lanes: Mapping[int, int]) -> "Program":
        """The same gates, with other numbers of lanes. Distinct numbers must stay distinct."""
        pools = {pool: _shared_pool(pool.clear, lanes[pool.lanes], pool.field) for pool in self.pools}
        operands: dict[int, Operand] = {}

        def moved(instruction: Instruction) -> Instruction:
            op, slot, read = instruction
            op = Op(*_op_fields(op, lanes[op.lanes]))
            return Instruction(
                op, slot, tuple(operands.setdefault(id(x), Operand(pools[x.pool], x.slots)) for x in read)
            )

        steps = [Step(phase, *(list(map(moved, part)) for part in parts)) for phase, *parts in self.steps]
        return _with_digest(
            Program(steps, {pools[pool]: slots for pool, slots in self.pools.items()}), self.gates_digest
        )

    def instructions(self, phase: str | None = None) -> Iterator[Instruction]:
        for step in self.steps:
            if phase in (None, step.phase):
                yield from step.local
                yield from step.exchange

    @cached_property
    def weight(self) -> int:
        """Its instructions, as a measure of memory. A huge program counts as all that is kept, and so is kept alone."""
        return min(MOST_WEIGHT, sum(len(step.local) + len(step.exchange) for step in self.steps))

    @cached_property
    def sources(self) -> list[int]:
        """Of the `Inputs` that it reads."""
        return [op.source for op, _, _ in self.instructions() if op.source != NO_SOURCE]

    @cached_property
    def rounds(self) -> int:
        return sum(1 for step in self.steps if step.exchange)

    @cached_property
    def prepared(self) -> Counter[str]:
        """The lanes of PREPARED, by label."""
        lanes = Counter[str]()
        for op, _, _ in self.instructions():
            if op.code is Code.PREPARED:
                lanes[op.label] += op.lanes
        return lanes

    @property
    def heartbeats(self) -> int:
        """How often an engine reports progress."""
        return self.rounds + sum(map(tiles_for, self.prepared.values()))

    def and_gates(self, phase: str | None = None) -> int:
        """All products of two secrets, whether bits or field elements."""
        return sum(_products(op) for op, _, _ in self.instructions(phase))

    def multiplications(self) -> int:
        """Those of the `and_gates` that take a triple in a field other than GF(2)."""
        return sum(_products(op) for op, _, _ in self.instructions() if op.field)

    @property
    def fields(self) -> list[int]:
        return sorted({pool.field for pool in self.pools} - {0})

    @property
    def lane_counts(self) -> list[int]:
        return list(dict.fromkeys(pool.lanes for pool in self.pools))

    @cached_property
    def gates_digest(self) -> bytes:
        """A hash of the gates, their order and their inputs' numbers, which is the same for batches of many sizes."""
        space = {lanes: number for number, lanes in enumerate(self.lane_counts)}
        digest = hashlib.sha256()
        for step in self.steps:
            digest.update(f"{step.phase} {len(step.local)} {len(step.exchange)}\n".encode())
            for op, slot, operands in step.local + step.exchange:
                digest.update(
                    f"{op.code} {op.clear} {space[op.lanes]} {op.size} {slot} {op.source} {op.label}\n".encode()
                )
                if op.field or op.values:
                    digest.update(f"{op.field} {op.values}\n".encode())
                for pool, slots in operands:
                    digest.update(f"{pool.clear} {space[pool.lanes]} {len(slots)}\n".encode() + slots.tobytes())
        return digest.digest()

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.gates_digest + repr(self.lane_counts).encode()).digest()


_Flat: TypeAlias = tuple[tuple[Any, ...], int, list[int]]  # an op's fields, its slot, the numbers of its operands
_after_operands = attrgetter(*dropwhile("clear".__ne__, (each.name for each in fields(Op))))


def _op_fields(op: Op, lanes: int) -> tuple[Any, ...]:
    """Without the circuit's wire numbers, for which a program has slots."""
    return op.code, lanes, op.size, (), *_after_operands(op)


def _with_digest(program: Program, gates_digest: bytes) -> Program:
    vars(program)["gates_digest"] = gates_digest
    return program


def _flattened(instructions: list[Instruction], numbers: dict[int, int]) -> list[_Flat]:
    return [
        (_op_fields(op, op.lanes), slot, [numbers[id(operand)] for operand in operands])
        for op, slot, operands in instructions
    ]


def _restored(
    steps: list[tuple[str, list[_Flat], list[_Flat]]],
    pools: dict[Pool, int],
    operands: list[tuple[Pool, int]],
    slots: Indices,
    gates_digest: bytes,
) -> Program:
    ends = accumulate(length for _, length in operands)
    table = [Operand(pool, slots[end - length : end]) for (pool, length), end in zip(operands, ends, strict=True)]

    def instructions(flat: list[_Flat]) -> list[Instruction]:
        return [Instruction(Op(*op), slot, tuple(table[number] for number in used)) for op, slot, used in flat]

    restored = [Step(phase, instructions(local), instructions(exchange)) for phase, local, exchange in steps]
    return _with_digest(Program(restored, pools), gates_digest)
