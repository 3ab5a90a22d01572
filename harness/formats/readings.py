"""Readings in a table: a column for the device, one for the time and one for each field."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from decimal import Decimal
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from harness.formats import readings_cells as cells
from harness.formats import readings_columns as columns
from harness.formats.analysis import TIME_BYTES
from harness.formats.jsonl import device_name
from harness.formats.keys import Holder, device_scheme
from harness.formats.layout import Field, Packing, column_key
from harness.formats.lines import Line, Lines
from harness.formats.objects import tables
from harness.formats.text import Origin
from harness.support.errors import UserError
from harness.support.names import look_up, quoted
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.packing import ByteMatrix, Indices
from mpc_programs.pipeline.records import Batch, numbered

T = TypeVar("T")

DEVICE_NAMES = ("device", "deviceid", "devicename", "meter", "meterid", "sensor", "sensorid")
TIME_NAMES = ("timestamp", "datetime", "time", "date")
_MARKS: dict[str, cells.Mark] = {"point": ".", "comma": ","}
_ORDERS: dict[str, cells.DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_UNIT = re.compile(r"[(\[][^(\[]*[)\]]$")
_REMEMBERED = 1 << 15  # cells

_Faults: TypeAlias = dict[int, ValueError]  # by the position of a row


class Reading(NamedTuple):
    device: str
    time: int | None  # Unix seconds
    message: bytes
    line: int = 0

    @property
    def ad(self) -> bytes:
        return b"" if self.time is None else self.time.to_bytes(TIME_BYTES, "big")


@dataclass(frozen=True, eq=False)
class Readings:
    """Consecutive rows of a table."""

    numbers: Indices  # of the good rows, to which the next three belong
    devices: list[str]
    times: Indices | None
    messages: ByteMatrix
    rejected: list[Line]

    def __iter__(self) -> Iterator[Reading]:
        times = [None] * len(self.devices) if self.times is None else self.times.tolist()
        return map(Reading, self.devices, times, map(bytes, self.messages), self.numbers.tolist())

    def as_messages(self, holders: Mapping[str, Holder]) -> Lines:
        """What `message_lines` gives for the same readings in a messages file."""
        count = len(self.devices)
        ad = np.zeros((count, 0), np.uint8) if self.times is None else self.times.astype(f">u{TIME_BYTES}")[:, None]
        schemes, nonce_sizes, reasons = {}, {}, {}
        for device in set(self.devices):
            try:
                scheme = device_scheme(holders, device, "aead")
                scheme.check_lengths(scheme.nonce_bytes, ad.nbytes // count, self.messages.shape[1])
                schemes[device], nonce_sizes[device] = scheme.name, scheme.nonce_bytes
            except ValueError as error:
                schemes[device], nonce_sizes[device], reasons[device] = "", 0, str(error)
        sizes = np.fromiter(map(nonce_sizes.__getitem__, self.devices), np.int64, count)
        nonces = Strings.packed(bytes(int(sizes.sum())), sizes)
        data = map(Strings.of_rows, (ad.view(np.uint8), self.messages, self.messages[:, :0]))
        batch = Batch(self.devices, list(map(schemes.__getitem__, self.devices)), nonces, *data)
        refused = {at: reasons[device] for at, device in enumerate(self.devices) if device in reasons}
        return Lines.by_number(self.numbers, batch, self.rejected).refusing(refused)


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


class Rows(NamedTuple):
    """Consecutive rows of a sheet, none of them empty."""

    numbers: Indices
    column: Callable[[int], Sequence[str]]  # the tidy cells under a position of the header
    too_long: Mapping[int, int] = {}  # by position, how many cells a row has that is longer than the header


class Sheet(NamedTuple):
    """Cells of text under a header."""

    header: Sequence[str]
    pieces: Iterable[Rows]
    header_place: str = "the header"
    between_commas: bool = False


def column_keys(row: Sequence[str]) -> list[str]:
    return [column_key(_UNIT.sub("", cell[:200])) for cell in row]


def _only(found: set[T]) -> T | None:
    return next(iter(found)) if len(found) == 1 else None


def _remembered(convert: Callable[[str], T]) -> Callable[[str], T | ValueError]:
    """Converts each distinct cell once, and returns what would be raised."""

    @lru_cache(_REMEMBERED, typed=True)
    def outcome(cell: str) -> T | ValueError:
        try:
            return convert(cell)
        except ValueError as error:
            return type(error)(str(error))  # without the frames that it refers to

    return outcome


def _blame(which: Indices, errors: Mapping[int, ValueError], faults: _Faults) -> None:
    """Gives the errors of distinct cells to the rows that have those cells, and no fault yet."""
    for at in np.flatnonzero(np.isin(which, list(errors))).tolist():
        faults.setdefault(at, errors[which[at]])


class _Piece(NamedTuple):
    """What is kept of `Rows` until the conventions are known. Devices and times repeat, and are kept once."""

    numbers: Indices
    too_long: Mapping[int, int]
    fields: list[columns.Column]
    devices: list[str]
    device: Indices
    times: columns.Column
    time: Indices


class _Table:
    """Raises ValueError for what is wrong with the file as a whole."""

    def __init__(self, sheet: Sheet, analysis: Packing, conventions: Conventions, seen: Evidence) -> None:
        self._sheet, self._header, self._analysis, self._conventions = sheet, sheet.header, analysis, conventions
        self._name_of = _remembered(device_name)
        self._find_columns()
        self._pieces = deque(map(self._kept, sheet.pieces))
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
        for name in (each.name for each in self._analysis.fields):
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

    def _kept(self, rows: Rows) -> _Piece:
        fields = [columns.Column(rows.column(position)) for position in self._fields.values()]
        given = [self._conventions.device or ""] * len(rows.numbers)
        devices, device = numbered(given if self._device is None else rows.column(self._device))
        parts = [rows.column(position) for position in self._time]
        joined = parts[0] if len(parts) == 1 else list(map(str.strip, map(" ".join, zip(*parts, strict=True))))
        times, time = numbered(joined)
        return _Piece(rows.numbers, rows.too_long, fields, devices, device, columns.Column(times), time)

    def _find_conventions(self, seen: Evidence) -> None:
        """One cell such as 0,5 or 31/01/2026 decides for its column. Decimal marks also carry over between columns."""
        marks, in_days, orders_of = seen.marks, True, lru_cache(_REMEMBERED)(cells.orders_of)
        for piece in self._pieces:
            for name, written in zip(self._fields, piece.fields, strict=True):
                marks[name] |= columns.marks_in(written)
            for _, periods, _, _ in columns.periods(piece.times):
                times = [period.first for period in periods]
                seen.orders |= {found[0] for found in map(orders_of, times) if len(found) == 1}
                in_days = in_days and all(cells.is_spreadsheet_day(cell) for cell in times if cell[:1].isdecimal())
        anywhere: set[cells.Mark] = set().union(*marks.values())
        self._marks = {name: self._conventions.decimal or _only(marks[name] or anywhere) for name in self._fields}
        self._plain = self._sheet.between_commas and not anywhere  # a point between commas is a decimal point
        order = self._conventions.dates or _only(seen.orders)
        for column, choice in [*self._marks.items(), (None, order)]:
            if seen.decided.get(column, choice) != choice:
                what = f"decimal marks in {column}" if column else "orders of day and month"
                raise ValueError(f"it mixes {what}; pass --{'decimal' if column else 'dates'}")
            if choice:
                seen.decided[column] = choice
        self._time_of = _remembered(
            partial(cells.parse_time, order=order, zone=self._conventions.zone, in_days=in_days)
        )

    def _numbers(self, column: columns.Column, field: Field, unread: _Faults, unfit: _Faults) -> ByteMatrix:
        def mark_for(cell: str) -> cells.Mark | None:
            return self._marks[field.name] or ("." if self._plain and "." in cell else None)

        number_of = _remembered(lambda cell: cells.parse_number(cell, mark_for(cell)))
        bytes_of = _remembered(lambda written: field.pack(Decimal(written)))
        packed, left = columns.pack_numbers(column, field, mark_for)
        for at, cell in zip(left.tolist(), column.cells_at(left), strict=True):
            if isinstance(number := number_of(cell), ValueError):
                unread.setdefault(at, type(number)(f"{field.name}: {number}"))
            elif isinstance(found := bytes_of(str(number)), ValueError):
                unfit.setdefault(at, found)
            else:
                packed[at] = tuple(found)
        return packed

    def _times(self, piece: _Piece, unread: _Faults) -> Indices:
        times, errors = columns.parse_times(piece.times, self._time_of), {}
        left = np.flatnonzero(times == columns.NO_TIME)
        for at, found in zip(left.tolist(), map(self._time_of, piece.times.cells_at(left)), strict=True):
            if isinstance(found, ValueError):
                errors[at] = found
            else:
                times[at] = found
        _blame(piece.time, errors, unread)
        return times[piece.time]

    def _devices(self, piece: _Piece, unread: _Faults, misnamed: _Faults) -> NDArray[np.object_]:
        if "" in piece.devices:
            _blame(piece.device, {piece.devices.index(""): ValueError("the device is missing")}, unread)
        names = [self._name_of(str(cell)) for cell in piece.devices]
        _blame(piece.device, {at: name for at, name in enumerate(names) if isinstance(name, ValueError)}, misnamed)
        return np.array(names, np.object_)[piece.device]

    def readings(self, origin: Origin) -> Iterator[Readings]:
        while self._pieces:
            yield self._parse(self._pieces.popleft(), origin)

    def _parse(self, piece: _Piece, origin: Origin) -> Readings:
        """A row with several faults is rejected for the first cell that cannot be read, or else that does not fit."""
        hint = "; put numbers with commas in quotes" if self._sheet.between_commas else ""
        unread: _Faults = {
            at: ValueError(f"it has {count} cells, but the header has {len(self._header)}{hint}")
            for at, count in piece.too_long.items()
        }
        misnamed: _Faults = {}
        unfit: _Faults = {}
        fields = zip(piece.fields, self._analysis.fields, strict=True)
        messages = self._analysis.message.assembled(
            [self._numbers(column, field, unread, unfit) for column, field in fields]
        )
        devices = self._devices(piece, unread, misnamed)
        times = self._times(piece, unread) if self._time else None
        rejected, faults = [], unfit | misnamed | unread
        for at, error in sorted(faults.items()):
            if isinstance(error, cells.Ambiguous):
                raise UserError(f"{origin.at(int(piece.numbers[at]))}: {error}")
            rejected.append(Line(int(piece.numbers[at]), None, None, str(error)))
        good = np.delete(np.arange(len(piece.numbers)), list(faults))
        return Readings(
            piece.numbers[good],
            devices[good].tolist(),
            None if times is None else times[good],
            messages[good],
            rejected,
        )


def scan(sheet: Sheet, origin: Origin, analysis: Packing, conventions: Conventions, seen: Evidence) -> list[Readings]:
    """Each row's reading, or why it has none. An ambiguous cell fails the whole file, before any of it is used."""
    try:
        table = _Table(sheet, analysis, conventions, seen)
    except ValueError as error:
        raise UserError(f"{origin}: {error}") from None
    return list(table.readings(origin))


def scan_objects(source: object, analysis: Packing, conventions: Conventions) -> Iterator[Readings]:
    """Frames and mappings may never end, so each piece is judged by itself and by those before it."""
    seen = Evidence()
    for header, numbers, table in tables(source):
        pieces = [Rows(numbers, table.__getitem__)] if len(numbers) else []
        yield from scan(Sheet(header, pieces), Origin(), analysis, conventions, seen)
