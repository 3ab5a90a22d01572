"""The part of the ledger in which valid records wait: by group, as they are or in partial aggregates."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from harness.service.database import Database
from harness.service.entries import record_of
from harness.service.questions import Question
from harness.service.steps import Cell, Fold, Group, Held
from harness.service.terms import Terms
from mpc_programs.pipeline.records import Batch, Record

QUIET_SECONDS = 2.0  # a window whose records are still coming in, as from a backlog, waits for a pause this long

_GROUP = "SELECT id, key, label, records, held, version, partial FROM groups"
_CELL = "SELECT grp, device, folded, version, partial FROM cells"


class Timing(NamedTuple):
    seen: float  # every party's records up to this time have been checked
    wait: float
    patience: float


class Arrival(NamedTuple):
    record: Record
    tag: bytes
    body: bytes


class Groups:
    """Changes are made inside the transaction of a step."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def _ripe(self, question: Question, state: str, condition: str, values: Sequence[float], most: int) -> list[Group]:
        """Those in the state, and then the open ones that meet the condition."""
        plan, query = question.analysis.plan, f"{_GROUP} WHERE analysis = ? AND state = ? %s ORDER BY start, id LIMIT ?"
        condition = f"AND start <= ? AND {condition} (records >= {plan.min_records} AND devices >= {plan.min_devices})"
        rows = self._db.rows(query % "", question.name, state, most)
        return list(map(Group._make, rows or self._db.rows(query % condition, question.name, "open", *values, most)))

    def due(self, question: Question, timing: Timing, most: int) -> list[Group]:
        seen, wait, patience = timing
        values = seen - wait, seen - min(wait, QUIET_SECONDS), seen - patience
        return self._ripe(question, "closing", "(last IS NULL OR last <= ? OR start <= ?) AND", values, most)

    def hopeless(self, question: Question, timing: Timing, most: int) -> list[Group]:
        return self._ripe(question, "lost", "NOT", [timing.seen - max(timing.wait, timing.patience)], most)

    def with_ids(self, ids: Sequence[int]) -> list[Group]:
        return sorted(map(Group._make, self._db.among(f"{_GROUP} WHERE id IN ()", ids)))

    def held_for(self, question: Question) -> int:
        return int(self._db.value("SELECT total(held) FROM groups WHERE analysis = ?", question.name))

    def oldest(self, question: Question, most: int) -> list[Held]:
        query = (
            "SELECT held.* FROM held CROSS JOIN groups ON grp = groups.id WHERE analysis = ? ORDER BY held.id LIMIT ?"
        )
        return list(map(Held._make, self._db.rows(query, question.name, most)))

    def records(self, groups: Sequence[Group], most: int) -> list[Held]:
        found: list[Held] = []
        for group in groups:
            if group.held and len(found) < most:
                rows = self._db.rows(
                    "SELECT * FROM held WHERE grp = ? ORDER BY id LIMIT ?", group.id, most - len(found)
                )
                found += map(Held._make, rows)
        return found

    def in_turns(self, group: Group, most: int) -> list[Held]:
        """Its devices take turns, so that one's flood leaves no other alone."""
        query = (
            "SELECT * FROM held WHERE grp = ? ORDER BY row_number() OVER (PARTITION BY device ORDER BY id), id LIMIT ?"
        )
        return list(map(Held._make, self._db.rows(query, group.id, most)))

    def cells_of(self, records: Sequence[Held]) -> list[Cell]:
        places = sorted({(held.group, held.device) for held in records})
        query = f"{_CELL} WHERE grp = ? AND device = ? AND folded"
        return [Cell._make(row) for place in places for row in self._db.rows(query, *place)]

    def unmerged(self, groups: Sequence[Group], most: int) -> list[Cell]:
        found: list[Cell] = []
        for group in groups:
            query = f"{_CELL} WHERE grp = ? AND partial IS NOT NULL ORDER BY device LIMIT ?"
            found += map(Cell._make, self._db.rows(query, group.id, most - len(found)))
        return found

    def add(self, question: Question, arrivals: Sequence[Arrival], now: float) -> None:
        db, analysis = self._db, question.analysis
        keys, places = analysis.groups_of(Batch.of(arrival.record for arrival in arrivals))
        sizes, ids = Counter(places.tolist()), []
        for place, key in enumerate(keys):
            end = question.end_of(key)
            ids.append(
                db.value(
                    "INSERT INTO groups (analysis, basis, key, label, state, start, last, records, held)"
                    " VALUES (?, ?, ?, ?, 'open', ?, ?, ?, ?) ON CONFLICT (analysis, key) WHERE state = 'open'"
                    " DO UPDATE SET start = min(start, excluded.start), last = excluded.last,"
                    " records = records + excluded.records, held = held + excluded.held RETURNING id",
                    *(question.name, question.basis, json.dumps(key), analysis.label(*key)),
                    *(max(end or 0, now), None if end is None else now, sizes[place], sizes[place]),
                )
            )
        rows = [(ids[at], each.record.device, *each[1:]) for at, each in zip(places.tolist(), arrivals, strict=True)]
        db.each("INSERT INTO held (grp, device, tag, body) VALUES (?, ?, ?, ?)", rows)
        if question.has_cells:
            db.each("INSERT OR IGNORE INTO cells (grp, device) VALUES (?, ?)", sorted({row[:2] for row in rows}))
            self._count_devices(ids)

    def _count_devices(self, ids: Sequence[int]) -> None:
        statement = (
            "UPDATE groups SET devices = max(1, (SELECT count(*) FROM cells WHERE grp = groups.id)) WHERE id IN ()"
        )
        self._db.among(statement, ids)

    def _unhold(self, records: Sequence[Held]) -> Counter[int]:
        self._db.among("DELETE FROM held WHERE id IN ()", [held.id for held in records])
        sizes = Counter(held.group for held in records)
        self._db.each("UPDATE groups SET held = held - ? WHERE id = ?", [(size, at) for at, size in sizes.items()])
        return sizes

    def fold(self, task: Fold, version: bytes, partials: Sequence[tuple[int, str, bytes]]) -> None:
        db = self._db
        self._unhold(task.records)
        sizes = Counter((held.group, held.device) for held in task.records)
        db.each(
            "UPDATE cells SET folded = folded + ? WHERE grp = ? AND device = ?", [(n, *at) for at, n in sizes.items()]
        )
        if not task.records:
            db.each("DELETE FROM cells WHERE grp = ? AND device = ?", [cell[:2] for cell in task.cells])
        rows = [(version, partial, group, device) for group, device, partial in partials]
        db.each("UPDATE cells SET version = ?, partial = ? WHERE grp = ? AND device = ?", [r for r in rows if r[3]])
        db.each("UPDATE groups SET version = ?, partial = ? WHERE id = ?", [row[:3] for row in rows if not row[3]])
        if task.closing:
            db.among("UPDATE groups SET state = 'closing' WHERE id IN ()", [group.id for group in task.groups])

    def take_out(self, records: Sequence[Held]) -> None:
        """Their groups go on without them."""
        db, sizes = self._db, self._unhold(records)
        db.each("UPDATE groups SET records = records - ? WHERE id = ?", [(size, at) for at, size in sizes.items()])
        self.delete([at for (at,) in db.among("SELECT id FROM groups WHERE id IN () AND NOT records", list(sizes))])
        statement = (
            "DELETE FROM cells WHERE grp = ?1 AND NOT folded AND device NOT IN (SELECT device FROM held WHERE grp = ?1)"
        )
        db.each(statement, [(at,) for at in sizes])
        self._count_devices(list(sizes))

    def delete(self, ids: Sequence[int]) -> None:
        for place in "held WHERE grp", "cells WHERE grp", "groups WHERE id":
            self._db.among(f"DELETE FROM {place} IN ()", ids)

    def outdated(self, terms: Terms) -> list[tuple[str, Group]]:
        """Those of an analysis that has changed or is gone, with its name."""
        bases = {name: question.basis for name, question in terms.questions.items()}
        rows = self._db.rows("SELECT id, analysis, basis FROM groups")
        names = {at: name for at, name, basis in rows if bases.get(name) != basis}
        return [(names[group.id], group) for group in self.with_ids(list(names))]

    def keyless(self, terms: Terms) -> list[Held]:
        """Records under a key that the share file no longer has."""
        tags = [tag for (tag,) in self._db.rows("SELECT DISTINCT tag FROM held") if tag not in terms.keys.by_tag]
        return sorted(map(Held._make, self._db.among("SELECT * FROM held WHERE tag IN ()", tags)))

    def refile(self, terms: Terms, now: float) -> int:
        """What no longer fits becomes a lost group. Returns how many records have no owner left to tell of that."""
        lost, keyless = Counter[tuple[str, str]](), self.keyless(terms)
        for held in keyless:
            lost[self._db.rows("SELECT analysis, label FROM groups WHERE id = ?", held.group)[0]] += 1
        self.take_out(keyless)
        arrivals = defaultdict(list)
        for name, group in self.outdated(terms):
            lost[name, group.label] += group.records
            for held in self.records([group], group.held):
                with suppress(ValueError):
                    if terms.questions.get(name) in terms.questions_for(record := record_of(held.body)):
                        arrivals[name].append(Arrival(record, held.tag, held.body))
                        lost[name, group.label] -= 1
            self.delete([group.id])
        for name, refiled in arrivals.items():
            self.add(terms.questions[name], refiled, now)
        self._db.each(
            "INSERT INTO groups (analysis, basis, key, label, state, start, records)"
            " VALUES (?, ?, '', ?, 'lost', 0, ?)",
            [
                (name, terms.questions[name].basis, label, n)
                for (name, label), n in (+lost).items()
                if name in terms.questions
            ],
        )
        return sum(size for (name, _), size in lost.items() if name not in terms.questions)
