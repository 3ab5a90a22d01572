"""The statistics circuit, evaluated in the clear, where it is quick enough to try its corners."""

import itertools
import random
from decimal import Decimal

import numpy as np
import pytest

from mpc_programs.analysis import statistics
from mpc_programs.analysis.evaluation import Values
from mpc_programs.analysis.quantities import read_slot
from mpc_programs.analysis.readings import first_valid, first_valid_bits
from mpc_programs.analysis.terms import Source
from mpc_programs.analysis.tree import Tree
from mpc_programs.circuit import Bits, Strings
from mpc_programs.circuit.gadgets.arithmetic import Heap, at_least, greater
from mpc_programs.pipeline.records import Record, numbered
from tests.analysis.support import (
    DEVICE_SCHEME,
    LAYOUT,
    METERS,
    OUTPUTS,
    analysis_of,
    by_pandas,
    every_output,
    random_rows,
    rows_of,
)


def slots_of(rows, analysis):
    """What would be sealed, by group, and the number of levels. A row may say that it does not count."""
    records = [Record(row["device"], DEVICE_SCHEME, b"", row["time"].to_bytes(4, "big"), b"") for row in rows]
    labels, groups = numbered([analysis.label(*analysis.group_of(record)) for record in records])
    values = Values({Source.MESSAGE: Strings([analysis.pack(row) for row in rows]).head(analysis.message_bytes)})
    counted, levels = Bits.from_flags(np.array([row.get("counts", True) for row in rows])), len(Tree(groups).levels)
    totals = statistics.of_records(analysis.plan, values, counted, 0 * groups, groups, groups)
    slots = statistics.slots_of(analysis.plan, totals, levels)
    return dict(zip(labels, map(bytes, slots.to_bytes()), strict=True)), levels


def answer(rows, analysis):
    slots, levels = slots_of(rows, analysis)
    results = {
        label: {text: output.value(known) for text, output in analysis.parsed.items()}
        for label, slot in slots.items()
        if (known := read_slot(slot, analysis.quantities, levels))
    }
    return results if analysis.grouped else results.get("", dict.fromkeys(analysis.outputs))


@pytest.mark.parametrize("group_by", [None, "device", ["device", {"window": 900}]], ids=str)
def test_groupings(group_by):
    analysis = analysis_of(LAYOUT, OUTPUTS, group_by=group_by)
    rows = random_rows(analysis, METERS, 131, seed=1)
    assert answer(rows, analysis) == by_pandas(rows, analysis)


def test_every_type():
    layout = {kind: kind for kind in ("u8", "i8", "u16", "i16", "u24", "i24", "u32", "i32")}
    analysis = analysis_of(layout, [text for name in layout for text in every_output(name, 0, [-100, 0, 100, 2**31])])
    rows = random_rows(analysis, METERS, 21, seed=2)
    assert answer(rows, analysis) == by_pandas(rows, analysis)


def test_full_groups_of_extreme_values_do_not_overflow():
    analysis = analysis_of({"x": "i32", "y": "u32"}, ["sum(x)", "sum(y)", "variance(x)"], group_by="device")
    low, high, top = -(2**31), 2**31 - 1, 2**32 - 1
    rows = rows_of([low] * 64) + rows_of([high] * 64, "b") + rows_of([low, high] * 32, "c")
    assert answer([row | {"y": top} for row in rows], analysis) == {
        "a": {"sum(x)": 64 * low, "sum(y)": 64 * top, "variance(x)": 0},
        "b": {"sum(x)": 64 * high, "sum(y)": 64 * top, "variance(x)": 0},
        "c": {"sum(x)": -32, "sum(y)": 64 * top, "variance(x)": top**2 * 16 / 63},
    }


def test_thresholds_and_edges_respect_the_scale_exactly():
    expected = {
        "count_above(x, 0.3)": 1,
        "count_above(x, 0.29999999999999999999)": 2,
        "count_above(x, -0.35)": 5,
        "count_above(x, 1000)": 0,
        "count_above(x, -1000)": 5,
        "histogram(x, [-0.3, 0.2, 0.21, 0.3, 0.7])": [2, 1, 0, 1],
        "sum(x)": 1.0,
    }
    rows = rows_of(map(Decimal, ["-0.3", "0.1", "0.2", "0.3", "0.7"]))
    assert answer(rows, analysis_of({"x": ("i8", 0.1)}, list(expected))) == expected


@pytest.mark.parametrize("size", [*range(1, 10), 63, 64, 65, 1025])
def test_every_size_of_group_with_records_that_do_not_count(size):
    analysis = analysis_of(LAYOUT, OUTPUTS, group_by="device", min_group_size=1 + size % 3)
    rng = random.Random(size)
    rows = random_rows(analysis, ["a"], size, seed=size) + random_rows(analysis, ["b", "c"], size)
    rows = [row | {"counts": n == 0 or rng.random() < 0.8} for n, row in enumerate(rows)]
    rng.shuffle(rows)
    assert answer(rows, analysis) == by_pandas([row for row in rows if row["counts"]], analysis)


@pytest.mark.parametrize(
    ("output", "first", "second"),
    [
        ("variance(x)", [1, 2, 4], [-101, -100, -98]),  # not the mean
        ("sum(x)", [-5, 2, 1], [-2]),  # not the count
        ("max(x)", [9, 2, 1], [9, -128]),
        ("histogram(x, 0, 10)", [1, 50, 60], [9, -1]),  # not what falls outside
    ],
)
def test_a_slot_tells_no_more_than_its_output(output, first, second):
    slots, _ = slots_of(rows_of(first) + rows_of(second, "b"), analysis_of({"x": "i8"}, [output], group_by="device"))
    assert slots["a"] == slots["b"] != bytes(len(slots["a"]))


def test_the_slot_of_a_small_group_is_zero():
    analysis = analysis_of(LAYOUT, OUTPUTS, group_by="device", min_group_size=4)
    slots, _ = slots_of(random_rows(analysis, ["a"], 3) + random_rows(analysis, ["b"], 4), analysis)
    assert not any(slots["a"]) and any(slots["b"])


@pytest.mark.parametrize("copies", range(1, 11))
def test_only_the_first_valid_copy_counts(copies):
    patterns = list(itertools.product([False, True], repeat=copies))
    records = [Record(f"meter {n % 2}", "", b"%d" % (n // 2), b"", b"") for n in range(len(patterns))] * copies
    valid = [pattern[copy] for copy in range(copies) for pattern in patterns]
    expected = [pattern[copy] and not any(pattern[:copy]) for copy in range(copies) for pattern in patterns]
    assert first_valid_bits(records, Bits.from_flags(np.array(valid))).to_flags()[0].tolist() == expected
    assert first_valid(records, valid) == expected


@pytest.mark.parametrize("width", range(1, 8))
def test_arithmetic_on_all_pairs(width):
    x, y = np.divmod(np.arange(4**width), 2**width)
    a, b = Bits.little_endian(x, 1)[:width], Bits.little_endian(y, 1)[:width]
    assert (greater(a, b).to_flags()[0] == (x > y)).all()
    for bound in (-1, 0, 1, 2**width - 1, 2**width):
        assert (at_least(a, bound).to_flags()[0] == (x >= bound)).all()
    heaps = [Heap.product(a, b), Heap.square(a) + Heap.square(b).negated(16), Heap.of(a) + Heap.of(b, 3)]
    totals = [total.to_bytes().view("<u2")[:, 0] for total in Heap.side_by_side(heaps).totals([16, 16, 11])]
    assert np.array_equal(totals, [x * y, (x * x - y * y) % 2**16, x + 8 * y])
