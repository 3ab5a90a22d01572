"""Sealed results. Each is kept until its owner has confirmed it, whatever the broker has acknowledged."""

from collections.abc import Callable, Sequence

from harness.formats.sealed import header_of
from harness.service.database import Database
from harness.service.entries import mark_of

_LOT = 100  # results


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.confirmations = 0  # since the start

    def add(self, number: int, sealed: bytes) -> None:
        self._db.rows("INSERT INTO outbox (number, sealed) VALUES (?, ?)", number, sealed)

    def size(self, *, published: bool) -> int:
        return int(self._db.value("SELECT count(*) FROM outbox WHERE published = ?", published))

    def lot(self, *, published: bool, after: int = 0) -> list[tuple[int, bytes]]:
        query = "SELECT number, sealed FROM outbox WHERE published = ? AND number > ? ORDER BY number LIMIT ?"
        return self._db.rows(query, published, after, _LOT)

    def mark_published(self, numbers: Sequence[int]) -> None:
        with self._db.transaction():
            statement = "UPDATE outbox SET published = 1 WHERE number IN () AND NOT published RETURNING 1"
            self._db.count("counters", published=len(self._db.among(statement, numbers)))

    def remove(self, numbers: Sequence[int]) -> None:
        with self._db.transaction():
            self.mark_published(numbers)
            self._db.among("DELETE FROM outbox WHERE number IN ()", numbers)

    def confirm(self, results: Sequence[tuple[int, bytes]], speaks_for: Callable[[str], bool]) -> None:
        marks = dict(results)
        kept = self._db.among("SELECT number, sealed FROM outbox WHERE number IN ()", list(marks))
        mine = [n for n, sealed in kept if mark_of(sealed) == marks[n] and speaks_for(header_of(sealed).owner)]
        self.remove(mine)
        self.confirmations += len(mine)
