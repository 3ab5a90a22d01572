"""Finishes a batch that was pinned in a database of format 1.

Its result may be with the owner already, and other parties may have committed it, so both must come out as they did.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from harness.formats.records import WRONG_TAG
from harness.service.database import Database
from harness.service.entries import Entry, Refusal, digest_of, record_of
from harness.service.inbox import Inbox
from harness.service.steps import FirstFormat, Step
from harness.service.terms import Terms
from mpc_programs.analysis.readings import first_valid
from mpc_programs.pipeline.records import Record


def entries_of(terms: Terms, task: FirstFormat) -> list[Entry]:
    return [entry for entry in map(terms.admit, task.bodies) if isinstance(entry, Entry)]


def is_unchanged(terms: Terms, step: Step, previous: bytes) -> bool:
    """Whether the analysis and the keys are those that it was pinned under."""
    assert isinstance(step.task, FirstFormat)
    if not ((question := terms.questions.get("")) and (owner := terms.owner_of(question))):
        return False
    pairs = zip(entries_of(terms, step.task), step.task.bodies, strict=False)
    content = digest_of(*(entry.slot + body for entry, body in pairs))
    covered = terms.config.ledger.encode(), question.definition, owner.tag, step.number.to_bytes(8), previous, content
    return digest_of(*covered) == step.digest


def commit(db: Database, terms: Terms, inbox: Inbox, task: FirstFormat, valid: Sequence[bool]) -> int:
    """Returns the number of records used up. A group that only forgeries made large enough stays in the queue."""
    analysis, records = terms.questions[""].analysis, list(map(record_of, task.bodies))

    def large_enough(some: Sequence[Record]) -> set[object]:
        sizes = Counter(map(analysis.group_of, some))
        return {group for group, size in sizes.items() if size >= analysis.min_group_size}

    counted = first_valid(records, valid)
    early = large_enough(records) - large_enough(list(compress(records, counted)))
    entries = entries_of(terms, task)
    spent = [
        entry
        for entry, record, counts in zip(entries, records, counted, strict=True)
        if counts and analysis.group_of(record) not in early
    ]
    db.each("INSERT INTO used (slot) VALUES (?)", [(entry.slot,) for entry in spent])
    db.count("tallies", counted=len(spent))
    forged = [entry for entry, is_valid in zip(entries, valid, strict=True) if not is_valid]
    inbox.remove(entry.mark for entry in spent + forged)
    inbox.set_aside([Refusal("wrong_tag", WRONG_TAG, entry.body) for entry in forged])
    return len(spent)
