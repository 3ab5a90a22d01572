"""Finds a batch's inputs, and which program it needs, without building that program.

A scheme's work on public data is plain Python among its gates, so its definition has to run for every batch. Here it
runs against an outline, which stores no gate. It only hashes what it is asked for, and hands out new wire numbers. A
circuit is a function of those requests, so batches with equal hashes have the same gates. Numbers of lanes go into
the hash only by which of them are equal.

Nearly all gates are in calls of a cipher. Such a call goes into the hash as a whole. Its body, which is known from an
earlier circuit, runs only until it has given up its public data: usually before the end of its first round.
"""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from mpc_programs.circuit.ir.bits import Bits
from mpc_programs.circuit.ir.graph import Circuit, Code, Op, Target
from mpc_programs.circuit.ir.inputs import Datum
from mpc_programs.circuit.ir.packing import Flags, Indices

Results: TypeAlias = Bits | tuple[Bits, ...] | list[Bits]


class _Body(NamedTuple):
    """What a function does whenever its arguments are constant, public and secret in the same rows."""

    number: int
    inputs: int
    rows: list[int]  # of each result
    container: type | None


class NewShape(BaseException):
    """No circuit has made this call yet, so no program has this shape. Like `_Enough`, it must pass a scheme by."""


class _Enough(BaseException):
    """The function that is running has no more inputs to give."""


_BODIES: dict[Hashable, _Body | None] = {}  # None where the host knows some results, so that the function must run
_NUMBERS = count()


class Outline(Circuit):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._hash = hashlib.sha256(repr(target).encode())
        self._spaces: dict[int, int] = {}
        self._last_source: int | None = None  # of the call that is running

    def shape(self) -> bytes:
        return self._hash.digest()

    @property
    def lane_counts(self) -> list[int]:
        return list(self._spaces)

    def _space(self, lanes: int) -> int:
        return self._spaces.setdefault(lanes, len(self._spaces))

    def _note(self, request: object, *operands: Indices) -> None:
        self._hash.update(f"{request} {[len(wires) for wires in operands]}".encode())
        for wires in operands:
            self._hash.update(wires.tobytes())

    def _fresh(self, size: int, request: object, *operands: Indices) -> Indices:
        self._note(request, *operands)
        self._wires += size
        return np.arange(self._wires - size, self._wires)

    def begin_phase(self, name: str) -> None:
        self._note(("phase", name))

    def add(self, op: Op, data: Datum | None = None, *, early: bool = False) -> Indices:
        if data is not None and self.inputs.append(data) == self._last_source:
            raise _Enough
        request = op.code, self._space(op.lanes), op.size, op.clear, op.label, op.field, op.values, early
        return self._fresh(op.size, request, *op.operands)

    def add_effect(self, code: Code, label: str, wires: Indices, lanes: int) -> None:
        self._note((code, label, self._space(lanes)), wires)

    def gates(self, code: Code, lanes: int, *operands: Indices, clear: bool = False, field: int = 0) -> Indices:
        return self._fresh(len(operands[0]), (code, self._space(lanes), clear, field), *operands)

    def is_clear(self, wires: Indices) -> Flags:
        return np.zeros(len(wires), np.bool_)

    def lift(self, wires: Indices, lanes: int) -> Indices:
        return self._fresh(len(wires), "lift", wires)

    def settle(self, literals: Indices, lanes: int) -> Indices:
        return self._fresh(len(literals), "settle", literals)

    def xor(self, a: Indices, b: Indices, lanes: int) -> Indices:
        return np.where(np.maximum(a, b) > 1, 2 * self._fresh(len(a), "xor", a, b), a ^ b)

    def and_(self, a: Indices, b: Indices, lanes: int) -> Indices:
        return np.where((product := a * b) > 1, 2 * self._fresh(len(a), "and", a, b), product)

    def pass_over(self, body: _Body, literals: Indices, lanes: int, run: Callable[[], Results]) -> Results:
        if self._last_source is not None:  # one call within another
            return run()
        if body.inputs:
            self._last_source = len(self.inputs.data) + body.inputs - 1
            with suppress(_Enough):
                run()
            self._last_source = None
        self._note(("call", body.number, self._space(lanes)), literals)
        parts = [Bits.of_wires(self, self._fresh(rows, "result"), lanes) for rows in body.rows]
        return body.container(parts) if body.container else parts[0]


def call(circuit: Circuit, function: Hashable, arguments: Sequence[Bits], run: Callable[[], Results]) -> Results:
    """`run` calls a pure function that treats every lane alike and alone. `function` names it, with its settings."""
    literals = np.maximum(np.concatenate([bits.literals() for bits in arguments]), -1)
    key = function, circuit.target, np.minimum(literals, 2).astype(np.int8).tobytes()
    if isinstance(circuit, Outline):
        if key not in _BODIES:
            raise NewShape
        return circuit.pass_over(body, literals, arguments[0].lanes, run) if (body := _BODIES[key]) else run()
    first, results = len(circuit.inputs.data), run()
    parts, container = ([results], None) if isinstance(results, Bits) else (results, type(results))
    body = _Body(next(_NUMBERS), len(circuit.inputs.data) - first, list(map(len, parts)), container)
    _BODIES.setdefault(key, body if all((part.literals() > 1).all() for part in parts) else None)
    return results
