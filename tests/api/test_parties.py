import gc
import json
import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from itertools import cycle, islice
from operator import xor

import pandas as pd
import pytest

import transcipher as tc
from harness.engines import cluster
from harness.engines.protocols import PROTOCOLS
from mpc_programs.circuit import Circuit
from mpc_programs.pipeline import programs
from tests.api.support import KEYS, LAYOUT, METERS, READINGS, SCHEME, forged, messages
from tests.support import on, parse_lines, transcipher

OUTPUTS = ["count", "sum(watts)", "max(temp)"]


@pytest.fixture(scope="module")
def parties():
    with tc.Parties(KEYS.share(3)) as running:
        yield running


def pids(parties):
    return [process.pid for process in parties._cluster.processes]


def alive(pid):
    return os.path.exists(f"/proc/{pid}")


def test_each_entry_gets_an_outcome_and_nothing_is_printed(parties, capfd):
    good, other = tc.encrypt(messages(2), KEYS)
    entries = [good, forged(other), good._replace(device="who"), good._replace(nonce=b"1"), {}, good._replace(ad="x")]
    outcomes = parties.decrypt(entries)
    assert [each.message for each in outcomes] == [bytes(4), *5 * [None]]
    assert [(each.device, each.valid) for each in outcomes[:3]] == [
        (METERS[0], True),
        (METERS[1], False),
        ("who", False),
    ]
    reasons = ["the tag is wrong", "unknown device", "takes a nonce", "`device` is missing", "data as bytes"]
    frame = outcomes.to_pandas()
    assert all(part in reason for part, reason in zip(reasons, frame[~frame.valid].reason, strict=True))
    assert parties.decrypt([]) == [] and capfd.readouterr() == ("", "")


def test_records_come_in_any_form_and_the_parties_stay_up(parties, tmp_path):
    (records := tc.encrypt(messages(3), KEYS)).save(path := tmp_path / "records")
    before = pids(parties)
    for form in (
        iter(records),
        records.to_pandas(),
        path,
        str(path),
        tc.read_records(path),
        parse_lines(path.read_text()),
    ):
        assert [outcome.message[-1] for outcome in parties.decrypt(form)] == [0, 1, 2]
    path.write_text("\nnot JSON\n" + path.read_text())
    assert [(each.position, each.valid) for each in parties.decrypt(tc.read_records(path))[:2]] == [
        (2, False),
        (3, True),
    ]
    assert pids(parties) == before


@pytest.fixture
def small_runs(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "embedded", replace(PROTOCOLS["embedded"], chunk_bytes=36 * 4))  # four records


def test_an_endless_input_streams_and_can_be_dropped(small_runs):
    records = tc.encrypt(messages(4), KEYS)
    with tc.Parties(KEYS.share(3)) as parties:
        stream = parties.iter_decrypt(cycle(records))
        assert [outcome.position for outcome in islice(stream, 10)] == list(range(10))
        del stream
        done = []
        assert all(outcome.valid for outcome in parties.decrypt(3 * records, progress=done.append))
        assert sum(done) == pytest.approx(12, rel=0.05) and len(done) > 12


def test_jobs_keep_the_order_of_outcomes_and_of_shares(small_runs, tmp_path):
    records = tc.encrypt(messages(30), KEYS)
    records[9], records[10] = forged(records[9]), {}
    expected = [None if n in (9, 10) else n for n in range(30)]
    with tc.Parties(KEYS.share(3), jobs=3) as parties:
        assert [each.message and int.from_bytes(each.message) for each in parties.decrypt(records)] == expected
        assert all(each._learnt for each in parties._clusters)
        assert [each.position for each in parties.decrypt(records, out=tmp_path / "out")] == list(range(30))
    files = [parse_lines(path.read_text())[1:] for path in (tmp_path / "out").iterdir()]
    shares = [[int(line["share"], 16) for line in lines if line["valid"]] for lines in zip(*files, strict=True)]
    assert [reduce(xor, each) if each else None for each in shares] == expected


def test_one_job_that_dies_fails_the_call_and_leaves_no_shares(small_runs, tmp_path):
    def records():
        yield from tc.encrypt(messages(20), KEYS)
        os.kill(parties._clusters[1].processes[0].pid, signal.SIGKILL)
        yield from tc.encrypt(messages(20), KEYS)

    with tc.Parties(KEYS.share(3), jobs=2) as parties:
        with pytest.raises(tc.PeerGone):
            parties.decrypt(records(), out=tmp_path / "out")
        assert not list(tmp_path.rglob("*.jsonl"))
        assert all(each.valid for each in parties.decrypt(tc.encrypt(messages(12), KEYS)))


def test_an_outcome_prints_as_its_fields():
    for device, message, error in [
        ('a"\\ü\n', b"\x01", None),
        ("a", b"", None),
        (None, None, "bad"),
        ("a", None, None),
    ]:
        outcome = tc.Outcome(7, device, message is not None, message, error)
        assert outcome.dumps() == json.dumps(outcome.fields()) + "\n"


def test_calls_from_several_threads_keep_their_shares_apart(small_runs, tmp_path):
    def decrypt(first):
        outcomes = parties.decrypt(tc.encrypt(messages(10, first=first), KEYS), out=tmp_path / str(first))
        assert {(outcome.valid, outcome.message) for outcome in outcomes} == {(True, None)}
        files = [parse_lines(path.read_text())[1:] for path in (tmp_path / str(first)).iterdir()]
        return [reduce(xor, (int(line["share"], 16) for line in lines)) for lines in zip(*files, strict=True)]

    with tc.Parties(KEYS.share(3)) as parties, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(decrypt, (0, 10, 20))) == [list(range(first, first + 10)) for first in (0, 10, 20)]


@pytest.mark.parametrize("protocol", [on("embedded"), on("replicated-ring")])
@pytest.mark.parametrize("scheme", [SCHEME, "aes-128-gcm", "ascon-aead128"])
@pytest.mark.filterwarnings("ignore::transcipher.Caution")
def test_a_second_batch_of_a_known_shape_builds_schedules_and_sends_no_gate(protocol, scheme, monkeypatch):
    counts = Counter()

    def count(owner, name, kind):
        original = getattr(owner, name)

        def counted(*arguments, **options):
            counts[kind(*arguments)] += 1
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    monkeypatch.setattr(programs, "_known", type(programs._known)(programs._known.maxsize, programs._known.getsizeof))
    count(Circuit, "_append", lambda *_: "built")
    count(programs, "schedule", lambda *_: "scheduled")
    count(cluster, "send", lambda order, *_: order.func.__name__)
    keys = tc.Keys.generate(scheme, METERS, "alice")
    with tc.Parties(keys.share(3), protocol) as parties:
        for first in (0, 300):
            counts.clear()
            records = tc.encrypt(messages(6, first=first), keys)
            assert [int.from_bytes(each.message) for each in parties.decrypt(records)] == list(range(first, first + 6))
            assert parties.analyze(records, "totals", "alice").open(keys).to_dict()["count"] == 6
            assert first or (counts["built"] > 100 and counts["scheduled"] == counts["learn"] == 2)
        assert counts == {"run": 2} and parties.stats.compilations == 0


@pytest.mark.parametrize(
    ("group_by", "index"),
    [
        (None, []),
        ("device", ["device"]),
        ({"window": "12h"}, ["window"]),
        (["device", {"window": "12h"}], ["device", "window"]),
    ],
)
def test_a_result_is_the_frame_that_pandas_computes(parties, group_by, index):
    frame, analysis = pd.read_csv(READINGS), tc.Analysis(layout=LAYOUT, outputs=OUTPUTS, group_by=group_by)
    found = parties.analyze(tc.encrypt(frame, KEYS, analysis=analysis), analysis, "alice").open(KEYS).to_pandas()
    frame = frame.assign(window=pd.to_datetime(frame.time, utc=True).dt.floor("12h"), all=0)
    columns = [("watts", "count"), ("watts", "sum"), ("temp", "max")]
    expected = frame.groupby(index or "all").agg(**dict(zip(OUTPUTS, columns, strict=True)))
    assert found.to_dict("index") == expected.to_dict("index") and list(found.index.names) == (index or [None])


def test_a_sealed_result_says_what_counted_and_survives_a_file(parties, tmp_path):
    analysis = tc.Analysis(layout=LAYOUT, outputs=["count"], group_by="device", min_group_size=2)
    records = tc.encrypt(messages(5), KEYS)
    sealed = parties.analyze([*records[:4], forged(records[4]), records[1], {}], analysis, "alice")
    assert [(each.valid, each.repeated) for each in sealed.outcomes[3:]] == [(1, 0), (0, 0), (1, 1), (0, 0)]
    sealed.save(tmp_path / "sealed")
    result = tc.Sealed.load(tmp_path / "sealed").open(KEYS)
    assert (result.to_dict(), result.withheld) == ({"meter-1": {"count": 2}}, 2)
    (tmp_path / "keys").write_text(KEYS.file.dumps())
    assert json.loads(transcipher("open", "sealed", "--keys", "keys", cwd=tmp_path).stdout) == result.to_dict()
    with pytest.raises(tc.InvalidTag):
        sealed.open(tc.Keys.generate(SCHEME, [], owner="alice"))
    empty = parties.analyze([], analysis, "alice").open(KEYS).to_pandas()
    assert empty.shape == (0, 1) and empty.index.name == "device"


def test_macs_are_verified():
    keys = tc.Keys.generate("zmac-skinny-64-192", METERS)
    first, second = tc.tag(messages(2), keys)
    with tc.Parties(keys.share(3)) as parties:
        assert [outcome.valid for outcome in parties.verify([first, forged(second)])] == [True, False]
        assert "is a MAC" in parties.decrypt([first])[0].reason


def test_the_parties_start_again_after_a_death_or_an_interruption(parties):
    records = tc.encrypt(messages(1), KEYS)

    def interrupt(amount):
        raise KeyboardInterrupt

    os.kill(pids(parties)[1], signal.SIGKILL)
    while parties._cluster.processes[1].alive:
        time.sleep(0.01)
    assert parties.decrypt(records)[0].valid
    with pytest.raises(KeyboardInterrupt):
        parties.analyze(records, "totals", "alice", progress=interrupt)
    assert parties.decrypt(records)[0].valid


@pytest.mark.mpspdz("malicious-rep-ring")
@pytest.mark.filterwarnings("ignore::transcipher.Caution")
def test_after_a_failed_check_the_parties_take_no_more_work():
    shares, records = KEYS.share(3), tc.encrypt(messages(1), KEYS)
    shares.files[1].shares["meter-1"] = bytes(len(shares.files[1].shares["meter-1"]))
    with tc.Parties(shares, "malicious-rep-ring") as parties:
        with pytest.raises(tc.KeyShareWrong):
            parties.decrypt(records)
        with pytest.raises(tc.CheckFailed, match="no more work"):
            parties.decrypt(records)


@pytest.mark.parametrize("refusal", [tc.CheckFailed, tc.UserError])
def test_a_waiting_call_does_not_revive_parties_that_failed_a_check_or_were_closed(refusal):
    records, waiting = tc.encrypt(messages(1), KEYS), []

    def end_the_run(amount):
        waiting.append(pool.submit(parties.decrypt, records))
        time.sleep(0.1)
        if refusal is tc.UserError:
            parties.close()
        raise refusal("the end")

    with tc.Parties(KEYS.share(3)) as parties, ThreadPoolExecutor(1) as pool:
        with pytest.raises(refusal, match="the end"):
            parties.decrypt(records, progress=end_the_run)
        assert isinstance(waiting[0].exception(), refusal) and pids(parties) == []


def test_shares_are_written_before_the_last_outcome_and_replace_no_others(parties, tmp_path):
    records = tc.encrypt(messages(2), KEYS)
    late = parties.iter_decrypt(records, out=tmp_path)
    next(late)
    assert len(list(zip(records, parties.iter_decrypt(records, out=tmp_path), strict=False))) == 2
    written = {path: path.read_text() for path in tmp_path.iterdir()}
    with pytest.raises(tc.UserError, match="already exists"):
        next(late)
    assert len(written) == 3 and written == {path: path.read_text() for path in tmp_path.iterdir()}


@pytest.mark.usefixtures("cold_start")
def test_the_processes_end_with_the_block_or_the_object():
    with tc.Parties(KEYS.share(3)) as closed:
        dropped = tc.Parties(KEYS.share(3))
        started = pids(closed) + pids(dropped)
        assert sum(map(alive, started)) == 6
    del dropped
    gc.collect()
    assert not any(map(alive, started))
    with pytest.raises(tc.UserError, match="closed"):
        closed.decrypt([])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: tc.Parties(KEYS), r"keys.share\(3\)"),
        (lambda _: tc.Parties("no such directory"), "has no share files"),
        (lambda _: tc.Parties(KEYS.share(2)), "takes 3 parties, not 2"),
        (lambda _: tc.Parties(KEYS.share(3), "embeded"), "did you mean embedded"),
        (lambda _: tc.Parties(KEYS.share(3), optimize="speed"), "choose from gates, rounds"),
        (lambda _: tc.Parties(KEYS.share(3), representation="cells"), "under mascot only"),
        (lambda _: tc.Parties(KEYS.share(3), timeout=0), "timeout"),
        (lambda _: tc.Analysis(layout=LAYOUT, outputs=["sum(volts)"]), "volts"),
        (lambda _: tc.Analysis(layout=LAYOUT, outputs=["count"], groupby="device"), "did you mean group_by"),
        (lambda _: tc.Analysis.load("total"), "did you mean totals"),
        (lambda parties: parties.analyze([], "totals", "meter-1"), "is a device, not an owner"),
        (lambda parties: parties.decrypt("no such file"), "cannot read"),
        (lambda parties: parties.run("program.mpc", [], "totals"), "embedded has no sint"),
    ],
)
def test_refusals(parties, call, message):
    with pytest.raises(tc.UserError, match=message):
        call(parties)
