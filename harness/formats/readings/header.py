"""Which columns of a table hold the device, the time and each field."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence, Set
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cached_property
from typing import NamedTuple

from harness.formats.layout import Packing, column_key
from harness.formats.readings import cells
from harness.formats.readings.options import Conventions
from harness.support.names import quoted, suggestion

DEVICE_NAMES = ("device", "deviceid", "devicename", "meter", "meterid", "sensor", "sensorid")
TIME_NAMES = ("timestamp", "datetime", "time", "date")
_UNIT = re.compile(r"[(\[][^(\[]*[)\]]$")
_WORD = re.compile(r"\W*[^\W\d]")
_OFFSET = re.compile(r"(?:UTC|GMT) ?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?[)\]]?$")
_MOST_LISTED = 40  # headers
_MOST_JOINED = 6  # columns, from the year to the second


def column_keys(row: Sequence[str], wanted: Set[str] = frozenset()) -> list[str]:
    """Brackets at the end hold a unit, unless only they give a wanted key, as in `wave[0]`."""
    bare = [column_key(_UNIT.sub("", cell[:200])) for cell in row]
    if not (absent := wanted - set(bare)):
        return bare
    return [whole if (whole := column_key(cell[:200])) in absent else key for cell, key in zip(row, bare, strict=True)]


class Chosen(NamedTuple):
    """Positions in the header."""

    fields: dict[str, int]
    device: int | None
    time: list[int]  # whose cells are joined
    zone: tzinfo  # of times without an offset
    where: list[int]  # for each condition
    spare: list[int]  # that may hold a time, if the user did not say where that is


class Header:
    """Raises ValueError, with the remedy, where a column is absent or not the only one of its name."""

    def __init__(self, row: Sequence[str], packing: Packing, conventions: Conventions, place: str = "") -> None:
        self._row, self._packing, self._conventions, self._place = row, packing, conventions, place
        self._fields = {column_key(field.name): field.name for field in packing.fields}
        self._said = {column_key(name): header for name, header in conventions.columns.items()}
        self.keys = column_keys(row, self._fields.keys() - self._said.keys())

    @cached_property
    def labels(self) -> list[str]:
        """A name for each column. Those that share a header, or have none, are numbered: `Usage#2`."""
        names = list(map(cells.label, self._row))
        total, so_far, labels = Counter(names), Counter[str](), []
        for name in names:
            so_far[name] += 1
            labels.append(name if name and total[name] == 1 else f"{name}#{so_far[name]}")
        return labels

    def _matches(self, written: str) -> list[int]:
        """The columns with this header as it is written, or else leaving case and punctuation aside."""
        if (name := cells.label(written.strip())) in self.labels:
            return [self.labels.index(name)]
        key = column_key(name)
        return [at for at, cell in enumerate(self._row) if key and column_key(cell[:200]) == key]

    def _parts(self, written: str, most: int = _MOST_JOINED) -> list[str]:
        """`A+B` taken apart, where a header may have a plus sign of its own."""
        if most > 1 and cells.label(written) not in self.labels:
            for plus in re.finditer(r"\+", written):
                if self._matches(first := written[: plus.start()]):
                    parts = [first, *self._parts(written[plus.end() :], most - 1)]
                    if self._matches(parts[-1]) or not self._matches(written):
                        return parts
        return [written]

    def likeness(self, line: int) -> tuple[int, ...]:
        """Highest for a file's header. If no row has all the columns, that is the last with the most words."""
        named = [part for header in self._said.values() if header for part in self._parts(header)]
        named += [header for header, _ in self._conventions.where]
        keys, unnamed = set(self.keys), self._fields.keys() - self._said.keys()
        found = len(unnamed & keys) + sum(bool(self._matches(header)) for header in named)
        known = [not keys.isdisjoint(names) for names in (DEVICE_NAMES, TIME_NAMES)]
        words = sum(bool(_WORD.match(cell)) for cell in self._row) if found < len(unnamed) + len(named) else 0
        return (
            found,
            len(self._row) > 1 and known[0],
            len(self._row) > 1 and known[1],
            len(self._row) > 1,
            words,
            words and line,
        )

    def flag(self, name: str, *positions: int) -> str:
        """The option that picks these columns, as a shell takes it."""
        header = "+".join(self.labels[at] for at in positions) or "HEADER"
        return f"--column {shlex.quote(f'{name}={header}') if header.isprintable() else quoted(f'{name}={header}')}"

    def _absent(self, what: str, remedy: str) -> ValueError:
        more = len(self._row) - _MOST_LISTED
        listed = ", ".join(map(quoted, self.labels[:_MOST_LISTED])) + (f" and {more} more" if more > 0 else "")
        return ValueError(f"there is no column {what}; {self._place} has {listed}; {remedy}")

    def _only(self, found: Sequence[int], name: str, remedy: str) -> int:
        if len(found) > 1:
            either = " or ".join(quoted(self.labels[at]) for at in found[:_MOST_LISTED])
            raise ValueError(f"{self._place} has two columns called {name}; {remedy} {either}")
        return found[0]

    def _named(self, written: str, flag: str) -> int:
        if not (found := self._matches(written)):
            raise self._absent(quoted(written), f"correct {flag}{suggestion(written, self.labels)}")
        return self._only(found, written, f"for {flag}, write")

    def _claim(self, free: list[str], role: str, *keys: str) -> list[int]:
        """The column with the first of the keys that there is, which is then no longer free."""
        for key in keys:
            if found := [at for at, each in enumerate(free) if each == key]:
                free[position := self._only(found, key, f"pass {self.flag(role)} with")] = ""
                return [position]
        return []

    def _zone(self, time: list[int]) -> tzinfo:
        """The user's, or else that of a header such as `Date Time, GMT-07:00`."""
        found = next(filter(None, (_OFFSET.search(self._row[at]) for at in time)), None)
        if self._conventions.zone or not found:
            return self._conventions.zone or UTC
        return timezone(int(f"{found[1]}1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))

    @cached_property
    def chosen(self) -> Chosen:
        for name in self._conventions.columns:
            if column_key(name) not in {*self._fields, "device", "time"}:
                names = ", ".join(f"{each.name}[N]" if each.count else each.name for each in self._packing.layout)
                raise ValueError(f"--column takes device, time or a field ({names}), not {quoted(name)}")
        free, said, fields = list(self.keys), dict(self._said), {}
        for key, name in self._fields.items():
            found = [self._named(said.pop(key), f"--column {name}")] if key in said else self._claim(free, name, key)
            if not found:
                raise self._absent(name, f"pass {self.flag(name)}")
            fields[name] = found[0]
        parts = {role: self._parts(header) if role == "time" else [header] for role, header in said.items()}
        roles = {role: [self._named(part, f"--column {role}") for part in parts[role] if part] for role in parts}
        for position in [*fields.values(), *(at for each in roles.values() for at in each)]:
            free[position] = ""
        device = roles["device"] if "device" in roles else self._claim(free, "device", *DEVICE_NAMES)
        if not device and self._conventions.device is None:
            raise self._absent("device and no --device", f"pass {self.flag('device')}, or --device ID for all rows")
        if device and self._conventions.device is not None:
            raise ValueError("it names its devices, so --device cannot apply; `--column device=` ignores those names")
        if "time" in roles:
            time = roles["time"]
        elif {"date", "time"} <= set(free) and not {"timestamp", "datetime"} & set(free):
            time = self._claim(free, "time", "date") + self._claim(free, "time", "time")
        else:
            time = self._claim(free, "time", *TIME_NAMES)
        if self._packing.needs_time and not time:
            raise self._absent("time, which the analysis needs", f"pass {self.flag('time')}")
        used = {*fields.values(), *device, *time}
        spare = [] if "time" in roles else [at for at in range(len(self._row)) if at not in used]
        where = [self._named(header, "--where") for header, _ in self._conventions.where]
        return Chosen(fields, device[0] if device else None, time, self._zone(time), where, spare)
