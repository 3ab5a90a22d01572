"""Readings in a table: a column for the device, one for the time and one for each field."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from harness.formats import readings_cells as cells
from harness.formats.analysis import TIME_BYTES
from harness.formats.jsonl import device_name
from harness.formats.keys import Holder
from harness.formats.layout import Packing, column_key
from harness.formats.lines import Line
from harness.formats.records import parse_message
from harness.formats.text import Origin
from harness.support.errors import UserError
from harness.support.names import look_up, quoted

T = TypeVar("T")

DEVICE_NAMES = ("device", "deviceid", "devicename", "meter", "meterid", "sensor", "sensorid")
TIME_NAMES = ("timestamp", "datetime", "time", "date")
_MARKS: dict[str, cells.Mark] = {"point": ".", "comma": ","}
_ORDERS: dict[str, cells.DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_UNIT = re.compile(r"[(\[][^(\[]*[)\]]$")


class Reading(NamedTuple):
    device: str
    time: int | None  # Unix seconds
    message: bytes
    line: int = 0

    @property
    def ad(self) -> bytes:
        return b"" if self.time is None else self.time.to_bytes(TIME_BYTES, "big")


@dataclass(frozen=True)
class Conventions:
    """What the user says about a file that leaves it open."""

    decimal: cells.Mark | None = None
    dates: cells.DateOrder | None = None
    zone: tzinfo = UTC  # of times without an offset
    device: str | None = None  # of a file without that column

    @staticmethod
    def named(decimal: str | None, dates: str | None, zone: str | None, device: str | None) -> "Conventions":
        try:
            local = UTC if zone in (None, "UTC") else ZoneInfo(str(zone))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise UserError(f"unknown time zone {quoted(zone)}; write one such as Europe/Berlin") from None
        return Conventions(
            None if decimal is None else look_up("decimal mark", decimal, _MARKS),
            None if dates is None else look_up("order of dates", dates, _ORDERS),
            local,
            device,
        )


@dataclass
class Evidence:
    """What cells have shown about the conventions. It carries over between the pieces of a long table."""

    marks: defaultdict[str, set[cells.Mark]] = field(default_factory=lambda: defaultdict(set))
    orders: set[cells.DateOrder] = field(default_factory=set)
    decided: dict[str | None, str] = field(default_factory=dict)  # the mark by field, and the order under None


class Sheet(NamedTuple):
    """Cells of text under a header."""

    header: Sequence[str]
    rows: Callable[[], Iterable[tuple[int, Sequence[str]]]]  # each with its number, and no shorter than the header
    header_place: str = "the header"
    between_commas: bool = False


def column_keys(row: Sequence[str]) -> list[str]:
    return [column_key(_UNIT.sub("", cell[:200])) for cell in row]


def _only(found: set[T]) -> T | None:
    return next(iter(found)) if len(found) == 1 else None


class _Table:
    """Raises ValueError for what is wrong with the file as a whole."""

    def __init__(self, sheet: Sheet, analysis: Packing, conventions: Conventions, seen: Evidence) -> None:
        self._sheet, self._header, self._analysis, self._conventions = sheet, sheet.header, analysis, conventions
        self._find_columns()
        self._find_conventions(seen)

    def _find_columns(self) -> None:
        keys = column_keys(self._header)

        def claim(*names: str) -> int | None:
            for name in names:
                if keys.count(name) > 1:
                    raise ValueError(f"{self._sheet.header_place} has two columns called {name}")
                if name in keys:
                    keys[position := keys.index(name)] = ""
                    return position
            return None

        def missing(name: str, remedy: str = "") -> ValueError:
            found = quoted(", ".join(self._header))
            return ValueError(f"there is no column {name}{remedy}; {self._sheet.header_place} has {found}")

        self._fields = {}
        for name in self._analysis.columns:
            if (position := claim(column_key(name))) is None:
                raise missing(name)
            self._fields[name] = position
        self._device = claim(*DEVICE_NAMES)
        if self._device is None and self._conventions.device is None:
            raise missing("device", " and no --device")
        if self._device is not None and self._conventions.device is not None:
            raise ValueError("it names its devices, so --device cannot apply")
        apart = "date" in keys and "time" in keys and keys.count("timestamp") + keys.count("datetime") == 0
        times = [claim("date"), claim("time")] if apart else [claim(*TIME_NAMES)]
        self._time = [position for position in times if position is not None]
        if self._analysis.needs_time and not self._time:
            raise missing("time", ", which windows need")

    def _find_conventions(self, seen: Evidence) -> None:
        """One cell such as 0,5 or 31/01/2026 decides for its column. Decimal marks also carry over between columns."""
        marks, times = seen.marks, set()
        for _, row in self._sheet.rows():
            times.add(self._time_cell(row))
            for name, position in self._fields.items():
                if not (cell := row[position]).isdecimal() and len(possible := cells.marks_of(cell)) == 1:
                    marks[name].add(possible[0])
        anywhere: set[cells.Mark] = set().union(*marks.values())
        self._marks = {name: self._conventions.decimal or _only(marks[name] or anywhere) for name in self._fields}
        self._plain = self._sheet.between_commas and not anywhere  # a point between commas is a decimal point
        seen.orders |= {found[0] for found in map(cells.orders_of, times) if len(found) == 1}
        order = self._conventions.dates or _only(seen.orders)
        for column, choice in [*self._marks.items(), (None, order)]:
            if seen.decided.get(column, choice) != choice:
                what = f"decimal marks in {column}" if column else "orders of day and month"
                raise ValueError(f"it mixes {what}; pass --{'decimal' if column else 'dates'}")
            if choice:
                seen.decided[column] = choice
        with_digits = [cell for cell in times if cell[:1].isdecimal()]
        in_days = all(map(cells.is_spreadsheet_day, with_digits))
        self._parse_time = lru_cache(1 << 16)(
            partial(cells.parse_time, order=order, zone=self._conventions.zone, in_days=in_days)
        )

    def _time_cell(self, row: Sequence[str]) -> str:
        return " ".join(row[position] for position in self._time).strip()

    def parse(self, line: int, row: Sequence[str]) -> Reading:
        if len(row) > len(self._header):
            hint = "; put numbers with commas in quotes" if self._sheet.between_commas else ""
            raise ValueError(f"it has {len(row)} cells, but the header has {len(self._header)}{hint}")
        values = {}
        for name, position in self._fields.items():
            cell = row[position]
            try:
                values[name] = cells.parse_number(
                    cell, self._marks[name] or ("." if self._plain and "." in cell else None)
                )
            except ValueError as error:
                raise type(error)(f"{name}: {error}") from None
        device = self._conventions.device if self._device is None else row[self._device]
        if not device:
            raise ValueError("the device is missing")
        time = self._parse_time(self._time_cell(row)) if self._time else None
        return Reading(device_name(device), time, self._analysis.pack(values), line)


def scan(
    sheet: Sheet, origin: Origin, analysis: Packing, conventions: Conventions, seen: Evidence
) -> list[Reading | Line]:
    """Each row's reading, or why it has none. An ambiguous cell fails the whole file, before any of it is used."""
    try:
        table = _Table(sheet, analysis, conventions, seen)
    except ValueError as error:
        raise UserError(f"{origin}: {error}") from None
    found: list[Reading | Line] = []
    for line, row in sheet.rows():
        try:
            found.append(table.parse(line, row))
        except cells.Ambiguous as error:
            raise UserError(f"{origin.at(line)}: {error}") from None
        except ValueError as error:
            found.append(Line(line, None, None, str(error)))
    return found


def as_message(reading: Reading | Line, holders: Mapping[str, Holder]) -> Line:
    """What `message_lines` gives for the same reading in a messages file."""
    if isinstance(reading, Line):
        return reading
    fields = {"device": reading.device, "ad": reading.ad.hex(), "message": reading.message.hex()}
    try:
        return Line(reading.line, reading.device, parse_message(fields, holders, "aead"), needs_nonce=True)
    except ValueError as error:
        return Line(reading.line, reading.device, None, str(error))
