import sqlite3
from contextlib import closing

import pytest

from harness.service.config import Batching, Limits
from harness.service.entries import KEY_TAG_BYTES, Batch, Entry, Refusal
from harness.service.store import Store, read_set_aside, unfinished_batch
from harness.support.errors import EngineError, UserError

NOW = Batching(wait=1e-9)


def entry(slot, variant="", group=""):
    return Entry(f"{slot}{variant}".encode(), str(slot).encode(), group)


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "db", "party 0", Limits(queue=6, set_aside=3))) as opened:
        yield opened


def decide(store, number, entries, valid):
    store.pin(batch := Batch(number, bytes([number]), entries))
    return store.commit(batch, valid, valid, b"sealed")


def test_a_full_queue_takes_no_more_but_still_drops_copies(store):
    assert store.receive([*map(entry, range(6)), entry(0), entry(6), entry(1)]) == 7
    decide(store, 1, [entry(0)], [True])
    assert store.receive([entry(0), entry(6), entry(7)]) == 2
    assert (store.figures()["queue"], store.figures()["duplicates"]) == (6, 2)


def test_only_a_valid_verdict_uses_up_a_slot(store):
    store.receive([entry(1, "forged")])
    decide(store, 1, [entry(1, "forged")], [False])
    assert store.next_result() is None
    store.receive([entry(1), entry(1, "rival")])
    assert store.unused([entry(1)]) == [entry(1)]
    decide(store, 2, [entry(1)], [True])
    assert store.unused([entry(1, "later")]) == []
    figures = store.figures()
    assert [figures[name] for name in ("queue", "counted", "set_aside_wrong_tag", "set_aside_nonce_used")] == [
        0,
        1,
        1,
        1,
    ]


def test_a_batch_is_committed_once_and_its_number_takes_no_other_content(store, tmp_path):
    store.pin(Batch(1, b"\1", [entry(1)]))
    assert unfinished_batch(tmp_path / "db") == 1
    with pytest.raises(EngineError, match="other content"):
        store.pin(Batch(1, b"other", [entry(2)]))
    assert [decide(store, 1, [entry(1)], [True]) for _ in range(2)] == [True, False]
    assert (store.figures()["counted"], store.figures()["outbox"], unfinished_batch(tmp_path / "db")) == (1, 1, None)


def test_a_small_group_waits_without_holding_up_others(store):
    store.receive([entry(1, group="small"), entry(2, group="large"), entry(3, group="large")])
    assert store.due(Batching(wait=60), 2) == []
    assert store.due(NOW, 2) == [b"2", b"3"]
    assert store.due(Batching(wait=1e-9, patience=1e-9), 2) == [b"1", b"2", b"3"]


def test_a_group_is_split_only_if_it_alone_is_too_large(store):
    store.receive(entry(n, group="ab"[n % 2]) for n in range(4))
    assert store.due(Batching(wait=1e-9, records=3), 1) == [b"0", b"2"]
    assert store.due(Batching(wait=1e-9, records=1), 1) == [b"0"]


def test_a_queue_full_of_small_groups_drains(store):
    store.receive(entry(n, group=str(n)) for n in range(6))
    assert store.due(NOW, 2)


def test_what_is_set_aside_is_bounded_and_all_counted(store, tmp_path):
    store.receive(Refusal("malformed", str(n), bytes(10_000)) for n in range(10))
    kept = [refusal for _, refusal in read_set_aside(tmp_path / "db")]
    assert [(refusal.reason, len(refusal.excerpt)) for refusal in kept] == [(n, 4096) for n in "789"]
    assert store.figures()["set_aside_malformed"] == 10


def test_new_terms_check_the_queue_again(store):
    store.readmit("old", None)
    store.receive([entry(1), entry(2)])
    store.readmit("new", lambda body: entry(1) if body == b"1" else Refusal("misfit", "too short", body))
    assert (store.due(NOW, 1), store.figures()["set_aside_misfit"]) == ([b"1"], 1)


def test_a_database_serves_one_process_one_party_and_one_version(store, tmp_path):
    path = tmp_path / "db"
    with pytest.raises(UserError, match="another party is running"):
        Store(path, "party 0", Limits())
    store.close()
    with pytest.raises(UserError, match="belongs to party 0"):
        Store(path, "party 1", Limits())
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="format version 2"):
        Store(path, "party 0", Limits())
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="cannot use"):
        Store(path, "party 0", Limits())


def test_a_group_waits_for_enough_devices_with_valid_records(store):
    first, second, forgery = (entry(device * KEY_TAG_BYTES + nonce) for device, nonce in ("a1", "a2", "b1"))
    store.receive([first, second])
    assert store.due(NOW, 1, 2) == []
    store.receive([forgery])
    assert len(store.due(NOW, 1, 2)) == 3
    store.pin(batch := Batch(1, b"1", [first, second, forgery]))
    store.commit(batch, [True, True, False], [True, True, False], b"sealed", 1, 2)
    assert (store.figures()["queue"], store.figures()["counted"], store.next_result()) == (2, 0, None)


def test_a_flood_under_one_name_does_not_part_the_other_devices(store):
    store.receive([entry(name[0] * KEY_TAG_BYTES + name[1]) for name in ("a1", "x1", "x2", "x3", "b1", "c1")])
    assert [body[:1] for body in store.due(Batching(wait=1e-9, records=4), 1, 3)] == [b"a", b"x", b"b", b"c"]


def test_forgeries_cannot_use_up_the_records_of_a_small_group(store):
    entries = [entry(1), entry(2, "forged"), entry(3, "forged")]
    store.receive(entries)
    assert len(store.due(NOW, 3)) == 3
    store.pin(batch := Batch(1, b"1", entries))
    store.commit(batch, [True, False, False], [True, False, False], b"sealed", smallest_group=3)
    assert (store.figures()["queue"], store.figures()["counted"], store.next_result()) == (1, 0, None)
    assert store.due(NOW, 3) == []
    store.receive([entry(2), entry(3)])
    assert store.due(NOW, 3) == [b"1", b"2", b"3"]


def test_a_queue_full_of_small_groups_drains_in_one_batch(store):
    store.receive(entry(slot, group=str(slot)) for slot in range(6))
    assert len(store.due(NOW, 3)) == 6
