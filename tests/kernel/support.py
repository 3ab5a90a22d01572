"""Random programs that use every gate of the embedded engine."""

import random

import numpy as np

from harness.engines.embedded import kernel
from harness.engines.embedded.kernel.gates import NativeGates
from harness.engines.embedded.messages import Layout, Workspace
from harness.engines.embedded.reference import ReferenceGates
from harness.support.errors import Error
from mpc_programs.aes import field
from mpc_programs.circuit import Bits, Circuit, Target
from mpc_programs.circuit.ir.effects import keep_shares, publish
from mpc_programs.circuit.ir.packing import unpack_flags
from mpc_programs.circuit.ir.schedule import schedule

LANES = 1, 7, 64, 65, 511, 512, 513, 2049, 2600, 3072  # around a word, around a tile, and wide


def instruction_sets():
    try:
        return kernel.supported()
    except Error:
        return []


def random_program(seed):
    """A program and its inputs. Old values are read again later, so wires have lives of all lengths."""
    choose, numbers = random.Random(seed), np.random.default_rng(seed)
    circuit = Circuit(Target(carryless=True))

    def public(like):
        return Bits.from_flags(numbers.random((len(like), like.lanes)) < 0.5)

    def rows(value, count):
        return value[numbers.integers(len(value), size=count)]

    def other(like):
        return rows(choose.choice([value for value in values if value.lanes == like.lanes]), len(like))

    moves = [
        lambda x, lanes: x ^ other(x),
        lambda x, lanes: ~x & other(x),
        lambda x, lanes: x & public(x) ^ public(x),
        lambda x, lanes: ~x.opened() & other(x),
        lambda x, lanes: x ^ Bits.random(circuit, len(x), x.lanes),
        lambda x, lanes: x.take(np.append(0, numbers.integers(-1, x.lanes, lanes - 1))),
        lambda x, lanes: x.take(numbers.permutation(x.lanes)),
        lambda x, lanes: x.fold(np.append(0, numbers.integers(-1, lanes, x.lanes - 1)), lanes),
        lambda x, lanes: field.multiply(wide := rows(x, 128), public(wide)),
    ]
    values = [Bits.private(circuit, 16, ["device"] * lanes) for lanes in choose.sample(LANES, 3)]
    for move in choose.sample(moves * 5, len(moves) * 5):
        values.append(move(rows(choose.choice(values[-8:]), choose.choice([1, 5, 32, 33, 70])), choose.choice(LANES)))
    for number, value in enumerate(values):
        if number % 3:
            (publish if number % 2 else keep_shares)(circuit, f"value {number}", value)
    return schedule(circuit), circuit.inputs


def transcript(gates, program, layouts):
    """All that the gates send and give out, when the rest of each message and all replies are random."""
    numbers, seen = np.random.default_rng(0), []
    last = reply = np.empty(0, np.uint8)
    for number, (step, layout) in enumerate(zip(program.steps, layouts, strict=True)):
        message = numbers.integers(256, size=layout.size, dtype=np.uint8)
        values = gates.compute(number, last, reply, message)
        effects = [op for op, _, _ in step.local if not op.size]
        seen += [unpack_flags(value, op.lanes).tobytes() for op, value in zip(effects, values, strict=True)]
        seen.append(message.tobytes())
        last, reply = message, numbers.integers(256, size=layout.size, dtype=np.uint8)
    return seen


def assert_same_transcript(native, program, inputs, workspace):
    layouts = list(map(Layout.of, program.steps))
    expected = transcript(ReferenceGates(program, layouts, inputs), program, layouts)
    assert transcript(NativeGates(native, program, layouts, inputs, workspace), program, layouts) == expected


def assert_equals_reference(native, seeds):
    """Returns the codes of the operations that were compared."""
    workspace, codes = Workspace(), set()
    for program, inputs in map(random_program, seeds):
        assert_same_transcript(native, program, inputs, workspace)
        codes |= {op.code for op, _, _ in program.instructions()}
    return codes
