"""An input too large for one run, in a temporary database that sorts it and notes what became of each entry.

It holds only what the input holds. SQLite unlinks the file as it opens it, so none is ever left behind.
"""

import json
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import repeat

import numpy as np

from harness.formats.keys import Holder
from harness.formats.lines import Lines
from harness.support.errors import UserError
from harness.workflows.outcomes import Outcome, outcome_type
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.records import Batch

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
PRAGMA cache_size = -32000;
CREATE TABLE records (position INTEGER PRIMARY KEY, number, part, device, time, nonce, ad, payload, tag);
CREATE TABLE left_out (position INTEGER PRIMARY KEY, repeated, rejected);
"""
_COLUMNS = "position, device, time, nonce, ad, payload, tag"


@contextmanager
def spooling() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise UserError(f"cannot sort the records in a temporary file: {error}; set TMPDIR to a larger disk") from None


class Reader:
    """Records in some order. `peek` shows the next ones with their positions, and `skip` moves on."""

    def __init__(self, cursor: sqlite3.Cursor, holders: list[Holder]) -> None:
        self._cursor, self._rows = cursor, list[tuple[int, ...]]()
        self._names, self._schemes = [each.device for each in holders], [each.scheme for each in holders]

    def has(self, count: int) -> bool:
        if count > len(self._rows):
            self._rows += self._cursor.fetchmany(count - len(self._rows))
        return count <= len(self._rows)

    def peek(self, count: int) -> tuple[Indices, Batch]:
        self.has(count)
        positions, devices, times, *data = zip(*self._rows[:count], strict=True)
        names, schemes = (list(map(column.__getitem__, devices)) for column in (self._names, self._schemes))
        return np.array(positions), Batch(names, schemes, *map(Strings, data)).received_at(list(times))

    def skip(self, count: int) -> None:
        del self._rows[:count]


class Spool:
    def __init__(self, holders: Mapping[str, Holder]) -> None:
        self._holders, self._numbers = list(holders.values()), {name: n for n, name in enumerate(holders)}
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(_SCHEMA)
        self.entries = 0

    def add(self, lines: Lines, parts: Indices, times: Indices) -> None:
        """With a number for each record's group, and its time."""
        positions, batch = self.entries + np.arange(len(lines)), lines.batch
        numbers = (column.tolist() for column in (positions[lines.has_record], lines.numbers, parts))
        devices, data = map(self._numbers.__getitem__, batch.devices), (column.strings() for column in batch.data)
        rows = zip(*numbers, devices, times.tolist(), *data, strict=True)
        self._database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        rejected = (json.dumps(Outcome.of(line)) for line in lines.rejected)
        others = zip(positions[~lines.has_record].tolist(), rejected, strict=True)
        self._database.executemany("INSERT INTO left_out VALUES (?, 0, ?)", others)
        self.entries += len(lines)

    def copies(self) -> Reader:
        """The records that share their device and nonce with another, such copies side by side in their order."""
        shared = "SELECT device, nonce FROM records GROUP BY device, nonce HAVING count(*) > 1"
        query = f"SELECT {_COLUMNS} FROM records WHERE (device, nonce) IN ({shared}) ORDER BY device, nonce, position"
        return Reader(self._database.execute(query), self._holders)

    def by_group(self, only: int | None = None) -> Reader:
        """The records that are not yet left out, by group, device and time; or those of one group."""
        kept = "position NOT IN (SELECT position FROM left_out)" + ("" if only is None else f" AND part = {only:d}")
        query = f"SELECT {_COLUMNS} FROM records WHERE {kept} ORDER BY part, device, time, position"
        return Reader(self._database.execute(query), self._holders)

    def leave_out(self, positions: Indices, *, repeated: bool) -> None:
        """For being repeated, or else for a wrong tag."""
        self._database.executemany(
            "INSERT INTO left_out VALUES (?, ?, NULL)", zip(positions.tolist(), repeat(repeated))
        )

    def _outcomes(self, rows: Iterable[tuple[int, int, int | None, str | None]]) -> Iterator[Outcome]:
        types = [outcome_type(holder.scheme) for holder in self._holders]
        for number, device, repeated, rejected in rows:
            if rejected:
                yield Outcome(*json.loads(rejected))
            else:
                yield types[device](number, self._holders[device].device, repeated != 0, repeated=repeated == 1)

    def __len__(self) -> int:
        return self.entries

    def __iter__(self) -> Iterator[Outcome]:
        """The outcome of every entry, in order."""
        query = """
            SELECT position, number, device, repeated, rejected FROM records LEFT JOIN left_out USING (position)
            UNION ALL SELECT position, 0, 0, 0, rejected FROM left_out WHERE rejected NOT NULL ORDER BY position"""
        return self._outcomes(row[1:] for row in self._database.execute(query))
