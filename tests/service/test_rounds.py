"""Single cases for the real rounds and stores, in the simulation's world."""

import json

import msgspec
import pytest

from harness.deployment import provision
from harness.engines.protocols import PROTOCOLS
from harness.service.entries import ORDER, as_it_is, mark_of, record_of
from harness.service.positions import Position, Positions
from harness.support.errors import CheckFailed, EngineError, KeyShareWrong, UserError
from tests.service.simulation import START, World, line, terms_in
from tests.service.support import ANALYSIS, deploy, edit

FORGED = "ff" * 8
WINDOWS = {"group_by": {"window": 10}, "min_group_size": 3}


@pytest.fixture
def make(tmp_path):
    def made(analysis=None, **changes):
        settings = {"devices": list("abc"), "batch": {"wait": 2, "patience": 14, "records": 4}} | changes
        deploy(tmp_path, analysis=ANALYSIS | (analysis or {}), **settings)
        return World(terms_in(tmp_path))

    return made


def restart(world, root):
    world.cut()
    for party, terms in zip(world.parties, terms_in(root), strict=True):
        party.terms = terms
        party.restart()


def settle(world, seconds=3):
    world.run(seconds)
    world.run(seconds)


def lying(liar, **claims):
    """In its positions."""

    def says(party, message):
        if party.number == liar and b"settings" in message:
            return msgspec.msgpack.encode(msgspec.msgpack.decode(message) | claims)
        return message

    return says


def sizes(world, analysis=""):
    return [got if isinstance(got, int) else sorted(got) for _, got in world.results(analysis)]


def test_a_window_waits_for_its_end_and_a_late_part_for_the_minimum(make):
    world = make(WINDOWS)
    for nonce in range(4):
        world.give(nonce % 3, line("a", nonce))
        world.run(2.5)
    assert (world.results(), world.figure("waiting")) == ([], [4] * 3)
    world.run(2.5)
    world.give(0, *(line("b", nonce) for nonce in range(3)))
    settle(world)
    world.give(1, line("c", 0))
    settle(world)
    assert world.figure("waiting") == [1] * 3
    world.run(14)
    assert sizes(world) == [["a 0", "a 1", "a 2", "a 3"], ["b 0", "b 1", "b 2"], 1]


@pytest.mark.parametrize("analysis", [{}, {"min_devices": 3}])
def test_a_long_window_keeps_few_records_and_gets_one_result(make, analysis):
    world = make({"group_by": {"window": "1mo"}} | analysis, limits={"queue": 10})
    for nonce in range(0, 90, 9):
        assert world.give(nonce % 2, *(line("abc"[n % 3], n, world.time) for n in range(nonce, nonce + 9))) == 9
        world.run(86400)
        assert max(world.figure("queue")) <= 12
    world.run(9 * 86400)
    assert world.results() == []
    world.run(86400)
    assert [(label, len(got)) for label, got in world.results()] == [("1970-01-01T00:00:00Z", 90)]


def test_a_group_that_cannot_be_added_up_comes_in_even_parts_if_it_exceeds_the_memory(make):
    world = make({"outputs": ["median(watts)"], "min_devices": 2}, batch={"wait": 2})
    world.give(0, *(line(device, nonce) for device in "ab" for nonce in range(6)))
    world.memory = 9
    settle(world)
    assert [len(got) for got in sizes(world)] == [6, 6]


def test_forgeries_and_reused_nonces_are_counted_for_each_device(make):
    world = make()
    world.give(0, line("a", 1, tag=FORGED), line("b", 1, tag=FORGED), line("b", 2, tag=FORGED), line("a", 1))
    settle(world)
    world.give(1, line("a", 1), line("a", 1, ciphertext="0101"), line("a", 1, ciphertext="0202", tag=FORGED))
    settle(world)
    expected = {"a": {"wrong_tag": 2, "nonce_reuse": 1}, "b": {"wrong_tag": 2, "nonce_reuse": 0}}
    assert [party.store.suspects() for party in world.parties] == [expected] * 3
    assert (world.figure("counted"), world.figure("duplicates")) == ([1] * 3, [0, 1, 0])
    assert world.figure("set_aside_nonce_used") == [1] * 3


def test_times_too_far_ahead_are_set_aside(make):
    world = make(WINDOWS)
    world.give(0, line("a", 1, START + 299), line("a", 2, START + 400))
    world.run(3)
    assert (world.figure("waiting")[0], world.figure("set_aside_ahead"), world.figure("queue")[0]) == (1, [1, 0, 0], 1)


def test_expired_records_stay_refused_when_their_nonces_are_forgotten(make, tmp_path):
    world = make(expire_after="1h")
    for nonce in range(5):
        world.give(0, line("a", nonce, world.time))
        settle(world, 1000)
    assert [party.db.value("SELECT count(*) FROM used") for party in world.parties] == [2] * 3
    for config in tmp_path.glob("party-*/party.yaml"):
        edit(config, lambda fields: fields.pop("expire_after"))
    restart(world, tmp_path)
    world.give(1, *(line("a", nonce, START + 2000 * nonce) for nonce in range(5)))
    settle(world)
    assert [world.figure(name)[1] for name in ("counted", "set_aside_expired", "duplicates")] == [5, 3, 2]


def test_each_analysis_gets_its_own_devices(make):
    other = {"analysis": ANALYSIS | {"min_devices": 2}, "owner": "grid", "devices": ["a", "b*"]}
    world = make(analyses={"load": other}, devices=["a", "b1", "c"])
    world.give(0, line("a", 1), line("b1", 1), line("c", 1))
    settle(world)
    assert (sizes(world), sizes(world, "load")) == ([["a 1", "b1 1", "c 1"]], [["a 1", "b1 1"]])


def test_a_peer_cannot_bring_in_what_was_counted_or_does_not_fit(make):
    world = make()
    world.give(0, line("a", 1))
    settle(world)
    offer = b"\n".join([line("a", 1), line("a", 2, ciphertext="00"), b"\xff["])
    world.says = lambda party, message: offer if (party.number, message) == (2, b"") else message
    world.give(0, line("b", 1))
    settle(world)
    assert sizes(world) == [["a 1"], ["b 1"]]


def test_a_peer_cannot_end_a_window_early_or_cut_off_anothers_records(make):
    world = make(WINDOWS)
    world.says = lying(2, clock=START + 1e6, seen=START + 1e6, wait=0.001, patience=0.001)
    world.give(2, *(line("a", nonce) for nonce in range(3)))
    settle(world)
    world.time += 5.9
    world.give(0, line("b", 0))
    settle(world)
    assert sizes(world) == [["a 0", "a 1", "a 2", "b 0"]]


def test_a_peer_that_holds_time_back_makes_the_others_unhealthy(make):
    world = make(WINDOWS)
    world.give(0, *(line("a", nonce) for nonce in range(3)))
    world.run(3)
    world.says = lying(2, seen=float(START))
    for nonce in range(4):
        world.give(2, line("c", nonce, tag=FORGED))
        world.run(20)
    assert world.problems()[:2] == ["the analysis is overdue; party 2 has old records in its queue"] * 2


def test_a_queue_that_stands_still_is_unhealthy(make):
    world = make()
    world.give(0, line("a", 1))
    world.time += 59
    assert world.problems() == [""] * 3
    world.time += 3
    assert world.problems() == ["records have waited too long to be checked", "", ""]
    settle(world)
    assert world.problems() == [""] * 3


def test_a_full_outbox_holds_back_the_next_step(make):
    world = make(limits={"outbox": 1})
    for nonce in range(2):
        world.give(0, line("a", nonce))
        world.run(3, collect=False)
        world.run(70, collect=False)
    assert world.figure("counted") == [1] * 3 and "party 0 cannot publish" in world.problems()[0]
    world.collect()
    settle(world)
    assert world.figure("counted") == [2] * 3


def begin_a_release(world):
    """Party 0 alone gets as far as pinning it."""
    world.give(0, line("a", 1))
    world.run(3)
    world.time += 3
    world.until(lambda: world.parties[0].store.ledger.pinned)
    world.cut()


def test_a_batch_that_was_begun_is_repeated_unchanged(make):
    begin_a_release(world := make())
    world.give(1, line("b", 1))
    settle(world)
    assert sizes(world) == [["a 1"], ["b 1"]]


@pytest.mark.parametrize("change", ["a", "owner", "analysis"])
def test_a_batch_that_was_begun_is_not_repeated_under_other_terms(make, tmp_path, change):
    begin_a_release(world := make())
    if change == "analysis":
        for path in tmp_path.glob("party-*/analysis.yaml"):
            path.write_text(json.dumps(ANALYSIS | {"outputs": ["max(watts)"]}))
    else:
        provision.rotate(tmp_path, [change])
    restart(world, tmp_path)
    world.run(3)
    assert "step 2 was begun under another" in str([party.error for party in world.parties]) and not world.computed


def test_a_batch_of_an_analysis_that_was_removed_is_given_up(make, tmp_path):
    begin_a_release(world := make(analyses={"other": {"analysis": ANALYSIS, "owner": "owner"}}))
    for config in tmp_path.glob("party-*/party.yaml"):
        edit(config, lambda fields: fields.update(analysis=None, owner=None))
    restart(world, tmp_path)
    settle(world)
    assert (world.figure("given_up"), sizes(world), sizes(world, "other")) == ([1] * 3, [], [["a 1"]])


def test_waiting_records_follow_a_changed_analysis_and_the_owner_hears_of_a_lost_key(make, tmp_path):
    world = make({"min_group_size": 5})
    world.give(0, line("a", 1), line("b", 1), line("c", 1))
    world.run(3)
    provision.rotate(tmp_path, ["c"])
    for path in tmp_path.glob("party-*/analysis.yaml"):
        path.write_text(json.dumps(ANALYSIS | {"group_by": "device"}))
    restart(world, tmp_path)
    world.give(0, line("c", 1))  # a new key starts its nonces afresh
    settle(world)
    assert world.results() == [("", 1), ("a", ["a 1"]), ("b", ["b 1"]), ("c", ["c 1"])]


def test_an_analysis_with_partial_aggregates_cannot_be_changed(make, tmp_path):
    world = make({"min_group_size": 50})
    world.give(0, *(line("a", nonce) for nonce in range(13)))
    world.run(3)
    edit(tmp_path / "party-0" / "analysis.yaml", lambda analysis: analysis.update(min_group_size=1))
    with pytest.raises(UserError, match="partly added up"):
        restart(world, tmp_path)


def test_a_party_runs_only_its_own_analysis(make, tmp_path):
    world = make()
    edit(tmp_path / "party-2" / "analysis.yaml", lambda analysis: analysis.update(group_by="device"))
    restart(world, tmp_path)
    world.give(0, line("a", 1))
    world.run(3)
    assert all("has another analysis" in party.error for party in world.parties)


@pytest.mark.parametrize("failure", [CheckFailed, KeyShareWrong])
def test_a_failed_check_halts_across_restarts_and_new_shares_clear_only_their_own(make, tmp_path, failure):
    world = make()
    world.cheat = failure("a check failed")
    world.give(0, line("a", 1))
    world.run(3)
    world.cheat = None
    restart(world, tmp_path)
    settle(world)
    assert world.figure("counted") == [0] * 3 and "halted, because a check failed" in world.problems()[0]
    provision.add_devices(tmp_path, ["new"])
    restart(world, tmp_path)
    settle(world)
    assert world.figure("counted") == [int(failure is KeyShareWrong)] * 3


def test_a_false_ledger_is_found_out_before_it_is_used(make):
    world = make()
    world.give(0, line("a", 1))
    settle(world)
    world.parties[0].db.rows("DELETE FROM used")
    world.parties[2].wipe()
    world.give(2, line("a", 1))
    settle(world)
    assert "ledgers differ in `used`" in str(world.problems()) and sizes(world) == [["a 1"]]


def test_a_malformed_ledger_does_not_keep_a_party_from_catching_up_later(make):
    world = make()
    world.give(0, line("a", 1))
    settle(world)
    world.parties[2].wipe()
    world.parties[0].db.rows("INSERT INTO orders VALUES (1, x'00', x'00')")
    world.run(3)
    assert world.parties[2].error == "party 0 sent a malformed ledger"
    world.parties[0].db.rows("DELETE FROM orders")
    world.parties[2].restart()
    world.run(3)
    assert world.figure("counted") == [1] * 3


@pytest.fixture
def wary(make):
    """As under a protocol that withstands one malicious party, and with a ledger."""
    world = make()
    for party in world.parties:
        party.terms.protocol = PROTOCOLS["malicious-rep-ring"]
    world.give(0, line("a", 1))
    settle(world)
    return world


@pytest.mark.parametrize("lost", [1, 2])
def test_a_ledger_is_copied_unasked_only_if_an_honest_party_can_confirm_it(wary, lost):
    for party in wary.parties[-lost:]:
        party.wipe()
    wary.run(3)
    assert ("--trust-peers" in str([party.error for party in wary.parties])) == (lost > 1)
    for party in wary.parties[1:]:
        party.trusts = True
        party.restart()
    wary.run(3)
    assert wary.figure("counted") == [1] * 3


def test_a_peer_cannot_talk_a_party_out_of_its_ledger(wary):
    wary.give(1, line("a", 2))
    wary.time += 3
    wary.until(lambda: wary.parties[1].store.ledger.fact("done") == 3)
    wary.cut()
    assert wary.parties[2].store.ledger.fact("done") == 2
    wary.says = lying(0, pinned=True)
    wary.run(3)
    assert "--trust-peers" in wary.parties[2].error and wary.parties[2].store.ledger.fact("done") == 2


def test_a_record_cannot_be_deleted_by_passing_it_off_as_an_order(make):
    world = make()
    entry, record = world.parties[0].terms.admit(line("a", 1)), record_of(line("a", 1))
    hashed = b"%d %d " % (len(entry.slot), len(record.ad)) + entry.slot + record.ad + record.payload + record.tag
    assert mark_of(hashed) == entry.mark
    world.give(1, entry.body)
    world.parties[0].store.inbox._enqueue([as_it_is(hashed, ORDER)], [(1, 0.0)])
    settle(world)
    assert sizes(world) == [["a 1"]]


@pytest.mark.parametrize("claimed", [10, START + 200, START + 9999])
def test_one_party_cannot_move_a_record_to_another_window_or_have_it_set_aside(make, claimed):
    world = make({"time": "received", "group_by": {"window": 10}})
    for party, received in enumerate([claimed, START + 1, START + 2]):
        world.give(party, line("a", 1)[:-1] + b',"time":%d}' % received)
    settle(world, 10)
    assert world.results() == [("1970-01-12T13:46:40Z", ["a 1"])]


@pytest.mark.parametrize(
    ("claims", "error"),
    [({"clock": 1e11}, "clocks differ"), ({"unknown": 1}, "malformed"), ({"seen": -1}, "malformed")],
)
def test_a_position_that_cannot_be_true_is_refused(make, claims, error):
    own = Position.of(make().parties[0].store)
    with pytest.raises(EngineError, match=error):
        Positions([msgspec.msgpack.encode(msgspec.structs.asdict(own) | each) for each in ({}, claims)], own)


def test_a_run_that_exceeds_the_memory_is_made_smaller(make):
    world = make(batch={"wait": 2})
    world.memory = 7
    world.give(0, *(line("a", nonce) for nonce in range(30)))
    settle(world)
    assert [len(got) for got in sizes(world)] == [30] and 4 <= world.largest <= 7
