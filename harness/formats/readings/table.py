"""Turns the rows of a table into readings: first all of them are seen, and then they are converted."""

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from itertools import compress, islice
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from harness.formats.layout import Field, Packing
from harness.formats.lines import Line
from harness.formats.readings import Readings, cells, columns, timestamps
from harness.formats.readings.autumn import Autumn
from harness.formats.readings.clues import Evidence, Spare
from harness.formats.readings.frames import tables
from harness.formats.readings.header import Header
from harness.formats.readings.options import Conventions
from harness.formats.readings.spool import Spool
from harness.formats.readings.summary import Summary
from harness.formats.text import Origin
from harness.support.errors import UserError
from harness.support.names import quoted
from mpc_programs.circuit.ir.packing import ByteMatrix, Indices
from mpc_programs.pipeline.records import numbered

T = TypeVar("T")

_REMEMBERED = 1 << 15  # cells
_MOST_HELD = 16  # pieces of Python's objects, that wait for the rest of a repeated hour
_MOST_VALUES = 8  # that are shown of a column
_MIDNIGHT_BEFORE_A_CLOCK = re.compile(r" 00:00:00(?= \d\d?:)")

_Faults: TypeAlias = dict[int, ValueError]  # by the position of a row


class Rows(NamedTuple):
    """Consecutive rows of a sheet, none of them empty."""

    numbers: Indices
    column: Callable[[int], Sequence[str]]  # the tidy cells under a position of the header
    too_long: Mapping[int, int] = {}  # by position, how many cells a row has that is longer than the header

    def only(self, keep: list[bool]) -> "Rows":
        places = np.cumsum(keep) - 1
        too_long = {int(places[at]): count for at, count in self.too_long.items() if keep[at]}
        return Rows(self.numbers[keep], lambda position: list(compress(self.column(position), keep)), too_long)


class Sheet(NamedTuple):
    """Cells of text under a header."""

    header: Header
    pieces: Iterable[Rows]
    between_commas: bool = False


class _Text(NamedTuple):
    """What is kept of `Rows` until the conventions are known. Devices and times repeat, and are kept once."""

    numbers: Indices
    too_long: Mapping[int, int]
    fields: list[columns.Column]
    devices: list[str]
    device: Indices
    times: columns.Column
    time: Indices


class _Values(NamedTuple):
    """The same rows converted, but for the times in a repeated hour."""

    numbers: Indices
    devices: list[str]
    device: Indices
    times: Indices | None
    messages: ByteMatrix
    skipped: list[int]  # by position, like the next two
    faults: dict[int, str]
    repeated: dict[int, str]  # with the fault, should the row's time stay in doubt


def _remembered(convert: Callable[[str], T]) -> Callable[[str], T | ValueError]:
    """Converts each distinct cell once, and returns what would be raised."""

    @lru_cache(_REMEMBERED, typed=True)
    def outcome(cell: str) -> T | ValueError:
        try:
            return convert(cell)
        except ValueError as error:
            return copy.copy(error)  # without the frames that it refers to

    return outcome


def _blame(which: Indices, errors: Mapping[int, ValueError]) -> _Faults:
    """Gives the errors of distinct cells to the rows that have those cells."""
    return {at: errors[which[at]] for at in np.flatnonzero(np.isin(which, list(errors))).tolist()}


def _compact(names: Sequence[str]) -> tuple[list[str], Indices]:
    distinct, which = numbered(names)
    return distinct, which.astype(np.min_scalar_type(len(distinct)))


def _twins(device: Indices, time: Indices) -> Indices:
    """The positions of two rows with the same device and time, or none."""
    both = device.astype(np.int64) << 32 | time
    ordered = np.sort(both)
    twice = ordered[1:][np.diff(ordered) == 0]
    return np.flatnonzero(both == twice[0])[:2] if len(twice) else twice


class _Converter:
    """Reads cells as the evidence so far says. Raises ValueError if that leaves a doubt about a whole column."""

    def __init__(self, sheet: Sheet, packing: Packing, seen: Evidence, autumn: Autumn) -> None:
        self._sheet, self._packing, self._said, self._autumn = sheet, packing, seen.conventions, autumn
        self._marks = seen.marks(field.name for field in packing.fields)
        self._plain = sheet.between_commas and not seen.has_marks  # a point between commas is a decimal point
        self._time_of = _remembered(seen.time_reader(sheet.header.chosen.zone))
        self._name_of = _remembered(cells.parse_device)
        self._absent = cells.Absent.of(self._said.missing_values)

    def _numbers(self, column: columns.Column, field: Field) -> tuple[ByteMatrix, _Faults, _Faults]:
        """Also the cells that cannot be read, and those that do not fit."""

        def mark_for(cell: str) -> cells.Mark | None:
            return self._marks[field.name] or ("." if self._plain and "." in cell else None)

        number_of = _remembered(lambda cell: self._absent.number(cell, mark_for(cell)))
        bytes_of = _remembered(lambda written: cells.pack(Decimal(written), field, self._said.round))
        packed, left = columns.pack_numbers(column, field, mark_for, self._said.round, self._absent.numbers)
        unread, unfit = {}, {}
        for at, cell in zip(left.tolist(), column.cells_at(left), strict=True):
            if isinstance(number := number_of(cell), ValueError):
                unread[at] = type(number)(f"{field.name}: {number}")
            elif isinstance(found := bytes_of(str(number)), ValueError):
                unfit[at] = found
            else:
                packed[at] = tuple(found)
        return packed, unread, unfit

    def _times(self, text: _Text, devices: list[str]) -> tuple[Indices, _Faults]:
        times, errors = np.full(len(text.times), columns.NO_TIME), {}
        if not self._said.time_format:
            times = columns.parse_times(text.times, self._time_of)
        left = np.flatnonzero(times == columns.NO_TIME)
        for at, found in zip(left.tolist(), map(self._time_of, text.times.cells_at(left)), strict=True):
            if isinstance(found, ValueError):
                errors[at] = found
            times[at] = found.moments[0] if isinstance(found, timestamps.Repeated) else -1 if at in errors else found
        times, faults = times[text.time], _blame(text.time, errors)
        if self._said.zone:
            self._autumn.follow(devices, text.device[times >= 0], times[times >= 0])
        for at, error in faults.items():
            if isinstance(error, timestamps.Repeated):  # even a row without a value keeps its place in the order
                self._autumn.add(devices[text.device[at]], int(text.numbers[at]), *error.moments)
        return times, faults

    def convert(self, text: _Text, origin: Origin) -> _Values:
        """A row with several faults is rejected for the first cell that cannot be read, or else that does not fit."""
        packed, unread, unfit = zip(*map(self._numbers, text.fields, self._packing.fields), strict=True)
        names = [self._name_of(str(cell)) for cell in text.devices]
        devices = [name if isinstance(name, str) else "" for name in names]
        misnamed = _blame(text.device, {at: name for at, name in enumerate(names) if isinstance(name, ValueError)})
        if self._said.skip_missing and self._said.device is None:
            nameless = {at: cells.Missing() for at, name in enumerate(devices) if cells.is_marker(name) and name}
            misnamed |= _blame(text.device, nameless)
        times, untimed = self._times(text, devices) if len(text.times) else (None, {})
        repeated = {at: str(untimed.pop(at)) for at in list(untimed) if isinstance(untimed[at], timestamps.Repeated)}
        hint = "; put numbers with commas in quotes" if self._sheet.between_commas else ""
        width = len(self._sheet.header.keys)
        faults = {at: f"it has {count} cells, but the header has {width}{hint}" for at, count in text.too_long.items()}
        no_device = {at: error for at, error in misnamed.items() if isinstance(error, cells.Missing)}
        errors = [pair for each in (*unread, no_device, untimed, misnamed, *unfit) for pair in each.items()]
        missing = {at for at, error in errors if isinstance(error, cells.Missing)} - faults.keys()
        skipped, ambiguous = missing if self._said.skip_missing else set(), []
        for at, error in errors:
            if at not in faults and at not in skipped:
                faults[at] = f"{error}{'; --missing skip leaves such rows out' * isinstance(error, cells.Missing)}"
                ambiguous += [at] * isinstance(error, cells.Ambiguous)
        if ambiguous:
            raise UserError(f"{origin.at(int(text.numbers[min(ambiguous)]))}: {faults[min(ambiguous)]}")
        repeated = {at: fault for at, fault in repeated.items() if at not in faults and at not in skipped}
        messages = self._packing.message.assembled(packed)
        return _Values(text.numbers, devices, text.device, times, messages, list(skipped), faults, repeated)


class Table:
    """One input. Its `summary` is complete once all its readings have been taken."""

    def __init__(self, origin: Origin, packing: Packing, conventions: Conventions) -> None:
        self.origin, self.packing, self.conventions, self.summary = origin, packing, conventions, Summary()
        self._seen, self._autumn, self._twins_noted = Evidence(conventions), Autumn(), False
        self._filled: set[str] = set()  # the columns of the time that are not all empty
        self._unmet = [(header, set(values), dict[str, None]()) for header, values in conventions.where]

    def _filtered(self, rows: Rows, positions: Sequence[int]) -> Rows:
        """A row that is too long has its cells in unknown places, so it stays, to be rejected."""
        keep = np.ones(len(rows.numbers), np.bool_)
        for position, (_, values), (_, unmet, shown) in zip(
            positions, self.conventions.where, self._unmet, strict=True
        ):
            written, which = numbered(rows.column(position))
            labels = list(map(cells.label, written))
            keep &= np.array([label in values for label in labels])[which]
            unmet.difference_update(labels)
            shown |= dict.fromkeys(labels[: _MOST_VALUES + 1 - len(shown)])
        keep[list(rows.too_long)] = True
        self.summary.rows += len(keep)
        self.summary.filtered += int((~keep).sum())
        return rows if keep.all() else rows.only(keep.tolist())

    def _joined(self, parts: Mapping[str, Sequence[str]]) -> Sequence[str]:
        """A time that lacks a part is missing, unless no row has that part."""
        self._filled |= {label for label, part in parts.items() if any(part)}
        filled = [part for label, part in parts.items() if label in self._filled]
        if len(filled) < 2:
            return next(iter(filled or parts.values()), [])
        joined = list(map(" ".join, zip(*filled, strict=True)))
        for part in filled:
            if markers := set(filter(cells.is_marker, set(part))):
                joined = ["" if cell in markers else time for cell, time in zip(part, joined, strict=True)]
        return joined

    def _texts(self, sheet: Sheet) -> Iterator[_Text]:
        chosen, labels, spare = sheet.header.chosen, sheet.header.labels, None
        roles = {"device": [] if chosen.device is None else [chosen.device], "time": chosen.time}
        roles |= {name: [position] for name, position in chosen.fields.items()}
        self.summary.columns |= {name: "+".join(labels[at] for at in each) for name, each in roles.items() if each}
        for rows in (self._filtered(rows, chosen.where) for rows in sheet.pieces):
            if not len(rows.numbers):
                continue
            given = [self.conventions.device or ""] * len(rows.numbers)
            devices, device = _compact(given if chosen.device is None else rows.column(chosen.device))
            times, time = _compact(self._joined({labels[at]: rows.column(at) for at in chosen.time}))
            if len(chosen.time) > 1 and not self.conventions.time_format:
                times = [_MIDNIGHT_BEFORE_A_CLOCK.sub("", cell) for cell in times]
            spare = spare or Spare(sheet.header, rows.column)
            spare.check(times, bool(times) and len(_twins(device, time)) > 0)
            fields = [columns.Column(rows.column(position)) for position in chosen.fields.values()]
            for name, column in zip(chosen.fields, fields, strict=True):
                self._seen.see_numbers(name, column)
            self._seen.see_times(written := columns.Column(times))
            yield _Text(rows.numbers, rows.too_long, fields, devices, device, written, time)

    def _values(self, sheet: Sheet, keep: Callable[[Iterable[_Text]], Iterable[_Text]]) -> Iterator[_Values]:
        try:
            texts = keep(self._texts(sheet))
            converter = _Converter(sheet, self.packing, self._seen, self._autumn)
        except ValueError as error:
            raise UserError(f"{self.origin}: {error}") from None
        return (converter.convert(text, self.origin) for text in texts)

    def _readings(self, values: _Values, placed: Mapping[int, int]) -> Readings:
        numbers, devices, device, times, messages, skipped, faults, repeated = values
        for at, fault in repeated.items():
            if times is not None and numbers[at] in placed:
                times[at] = placed[numbers[at]]
            else:
                faults[at] = fault
        good = np.delete(np.arange(len(numbers)), [*faults, *skipped])
        self.summary.skipped += len(skipped)
        if times is not None and len(times := times[good]):
            ends = (int(times.min()), int(times.max()), *(self.summary.span or ()))
            self.summary.span = min(ends), max(ends)
            if not self._twins_noted and len(twins := numbers[good][_twins(device[good], times)]):
                self._twins_noted, both = True, " and ".join(map(self.origin.entry, twins))
                self.summary.notes.append(f"{both} have one device and one time, and both count; --where picks rows")
        rejected = [Line(int(numbers[at]), None, None, fault) for at, fault in sorted(faults.items())]
        return Readings(
            numbers[good], np.array(devices, np.object_)[device[good]].tolist(), times, messages[good], rejected
        )

    def _settled(self, pieces: Iterable[_Values]) -> Iterator[Readings]:
        return map(partial(self._readings, placed=self._autumn.times()), pieces)

    def unmet(self) -> Iterator[str]:
        """Warnings of the values after --where that no row had."""
        for header, values, shown in self._unmet:
            if values and shown:
                others = ", ".join(map(quoted, islice(shown, _MOST_VALUES))) + ", ..." * (len(shown) > _MOST_VALUES)
                wanted = " or ".join(map(quoted, sorted(values)))
                yield f"no row has {wanted} under {quoted(header)}, which has {others}"

    def of_sheet(self, sheet: Sheet) -> Iterator[Readings]:
        """Each row's reading, or why it has none. A doubt about the file raises UserError before any is given out."""
        return self._settled(Spool(self._values(sheet, Spool)))

    def of_objects(self, source: object) -> Iterator[Readings]:
        """Frames and mappings may never end, so each piece is judged by itself and by those before it."""
        held: list[_Values] = []
        for row, numbers, table in tables(source):
            pieces = [Rows(numbers, table.__getitem__)] if len(numbers) else []
            held += self._values(Sheet(Header(row, self.packing, self.conventions, "the header"), pieces), list)
            if len(held) >= _MOST_HELD or not self._autumn.goes_on:
                yield from self._settled(held)
                held = []
        yield from self._settled(held)
