"""Three parties' real rounds and stores, with the clocks, the network and the circuits stood in for."""

import json
import sqlite3
import types
from collections import defaultdict
from functools import cache

from harness.service.config import PartyConfig, load_anchored
from harness.service.database import Database
from harness.service.entries import record_of
from harness.service.recovery import forget_unconfirmed
from harness.service.rounds import Rounds
from harness.service.steps import Check, Fold, GiveUp, Outcome, Step
from harness.service.store import Store
from harness.service.terms import Terms
from harness.support.errors import EngineError, PeerGone, UserError
from mpc_programs.schemes import DEFAULT_SCHEME

START, GOOD_TAG = 1_000_000, "00" * 8


def line(device, nonce, time=START, tag=GOOD_TAG, ciphertext="0000"):
    fields = {"device": device, "scheme": DEFAULT_SCHEME, "nonce": f"{nonce:012x}", "ad": f"{int(time):08x}"}
    return json.dumps(fields | {"ciphertext": ciphertext, "tag": tag}, separators=(",", ":")).encode()


def name_of(body):
    record = record_of(body)
    return f"{record.device} {int.from_bytes(record.nonce)}"


def terms_in(root, parties=3):
    return [Terms(load_anchored(root / f"party-{party}" / "party.yaml", PartyConfig)) for party in range(parties)]


@cache
def _database(number):
    (db := Database(sqlite3.connect(":memory:", isolation_level=None, cached_statements=1000), "memory")).migrate()
    return db, [name for (name,) in db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")]


def empty_database(number):
    """The same one each time, since preparing its statements would take longer than a schedule."""
    db, tables = _database(number)
    for table in tables:
        db.rows(f"DELETE FROM {table}")
    return db


@types.coroutine
def _pause():
    yield


class Party:
    """Its network and machine are itself. A partial aggregate is the list of the records in it."""

    def __init__(self, world, number, terms):
        self.world, self.number, self.terms, self.skew, self.trusts = world, number, terms, 0.0, False
        self.db, self.error = empty_database(number), ""
        self.restart()

    def restart(self):
        forget_unconfirmed(self.db)
        self.store = Store(self.db, self.terms, lambda: self.world.time + self.skew)
        self.store.admit_anew()
        self.rounds, self.task = Rounds(self.store, self, self, self.trusts), None

    def wipe(self):
        self.world.cut()
        empty_database(self.number)
        self.restart()

    async def _live(self):
        while True:
            self.busy = await self.rounds.round()

    def connect(self):
        self.sent, self.waits, self.busy, self.task = [], False, True, self._live()

    async def exchange(self, message):
        self.sent.append(self.world.says(self, message))
        turn, self.waits = len(self.sent) - 1, True
        await _pause()
        self.waits = False
        return [party.sent[turn] for party in self.world.parties]

    async def watched(self, work):
        return await work

    @property
    def can_go_on(self):
        return self.task and (not self.waits or all(len(party.sent) >= len(self.sent) for party in self.world.parties))

    def go_on(self, error=None):
        try:
            self.task.throw(error) if error else self.task.send(None)
        except (EngineError, UserError) as failure:
            self.task, self.error = None, self.error if error else str(failure)

    async def build(self, assignment):
        self.assignment, self.step = assignment, Step.stored(*assignment.stored)
        task = self.step.task
        self.size = len(task.entries if isinstance(task, Check) else task.records)
        return self.size / self.world.memory

    async def compile(self):
        self.world.largest = max(self.world.largest, self.size)

    async def run(self):
        step, task = self.step, self.step.task
        assert len(set(await self.exchange(b"run" + step.digest))) == 1
        if self.world.cheat:
            raise self.world.cheat
        if isinstance(task, Check):
            return Outcome([not any(record_of(entry.body).tag) for entry in task.entries])
        wholes = {group.id: json.loads(group.partial or "[]") for group in task.groups}
        by_cell = isinstance(task, Fold) and self.assignment.question.analysis.plan.by_device
        cells = defaultdict(list, {cell[:2]: json.loads(cell.partial) for cell in (task.cells if by_cell else ())})
        for held in task.records:
            (cells[held.group, held.device] if by_cell else wholes[held.group]).append(name_of(held.body))
        while cells and not task.records:
            (group, _), names = cells.popitem()
            wholes[group] += names
        if isinstance(task, Fold):
            parts = {(group, ""): names for group, names in wholes.items()} | cells
            return Outcome(partials=[(*place, json.dumps(names).encode()) for place, names in parts.items()])
        groups = {group.label: group.records if isinstance(task, GiveUp) else wholes[group.id] for group in task.groups}
        sealed = json.dumps([task.analysis, groups]).encode()
        assert self.world.computed.setdefault(step.batch, sealed) == sealed, "two results under one nonce"
        if self.world.dies_with_result():
            raise PeerGone("gone")
        return Outcome(sealed=sealed)


class World:
    def __init__(self, terms):
        self.time = float(START)
        self.memory, self.largest = 1 << 30, 0  # the records that a run can take, and the most that one did
        self.computed, self.delivered = {}, {}  # by batch
        self.says, self.cheat = (lambda party, message: message), None
        self.dies_with_result = lambda: False  # between computing one and committing it
        self.parties = [Party(self, number, each) for number, each in enumerate(terms)]

    def give(self, party, *lines):
        return self.parties[party].store.inbox.receive(lines)

    def cut(self):
        for party in self.parties:
            if party.task:
                party.go_on(PeerGone("gone"))

    def tick(self, choose=lambda ready: ready[0]):
        """One party goes on to its next message. When none can, they connect again."""
        if ready := [party for party in self.parties if party.can_go_on]:
            choose(ready).go_on()
            return
        self.cut()
        for party in self.parties:
            party.connect()

    def until(self, done):
        for _ in range(10_000):
            if done():
                return
            self.tick()
        raise AssertionError(f"no end: {[party.error for party in self.parties]}")

    def collect(self):
        for party in self.parties:
            while lot := party.store.outbox.lot(published=False):
                for batch, sealed in lot:
                    assert self.delivered.setdefault(batch, sealed) == sealed
                party.store.outbox.remove([batch for batch, _ in lot])

    def run(self, seconds=0.0, collect=True):
        """Lets time pass, and then goes on until all are idle, or keep failing."""
        self.time += seconds
        self.cut()
        for party in self.parties:
            party.error = ""
            party.connect()

        def stands():
            if collect and not self.parties[0].busy:
                self.collect()
            return not any(party.busy for party in self.parties) or any(party.error for party in self.parties)

        self.until(stands)
        for party in self.parties:  # those that are about to fail too
            if party.can_go_on and any(other.error for other in self.parties):
                party.go_on()

    def figure(self, name):
        return [party.store.figures()[name] for party in self.parties]

    def results(self, analysis=""):
        """In order, each group's label with its records, or with their number if they were given up."""
        opened = [json.loads(self.delivered[batch]) for batch in sorted(self.delivered)]
        return [(label, got) for name, groups in opened if name == analysis for label, got in groups.items()]

    def problems(self):
        return [party.rounds.progress.condition().problem for party in self.parties]
