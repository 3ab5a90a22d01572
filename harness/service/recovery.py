"""Copying a ledger: from a peer to a party that has lost it, and from one deployment to its successor."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import msgspec

from harness.service.database import Database, StorageError
from harness.service.entries import ORDER, digest_of
from harness.service.store import Store
from harness.support.errors import CheckFailed, EngineError

Exchange: TypeAlias = Callable[[bytes], Awaitable[list[bytes]]]

# By table, its key and the rows in a page.
_COMPARED = {
    "used": ("slot", 50_000),
    "orders": ("id", 16),
    "groups": ("id", 1000),
    "cells": ("id", 1000),
    "held": ("id", 2000),
    "guesses": ("tag", 50_000),
    "highest": ("stem", 50_000),
    "facts": ("name", 100),
}
_COPIED = _COMPARED | {"tallies": ("name", 100), "steps": ("number", 1)}
_decode = msgspec.msgpack.Decoder(list[list[Any]]).decode


def _pages(db: Database, table: str) -> Iterator[list[Any]]:
    """The last is empty."""
    key, size = _COPIED[table]
    yield (rows := db.rows(f"SELECT * FROM {table} ORDER BY {key} LIMIT ?", size))
    while rows:
        yield (rows := db.rows(f"SELECT * FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT ?", rows[-1][0], size))


def _insert(db: Database, table: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        db.each(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)


def forget_unconfirmed(db: Database) -> None:
    """At the start, so that no false copy can keep a party from starting."""
    if db.setting("unconfirmed"):
        _clear(db)


def _clear(db: Database) -> None:
    with db.transaction():
        for table in _COPIED:
            db.rows(f"DELETE FROM {table}")
        for name, value in {"copying": "yes", "pinned": "", "unconfirmed": "yes"}.items():
            db.set(name, value)


async def hand_over(store: Store, exchange: Exchange, donor: int, *, receiving: bool) -> None:
    """All parties take part. What the receiver gets counts as unconfirmed until `compare` has passed."""
    db, giving = store.db, store.terms.party == donor
    if receiving:
        _clear(db)
    try:
        for table in _COPIED:
            pages = _pages(db, table)
            while rows := _decode((await exchange(msgspec.msgpack.encode(next(pages) if giving else [])))[donor]):
                if receiving:
                    _insert(db, table, rows)
        if receiving:
            with db.transaction():
                store.ledger.reload()
                store.inbox.readmit()
                db.set("copying", "")
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError, StorageError):
        if receiving:
            _clear(db)  # a failing disk fails here too, and stops the party
        raise EngineError(f"party {donor} sent a malformed ledger") from None


async def compare(store: Store, exchange: Exchange) -> None:
    """For parties that have committed the same step."""
    for table in _COMPARED:
        for rows in _pages(store.db, table):
            if len(set(await exchange(digest_of(msgspec.msgpack.encode(rows))))) > 1:
                raise CheckFailed(f"the parties' ledgers differ in `{table}`, so one has copied a false one")
    store.db.set("unconfirmed", "")


def carry_over(sources: Sequence[Database], destination: Database) -> None:
    """The ledger of the source that is furthest on, and the queues and unconfirmed results of all."""

    def progress(db: Database) -> tuple[int, bool]:
        done = int(db.value("SELECT value FROM facts WHERE name = 'done'") or 0)
        return -1 if db.setting("unconfirmed") else done, db.setting("pinned") == str(done + 1)

    furthest = max(sources, key=progress)
    with destination.transaction():
        destination.set("pinned", furthest.setting("pinned"))
        for table in _COPIED:
            destination.rows(f"DELETE FROM {table}")
            for rows in _pages(furthest, table):
                _insert(destination, table, rows)
        queues = (db.rows("SELECT body, slot, mark, time, since FROM queue WHERE slot != ?", ORDER) for db in sources)
        union = {row[2]: [None, *row] for queue in queues for row in queue}
        _insert(destination, "queue", sorted(union.values(), key=itemgetter(-1)))
        for source in sources:
            results = source.rows("SELECT number, sealed FROM outbox")
            destination.each("INSERT OR IGNORE INTO outbox (number, sealed) VALUES (?, ?)", results)
