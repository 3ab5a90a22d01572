"""Whether work that is due advances, judged by this party's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.service.groups import Timing
from harness.service.log import Condition
from harness.service.positions import Positions, linger
from harness.service.steps import Step, Work
from harness.service.store import Store
from harness.support.names import quoted


class Progress:
    """The queue and the groups are watched apart, so that checking junk does not pass for releasing results."""

    def __init__(self, store: Store) -> None:
        self._store, self._condition = store, Condition("progress")
        self._advanced = dict.fromkeys([True, False], store.clock())  # by whether the step was on groups
        self._running: bool | None = None
        self._positions: Positions | None = None

    def heard(self, positions: Positions) -> None:
        self._positions = positions

    @contextmanager
    def running(self, step: Step) -> Iterator[None]:
        self._running = on_groups = isinstance(step.task, Work)
        try:
            yield
            self._advanced[on_groups] = self._store.clock()
        finally:
            self._running = None

    def _cause(self, before: float) -> str:
        for party, position in enumerate(self._positions.each if self._positions else []):
            if position.blocked:
                return f"; party {party} cannot publish its results"
            if position.seen < before <= position.clock:
                return f"; party {party} has old records in its queue"
            if position.clock < before and self._positions and before <= self._positions.now:
                return f"; the clock of party {party} is behind"
        return ""

    def _problem(self, last_pulse: float) -> str:
        store, config = self._store, self._store.terms.config
        if reason := store.db.setting("halted"):
            return f"halted, because {reason}; find the cause, then run `transcipher party --resume`"
        before = store.clock() - config.timeouts.progress
        if self._running is not None and last_pulse > before:
            return ""
        if (
            max(self._advanced.values()) < before
            and (head := store.inbox.head())
            and head.since + linger(store) < before
        ):
            return f"records have waited too long to be checked{self._cause(before)}"
        timing = Timing(before, config.batch.wait, config.batch.patience)
        for question in store.terms.questions.values():
            if store.groups.due(question, timing, 1) or store.groups.hopeless(question, timing, 1):
                if not store.terms.owner_of(question):
                    return f"the {question.title} waits for a key of its owner {quoted(question.owner)}"
                if self._advanced[True] < before:
                    return f"the {question.title} is overdue{self._cause(before)}"
        return ""

    def condition(self, last_pulse: float = 0.0) -> Condition:
        """`last_pulse` is when the run in progress last ended a round."""
        if problem := self._problem(last_pulse):
            self._condition.fail(problem)
        else:
            self._condition.recover()
        return self._condition
