"""What the cells of a table show about how its numbers and times are to be read, and whether a time was overlooked."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import lru_cache, partial
from itertools import islice
from typing import TypeVar

from harness.formats.readings import cells, columns, timestamps
from harness.formats.readings.header import Header
from harness.formats.readings.options import Conventions
from harness.support.names import quoted

T = TypeVar("T")

_YEAR, _MONTH, _DAY = r"(19[7-9]\d|20\d\d)", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_HOUR, _MINUTE = r"([01]\d|2[0-4])", r"[0-5]\d"
# Numbers that would pass for Unix seconds, though long ago or far ahead, and what else they may be.
_RIVALS = {
    rf"{_YEAR}{_MONTH}{_DAY}{_HOUR}": "a date and an hour, %Y%m%d%H",
    rf"[23]\d{_MONTH}{_DAY}{_HOUR}{_MINUTE}": "a date and a clock, %y%m%d%H%M",
    rf"({_DAY}|[1-9]){_MONTH}{_YEAR}": "a date, %d%m%Y",
    rf"({_MONTH}|[1-9]){_DAY}{_YEAR}": "a date, %m%d%Y",
    rf"{_YEAR}[0-3]\d\d": "a date, %Y%j",
    rf"{_YEAR}[.]?{_MONTH}": "a date without a day, %Y%m",
    rf"\d\d{_MONTH}{_DAY}": "a date, %y%m%d",
    rf"{_DAY}{_MONTH}[1-3]\d": "a date, %d%m%y",
    _YEAR: "a date without a month, %Y",
    rf"({_HOUR}|\d)[.,]({_MINUTE}|[1-5])": "a clock without a date, %H.%M",
}
_BARE = re.compile(r"([0-9]+)(?:[.,][0-9]+)?")
_SHORT_DATE = re.compile(r"(\d\d)[-/.](\d\d)[-/.](\d\d)(?!\d)")
_SPAN = re.compile(r"[ T](\d\d?):\d\d ?-(\d\d?):\d\d$")
_CLOCK = re.compile(r"(?<![\d:+-])\d\d?:\d\d|^\d\d?[.h][0-5]\d(\.[0-5]\d)?$|^\d\d? ?[ap]m$", re.IGNORECASE)
_AFTER_MIDNIGHT = re.compile(r"[ T](?!0?0:00(:00)?([.,]0+)?(?![:.,\d]))\d\d?:\d\d|^\d{9}|^\d{5}[.,]0*[1-9]|^\d{8}[T ]")
_TIME_WORD = re.compile(
    "time|date|datum|zeit|stamp|epoch|unix|fecha|tijd|utc|^(ts|t|dt|day|when)$|(ed|read)at$|(chang|updat|receiv)ed$"
)
_CLOCK_WORD = re.compile("(start|begin|end|from|local|utc|read|reading)time|time(start|from|ofday|utc|local)|^uhrzeit$")
_HOUR_WORD = re.compile("^(start|end)?(hour|hr|hh|he|hhmm|stunde|uur|heure|hora|ora|period|interval|slot)|period$")
_SAMPLE = 20  # cells of a column


def _only(found: set[T]) -> T | None:
    return next(iter(found)) if len(found) == 1 else None


@lru_cache(1 << 15)
def _clues(cell: str) -> tuple[str, ...]:
    if bare := _BARE.fullmatch(cell):
        if timestamps.orders_of(cell):
            return ("date",)
        kind = "day" if timestamps.is_spreadsheet_day(cell) else "small" if len(bare[1]) < 9 else "unix"
        return "number", kind, *(rival for pattern, rival in _RIVALS.items() if re.fullmatch(pattern, cell))
    if not (orders := timestamps.orders_of(cell)):
        return ()
    return ("date", f"{'dotted ' * timestamps.is_dotted(cell)}{orders[0]}") if len(orders) == 1 else ("date",)


@dataclass
class Evidence:
    """One cell such as 0,5 or 31/01/2026 decides for its column. It carries over between the pieces of a table."""

    conventions: Conventions
    _marks: defaultdict[str, set[cells.Mark]] = field(default_factory=lambda: defaultdict(set))
    _counts: Counter[str] = field(default_factory=Counter)  # of `_clues`
    _examples: dict[str, str] = field(default_factory=dict)  # for the same
    _short_dates: set[tuple[str, ...]] = field(default_factory=set)  # the numbers of 26-01-15
    _spans: set[tuple[int, int]] = field(default_factory=set)  # the hours of 08:00-09:00
    _decided: dict[str, str] = field(default_factory=dict)

    def see_numbers(self, name: str, column: columns.Column) -> None:
        self._marks[name] |= columns.marks_in(column)

    def see_times(self, column: columns.Column) -> None:
        if self.conventions.time_format:
            return
        times = list(columns.telling_times(column))
        for clues, count in Counter(map(_clues, times)).items():
            self._counts.update(dict.fromkeys(clues, count))
        for clue in self._counts.keys() - self._examples.keys():
            self._examples[clue] = next(cell for cell in times if clue in _clues(cell))
        self._short_dates |= {found.groups() for found in map(_SHORT_DATE.match, times) if found}
        self._spans |= {(int(found[1]), int(found[2])) for found in map(_SPAN.search, times) if found}

    def _decide(self, choice: T, what: str, flag: str) -> T:
        if self._decided.get(what, choice) != choice:
            raise ValueError(f"it mixes {what}; pass {flag}")
        if choice:
            self._decided[what] = str(choice)
        return choice

    @property
    def has_marks(self) -> bool:
        return any(self._marks.values())

    def marks(self, names: Iterable[str]) -> dict[str, cells.Mark | None]:
        """By field. A column without a telling cell follows the others."""
        anywhere: set[cells.Mark] = set().union(*self._marks.values())
        found = {name: self.conventions.decimal or _only(self._marks[name] or anywhere) for name in names}
        return {name: self._decide(mark, f"decimal marks in {name}", "--decimal") for name, mark in found.items()}

    def _refuse_lookalikes(self) -> None:
        rival = max(_RIVALS.values(), key=self._counts.__getitem__)
        as_seconds = self._counts["unix"] or not self._counts["date"]  # among dates, a small number is a day or a fault
        if as_seconds and 2 * self._counts[rival] >= self._counts["number"] > 0:
            meaning, pattern = rival.split(", ")
            remedy = f"--time-format {pattern}" if "y" in pattern.lower() else "--column time=DATE+CLOCK --time-format"
            doubt = f"the time {self._examples[rival]} may be {meaning}"
            raise ValueError(f"{doubt}; pass {remedy}, or --time-format {timestamps.UNIX} for Unix seconds")
        firsts, middles, lasts = ({date[at] for date in self._short_dates} for at in range(3))
        recent = all(first.startswith("2") for first in firsts)
        if recent and len(lasts) > max(len(firsts), len(middles)) and not self.conventions.dates:  # days vary most
            raise ValueError(f"its dates may start with the year 20{min(firsts)}; pass --time-format, or --dates dmy")
        if len({end for _, end in self._spans}) > 2 and all((end - start) % 24 < 2 for start, end in self._spans):
            raise ValueError("its dates have a start and an end, as in 08:00-09:00; keep only one in the column")

    def time_reader(self, zone: tzinfo) -> Callable[[str], int]:
        said, counts = self.conventions, self._counts
        if said.time_format:
            return partial(timestamps.parse_formatted, pattern=said.time_format, zone=zone)
        self._refuse_lookalikes()
        both: tuple[timestamps.DateOrder, ...] = ("dmy", "mdy")
        dotted = {order for order in both if counts[f"dotted {order}"]}
        order = said.dates or _only({order for order in both if counts[order]})
        return partial(
            timestamps.parse_time,
            order=self._decide(order, "orders of day and month", "--dates"),
            zone=zone,
            dotted=said.dates or _only(dotted or {both[0]}),  # few who write dots put the month first
            in_days=counts["date"] > 0 or counts["day"] > 9 * counts["small"],
        )


def _mostly(sample: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(map(bool, map(test, sample))) > len(sample)


def _is_moment(cell: str) -> bool:
    """A date that could hardly be anything else, such as a version."""
    compact = re.fullmatch(rf"{_YEAR}{_MONTH}{_DAY}({_HOUR}({_MINUTE}){{0,2}})?", cell)
    return bool(compact or (re.search(r"\d{4}\D|\D\d{4}|[/:]", cell) and timestamps.orders_of(cell)))


def _is_stamp(cell: str) -> bool:
    return bool(re.fullmatch(r"[12]\d{7}(\d\d\d*)?([.,]\d+)?", cell) or timestamps.is_spreadsheet_day(cell))


class Spare:
    """The columns that nothing is read from, judged by their first cells."""

    def __init__(self, header: Header, column: Callable[[int], Sequence[str]]) -> None:
        chosen = header.chosen
        self._header, self._time = header, chosen.time
        self._dates, self._moments, self._clocks, self._hours = (list[int]() for _ in range(4))
        self._telling = False  # whether the name of the first clock says that it belongs to the date
        for at in chosen.spare:
            key, sample = header.keys[at], list(islice(filter(None, column(at)), _SAMPLE))
            if _mostly(sample, _is_moment) or (
                _TIME_WORD.search(key) and _mostly(sample, lambda cell: _is_stamp(cell) or timestamps.orders_of(cell))
            ):
                self._dates.append(at)
                self._moments += [at] * any(map(_AFTER_MIDNIGHT.search, sample))
            elif _mostly(sample, lambda cell: _CLOCK.search(cell) and (":" in cell or not _BARE.fullmatch(cell))):
                self._clocks.append(at)
            elif (_HOUR_WORD.search(key) or _CLOCK_WORD.search(key)) and _mostly(sample, _BARE.fullmatch):
                self._hours.append(at)
            if at in self._clocks[:1] and (_CLOCK_WORD.search(key) or _HOUR_WORD.search(key)):
                self._telling = bool(re.search("[1-9]", "".join(sample)))
        parts = [key for key in ("year", "month", "day", "hour", "minute") if key in header.keys]
        self._parts = [at for key in parts if (at := header.keys.index(key)) in chosen.spare]

    def check(self, times: Sequence[str], repeats: bool) -> None:
        """Raises ValueError if the rows would lose their time, or their time of day."""
        flag = self._header.flag
        if not self._time:
            if found := self._dates[:1] or (self._parts if len(self._parts) > 2 else []):
                clock = [] if len(found) > 1 else (self._clocks + self._hours)[:1]
                remedy = f"pass {flag('time', *found, *clock)}, or `--column time=` for records without a time"
                raise ValueError(f"{quoted(self._header.labels[found[0]])} seems to hold times; {remedy}")
            return
        others = self._clocks + self._hours + self._moments
        doubt = repeats or (self._telling and ":" not in "".join(times))
        if others and doubt and any(times) and not any(map(_AFTER_MIDNIGHT.search, times)):
            choices = [flag("time", *([] if at in self._dates else self._time), at) for at in others[:3]]
            date = quoted(self._header.labels[self._time[0]])
            remedy = f"pass {' or '.join(choices)}, or {flag('time', *self._time)} if that is right"
            raise ValueError(f"{date} alone would put every reading at midnight; {remedy}")
