"""Analyses that take several runs, and the limits on who may be seen."""

import json
import pickle
from dataclasses import replace

import pytest

import transcipher as tc
from harness.engines import embedded
from harness.engines.cluster import Cluster
from harness.formats.records import record_fields
from harness.workflows import carrying
from harness.workflows.computation import Computation
from mpc_programs.analysis.partials import PARTIAL_ALTERED
from mpc_programs.circuit import Target
from tests.analysis.support import (
    DEVICE_SCHEME,
    MIDNIGHT,
    analysis_of,
    encrypt,
    forged,
    order_of,
    rows_of,
    runs_of,
    took_several_runs,
)
from tests.support import write_lines

DEVICES = list("abcdef")
KEYS = tc.Keys.generate(DEVICE_SCHEME, DEVICES, "owner")
STREET = analysis_of({"x": "u8"}, ["sum(x)"], group_by={"window": "1h"}, min_devices=5, where="x < 200")


@pytest.fixture(scope="module")
def parties():
    with tc.Parties(KEYS.share(3)) as started:
        yield started


def hours(*values_by_hour):
    """Each hour is a text of devices and a list of their values."""
    rows = [
        {"device": device, "time": MIDNIGHT + 3600 * hour, "x": x}
        for hour, (devices, values) in enumerate(values_by_hour)
        for device, x in zip(devices, values, strict=True)
    ]
    return encrypt(rows, STREET, KEYS.file)


@pytest.mark.parametrize("per_run", [None, 6], ids=["one run", "several"])
def test_too_few_devices_release_nothing(parties, per_run):
    known_and_victim, all_five = ("aaaabcdef", [1, 2, 3, 4, 77, 0, 0, 0, 0]), ("abcdee", [1, 2, 3, 4, 5, 6])
    records = hours(known_and_victim, ("abcdef", [250, 77, 250, 250, 250, 250]), all_five)
    records[5:9] = map(forged, records[5:9])
    with runs_of(per_run, STREET):
        opened = parties.analyze(records, STREET, "owner").open(KEYS)
    assert (opened.to_dict(), opened.withheld) == ({"2026-01-01T02:00:00Z": {"sum(x)": 21}}, 2)


def test_runs_change_neither_the_result_nor_the_outcomes(parties, tmp_path):
    analysis = analysis_of({"x": "u8"}, ["count", "sum(x)"], group_by={"window": "1h"}, min_devices=1)
    records = hours(*(("ab", [hour, 200]) for hour in range(40)), ("c", [5]))
    moved = encrypt([rows_of([9])[0] | {"nonce": 2}], analysis, KEYS.file)  # its nonce is that of a later hour
    fields = map(record_fields, [forged(records[0]), *records[:-1], *moved, records[7], forged(records[-1])])
    path = write_lines(tmp_path / "records", [{"device": "\ud800"}, *fields, {"device": "z"}])
    whole, done = parties.analyze(path, analysis, "owner"), []
    with runs_of(50, analysis):
        parts = parties.analyze(path, analysis, "owner", progress=done.append)
    assert took_several_runs(parts) and not took_several_runs(whole)
    assert replace(parts.open(KEYS).header, nonce=b"") == replace(whole.open(KEYS).header, nonce=b"")
    assert parts.open(KEYS).to_dict() == whole.open(KEYS).to_dict()
    assert (len(parts.open(KEYS).groups), parts.open(KEYS).withheld) == (40, 1)
    assert parts.outcomes == whole.outcomes == pickle.loads(pickle.dumps(parts)).outcomes
    assert sum(done) == pytest.approx(len(parts.outcomes))


def _altered(shelf, earlier):
    for key, data in shelf.ciphertexts.items():
        shelf.ciphertexts[key] = bytes([data[0] ^ 1]) + data[1:]


def _swapped(shelf, earlier):
    shelf.ciphertexts = dict(zip(shelf.ciphertexts, reversed(shelf.ciphertexts.values()), strict=True))


def _replayed(shelf, earlier):
    shelf.ciphertexts |= {key: data for key, data in earlier.items() if key in shelf.ciphertexts}


def _dropped(shelf, earlier):
    shelf.ciphertexts.clear()


@pytest.mark.parametrize(
    ("name", "attack"),
    [("groups", _altered), ("groups", _swapped), ("groups", _replayed), ("cells", _replayed), ("cells", _dropped)],
)
def test_a_partial_aggregate_that_is_not_the_one_written_ends_in_an_abort(name, attack, monkeypatch):
    records, finish = hours(("abcde", [1] * 5), ("aaaaaaaaaaaaabcde", [1] * 17)), carrying.Step.finish

    def tampering(step, outputs):
        shelf = getattr(step._aggregates, name)
        earlier, verdicts = dict(shelf.ciphertexts), finish(step, outputs)
        if step._aggregates.steps == 2:
            attack(shelf, earlier)
        return verdicts

    monkeypatch.setattr(carrying.Step, "finish", tampering)
    with tc.Parties(KEYS.share(3)) as started, runs_of(6, STREET), pytest.raises(tc.CheckFailed, match=PARTIAL_ALTERED):
        started.analyze(records, STREET, "owner")


def test_a_circuit_too_wide_for_a_partys_memory_is_cut_into_runs(parties, monkeypatch):
    analysis = analysis_of({"x": "u8"}, ["sum(x)"], min_devices=1)
    records = encrypt(rows_of([200] * 64), analysis, KEYS.file)
    whole = Computation(records, order_of(analysis, KEYS.file.holders["owner"]), Target()).program
    needed = embedded._ROOM * parties._cluster.fit(whole).load
    monkeypatch.setattr(embedded, "_ROOM", 0.9 * needed)
    sealed = parties.analyze(records, analysis, "owner")
    assert took_several_runs(sealed) and sealed.open(KEYS).to_dict() == {"sum(x)": 12800}


def test_a_group_too_large_for_a_median_is_refused_before_any_run(parties, monkeypatch):
    analysis = analysis_of({"x": "u8"}, ["median(x)"], group_by="device")
    monkeypatch.setattr(Cluster, "run", None)
    with runs_of(2, analysis, excess=4), pytest.raises(tc.UserError, match=r"about 8 records .* the group 'b' has 20"):
        parties.analyze(hours(("a" + "b" * 20, range(21))), analysis, "owner")


def test_shares_without_a_carry_key_serve_one_run_and_say_how_to_go_on(tmp_path):
    KEYS.share(3).save(tmp_path)
    for path in tmp_path.glob("party-*"):
        header, *rest = map(json.loads, path.read_text().splitlines())
        del header["carry"]
        write_lines(path, [header, *rest])
    records = hours(("abcde", [1] * 5), ("abcde", [2] * 5))
    with tc.Parties(tmp_path) as started:
        with runs_of(3, STREET, excess=4):
            assert len(started.analyze(records, STREET, "owner").open(KEYS).groups) == 2
        with runs_of(2, STREET, excess=4), pytest.raises(tc.UserError, match="make new ones with `transcipher share`"):
            started.analyze(records, STREET, "owner")
