"""The steps that this party has proposed and committed, and what committing one does to the ledger."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from harness.formats.records import WRONG_TAG
from harness.service import first_format
from harness.service.database import Database
from harness.service.entries import KEY_TAG_BYTES, Refusal, order_mark, record_of
from harness.service.groups import Arrival, Groups
from harness.service.inbox import MARK_BYTES, Inbox
from harness.service.keywatch import KeyWatch
from harness.service.log import log
from harness.service.outbox import Outbox
from harness.service.steps import Check, Enrol, FirstFormat, Fold, GiveUp, Outcome, Refile, Release, Step, Work
from harness.service.terms import Terms

NONCE_REUSE = "nonce reuse: the device sent another valid record with this nonce; give it a new key"


class Ledger:
    def __init__(
        self, db: Database, terms: Terms, groups: Groups, inbox: Inbox, outbox: Outbox, keywatch: KeyWatch
    ) -> None:
        self._db, self._terms, self._groups, self._inbox, self._outbox = db, terms, groups, inbox, outbox
        self._keywatch = keywatch
        self.reload()

    def reload(self) -> None:
        self._terms.keys.load(body for (body,) in self._db.rows("SELECT body FROM orders ORDER BY id"))
        self.needs_refiling = bool(self._groups.outdated(self._terms) or self._groups.keyless(self._terms))

    def fact(self, name: str) -> int:
        return int(self._db.value("SELECT value FROM facts WHERE name = ?", name) or 0)

    def _set_fact(self, name: str, value: int) -> None:
        self._db.rows("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def digest(self, number: int) -> bytes:
        """Of the proposed step or one of the last two committed ones; empty for any other."""
        return bytes(self._db.value("SELECT digest FROM steps WHERE number = ?", number) or b"")

    def step(self, number: int) -> Step | None:
        rows = self._db.rows("SELECT * FROM steps WHERE number = ?", number)
        return Step.stored(*rows[0]) if rows else None

    def has_order(self, body: bytes) -> bool:
        return bool(self._db.value("SELECT 1 FROM orders WHERE mark = ?", order_mark(body)))

    def propose(self, step: Step) -> None:
        """Before this party says that it agrees. A peer may then commit the step, and this party must follow."""
        self._db.rows("INSERT INTO steps VALUES (?, ?, ?)", step.number, step.digest, step.content)

    def withdraw(self, number: int) -> None:
        if self.digest(number):
            self._db.rows("DELETE FROM steps WHERE number = ?", number)

    def pin(self, step: Step) -> None:
        """From now on the step's number stands for this content and no other."""
        if step.number > self.fact("done"):
            self._db.set("pinned", str(step.number))

    @property
    def pinned(self) -> bool:
        return self._db.setting("pinned") == str(self.fact("done") + 1)

    def commit(self, step: Step, outcome: Outcome | None) -> bool:
        """Applies this party's own outcome. None stands for work of an analysis that was removed, which is not run.

        Returns False, and changes nothing, the second time.
        """
        with self._db.transaction():
            if step.number <= self.fact("done"):
                return False
            self._set_fact("done", step.number)
            self._db.rows("DELETE FROM steps WHERE number < ?", step.number - 1)
            if outcome is None:
                assert isinstance(step.task, Work)
                self._give_up(step.task)
            else:
                self._apply(step, outcome)
            if step.batch:
                self._set_fact("batches", step.batch)
            return True

    def _apply(self, step: Step, outcome: Outcome) -> None:
        sealed = outcome.sealed
        match task := step.task:
            case Check():
                self._check(task, outcome.valid)
                self._db.set("resumed", "")
            case Enrol():
                self._db.rows("INSERT INTO orders (mark, body) VALUES (?, ?)", order_mark(task.order), task.order)
                self._terms.keys.apply(task.order)
                self._inbox.remove([order_mark(task.order)])
                self._inbox.readmit()
            case Refile():
                self._db.count("tallies", given_up=self._groups.refile(self._terms, task.now))
                self.needs_refiling = False
            case Fold():
                self._groups.fold(task, step.digest, outcome.partials)
            case Release() if task.records:
                self._db.count("tallies", counted=len(task.records))
                self._groups.take_out(task.records)
            case Release():
                self._db.count("tallies", counted=sum(group.records for group in task.groups))
                self._groups.delete([group.id for group in task.groups])
            case GiveUp():
                self._give_up(task)
            case FirstFormat():
                if not first_format.commit(self._db, self._terms, self._inbox, task, outcome.valid):
                    sealed = None
        if sealed and step.batch:
            self._outbox.add(step.batch, sealed)

    def _give_up(self, task: Work) -> None:
        records = sum(group.records for group in task.groups)
        self._db.count("tallies", given_up=records)
        self._groups.delete([group.id for group in task.groups])
        log("given_up", "warning", analysis=task.analysis, groups=len(task.groups), records=records)

    def _check(self, task: Check, valid: Sequence[bool]) -> None:
        db, slots = self._db, [entry.slot for entry in task.entries]
        used = {slot for (slot,) in db.among("SELECT slot FROM used WHERE slot IN ()", slots)}
        spent, refusals, arrivals = [], [], defaultdict(list)
        forged, reused = Counter[str](), Counter[str]()
        for entry, is_valid in zip(task.entries, valid, strict=True):
            record = record_of(entry.body)
            if not is_valid:
                forged[record.device] += 1
                refusals.append(Refusal("wrong_tag", WRONG_TAG, entry.body))
            elif entry.slot in used:
                reused[record.device] += 1
                refusals.append(Refusal("nonce_used", NONCE_REUSE, entry.body))
            else:
                used.add(entry.slot)
                spent.append((entry.slot, entry.mark[:MARK_BYTES], entry.time))
                for question in self._terms.questions_for(record):
                    arrivals[question].append(Arrival(record, entry.slot[:KEY_TAG_BYTES], entry.body))
        db.each("INSERT INTO used VALUES (?, ?, ?)", spent)
        wrong = [slot for slot, is_valid in zip(slots, valid, strict=True) if not is_valid]
        self._keywatch.note([row[0] for row in spent], wrong, task.now)
        for question, new in arrivals.items():
            self._groups.add(question, new, task.now)
        if task.horizon > self.fact("horizon"):
            self._set_fact("horizon", task.horizon)
            db.rows("DELETE FROM used WHERE time < ?", task.horizon)
        self._inbox.remove(entry.mark for entry in task.entries)
        self._inbox.set_aside(refusals)
        db.each(
            "INSERT INTO suspects VALUES (?1, ?2, ?3) ON CONFLICT (device)"
            " DO UPDATE SET wrong_tag = wrong_tag + ?2, nonce_reuse = nonce_reuse + ?3",
            [(device, forged[device], reused[device]) for device in forged | reused],
        )
        for device, count in reused.most_common(10):
            log("nonce_reuse", "error", device=device, records=count)
