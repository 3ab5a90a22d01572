"""The record of everything that the parties must compute together.

A wire is one bit position across many lanes. It is either secret-shared or clear, which means that all parties
know it at run time. An operation is a vector of gates of one kind and one depth. Its structure never depends on
the value of a wire, and the batch's own data are kept apart, in `Inputs`, so that one program serves many batches.

Callers hold literals: 2 * wire, plus 1 for the complement. Wire 0 is the constant zero. Complements therefore cost
nothing until a gate other than XOR needs them.

A wire may instead hold a field element in each lane. XOR and AND are then the field's sum and product.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias

import numpy as np

from mpc_programs.circuit.ir.headroom import keep_headroom
from mpc_programs.circuit.ir.inputs import Datum, Inputs
from mpc_programs.circuit.ir.packing import Flags, Indices

Representation: TypeAlias = Literal["bits", "cells", "tables"]
Optimization: TypeAlias = Literal["gates", "rounds"]

WIRE: type = np.int32  # for stored wire numbers: a long record of a serial scheme has tens of millions
NO_SOURCE = -1


@dataclass(frozen=True)
class Target:
    """What a circuit is built for."""

    representation: Representation = "bits"
    optimize: Optimization = "gates"
    malicious: bool = False  # parties may lie about their inputs, so key shares are checked
    cheap_openings: bool = True  # an opening takes one round, as an AND layer does
    local_shares: bool = True  # a party can turn its share of a wire into an XOR share without talking
    cell_degree: int = 128  # under `cells`, every wire is in GF(2^cell_degree)
    carryless: bool = False  # the engine has CARRYLESS


def is_binary(field: int) -> bool:
    """A field is named by its degree over GF(2), which is even, or by its odd prime order. 0 is packed bits."""
    return field % 2 == 0


class Code(IntEnum):
    INPUT = 0  # the XOR of the parties' private inputs for some devices
    RANDOM = 1  # unknown to every party; with a label, each party keeps its XOR share
    PUBLIC = 2  # clear wires holding planes of the batch
    LIFT = 3  # clear to secret-shared
    XOR = 4
    NOT = 5
    MASK = 6  # secret AND clear, which is local
    AND = 7
    TAKE = 8  # lane i is the operand's lane index[i]
    FOLD = 9  # the operand's lane j is XORed into lane index[j]
    OPEN = 10
    OUTPUT = 11  # every party reports clear wires under `label`
    KEEP = 12  # every party reports an XOR share of secret wires under `label`
    ABORT = 13  # the run fails with the reason `label` if any bit of the clear operand is set
    # The rest need a field.
    CONSTANT = 14  # clear wires holding `values`
    RANDOM_BIT = 15  # 0 or 1, from preprocessing
    OPEN_MASKED = 16  # of values under a uniform mask, so earlier work need not be checked first
    SPLIT = 17  # the bit planes of clear elements, least significant first
    EMBED = 18  # clear packed bits as elements
    DABIT = 19  # random packed bits that are also shared modulo the prime in `values`
    TWIN = 20  # that other sharing of a DABIT
    # A word is an element below x^64. See `gadgets.tables`.
    PUBLIC_WORD = 21  # a clear wire holding a word of the batch in each lane
    PREPARED = 22  # a random mask, and its tables; `values` has the products that they take, and then their recipe
    OPEN_WORD = 23  # of words under a PREPARED mask, once earlier work is checked
    LOOKUP = 24  # the sum of the entries that an opened word selects in the tables of its mask
    # Only for a `Target` that says so.
    CARRYLESS = 30  # the 255 coefficients of a secret polynomial times a clear one, of 128 each, which is local


INTERACTIVE = frozenset({Code.INPUT, Code.RANDOM, Code.AND, Code.OPEN, Code.OPEN_MASKED, Code.PREPARED, Code.OPEN_WORD})


@dataclass(slots=True, eq=False)
class Op:
    code: Code
    lanes: int
    size: int  # wires produced
    operands: tuple[Indices, ...] = ()
    clear: bool = False
    label: str = ""
    source: int = NO_SOURCE  # where `Inputs` has its run-time data
    first: int = 0  # its wires are first, first + 1, ...
    depth: int = 0  # communication rounds before its wires are known
    field: int = 0  # see `is_binary`
    values: tuple[int, ...] = ()


class Circuit:
    def __init__(self, target: Target | None = None) -> None:
        self.target = target or Target()
        self.field = {"cells": self.target.cell_degree, "tables": 128}.get(self.target.representation, 0)  # of bits
        self.preparation = 0  # the depth of every PREPARED, once that phase has begun
        self.ops: list[Op] = []
        self.inputs = Inputs()
        self.effects: list[Op] = []  # whatever these do not depend on is never computed
        self.phases: list[tuple[int, str]] = []  # (the depth after which it starts, name)
        self.producer: Indices = np.zeros(1024, WIRE)  # by wire, a position in `ops`
        self._depth: Indices = np.zeros(1024, WIRE)
        self._lifted: Indices = np.zeros(1024, WIRE)  # by wire: itself if secret, else its lifted copy or 0
        self._constants: dict[tuple[tuple[int, ...], int, int], Indices] = {}
        self._wires = 1
        self._floor = 0
        self._deepest = 0

    def begin_phase(self, name: str) -> None:
        """Communication from here on waits until all earlier communication and checks are over."""
        self._floor = self._deepest
        self.phases.append((self._floor, name))

    def begin_preparation(self, name: str) -> None:
        """A phase of one step, which makes the masks and tables of all later phases."""
        self.begin_phase(name)
        self.preparation = self._deepest = self._deepest + 1

    def add(self, op: Op, data: Datum | None = None, *, early: bool = False) -> Indices:
        """Append an operation and return its wires. An `early` one does not wait for the current phase."""
        if data is not None:
            op.source = self.inputs.append(data)
        op.depth = max([int(self._depth[wires].max()) for wires in op.operands], default=0)
        return self._append(op, early)

    def _append(self, op: Op, early: bool = False) -> Indices:
        """Its depth is that of its operands."""
        keep_headroom(len(self.ops))
        op.field = op.field or self.field
        if op.code is Code.PREPARED:
            op.depth = self.preparation
        elif op.code in INTERACTIVE:
            op.depth = max(op.depth, 0 if early else self._floor) + 1
            self._deepest = max(self._deepest, op.depth)
        op.first, end = self._wires, self._wires + op.size
        if end > len(self.producer):
            for column in (self.producer, self._depth, self._lifted):
                column.resize(end + end // 8, refcheck=False)  # in place; nothing keeps a view of a column
        op.operands = tuple(wires.astype(WIRE) for wires in op.operands)
        wires = np.arange(op.first, end, dtype=np.int64)
        self.producer[op.first : end] = len(self.ops)
        self._depth[op.first : end] = op.depth
        if not op.clear:
            self._lifted[op.first : end] = wires
        self._wires = end
        self.ops.append(op)
        return wires

    def add_effect(self, code: Code, label: str, wires: Indices, lanes: int) -> None:
        self.add(Op(code, lanes, 0, (wires,), label=label))
        self.effects.append(self.ops[-1])

    def gates(self, code: Code, lanes: int, *operands: Indices, clear: bool = False, field: int = 0) -> Indices:
        """One gate per position of the operands. Each is grouped by its own depth, so none waits for another."""
        depth = self._depth[operands[0]]
        for wires in operands[1:]:
            depth = np.maximum(depth, self._depth[wires])
        levels = set(depth.tolist())
        if len(levels) == 1:
            return self._append(Op(code, lanes, len(depth), operands, clear, depth=levels.pop(), field=field))
        result = np.empty(len(depth), np.int64)
        for level in sorted(levels):
            rows = (depth == level).nonzero()[0]
            chosen = tuple(wires[rows] for wires in operands)
            result[rows] = self._append(Op(code, lanes, len(rows), chosen, clear, depth=level, field=field))
        return result

    def constants(self, values: tuple[int, ...], lanes: int, field: int) -> Indices:
        """Clear wires that hold elements known when the circuit is built."""
        key = values, lanes, field
        if key not in self._constants:
            op = Op(Code.CONSTANT, lanes, len(values), clear=True, field=field, values=values)
            self._constants[key] = self.add(op)
        return self._constants[key]

    def is_clear(self, wires: Indices) -> Flags:
        result: Flags = self._lifted[wires] != wires
        return result

    def lift(self, wires: Indices, lanes: int) -> Indices:
        """The same values as secret-shared wires."""
        lifted = self._lifted[wires]
        if np.count_nonzero(lifted) == len(lifted):
            return lifted
        missing = np.array(sorted(set(wires[lifted == 0].tolist())))
        copies = self.gates(Code.LIFT, lanes, missing)
        self._lifted[missing] = copies
        return self._lifted[wires]

    def settle(self, literals: Indices, lanes: int) -> Indices:
        """Wires that hold the values of literals, none of which is constant."""
        wires = literals >> 1
        flipped = (literals & 1).astype(np.bool_)
        if flipped.any():
            clear = self.is_clear(wires)
            for rows, in_clear in ((flipped & ~clear, False), (flipped & clear, True)):
                if rows.any():
                    wires[rows] = self.gates(Code.NOT, lanes, wires[rows], clear=in_clear)
        return wires

    def xor(self, a: Indices, b: Indices, lanes: int) -> Indices:
        result = a ^ b  # already right where one side is constant
        rows = (np.minimum(a, b) > 1).nonzero()[0]
        if len(rows):
            wires = self.gates(Code.XOR, lanes, self.lift(a[rows] >> 1, lanes), self.lift(b[rows] >> 1, lanes))
            result[rows] = 2 * wires + (result[rows] & 1)
        return result

    def and_(self, a: Indices, b: Indices, lanes: int) -> Indices:
        result = a * b  # already right where one side is constant
        rows = (np.minimum(a, b) > 1).nonzero()[0]
        if not len(rows):
            return result
        left, right = self.settle(a[rows], lanes), self.settle(b[rows], lanes)
        swap = self.is_clear(left)
        left, right = self.lift(np.where(swap, right, left), lanes), np.where(swap, left, right)
        local = self.is_clear(right)
        for code, chosen in ((Code.MASK, local), (Code.AND, ~local)):
            if chosen.any():
                result[rows[chosen]] = 2 * self.gates(code, lanes, left[chosen], right[chosen])
        return result
