"""The queue of what this party has acknowledged and the parties have not yet checked, and what it has set aside."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from harness.service.config import matches
from harness.service.database import Database
from harness.service.entries import EXCERPT_BYTES, ORDER, UNREAD, Entry, Refusal, mark_of
from harness.service.outbox import Outbox
from harness.service.signed import Answer, Receipt, Signed, order_id
from harness.service.terms import Terms, is_signed

MARK_BYTES = 8  # of a used record's mark; a false match only hides a reused nonce

_NEXT_ORDER = "SELECT min(id) FROM queue WHERE slot = CAST('order' AS BLOB)"


class Head(NamedTuple):
    since: float
    is_order: bool


def copies(db: Database, entries: Sequence[Entry]) -> list[bool]:
    """Which were checked before. Of a nonce used under format 1, it is not known by which record."""
    marks = dict(db.among("SELECT slot, mark FROM used WHERE slot IN ()", [entry.slot for entry in entries]))
    return [entry.slot in marks and marks[entry.slot] in (None, entry.mark[:MARK_BYTES]) for entry in entries]


class Inbox:
    """First in, first out. What follows an order is left unread until the keys that it needs are known."""

    def __init__(self, db: Database, terms: Terms, outbox: Outbox, clock: Callable[[], float]) -> None:
        self._db, self._terms, self._outbox, self._clock = db, terms, outbox, clock
        self.size: int = db.value("SELECT count(*) FROM queue")
        self.answers: deque[Answer] = deque(maxlen=1000)  # for the broker to pass on
        self.connected = clock()  # when a source last came up, and may have had a backlog

    def receive(self, messages: Sequence[bytes | Refusal]) -> int:
        """Takes messages in order until the queue is full. Returns how many it took, which may be acknowledged."""
        db, limits = self._db, self._terms.config.limits
        with db.transaction():
            room, waiting = limits.queue - self.size, db.value(_NEXT_ORDER) is not None
            entries, refusals, taken = list[Entry](), list[Refusal](), 0
            for message in messages:
                if isinstance(message, Refusal):
                    outcome: Entry | Refusal | Signed = message
                elif waiting and len(message) <= limits.record_bytes and not is_signed(message):
                    outcome = Entry(message, UNREAD, mark_of(message))
                else:
                    outcome = self._terms.admit(message)
                if isinstance(outcome, Entry):
                    if len(entries) >= room:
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
            now = self._clock()
            new = [(*entry, now) for entry, known in zip(entries, copies(db, entries), strict=True) if not known]
            added = db.each("INSERT OR IGNORE INTO queue (body, slot, mark, time, since) VALUES (?, ?, ?, ?, ?)", new)
            self.size += added
            self.set_aside(refusals)
            db.count("counters", received=len(entries) + len(refusals), duplicates=len(entries) - added)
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
            query = f"SELECT id, body FROM queue WHERE id > ? AND id < coalesce(({_NEXT_ORDER}), 9e18) LIMIT 5000"
            while rows := db.rows(query, after):
                after = rows[-1][0]
                outcomes = {number: self._terms.admit(body) for number, body in rows}
                entries = {number: each for number, each in outcomes.items() if isinstance(each, Entry)}
                known = copies(db, list(entries.values()))
                new = {number: entry for (number, entry), old in zip(entries.items(), known, strict=True) if not old}
                db.each("DELETE FROM queue WHERE id = ?", [(number,) for number in outcomes.keys() - new.keys()])
                statement = "UPDATE OR REPLACE queue SET body = ?, slot = ?, mark = ?, time = ? WHERE id = ?"
                db.each(statement, [(*entry, number) for number, entry in new.items()])
                self.set_aside([each for each in outcomes.values() if isinstance(each, Refusal)])
                db.count("counters", duplicates=sum(known))
            self.size = db.value("SELECT count(*) FROM queue")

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
            self.size -= (removed := len(self._db.among("DELETE FROM queue WHERE mark IN () RETURNING 1", list(marks))))
            return removed

    def discard(self, mark: bytes, refusal: Refusal | None) -> None:
        """Without a refusal, it is a duplicate. Nothing is counted unless it was in this party's queue."""
        with self._db.transaction():
            if self.remove([mark]):
                self.set_aside([refusal] if refusal else [])
                self._db.count("counters", duplicates=not refusal)

    def set_aside(self, refusals: Sequence[Refusal]) -> None:
        if refusals:
            db, now, most = self._db, self._clock(), self._terms.config.limits.set_aside
            rows = [(now, kind, reason, excerpt[:EXCERPT_BYTES]) for kind, reason, excerpt in refusals]
            db.each("INSERT INTO set_aside (time, kind, reason, excerpt) VALUES (?, ?, ?, ?)", rows)
            db.rows("DELETE FROM set_aside WHERE id <= (SELECT max(id) FROM set_aside) - ?", most)
            db.count("counters", **Counter(f"set_aside_{refusal.kind}" for refusal in refusals))
