"""The part of the ledger about devices' own protocols: guesses at short tags, and the highest valid counters."""

from collections import Counter
from collections.abc import Sequence

from harness.service.database import Database
from harness.service.entries import KEY_TAG_BYTES, Entry
from harness.service.terms import Terms
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

_DAY = 86400
_COUNTER_BYTES = 4  # that end the nonce of a frame which has only a part of them


class KeyWatch:
    def __init__(self, db: Database, terms: Terms) -> None:
        self._db, self._terms = db, terms

    def _scheme(self, tag: bytes) -> Scheme:
        return SCHEMES[self._terms.keys.by_tag[tag].holder.scheme]

    def guesses_left(self, entries: Sequence[Entry], now: float) -> dict[bytes, int]:
        """On this day, for those of the entries' keys whose tags are short."""
        tags = [tag for tag in {entry.slot[:KEY_TAG_BYTES] for entry in entries} if self._scheme(tag).short_tag]
        failed = dict(self._db.among(f"SELECT tag, failed FROM guesses WHERE day >= {now // _DAY} AND tag IN ()", tags))
        return {tag: self._terms.config.limits.wrong_tags - failed.get(tag, 0) for tag in tags}

    def highest_counter(self, slot: bytes) -> int | None:
        """Of the used slots that differ from this one only in their counter."""
        counter: int | None = self._db.value("SELECT counter FROM highest WHERE stem = ?", slot[:-_COUNTER_BYTES])
        return counter

    def note(self, spent: Sequence[bytes], forged: Sequence[bytes], now: float) -> None:
        """The slots of a step's valid and new records, and of those with a wrong tag."""
        failed = Counter(tag for slot in forged if self._scheme(tag := slot[:KEY_TAG_BYTES]).short_tag)
        self._db.rows("DELETE FROM guesses WHERE day < ?", now // _DAY)
        self._db.each(
            "INSERT INTO guesses VALUES (?1, ?2, ?3) ON CONFLICT (tag) DO UPDATE SET failed = failed + ?3",
            [(tag, now // _DAY, count) for tag, count in failed.items()],
        )
        framed = {tag for tag in {slot[:KEY_TAG_BYTES] for slot in spent} if not self._scheme(tag).mode.free_nonce}
        self._db.each(
            "INSERT INTO highest VALUES (?1, ?2) ON CONFLICT (stem) DO UPDATE SET counter = max(counter, ?2)",
            [
                (slot[:-_COUNTER_BYTES], int.from_bytes(slot[-_COUNTER_BYTES:], "little"))
                for slot in spent
                if slot[:KEY_TAG_BYTES] in framed
            ],
        )
