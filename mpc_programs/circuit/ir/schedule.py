"""Turns a circuit into the program that an engine follows: an order of operations and a place for every wire.

Communication happens as early as it can, so all independent work shares rounds. Local work happens as late as it
can, so that, for example, a round key exists only while its round runs.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from mpc_programs.circuit.ir.graph import INTERACTIVE, WIRE, Circuit, Op
from mpc_programs.circuit.ir.headroom import keep_headroom
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.circuit.ir.program import Instruction, Operand, Pool, Program, Step, pool_of


def _reachable(circuit: Circuit) -> dict[Op, list[Op]]:
    """The operations that the effects depend on, each with those that it reads."""
    sources: dict[Op, list[Op]] = {}
    pending = list(circuit.effects)
    while pending:
        op = pending.pop()
        if op not in sources:
            keep_headroom(len(sources))
            positions = set().union(*[circuit.producer.take(wires).tolist() for wires in op.operands])
            sources[op] = [circuit.ops[n] for n in sorted(positions)]
            pending += sources[op]
    return sources


def _order(circuit: Circuit, sources: dict[Op, list[Op]]) -> Iterator[tuple[str, list[Op], list[Op]]]:
    layers, effects = defaultdict(list), defaultdict(list)
    for op in circuit.ops:
        if op in sources and op.code in INTERACTIVE:
            layers[op.depth].append(op)
    for op in circuit.effects:
        effects[op.depth].append(op)
    done: set[Op] = set()

    def needed_for(goals: list[Op]) -> list[Op]:
        """The local operations still missing, depth first, which keeps few wires alive."""
        found = []
        stack = [(op, False) for op in reversed(goals)]
        while stack:
            op, ready = stack.pop()
            if op in done:
                continue
            if ready:
                done.add(op)
                found.append(op)
            else:
                stack.append((op, True))
                stack += ((source, False) for source in reversed(sources[op]))
        return [op for op in found if op.code not in INTERACTIVE]

    for depth in sorted(layers.keys() | effects.keys()):
        phase = next((name for start, name in reversed(circuit.phases) if start < depth), "")
        if layers[depth]:
            yield phase, needed_for(layers[depth]), layers[depth]
        if effects[depth]:
            yield phase, needed_for(effects[depth]), []


def schedule(circuit: Circuit) -> Program:
    sources = _reachable(circuit)
    readers: dict[Op, int] = defaultdict(int)
    for ops in sources.values():
        for op in ops:
            readers[op] += 1
    steps, pools = [], dict[Pool, int]()
    slot_of: Indices = np.zeros(len(circuit.producer), WIRE)
    known: dict[tuple[Pool, bytes], Operand] = {}  # a cipher's rounds read the same slots again and again
    free: dict[tuple[Pool, int], list[int]] = defaultdict(list)
    placed = count()

    def place(op: Op) -> Instruction:
        keep_headroom(next(placed))
        pool = pool_of(op)
        if free[pool, op.size]:
            slot = free[pool, op.size].pop()
        else:
            slot = pools.get(pool, 0)
            pools[pool] = slot + op.size
        slot_of[op.first : op.first + op.size] = np.arange(slot, slot + op.size)
        operands = []
        for wires in op.operands:
            source, slots = pool_of(circuit.ops[circuit.producer[wires[0]]]), slot_of.take(wires).tobytes()
            if (source, slots) not in known:
                known[source, slots] = Operand(source, np.frombuffer(slots, WIRE).astype(np.int64))
            operands.append(known[source, slots])
        return Instruction(op, slot, tuple(operands))

    def release(op: Op) -> None:
        for source in sources[op]:
            readers[source] -= 1
            if not readers[source]:
                free[pool_of(source), source.size].append(int(slot_of[source.first]))

    for phase, local, exchange in _order(circuit, sources):
        step = Step(phase, [], [])
        for op in local:
            step.local.append(place(op))
            release(op)
        step.exchange.extend(map(place, exchange))
        for op in exchange:
            release(op)
        steps.append(step)
    return Program(steps, pools)
