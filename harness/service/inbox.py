"""The queue of what this party has acknowledged and the parties have not yet checked, and what it has set aside."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import count, repeat, takewhile
from typing import NamedTuple

from harness.service.config import matches
from harness.service.database import Database
from harness.service.entries import ORDER, UNREAD, Entry, Refusal, as_it_is, excerpt_of
from harness.service.outbox import Outbox
from harness.service.signed import Answer, Receipt, Signed, order_id
from harness.service.terms import Terms, is_signed

MARK_BYTES = 8  # of a used record's mark; a false match only hides a reused nonce

_ROOM_FOR_ORDERS = 100  # beyond a full queue, since an order may be what lets the queue move again
_NEXT_ORDER = "SELECT min(id) FROM queue WHERE slot = CAST('order' AS BLOB)"


class Head(NamedTuple):
    since: float
    is_order: bool


def copies(db: Database, entries: Sequence[Entry]) -> list[bool]:
    """Which were checked before. Of a nonce used under format 1, it is not known by which record."""
    marks = dict(db.among("SELECT slot, mark FROM used WHERE slot IN ()", [entry.slot for entry in entries]))
    return [entry.slot in marks and marks[entry.slot] in (None, entry.mark[:MARK_BYTES]) for entry in entries]


def _may_be_a_record(message: bytes) -> bool:
    return b'"ciphertext"' in message and not is_signed(message)


class Inbox:
    """First in, first out. What follows an order is left unread until the keys that it needs are known."""

    def __init__(self, db: Database, terms: Terms, outbox: Outbox, clock: Callable[[], float]) -> None:
        self._db, self._terms, self._outbox, self._clock = db, terms, outbox, clock
        self._ids: dict[bytes, int] = dict(db.rows("SELECT mark, id FROM queue"))  # an index on disk would be slow
        self.answers: deque[Answer] = deque(maxlen=1000)  # for the broker to pass on
        self.connected = clock()  # when a source last came up, and may have had a backlog

    @property
    def size(self) -> int:
        return len(self._ids)

    def _enqueue(self, entries: Sequence[Entry], places: Iterable[tuple[int, float]]) -> None:
        """Those that are new, each under its number and with its time of arrival."""
        rows = []
        for entry, known, (number, since) in zip(entries, copies(self._db, entries), places, strict=False):
            if not known and self._ids.setdefault(entry.mark, number) == number:
                rows.append((number, *entry, since))
        self._db.each("INSERT INTO queue VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._db.count("counters", duplicates=len(entries) - len(rows))

    def receive(self, messages: Sequence[bytes | Refusal]) -> int:
        """Takes messages in order until the queue is full. Returns how many it took, which may be acknowledged."""
        db, limits = self._db, self._terms.config.limits
        with db.transaction():
            room, waiting = limits.queue - self.size, db.value(_NEXT_ORDER) is not None
            entries, refusals, taken = list[Entry](), list[Refusal](), 0
            for message in messages:
                if isinstance(message, Refusal):
                    outcome: Entry | Refusal | Signed = message
                elif waiting and len(message) <= limits.record_bytes and _may_be_a_record(message):
                    outcome = as_it_is(message, UNREAD)
                else:
                    outcome = self._terms.admit(message)
                if isinstance(outcome, Entry):
                    if len(entries) >= room + _ROOM_FOR_ORDERS * (outcome.slot == ORDER):
                        break
                    entries.append(outcome)
                    waiting |= outcome.slot == ORDER
                elif isinstance(outcome, Refusal):
                    refusals.append(outcome)
                    if outcome.kind == "order" and isinstance(message, bytes):
                        self.answer(message, outcome.reason)
                else:
                    self._confirm(outcome)
                taken += 1
            self._enqueue(entries, zip(count(1 + (db.value("SELECT max(id) FROM queue") or 0)), repeat(self._clock())))
            self.set_aside(refusals)
            db.count("counters", received=len(entries) + len(refusals))
            return taken

    def _confirm(self, message: Signed) -> None:
        assert isinstance(message.content, Receipt)
        owners = self._terms.rights_of(message.signer).owners
        self._outbox.confirm(message.content.results, lambda owner: matches(owner, owners))

    def answer(self, order: bytes, refusal: str) -> None:
        self.answers.append(Answer(order_id(order), self._terms.party, refusal))

    def readmit(self) -> None:
        """Reads the queue again as far as the next order, since the keys or the terms have changed."""
        db, after = self._db, 0
        with db.transaction():
            end = db.value(_NEXT_ORDER) or sys.maxsize
            while rows := db.rows(
                "SELECT id, since, mark, body FROM queue WHERE id > ? AND id < ? LIMIT 5000", after, end
            ):
                for row in rows:
                    self._ids.pop(row[2], None)
                db.rows("DELETE FROM queue WHERE id BETWEEN ? AND ?", rows[0][0], after := rows[-1][0])
                outcomes = {row[:2]: self._terms.admit(row[3]) for row in rows}
                entries = {place: each for place, each in outcomes.items() if isinstance(each, Entry)}
                self._enqueue(list(entries.values()), entries)
                self.set_aside([each for each in outcomes.values() if isinstance(each, Refusal)])

    def head(self) -> Head | None:
        rows = self._db.rows("SELECT since, slot = ? FROM queue ORDER BY id LIMIT 1", ORDER)
        return Head(rows[0][0], bool(rows[0][1])) if rows else None

    def next_order(self) -> bytes | None:
        body: bytes | None = self._db.value(f"SELECT body FROM queue WHERE id = ({_NEXT_ORDER})")
        return body

    def records(self, most: int) -> list[Entry]:
        """The oldest, as far as the next order."""
        rows = self._db.rows("SELECT body, slot, mark, time FROM queue ORDER BY id LIMIT ?", most)
        return list(takewhile(lambda entry: entry.slot != ORDER, map(Entry._make, rows)))

    def remove(self, marks: Iterable[bytes]) -> int:
        with self._db.transaction():
            ids = sorted(number for mark in marks if (number := self._ids.pop(mark, None)))
            self._db.among("DELETE FROM queue WHERE id IN ()", ids)
            return len(ids)

    def discard(self, mark: bytes, refusal: Refusal | None) -> None:
        """Without a refusal, it is a duplicate. Nothing is counted unless it was in this party's queue."""
        with self._db.transaction():
            if self.remove([mark]):
                self.set_aside([refusal] if refusal else [])
                self._db.count("counters", duplicates=not refusal)

    def set_aside(self, refusals: Sequence[Refusal]) -> None:
        if refusals:
            db, now, most = self._db, self._clock(), self._terms.config.limits.set_aside
            rows = [(now, kind, reason, excerpt_of(message)) for kind, reason, message in refusals]
            db.each("INSERT INTO set_aside (time, kind, reason, excerpt) VALUES (?, ?, ?, ?)", rows)
            db.rows("DELETE FROM set_aside WHERE id <= (SELECT max(id) FROM set_aside) - ?", most)
            db.count("counters", **Counter(f"set_aside_{refusal.kind}" for refusal in refusals))
