import sqlite3
from contextlib import closing

import pytest

from harness.service.database import MIGRATIONS, Database
from harness.service.entries import Refusal
from harness.service.store import Store, read_set_aside
from harness.support.errors import UserError
from tests.service.simulation import line, terms_in
from tests.service.support import deploy


@pytest.fixture
def store(tmp_path):
    deploy(tmp_path / "site", devices=["a"], limits={"queue": 6, "set_aside": 3})
    with closing(Database.own(tmp_path / "db", "party 0")) as db:
        yield Store(db, terms_in(tmp_path / "site", 1)[0])


def test_a_full_queue_takes_no_more(store):
    assert store.inbox.receive([line("a", 0), line("a", 0)]) == 2
    assert store.inbox.receive([line("a", nonce) for nonce in range(1, 9)]) == 5
    assert (store.figures()["queue"], store.figures()["duplicates"]) == (6, 1)


def test_what_is_set_aside_is_bounded_and_all_counted(store, tmp_path):
    store.inbox.receive([Refusal("malformed", str(n), bytes(10_000)) for n in range(10)])
    kept = [refusal for _, refusal in read_set_aside(tmp_path / "db")]
    assert [(refusal.reason, len(refusal.excerpt)) for refusal in kept] == [(n, 4096) for n in "789"]
    assert store.figures()["set_aside_malformed"] == 10


def test_a_database_serves_one_process_one_party_and_known_versions(store, tmp_path):
    path = tmp_path / "db"
    with pytest.raises(UserError, match="another party is running"):
        Database.own(path, "party 0")
    store.db.close()
    with pytest.raises(UserError, match="belongs to party 0"):
        Database.own(path, "party 1")
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    with pytest.raises(UserError, match="a newer transcipher may read it"):
        Database.own(path, "party 0")
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="cannot use"):
        Database.own(path, "party 0")


def test_a_migration_that_fails_changes_nothing(store, tmp_path, monkeypatch):
    store.inbox.receive([line("a", 0)])
    store.db.close()
    monkeypatch.setattr("harness.service.database.MIGRATIONS", [*MIGRATIONS, "DELETE FROM queue; nonsense;"])
    with pytest.raises(UserError, match="cannot use"):
        Database.own(tmp_path / "db", "party 0")
    with closing(Database.open(tmp_path / "db")) as db:
        assert (db.version(), db.value("SELECT count(*) FROM queue")) == (len(MIGRATIONS), 1)
