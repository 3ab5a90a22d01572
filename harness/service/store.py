"""All that a party keeps, in one database: the ledger that it shares with its peers, and its own queues."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import get_args

from harness.service.database import Database
from harness.service.entries import Kind, Refusal
from harness.service.groups import Groups
from harness.service.inbox import Inbox
from harness.service.keywatch import KeyWatch
from harness.service.ledger import Ledger
from harness.service.outbox import Outbox
from harness.service.terms import Terms
from harness.support.errors import UserError

COUNTERS = (
    *("received", "duplicates", "counted", "given_up", "batches", "published"),
    *(f"set_aside_{kind}" for kind in get_args(Kind)),
)


def identity_of(ledger: str, party: int) -> str:
    return f"party {party} of ledger {ledger}"


def read_set_aside(path: Path) -> Iterator[tuple[float, Refusal]]:
    """Oldest first."""
    with closing(Database.open(path, "ro")) as db:
        db.version()
        for when, *refusal in db.rows("SELECT time, kind, reason, excerpt FROM set_aside ORDER BY id"):
            yield when, Refusal(*refusal)


def unfinished_step(path: Path) -> int | None:
    """The number of a step that the party has agreed to and not committed."""
    with closing(Database.open(path, "ro")) as db:
        steps = "steps WHERE number > (SELECT value FROM facts WHERE name = 'done')"
        number: int | None = db.value(
            f"SELECT max(number) FROM {steps if db.version() > 1 else 'batches WHERE NOT done'}"
        )
        return number


def _resume(db: Database) -> str:
    with db.transaction():
        if reason := db.setting("halted") or db.setting("distrusted"):
            db.rows("DELETE FROM settings WHERE name IN ('halted', 'distrusted')")
            db.set("resumed", "yes")
        return reason


def resume(path: Path) -> str:
    """Clears a halt, at a running party too. Returns its reason, or nothing if there was none."""
    with closing(Database.open(path, "rw")) as db:
        db.version()
        return _resume(db)


class Store:
    def __init__(self, db: Database, terms: Terms, clock: Callable[[], float] = time.time) -> None:
        self.db, self.terms, self.clock = db, terms, clock
        self.outbox, self.groups, self.keywatch = Outbox(db), Groups(db), KeyWatch(db, terms)
        self.inbox = Inbox(db, terms, self.outbox, clock)
        self.ledger = Ledger(db, terms, self.groups, self.inbox, self.outbox, self.keywatch)

    def admit_anew(self) -> None:
        """At the start, since the party's files may have changed."""
        db, terms = self.db, self.terms
        for name, group in self.groups.outdated(terms):
            if name in terms.questions and group.partial:
                raise UserError(
                    f"the {terms.questions[name].title} has changed, but its group {group.label!r} is partly added up; "
                    "put it back, and give the new one another name"
                )
        if not terms.shares.sharing.carries and db.value("SELECT 1 FROM groups WHERE partial IS NOT NULL"):
            raise UserError(f"{terms.config.shares} lacks the key of the partial aggregates; put the newer file back")
        with db.transaction():
            if db.setting("terms") != (settings := repr(terms.settings)):
                self.inbox.readmit()
                db.set("terms", settings)
            if db.setting("distrusted") not in ("", terms.shares.sharing.identifier):
                _resume(db)

    def halt(self, reason: str, *, shares_at_fault: bool) -> None:
        """Until an operator clears it or, if the shares are at fault, until they are dealt again."""
        with self.db.transaction():
            self.db.set("halted", reason)
            self.db.set("distrusted", self.terms.shares.sharing.identifier * shares_at_fault)

    def suspects(self) -> dict[str, dict[str, int]]:
        rows = self.db.rows("SELECT * FROM suspects ORDER BY wrong_tag + nonce_reuse DESC, device")
        return {device: {"wrong_tag": forged, "nonce_reuse": reused} for device, forged, reused in rows}

    def figures(self) -> dict[str, int]:
        db, ledger = self.db, self.ledger
        with db.transaction():
            counters = dict(db.rows("SELECT * FROM counters UNION ALL SELECT * FROM tallies"))
            waiting, held = map(int, db.rows("SELECT total(records), total(held) FROM groups")[0])
            return (
                dict.fromkeys(COUNTERS, 0)
                | counters
                | {
                    "batches": ledger.fact("batches"),
                    "queue": self.inbox.size + held,
                    "waiting": waiting,
                    "outbox": self.outbox.size(published=False),
                    "unconfirmed": self.outbox.size(published=True),
                    "unfinished": int(ledger.digest(ledger.fact("done") + 1) != b""),
                    "halted": int(db.setting("halted") != ""),
                    "keys": len(self.terms.keys.present),
                }
            )
