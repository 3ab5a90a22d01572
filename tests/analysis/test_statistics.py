"""Every statistic, computed on shares and opened by the owner, against pandas on the plaintext."""

from decimal import Decimal

import pytest

from harness.analysis.sealed import open_sealed, unseal
from mpc_programs.schemes import SCHEMES
from tests.analysis.support import (
    DEVICE_SCHEME,
    MIDNIGHT,
    OWNER_SCHEME,
    analysis_of,
    by_pandas,
    compute,
    encrypt,
    every_output,
    forged,
    make_keys,
    random_rows,
)
from tests.support import cluster, on

METERS = ["a", "b", "c", "Küche"]
OTHERS = {"gcm": "aes-128-gcm", "zae": "zae-skinny-64-192", "ascon": "ascon-aead128"}
OWNERS = {name: name for name, scheme in SCHEMES.items() if scheme.misuse_resistant and scheme.kind == "aead"}
KEYS = make_keys(dict.fromkeys(METERS, DEVICE_SCHEME) | OTHERS, {"owner": OWNER_SCHEME} | OWNERS)

LAYOUT = {"watts": "u16", "temp": ("i16", "0.1")}
OUTPUTS = [
    "count",
    *every_output("watts", 30000, [0, 1, 20000, 65535, 70000]),
    *every_output("temp", -12.35, [-5000, -3276.8, -0.05, 1000.1, 3276.7]),
]


@pytest.fixture(scope="module")
def parties(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("shares"), KEYS) as running:
        yield running


def answer(running, rows, analysis):
    return open_sealed(compute(running, encrypt(rows, analysis, KEYS), analysis).sealed, KEYS)


def rows_of(values, device="a"):
    return [{"device": device, "time": MIDNIGHT, "x": value} for value in values]


@pytest.mark.parametrize("protocol", [on("embedded"), on("replicated-ring"), on("malicious-rep-bin")])
def test_every_statistic_equals_pandas_despite_forgeries_and_copies(protocol, tmp_path):
    analysis = analysis_of(LAYOUT, OUTPUTS, group_by={"window": "1h"}, min_group_size=3)
    rows = random_rows(analysis, METERS, 90)
    rows += [rows[0] | {"time": MIDNIGHT + 86400}] * 2  # a group that stays too small
    records = encrypt(rows, analysis, KEYS)
    batch = [*map(forged, records[:5]), *records[3:], *records[-4:]]
    with cluster(tmp_path, KEYS, protocol) as running:
        finished = compute(running, batch, analysis)
    assert finished.valid == [False] * 5 + [True] * 93
    assert finished.counted == [False] * 5 + [True] * 89 + [False] * 4
    opened = unseal(finished.sealed, KEYS)
    assert opened.result == by_pandas(rows[3:], analysis)
    assert (len(opened.result), opened.withheld) == (4, 1)


@pytest.mark.parametrize("group_by", [None, "device", ["device", {"window": 900}]], ids=str)
def test_groupings(parties, group_by):
    analysis = analysis_of(LAYOUT, OUTPUTS, group_by=group_by)
    rows = random_rows(analysis, METERS, 131, seed=1)
    assert answer(parties, rows, analysis) == by_pandas(rows, analysis)


def test_every_type(parties):
    layout = {kind: kind for kind in ("u8", "i8", "u16", "i16", "u24", "i24", "u32", "i32")}
    analysis = analysis_of(layout, [text for name in layout for text in every_output(name, 0, [-100, 0, 100, 2**31])])
    rows = random_rows(analysis, METERS, 21, seed=2)
    assert answer(parties, rows, analysis) == by_pandas(rows, analysis)


def test_full_groups_of_extreme_values_do_not_overflow(parties):
    analysis = analysis_of({"x": "i32", "y": "u32"}, ["sum(x)", "sum(y)", "variance(x)"], group_by="device")
    low, high, top = -(2**31), 2**31 - 1, 2**32 - 1
    rows = rows_of([low] * 64) + rows_of([high] * 64, "b") + rows_of([low, high] * 32, "c")
    assert answer(parties, [row | {"y": top} for row in rows], analysis) == {
        "a": {"sum(x)": 64 * low, "sum(y)": 64 * top, "variance(x)": 0},
        "b": {"sum(x)": 64 * high, "sum(y)": 64 * top, "variance(x)": 0},
        "c": {"sum(x)": -32, "sum(y)": 64 * top, "variance(x)": top**2 * 16 / 63},
    }


def test_thresholds_and_edges_respect_the_scale_exactly(parties):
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
    assert answer(parties, rows, analysis_of({"x": ("i8", 0.1)}, list(expected))) == expected


def test_one_record_and_none(parties):
    analysis = analysis_of({"x": "i8"}, ["count", "min(x)", "variance(x)"])
    assert answer(parties, rows_of([-7]), analysis) == {"count": 1, "min(x)": -7, "variance(x)": None}
    assert answer(parties, [], analysis) == {"count": None, "min(x)": None, "variance(x)": None}


def test_copies_and_forgeries_cannot_fill_a_group(parties):
    analysis = analysis_of({"x": "u8"}, ["sum(x)"], min_group_size=3)
    first, second, third = encrypt(rows_of([1, 2, 4]), analysis, KEYS)
    finished = compute(parties, [first, second, forged(third), *[first, second] * 5], analysis)
    assert open_sealed(finished.sealed, KEYS) == {"sum(x)": None}


def test_the_first_valid_record_of_a_nonce_counts_wherever_it_stands(parties):
    analysis = analysis_of({"x": "u16"}, ["sum(x)"], group_by="device")
    batch = []
    for device, valid in zip(METERS, [{0, 8}, {8}, {3, 4, 5}, set()], strict=True):
        records = encrypt([row | {"nonce": 7} for row in rows_of([1 << n for n in range(9)], device)], analysis, KEYS)
        batch += [record if n in valid else forged(record) for n, record in enumerate(records)]
    opened = open_sealed(compute(parties, batch, analysis).sealed, KEYS)
    assert opened == {"a": {"sum(x)": 1}, "b": {"sum(x)": 256}, "c": {"sum(x)": 8}}


def test_a_batch_may_mix_schemes(parties):
    analysis = analysis_of({f"x{n}": "i32" for n in range(5)}, ["count", "sum(x0)", "max(x4)"], group_by="device")
    rows = random_rows(analysis, ["a", *OTHERS], 20, seed=3)
    assert answer(parties, rows, analysis) == by_pandas(rows, analysis)


@pytest.mark.parametrize("owner", OWNERS)
def test_every_misuse_resistant_scheme_can_seal(parties, owner):
    analysis = analysis_of({"x": "u32"}, ["sum(x)", "min(x)", "max(x)"], group_by="device")
    rows = random_rows(analysis, METERS, 8, seed=4)
    sealed = compute(parties, encrypt(rows, analysis, KEYS), analysis, owner).sealed
    assert open_sealed(sealed, KEYS) == by_pandas(rows, analysis)
