"""Every statistic, computed on shares and opened by the owner, against pandas on the plaintext."""

import pytest

from harness.formats.sealed import open_sealed, unseal
from harness.workflows.computation import Computation
from mpc_programs.circuit import Target
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests.analysis.support import (
    DEVICE_SCHEME,
    LAYOUT,
    METERS,
    MIDNIGHT,
    OUTPUTS,
    OWNER_SCHEME,
    analysis_of,
    by_pandas,
    compute,
    encrypt,
    forged,
    make_keys,
    order_of,
    random_rows,
    rows_of,
)
from tests.support import cluster, on

OTHERS = {"gcm": "aes-128-gcm", "zae": "zae-skinny-64-192", "ascon": "ascon-aead128"}
_SEALERS = [scheme for scheme in SCHEMES.values() if scheme.misuse_resistant and scheme.kind == "aead"]
OWNERS = {scheme.name: scheme.name for scheme in {type(s.mode): s for s in reversed(_SEALERS)}.values()}  # one a mode
KEYS = make_keys(dict.fromkeys(METERS, DEVICE_SCHEME) | OTHERS, {"owner": OWNER_SCHEME} | OWNERS)


@pytest.fixture(scope="module")
def parties(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("shares"), KEYS) as running:
        yield running


def answer(running, rows, analysis):
    return open_sealed(compute(running, encrypt(rows, analysis, KEYS), analysis).sealed, KEYS)


@pytest.mark.parametrize("protocol", [on("embedded"), on("rep4-ring"), on("malicious-rep-bin")])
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


def test_many_groups_are_sealed_in_as_many_rounds_as_few():
    analysis = analysis_of(LAYOUT, ["count", "sum(watts)"], group_by="device")

    def program(devices):
        records = [Record(f"m{n}", DEVICE_SCHEME, bytes(6), b"", bytes(4), bytes(8)) for n in range(devices)]
        return Computation(records, order_of(analysis, KEYS.holders["owner"]), Target()).program

    few, many = program(100), program(1000)
    assert few.rounds == many.rounds
    assert few.gates_digest == many.gates_digest


def test_one_record_and_none(parties):
    analysis = analysis_of({"x": "i8"}, ["count", "min(x)", "variance(x)"])
    assert answer(parties, rows_of([-7]), analysis) == {"count": 1, "min(x)": -7, "variance(x)": None}
    assert answer(parties, [], analysis) == {"count": None, "min(x)": None, "variance(x)": None}


def test_the_first_valid_record_of_a_nonce_counts_and_copies_fill_no_group(parties):
    analysis = analysis_of({"x": "u16"}, ["sum(x)"], group_by="device", min_group_size=2)
    batch = encrypt(rows_of([1000]) + rows_of([2000], "b") + rows_of([3000], "Küche"), analysis, KEYS)
    for device, valid in zip(METERS, [{0, 3}, {3}, {0, 1, 2, 3}, set()], strict=True):
        records = encrypt([row | {"nonce": 7} for row in rows_of([1, 2, 4, 8], device)], analysis, KEYS)
        batch += [record if n in valid else forged(record) for n, record in enumerate(records)]
    assert open_sealed(compute(parties, batch, analysis).sealed, KEYS) == {"a": {"sum(x)": 1001}, "b": {"sum(x)": 2008}}


def test_programs_with_equal_gates_and_other_inputs_are_told_apart(parties):
    """Where no group can be large enough, the statistics are left out, and with them some of the inputs."""
    analysis = analysis_of({"x": "u16"}, ["sum(x)"], group_by="device", min_group_size=48)
    for first, second in (4, 4), (6, 2):
        assert answer(parties, rows_of([1] * first) + rows_of([1] * second, "b"), analysis) == {}


def test_a_batch_may_mix_schemes(parties):
    analysis = analysis_of({f"x{n}": "i32" for n in range(5)}, ["count", "sum(x0)", "max(x4)"], group_by="device")
    rows = random_rows(analysis, ["a", *OTHERS], 20, seed=3)
    assert answer(parties, rows, analysis) == by_pandas(rows, analysis)


@pytest.mark.parametrize("owner", OWNERS)
def test_every_misuse_resistant_mode_can_seal(parties, owner):
    analysis = analysis_of({"x": "u32"}, ["sum(x)", "min(x)", "max(x)"], group_by="device")
    rows = random_rows(analysis, METERS, 8, seed=4)
    sealed = compute(parties, encrypt(rows, analysis, KEYS), analysis, owner).sealed
    assert open_sealed(sealed, KEYS) == by_pandas(rows, analysis)
