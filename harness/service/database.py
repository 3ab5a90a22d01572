"""A party's SQLite file, brought up to date by the numbered migrations. A transaction is on disk when it ends."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from harness.support.errors import UserError

APPLICATION_ID = int.from_bytes(b"TCph")
MIGRATIONS = [path.read_text() for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))]

_CACHE_KIB = 16 << 10
_MOST_PARAMETERS = 500


class StorageError(UserError):
    """The disk is full or failing. The party must stop, since it can no longer keep a promise."""


class Database:
    """Any thread may use it. Transactions nest, and only the outermost one counts."""

    def __init__(self, connection: sqlite3.Connection, name: object) -> None:
        self._connection, self._name, self._lock = connection, name, threading.RLock()
        self._resources = ExitStack()
        self._resources.callback(connection.close)

    @classmethod
    def open(cls, path: Path, mode: str = "rwc") -> Self:
        """As it is, whatever its version. The party may be running."""
        try:
            address = f"{path.absolute().as_uri()}?mode={mode}"
            return cls(sqlite3.connect(address, 30, isolation_level=None, check_same_thread=False, uri=True), path)
        except sqlite3.Error as error:
            raise UserError(f"cannot read {path}: {error}") from None

    @classmethod
    def own(cls, path: Path, identity: str) -> Self:
        """For the one process that runs on it. `identity` names the ledger and the party, and never changes."""
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as on_failure:
            on_failure.callback((db := cls.open(path)).close)
            db._lock_out(path)
            if db.version() and (found := db.setting("identity")) not in ("", identity):
                raise UserError(f"{path} belongs to {found}, not to {identity}; give each its own database")
            db.migrate()
            db.set("identity", identity)
            on_failure.pop_all()
        return db

    def version(self) -> int:
        if not self.value("SELECT count(*) FROM sqlite_master"):
            return 0
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise UserError(f"{self._name} is not a party's database")
        if not 0 < (version := int(self.value("PRAGMA user_version"))) <= len(MIGRATIONS):
            raise UserError(f"{self._name}: format version {version} is unknown; a newer transcipher may read it")
        return version

    def migrate(self) -> None:
        """Each migration is one transaction."""
        version = self.version()
        with self._guarded() as connection:
            settings = f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -{_CACHE_KIB};"
            connection.executescript(settings)
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
                connection.executescript(f"BEGIN; {script} {stamp} COMMIT;")

    @classmethod
    def copy_of(cls, path: Path) -> Self:
        """In a temporary file, and migrated. Its party must have stopped, or that would go on counting."""
        with closing(cls.open(path, "ro")) as original:
            original._lock_out(path)
            copy = cls(sqlite3.connect("", isolation_level=None), path)
            with original._guarded() as connection:
                connection.backup(copy._connection)
        copy.migrate()
        return copy

    def _lock_out(self, path: Path) -> None:
        guard = self._resources.enter_context(path.with_name(f"{path.name}.lock").open("w"))
        try:
            fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another party is running on {path}") from None

    def close(self) -> None:
        with self._lock:
            self._resources.close()

    def _failure(self, error: sqlite3.Error) -> StorageError:
        return StorageError(f"cannot use {self._name}: {error}")

    @contextmanager
    def _guarded(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._connection
        except sqlite3.Error as error:
            raise self._failure(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guarded() as connection:
            if connection.in_transaction:
                yield
                return
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def value(self, query: str, *values: object) -> Any:
        """The first of the first row, or None."""
        return rows[0][0] if (rows := self.rows(query, *values)) else None

    def among(self, query: str, keys: Sequence[object]) -> list[Any]:
        """The rows of a query in which `IN ()` stands for these keys."""
        parts = (keys[at : at + _MOST_PARAMETERS] for at in range(0, len(keys), _MOST_PARAMETERS))
        return [
            row for part in parts for row in self.rows(query.replace("()", f"({','.join('?' * len(part))})"), *part)
        ]

    def each(self, statement: str, rows: Iterable[Sequence[object]]) -> int:
        """Returns the number of rows that it changed."""
        with self.transaction():
            return self._connection.executemany(statement, rows).rowcount

    def setting(self, name: str) -> str:
        return str(self.value("SELECT value FROM settings WHERE name = ?", name) or "")

    def set(self, name: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def count(self, table: str, **amounts: int) -> None:
        statement = f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = value + excluded.value"
        self.each(statement, [(name, amount) for name, amount in amounts.items() if amount])
