"""Which step comes next. It follows from the ledger and from what the parties have told each other, and so all find
the same."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from harness.formats.analysis import time_of
from harness.service.entries import KEY_TAG_BYTES, ORDER, Entry, Refusal, digest_of, record_of
from harness.service.groups import Groups, Timing
from harness.service.inbox import copies
from harness.service.keyring import Key
from harness.service.questions import Question
from harness.service.steps import Check, Fold, GiveUp, Group, Held, Release
from harness.service.store import Store
from harness.service.terms import Terms
from harness.workflows.analysis import CHUNKS_IN_A_RUN
from mpc_programs.schemes import SCHEMES

_GUESSING = "its device has had `limits.wrong_tags` wrong tags today, and its tag is short enough to be guessed"
_SWEEPS = 10  # for old nonces, in each span of `expire_after`; one reads them all


def work_terms(question: Question, owner: Key) -> bytes:
    return digest_of(question.digest, owner.tag)


class _Planner:
    """For one analysis. A run takes at most `cap` records or partial aggregates."""

    def __init__(self, store: Store, question: Question, owner: Key, cap: int) -> None:
        terms = store.terms
        self._groups: Groups = store.groups
        self._question, self._folds = question, terms.folds(question)
        self._head, self._batch = (question.name, work_terms(question, owner)), store.ledger.fact("batches") + 1
        if self._folds:
            self._most = min(cap, terms.offer * terms.parties)
        else:
            plan = question.analysis.plan
            self._most = max(
                min(cap, question.records_in(CHUNKS_IN_A_RUN * terms.chunk_bytes)), plan.min_records, plan.min_devices
            )
        self._most_groups = min(cap, question.groups_in_a_result(SCHEMES[owner.holder.scheme]))

    def _fold(self, records: list[Held], *, closing: bool) -> Fold:
        groups = self._groups.with_ids(list({held.group for held in records}))
        cells = self._groups.cells_of(records) if self._question.has_cells else []
        return Fold(*self._head, groups, records, cells, closing)

    def _at_once(self, due: Sequence[Group]) -> Release:
        groups, room = [], self._most
        for group in due:
            if group.held == group.records <= room:
                groups.append(group)
                room -= group.held
        return Release(*self._head, groups, self._groups.records(groups, self._most), self._batch)

    def _in_parts(self, group: Group) -> Release:
        """Of equal size, so that the last is not too small."""
        size, plan = -(-group.held // -(-group.held // self._most)), self._question.analysis.plan
        records = self._groups.in_turns(group, max(size, plan.min_records, plan.min_devices))
        return Release(*self._head, [group], records, self._batch)

    def _through_partials(self, due: Sequence[Group]) -> Fold | Release:
        large = [group for group in due if group.held < group.records or group.held > self._most]
        if records := self._groups.records(large, self._most):
            return self._fold(records, closing=True)
        if cells := self._groups.unmerged(large, self._most):
            return Fold(*self._head, self._groups.with_ids(list({cell.group for cell in cells})), [], cells, True)
        return Release(*self._head, large, [], self._batch)

    def urgent(self, timing: Timing) -> Fold | Release | GiveUp | None:
        if due := self._groups.due(self._question, timing, self._most_groups):
            if due[0].held == due[0].records <= self._most:
                return self._at_once(due)
            return self._through_partials(due) if self._folds else self._in_parts(due[0])
        if hopeless := self._groups.hopeless(self._question, timing, 1000):
            return GiveUp(*self._head, hopeless, [], self._batch)
        return None

    def tidying(self) -> Fold | None:
        """So that a long window does not keep all its records."""
        if self._folds and self._groups.held_for(self._question) > self._most:
            return self._fold(self._groups.oldest(self._question, self._most), closing=False)
        return None


def work(store: Store, timing: Timing, cap: int) -> Fold | Release | GiveUp | None:
    """An analysis whose owner has no key waits for one."""
    for question in store.terms.questions.values():
        if owner := store.terms.owner_of(question):
            planner = _Planner(store, question, owner, cap)
            if task := planner.urgent(timing) or planner.tidying():
                return task
    return None


def _untimely(terms: Terms, entry: Entry, earliest: float, latest: float) -> Refusal | None:
    if entry.time is not None and entry.time < earliest:
        return Refusal("expired", "its time is longer ago than `expire_after`", entry.body)
    stamped = entry.time if terms.config.expire_after else None
    if terms.timed or (entry.time or 0) > latest:
        record = record_of(entry.body)
        windowed = [each for each in terms.questions_for(record) if each.analysis.group_by.window]
        if any((time or 0) > latest for time in [stamped, *(time_of(record, each.analysis) for each in windowed)]):
            return Refusal("ahead", "its time is further ahead than `limits.ahead`", entry.body)
    return None


def _versions(terms: Terms, offers: Sequence[Sequence[bytes]], own: Sequence[Entry]) -> list[list[Entry]]:
    """Of each record, one from each party that offers it. They can differ only in their time of reception."""
    known: dict[bytes, object] = {entry.body: entry for entry in own}
    versions = defaultdict(list)
    for offer in offers:
        known |= {body: terms.admit(body) for body in offer if body not in known}
        entries = {entry.mark: entry for body in offer if isinstance(entry := known[body], Entry)}
        for mark, entry in entries.items():
            if entry.slot != ORDER:
                versions[entry.slot, mark].append(entry)
    return [versions[place] for place in sorted(versions)]


def _middle(versions: list[Entry]) -> Entry:
    """Of two it is the later, since a time cannot lie far ahead."""
    return sorted(versions, key=lambda entry: (record_of(entry.body).time or 0, entry.body))[len(versions) // 2]


def _rationed(store: Store, entries: Sequence[Entry], now: float) -> list[Entry]:
    """A step takes no more of a key's records than may still fail. The others wait, unless no more may."""
    left, taken, chosen = store.keywatch.guesses_left(entries, now), Counter[bytes](), []
    for entry in entries:
        if (tag := entry.slot[:KEY_TAG_BYTES]) not in left or taken[tag] < left[tag]:
            taken[tag] += 1
            chosen.append(entry)
        elif left[tag] <= 0:
            store.inbox.discard(entry.mark, Refusal("guessing", _GUESSING, entry.body))
    return chosen


def check(store: Store, offers: Sequence[Sequence[bytes]], own: Sequence[Entry], now: float, seen: float) -> Check:
    """Of all that was offered. What is left out of its own offer leaves this party's queue, so that it always moves."""
    terms, entries, mine = store.terms, [], {entry.body for entry in own}
    horizon = earliest = store.ledger.fact("horizon")
    if span := terms.config.expire_after:
        earliest = max(horizon, int(seen - span))
        horizon = earliest if earliest >= horizon + span / _SWEEPS else horizon
    records, latest = _versions(terms, offers, own), now + terms.config.limits.ahead
    with store.db.transaction():
        for versions, is_copy in zip(records, copies(store.db, [each[0] for each in records]), strict=True):
            if is_copy:
                store.inbox.discard(versions[0].mark, None)
                continue
            timely = []
            for entry in versions if terms.timed else versions[:1]:
                if not (refusal := _untimely(terms, entry, earliest, latest)):
                    timely.append(entry)
                elif entry.body in mine:
                    store.inbox.discard(entry.mark, refusal)
            if timely:
                entries.append(_middle(timely) if len(timely) > 1 else timely[0])
        return Check(terms.digest, _rationed(store, entries, now), now, horizon)
