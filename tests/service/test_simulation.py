"""Seeded schedules of crashes, partitions, lost databases, duplicates, junk and clock skew."""

import random
from collections import Counter, defaultdict
from datetime import datetime

import pytest

from harness.deployment import enrolment
from harness.formats.keys import Holder, KeyFile
from harness.service.config import load_anchored
from harness.service.entries import record_of
from mpc_programs.schemes import DEFAULT_SCHEME
from tests.service.simulation import GOOD_TAG, World, line, name_of, terms_in
from tests.service.support import ANALYSIS, deploy

SCHEDULES, WINDOW, WAIT, PATIENCE = 500, 10, 2, 14
KINDS = {
    "windows": {"group_by": {"window": WINDOW}, "min_group_size": 2},
    "devices": {"group_by": {"window": WINDOW}, "min_devices": 2},
    "median": {"group_by": {"window": WINDOW}, "min_devices": 2, "outputs": ["median(watts)"]},
    "plain": {"min_group_size": 2},
}
TABLES = "used", "orders", "groups", "cells", "held", "guesses", "highest", "facts", "tallies"


class Schedule:
    def __init__(self, terms, orders, seed):
        self.world, self.chance, self.orders = World(terms), random.Random(seed), list(orders)
        self.world.memory = self.chance.choice([3, 1000, 1000])
        self.sent, self.refused, self.wiped = [], set(), False
        self.promises = defaultdict(dict)  # by record and party, when that acknowledged it

    def deliver(self, message, honest):
        for party in self.chance.sample(self.world.parties, self.chance.randint(1, 3)):
            if party.store.inbox.receive([message]) and honest:
                self.promises[message].setdefault(party, party.store.clock())

    def record(self):
        time = self.world.time + self.chance.choice([0, 0, 0, 0, 0, -WINDOW, 1000])
        self.sent.append(line(self.chance.choice("aabcd"), len(self.sent), time))
        self.deliver(self.sent[-1], True)

    def duplicate(self):
        self.deliver(self.chance.choice(self.sent), True)

    def junk(self):
        forgery = self.chance.choice(self.sent).replace(GOOD_TAG.encode() + b'"}', b"f" * 16 + b'"}')
        self.deliver(self.chance.choice([forgery, line("a", len(self.sent), self.world.time, "f" * 16), b"{"]), False)

    def order(self):
        if self.orders:
            self.deliver(self.orders.pop(0), False)

    def wait(self):
        self.world.time += self.chance.choice([1, 2, 6])

    def skew(self):
        self.chance.choice(self.world.parties).skew += self.chance.choice([-4, -1, 1, 4])
        self.promises = defaultdict(dict, {body: dict.fromkeys(by, float("inf")) for body, by in self.promises.items()})

    def crash(self):
        party = self.chance.choice(self.world.parties)
        if party.task:
            party.task.close()
        party.restart()

    def partition(self):
        self.world.cut()
        self.wait()

    def note_refusals(self):
        for party in self.world.parties:
            self.refused.update(body for (body,) in party.db.rows("SELECT excerpt FROM set_aside"))

    def wipe(self):
        """What the party alone had acknowledged may be lost with its disk."""
        if not self.wiped:
            self.wiped, party = True, self.chance.choice(self.world.parties)
            self.note_refusals()
            self.world.collect()
            for by in self.promises.values():
                by.pop(party, None)
            party.wipe()

    def play(self):
        events = [self.record, self.wait, self.duplicate, self.junk, self.crash, self.partition, self.skew, self.order]
        weights = [12, 6, 2, 2, 3, 1, 1, 0.5, 0.5]
        self.world.dies_with_result = lambda: self.chance.random() < 0.4
        self.record()
        for event in self.chance.choices([*events, self.wipe], weights, k=12):
            event()
            for _ in range(self.chance.choice([0, 0, 0, 2, 5, 11])):
                self.world.tick(self.chance.choice)
        self.world.dies_with_result = lambda: False
        for seconds in [2 * WAIT, *[2 * PATIENCE + WINDOW] * 3]:
            self.world.run(seconds)
            if not any(self.world.figure("queue") + self.world.figure("waiting")):
                break
        self.world.collect()
        self.note_refusals()

    def check(self, analysis):
        world = self.world
        assert [party.error for party in world.parties] == world.problems() == [""] * 3
        for name in "queue", "waiting", "unfinished", "halted":
            assert world.figure(name) == [0] * 3, "the work has not resumed"
        for table in TABLES:
            assert len({repr(sorted(party.db.rows(f"SELECT * FROM {table}"))) for party in world.parties}) == 1
        assert self.wiped or world.delivered == world.computed, "a result was lost"

        def label_of(body):
            return analysis.label(*analysis.group_of(record_of(body)))

        bodies = {name_of(body): body for body in self.sent}
        world.delivered = world.computed
        released, given_up, first = Counter(), Counter(), {}
        for label, got in world.results():
            first.setdefault(label, got)
            if isinstance(got, int):
                given_up[label] += got
                continue
            assert len(got) >= analysis.plan.min_records and len({name[0] for name in got}) >= analysis.plan.min_devices
            assert {label_of(bodies[name]) for name in got} == {label}
            released.update(got)
        assert set(released.values()) <= {1}, "two results overlap"
        assert (world.figure("counted")[0], world.figure("given_up")[0]) == (released.total(), given_up.total())

        missing = [body for name, body in bodies.items() if name not in released]
        unreported = Counter(label_of(body) for body in missing if self.promises[body] and body not in self.refused)
        assert unreported <= given_up <= Counter(map(label_of, missing)), "a record vanished unseen, or counts twice"

        for body, by in (
            self.promises.items() if analysis.group_by.window and "median" not in analysis.outputs[0] else ()
        ):
            deadline = datetime.fromisoformat(label := label_of(body)).timestamp() + WINDOW + WAIT
            if min(by.values(), default=deadline) < deadline and body not in self.refused:
                assert isinstance(first[label], int) or name_of(body) in first[label], "a punctual record came late"
        return Counter(released=released.total(), given_up=given_up.total(), wiped=self.wiped)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_counts_twice_or_vanishes_and_work_resumes(tmp_path, kind, monkeypatch):
    monkeypatch.setattr("sys.stderr.write", lambda text: None)
    batch = {"records": 1 if kind == "devices" else 2, "wait": WAIT, "patience": PATIENCE}
    deploy(tmp_path, analysis=ANALYSIS | KINDS[kind], devices=list("abc"), batch=batch, limits={"queue": 6})
    config, keys = load_anchored(tmp_path / "enroller" / "enrol.yaml", enrolment.EnrolConfig), KeyFile()
    keys.generate(Holder("d", DEFAULT_SCHEME))
    orders = [*enrolment.enrolling(config, keys), *enrolment.revoking(config, ["d", "c"])]
    terms, seen = terms_in(tmp_path), Counter()
    for seed in range(SCHEDULES):
        schedule = Schedule(terms, orders, seed)
        try:
            schedule.play()
            seen += schedule.check(terms[0].questions[""].analysis)
        except BaseException as error:
            error.add_note(f"with the seed {seed}")
            raise
    assert seen["released"] > SCHEDULES and min(seen["given_up"], seen["wiped"]) > SCHEDULES / 10
