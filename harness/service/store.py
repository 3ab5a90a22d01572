"""A party's database. Each method is one transaction, which is on disk when it returns. Any thread may call them."""

import fcntl
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path
from typing import NamedTuple, get_args

from harness.formats.records import WRONG_TAG
from harness.service.config import Batching, Limits
from harness.service.entries import EXCERPT_BYTES, KEY_TAG_BYTES, Batch, Entry, Kind, Refusal
from harness.support.errors import EngineError, UserError

APPLICATION_ID, VERSION = int.from_bytes(b"TCph"), 1
COUNTERS = ("received", "duplicates", "counted", "batches", "published", *(f"set_aside_{k}" for k in get_args(Kind)))

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
CREATE TABLE queue (id INTEGER PRIMARY KEY, body BLOB NOT NULL, slot BLOB NOT NULL, grp TEXT NOT NULL, since REAL);
CREATE UNIQUE INDEX queue_by_slot ON queue (slot, body);
CREATE INDEX queue_by_group ON queue (grp, since);
CREATE TABLE used (slot BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE batches (number INTEGER PRIMARY KEY, digest BLOB NOT NULL, bodies BLOB NOT NULL, done INTEGER NOT NULL);
CREATE TABLE outbox (number INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE set_aside (id INTEGER PRIMARY KEY, time REAL, kind TEXT, reason TEXT, excerpt BLOB);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
_NONCE_USED = "another record with this nonce was counted"


class StorageError(UserError):
    """The disk is full or failing. The party must stop, since it can no longer keep a promise."""


class Pinned(NamedTuple):
    number: int
    digest: bytes
    bodies: list[bytes]


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise UserError(f"{path} is not a party's database")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
        raise UserError(f"{path}: format version {version} is unknown; a newer transcipher may read it")


@contextmanager
def _read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """The party may be running."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            yield db
    except sqlite3.Error as error:
        raise UserError(f"cannot read {path}: {error}") from None


def read_set_aside(path: Path) -> Iterator[tuple[float, Refusal]]:
    """Oldest first."""
    with _read_only(path) as db:
        _check_format(db, path)
        for when, *refusal in db.execute("SELECT time, kind, reason, excerpt FROM set_aside ORDER BY id"):
            yield when, Refusal(*refusal)


def unfinished_batch(path: Path) -> int | None:
    """The number of the batch that is pinned and not committed."""
    with _read_only(path) as db:
        number: int | None = db.execute("SELECT max(number) FROM batches WHERE NOT done").fetchone()[0]
        return number


class Store:
    def __init__(self, path: Path, identity: str, limits: Limits) -> None:
        """`identity` names the ledger and the party, and never changes for one database."""
        self._path, self._limits, self._lock = path, limits, threading.RLock()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._guard = path.with_name(f"{path.name}.lock").open("w")
        self._db = sqlite3.connect(":memory:")
        try:
            self._open(identity)
        except BaseException:
            self.close()
            raise

    def _open(self, identity: str) -> None:
        try:
            fcntl.flock(self._guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._db.close()
            self._db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            if not self._db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                self._db.executescript(_SCHEMA)
            _check_format(self._db, self._path)
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            self._db.execute("INSERT OR IGNORE INTO settings VALUES ('identity', ?)", [identity])
        except BlockingIOError:
            raise UserError(f"another party is running on {self._path}") from None
        except sqlite3.Error as error:
            raise UserError(f"cannot use {self._path}: {error}") from None
        if (found := self._setting("identity")) != identity:
            raise UserError(f"{self._path} belongs to {found}, not to {identity}; give each its own database")

    def close(self) -> None:
        with self._lock:
            self._db.close()
            self._guard.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                self._db.execute("BEGIN")
                yield self._db
        except sqlite3.Error as error:
            raise StorageError(f"cannot use {self._path}: {error}") from None

    def _setting(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def _count(self, **amounts: int) -> None:
        self._db.executemany(
            "INSERT INTO counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
            amounts.items(),
        )

    def _set_aside(self, refusals: Sequence[Refusal]) -> None:
        rows = [(time.time(), kind, reason, excerpt[:EXCERPT_BYTES]) for kind, reason, excerpt in refusals]
        self._db.executemany("INSERT INTO set_aside (time, kind, reason, excerpt) VALUES (?, ?, ?, ?)", rows)
        self._db.execute(
            "DELETE FROM set_aside WHERE id <= (SELECT max(id) FROM set_aside) - ?", [self._limits.set_aside]
        )
        self._count(**Counter(f"set_aside_{refusal.kind}" for refusal in refusals))

    def _rows(self, table: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

    def _is_used(self, slot: bytes) -> bool:
        return self._db.execute("SELECT 1 FROM used WHERE slot = ?", [slot]).fetchone() is not None

    def receive(self, messages: Iterable[Entry | Refusal]) -> int:
        """Takes messages in order until the queue is full. Returns how many it took, which may be acknowledged."""
        with self._transaction() as db:
            room, taken, duplicates, refusals = self._limits.queue - self._rows("queue"), 0, 0, []
            for message in messages:
                if isinstance(message, Refusal):
                    refusals.append(message)
                elif (
                    self._is_used(message.slot)
                    or db.execute("SELECT 1 FROM queue WHERE body = ? AND slot = ?", message[:2]).fetchone()
                ):
                    duplicates += 1
                elif room > 0:
                    db.execute(
                        "INSERT INTO queue (body, slot, grp, since) VALUES (?, ?, ?, ?)", (*message, time.time())
                    )
                    room -= 1
                else:
                    break
                taken += 1
            if taken:
                self._set_aside(refusals)
                self._count(received=taken, duplicates=duplicates)
            return taken

    def readmit(self, terms: str, admit: Callable[[bytes], Entry | Refusal]) -> None:
        """Checks the queue again if it was admitted under other terms."""
        with self._transaction() as db:
            if self._setting("terms") == terms:
                return
            for number, body in db.execute("SELECT id, body FROM queue").fetchall():
                message = admit(body)
                if isinstance(message, Entry) and self._is_used(message.slot):
                    message = Refusal("nonce_used", _NONCE_USED, body)
                if isinstance(message, Entry):
                    db.execute("UPDATE queue SET body = ?, slot = ?, grp = ? WHERE id = ?", (*message, number))
                else:
                    db.execute("DELETE FROM queue WHERE id = ?", [number])
                    self._set_aside([message])
            db.execute("INSERT OR REPLACE INTO settings VALUES ('terms', ?)", [terms])

    def due(self, batching: Batching, smallest_group: int, fewest_devices: int = 1) -> list[bytes]:
        """The records of the groups that have waited long enough, oldest first.

        A group is split only if it must be. Then its devices take turns, so that one's flood leaves no other alone.
        """
        with self._transaction() as db:
            now = time.time()
            ripe = db.execute(
                "SELECT grp, count(*) AS size FROM queue GROUP BY grp"
                " HAVING abs(:now - min(since)) >= CASE"
                " WHEN size >= :smallest AND count(DISTINCT substr(slot, 1, :tag)) >= :devices THEN :wait"
                " ELSE :patience END"
                " ORDER BY min(id) LIMIT :most",
                {
                    "now": now,
                    "smallest": smallest_group,
                    "devices": fewest_devices,
                    "tag": KEY_TAG_BYTES,
                    "most": batching.records,
                    **dict(batching),
                },
            ).fetchall()
            if not ripe and self._rows("queue") >= self._limits.queue:  # no group can grow, so waiting is useless
                query = "SELECT grp, count(*) FROM queue GROUP BY grp ORDER BY count(*) < ?, min(id) LIMIT ?"
                ripe = db.execute(query, [smallest_group, batching.records]).fetchall()
            bodies: list[bytes] = []
            for group, size in ripe:
                if bodies and len(bodies) + size > batching.records:
                    break
                turn = "row_number() OVER (PARTITION BY substr(slot, 1, ?) ORDER BY since, id)"
                query = f"SELECT body FROM queue WHERE grp = ? ORDER BY {turn}, since, id LIMIT ?"
                bodies += (body for (body,) in db.execute(query, [group, KEY_TAG_BYTES, batching.records]))
            return bodies

    def unused(self, entries: Iterable[Entry]) -> list[Entry]:
        with self._transaction():
            return [entry for entry in entries if not self._is_used(entry.slot)]

    def head(self) -> tuple[int, bytes]:
        """The number and digest of the last committed batch."""
        with self._transaction() as db:
            row = db.execute("SELECT number, digest FROM batches WHERE done ORDER BY number DESC").fetchone()
            return row or (0, b"")

    def digest(self, number: int) -> bytes:
        """Of the pinned batch or one of the last two committed ones; empty for any other."""
        with self._transaction() as db:
            row = db.execute("SELECT digest FROM batches WHERE number = ?", [number]).fetchone()
            return bytes(row[0]) if row else b""

    def pinned(self, number: int) -> Pinned | None:
        with self._transaction() as db:
            row = db.execute("SELECT digest, bodies FROM batches WHERE number = ?", [number]).fetchone()
            return Pinned(number, row[0], row[1].split(b"\n")) if row else None

    def pin(self, batch: Batch) -> None:
        """From now on the batch's number stands for this content and no other."""
        with self._transaction() as db:
            bodies = b"\n".join(entry.body for entry in batch.entries)
            db.execute("INSERT OR IGNORE INTO batches VALUES (?, ?, ?, 0)", [batch.number, batch.digest, bodies])
            if db.execute("SELECT digest FROM batches WHERE number = ?", [batch.number]).fetchone()[0] != batch.digest:
                raise EngineError(f"batch {batch.number} is pinned with other content")

    def commit(
        self,
        batch: Batch,
        valid: Sequence[bool],
        counted: Sequence[bool],
        sealed: bytes,
        smallest_group: int = 1,
        fewest_devices: int = 1,
    ) -> bool:
        """Applies this party's own verdicts to a pinned batch. Returns False, and changes nothing, the second time.

        A group that only forgeries or copies made look large enough was withheld. Its records go on waiting.
        """

        def large_enough(entries: Sequence[Entry]) -> set[str]:
            sizes = Counter(entry.group for entry in entries)
            devices = Counter(group for group, _ in {(entry.group, entry.slot[:KEY_TAG_BYTES]) for entry in entries})
            return {group for group in sizes if sizes[group] >= smallest_group and devices[group] >= fewest_devices}

        early = large_enough(batch.entries) - large_enough(list(compress(batch.entries, counted)))
        outcomes = [
            (entry, is_valid, is_counted)
            for entry, is_valid, is_counted in zip(batch.entries, valid, counted, strict=True)
            if not (is_counted and entry.group in early)
        ]
        spent = sum(is_counted for _, _, is_counted in outcomes)
        with self._transaction() as db:
            query = "UPDATE batches SET done = 1 WHERE number = ? AND digest = ? AND NOT done"
            if not db.execute(query, [batch.number, batch.digest]).rowcount:
                return False
            db.execute("DELETE FROM batches WHERE number < ?", [batch.number - 1])
            db.executemany("DELETE FROM queue WHERE body = ? AND slot = ?", (entry[:2] for entry, _, _ in outcomes))
            refusals: list[Refusal] = []
            for entry, is_valid, is_counted in outcomes:
                if is_counted:
                    db.execute("INSERT INTO used VALUES (?)", [entry.slot])
                    rivals = db.execute("SELECT body FROM queue WHERE slot = ?", [entry.slot])
                    refusals += (Refusal("nonce_used", _NONCE_USED, body) for (body,) in rivals)
                    db.execute("DELETE FROM queue WHERE slot = ?", [entry.slot])
                elif is_valid:
                    refusals.append(Refusal("nonce_used", _NONCE_USED, entry.body))
                else:
                    refusals.append(Refusal("wrong_tag", WRONG_TAG, entry.body))
            self._set_aside(refusals)
            self._count(batches=1, counted=spent)
            if spent:
                db.execute("INSERT INTO outbox VALUES (?, ?)", [batch.number, sealed])
            return True

    def distrust(self, sharing: str) -> None:
        with self._transaction() as db:
            db.execute("INSERT OR REPLACE INTO settings VALUES ('distrusted', ?)", [sharing])

    def distrusts(self, sharing: str) -> bool:
        with self._transaction():
            return self._setting("distrusted") == sharing

    def next_result(self) -> tuple[int, bytes] | None:
        with self._transaction() as db:
            row: tuple[int, bytes] | None = db.execute("SELECT * FROM outbox ORDER BY number LIMIT 1").fetchone()
            return row

    def mark_published(self, number: int) -> None:
        with self._transaction() as db:
            self._count(published=db.execute("DELETE FROM outbox WHERE number = ?", [number]).rowcount)

    def figures(self) -> dict[str, int]:
        """The counters, and the lengths of the two queues."""
        with self._transaction() as db:
            counters = dict.fromkeys(COUNTERS, 0) | dict(db.execute("SELECT name, value FROM counters"))
            return counters | {"queue": self._rows("queue"), "outbox": self._rows("outbox")}
