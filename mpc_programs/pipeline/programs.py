"""Programs are built once for each shape of batch and kept. Another size of the same shape needs no new gates."""

import threading
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from mpc_programs.circuit import Circuit, Inputs, Program, Target
from mpc_programs.circuit.ir.outline import NewShape, Outline
from mpc_programs.circuit.ir.program import MOST_WEIGHT
from mpc_programs.circuit.ir.schedule import schedule
from mpc_programs.errors import UserError

T = TypeVar("T")


class _Built(NamedTuple):
    program: Program
    lane_counts: list[int]  # of its outline


_known: LRUCache[bytes, _Built] = LRUCache(MOST_WEIGHT, attrgetter("program.weight"))
_lock = threading.Lock()


def _sizes(inputs: Inputs) -> list[object]:
    return [len(datum) if isinstance(datum, tuple) else np.shape(datum) for datum in inputs.data.values()]


def _outlined(target: Target, define: Callable[[Circuit], T]) -> tuple[Outline, T] | None:
    try:
        return (outline := Outline(target)), define(outline)
    except NewShape:
        return None


def built_anew(target: Target, define: Callable[[Circuit], T]) -> tuple[Program, Inputs, T]:
    """Like `program_for`, for a batch so large that the gates take less time than an outline of its data."""
    result = define(circuit := Circuit(target))
    return (program := schedule(circuit)), circuit.inputs.only(program.sources), result


def program_for(target: Target, define: Callable[[Circuit], T]) -> tuple[Program, Inputs, T]:
    """The program and the inputs of what `define` puts into a circuit, and what that returns, which holds no wires."""
    found = _outlined(target, define)
    with _lock:
        built = _known.get(found[0].shape()) if found else None
    if not (found and built):
        define(circuit := Circuit(target))
        found = found or _outlined(target, define)
        if not found or _sizes(found[0].inputs) != _sizes(circuit.inputs):
            raise UserError("a scheme gave two different circuits for one batch; its definition must keep no state")
        built = _Built(schedule(circuit), found[0].lane_counts)
    (outline, result), program = found, built.program
    if outline.lane_counts != built.lane_counts:
        program = program.resized(dict(zip(built.lane_counts, outline.lane_counts, strict=True)))
    with _lock:
        _known[outline.shape()] = _Built(program, outline.lane_counts)
    return program, outline.inputs.only(program.sources), result
