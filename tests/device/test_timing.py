"""The cycle model, against counts made from its rules."""

import random
from pathlib import Path

import pytest

from harness.device.elf import read_image
from harness.device.images import library_image
from harness.device.m4 import EmulatedScheme
from harness.device.machine import Cost, Machine
from tests.device.support import JOLTEON


@pytest.fixture(scope="module")
def machine():
    return Machine(read_image(library_image(["arithmetic"], "fast", sources=[Path(__file__).with_name("timing.S")])))


@pytest.mark.parametrize(
    ("function", "argument", "cycles", "stack"),
    [
        ("arithmetic", 0, 1 + 1 + 7, 0),
        ("pipelined_loads", 0, 2 + 1 + 1, 0),
        ("dependent_loads", 0, 2 + 2 + 1 + 2, 0),
        ("multiple_transfers", 0, 5 + 3 + 4 + 5, 16),
        ("unaligned_loads", 0, 4 + 1 + 3 + 1 + 3, 0),
        ("loop", 0, 1 + 5 + 4 * 2 + 1, 0),
        ("straddling_target", 0, 3 + 1, 0),
        ("conditional_load", 0, 1 + 0 + 2, 0),
        ("conditional_load", 1, 1 + 0 + 1, 0),
    ],
)
def test_rules(machine, function, argument, cycles, stack):
    assert machine.measure(function, bytes(16), argument)[1] == Cost(cycles + 3, stack)


def test_remembered_counts_equal_exact_ones():
    emulated, rng = EmulatedScheme(JOLTEON, "fast"), random.Random(1)
    exact = []

    def call(function, *arguments):
        result, cost = emulated.machine.measure_exactly(function, *arguments)
        exact.append(cost)
        return result

    for ad_size, size in [(4, 8), (4, 9), (5, 8), (0, 70)] * 2:
        key = emulated.set_up(rng.randbytes(16))
        inputs = rng.randbytes(6), rng.randbytes(ad_size), rng.randbytes(size)
        assert emulated.protect(key, *inputs) == (*emulated.descriptor.protect(call, key.buffer, *inputs), exact[-1])
    assert len({cost.cycles for cost in exact}) > 2


def test_watching_a_conditional_load_does_not_change_the_result(machine):
    for watch in (machine.trace, machine.measure_exactly):
        assert watch("after_conditional_load", bytes(4), 0)[0] == 8


def test_a_long_path_is_priced_in_pieces_to_the_same_total(machine, monkeypatch):
    calls = [
        (function, bytes(16), 1) for function in ("loop", "pipelined_loads", "unaligned_loads", "conditional_load")
    ]
    whole = [machine.measure_exactly(*call)[1] for call in calls]
    for length in (1, 2, 3):
        monkeypatch.setattr("harness.device.machine._LONGEST_PATH", length)
        assert [machine.measure_exactly(*call)[1] for call in calls] == whole
