"""What the computing process is given for a step: the step, and this party's shares of the keys that it needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.service import first_format
from harness.service.entries import KEY_TAG_BYTES
from harness.service.keyring import Key
from harness.service.planning import work_terms
from harness.service.questions import Question
from harness.service.steps import Check, Enrol, FirstFormat, Refile, Step, Work
from harness.service.store import Store
from harness.support.errors import UserError


@dataclass(frozen=True)
class Assignment:
    stored: tuple[int, bytes, bytes]  # the step, which is quicker to pass on as it is stored
    question: Question | None
    owner: Key | None
    keys: dict[bytes, tuple[str, bytes]] = field(repr=False)  # by tag, the name in the circuit and the share

    @staticmethod
    def of(step: Step, keys: Iterable[Key], question: Question | None = None, owner: Key | None = None) -> "Assignment":
        shares = {key.tag: (key.name, key.share) for key in keys}
        return Assignment((step.number, step.digest, step.content), question, owner, shares)


def assignment_for(store: Store, step: Step) -> Assignment | None:
    """None if it has no run. Raises UserError unless running it now would give what it would have given at first."""
    terms, task = store.terms, step.task
    if isinstance(task, Enrol | Refile) or (isinstance(task, Work) and task.analysis not in terms.questions):
        return None
    question = None if isinstance(task, Check) else terms.questions.get(task.analysis if isinstance(task, Work) else "")
    owner = terms.owner_of(question) if question else None
    if isinstance(task, Work):
        tags = {held.tag for held in task.records}
        unchanged = bool(question and owner and work_terms(question, owner) == task.terms)
    else:
        entries = first_format.entries_of(terms, task) if isinstance(task, FirstFormat) else task.entries
        tags = {entry.slot[:KEY_TAG_BYTES] for entry in entries}
        previous = store.ledger.digest(step.number - 1)
        unchanged = (
            task.terms == terms.digest if isinstance(task, Check) else first_format.is_unchanged(terms, step, previous)
        )
    if not (unchanged and tags <= terms.keys.by_tag.keys()):
        raise UserError(
            f"step {step.number} was begun under another analysis, owner, limit or key; "
            "put those back until every party has finished it"
        )
    keys = [terms.keys.by_tag[tag] for tag in tags] + ([owner] if owner else [])
    return Assignment.of(step, keys, question, owner)
