"""Tables converted in columns, against the definition: one cell, and one row, at a time."""

import csv
import io
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from harness.formats import objects
from harness.formats.fields import device_name
from harness.formats.layout import Field, Packing
from harness.formats.readings import cells, columns, timestamps
from harness.formats.readings import frames as python_frames
from harness.formats.readings import text as csv_text
from harness.formats.readings.options import Conventions
from harness.formats.readings.table import Table
from harness.formats.text import Origin

TYPES = ["u8", "i8", "u16", "i16", "u24", "i24", "u32", "i32"]
SCALES = ["1", "0.1", "0.001", "0.25", "3", "1000", "1e-18", "1e18", "0.9999999999999999999"]
ODD_NUMBERS = ["", "-", "-0", "1e2", "1E-1", "n/a", "1\n2", "\uff11\uff12", "1\uff10", "½", "0" * 30 + "1", "9" * 19]
FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.%fZ",
    "%Y-%m-%dT%H:%M-03:30",
    "%Y%m%dT%H%M%S",
    "%Y%m%d",
    "%d.%m.%Y\n%H:%M",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%y %I:%M\u202f%p",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%Y-%m-%d %H\uff1a%M+01:00",
]
# The ends of the range, and changes of the clocks: by an hour, by half an hour, and at a minute past midnight.
MOMENTS = {
    "UTC": ["1970-01-01 00:00", "2106-02-07 06:28", "2001-09-09 01:46"],
    "Europe/Berlin": ["2026-03-29 02:00", "2026-10-25 02:30"],
    "Australia/Lord_Howe": ["2026-04-05 02:00", "2026-10-04 02:00"],
    "America/St_Johns": ["2006-04-02 00:01", "2006-10-29 00:01"],
}


def outcome(convert, *arguments, **options):
    try:
        return convert(*arguments, **options)
    except ValueError as error:
        return error


def mistyped(rng, cell):
    at = rng.randrange(len(cell) + 1)
    return cell if rng.random() < 0.8 else cell[:at] + rng.choice("0169.,:- ") + cell[at + rng.randint(0, 1) :]


def number(rng, field):
    low, high = field.lowest, field.highest
    stored = rng.choice([low - 1, low, high, high + 1, rng.randint(low, high), rng.randint(-20, 2000)])
    value = stored * field.scale + rng.choice([0, 0, 0, Decimal("0.0005"), field.scale / 2])
    if rng.random() < 0.2:
        return cells.Exact(value)
    text = f"{value:{rng.choice(['f', ',f', '.3f', '+f', '08f'])}}"
    text = text.translate(rng.choice([{}, str.maketrans(".,", ",."), str.maketrans(",-", "\u2019\u2212")]))
    return mistyped(rng, rng.choice([text, text, text, f"({text})", rng.choice(ODD_NUMBERS)]))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("mark", [".", ",", None])
def test_numbers_in_a_column_are_packed_as_each_would_be(scale, mark):
    rng, in_bulk = random.Random(f"{scale}{mark}"), 0
    for field in (Field(name="x", type=kind, scale=scale) for kind in TYPES):
        texts = [number(rng, field) for _ in range(60)]
        rounding = rng.random() < 0.5
        packed, left = columns.pack_numbers(column := columns.Column(texts), field, lambda cell: mark, rounding)
        for at in set(range(len(texts))) - set(left):
            assert packed[at].tobytes() == cells.pack(cells.parse_number(texts[at], mark), field, rounding), texts[at]
            in_bulk += 1
        assert [(type(cell), cell) for cell in column.cells_at(left)] == [(type(texts[at]), texts[at]) for at in left]
        assert columns.marks_in(column) == {marks[0] for marks in map(cells.marks_of, texts) if len(marks) == 1}
    assert in_bulk


@pytest.mark.parametrize("zone", MOMENTS)
@pytest.mark.parametrize("order", ["dmy", "mdy", None])
def test_times_in_a_column_are_read_as_each_would_be(zone, order):
    def parse(cell):
        return outcome(timestamps.parse_time, cell, order, ZoneInfo(zone))

    rng, texts = random.Random(f"{zone}{order}"), []
    for _ in range(600):
        moment = datetime.fromisoformat(rng.choice(MOMENTS[zone])) + timedelta(seconds=rng.uniform(-9000, 9000))
        unix = moment.replace(tzinfo=UTC).timestamp()
        spellings = [moment.strftime(rng.choice(FORMATS))] * 9 + [f"{unix:.0f}", f"{unix:.2f}", f"{1000 * unix:.0f}"]
        texts.append(mistyped(rng, rng.choice(spellings)))
    found = columns.parse_times(column := columns.Column(texts), parse)
    in_bulk = {text: time for text, time in zip(texts, found.tolist(), strict=True) if time != columns.NO_TIME}
    assert len(in_bulk) > 100 and in_bulk == {text: parse(text) for text in in_bulk}
    for positions, periods, which, _ in columns.periods(column):
        for at, period in zip(positions, which, strict=True):
            assert timestamps.orders_of(periods[period].first) == timestamps.orders_of(texts[at])


@pytest.mark.parametrize("spelling", [*FORMATS[:4], *FORMATS[5:9], "%s"])
def test_the_times_of_one_hour_cost_two_conversions_for_each_shape(spelling):
    texts = [datetime(2026, 1, 22, 12, 10 + n // 50, 10 + n % 50, 123456).strftime(spelling) for n in range(500)]
    asked = []
    found = columns.parse_times(columns.Column(texts), lambda cell: asked.append(cell) or timestamps.parse_time(cell))
    assert found.tolist() == list(map(timestamps.parse_time, texts)) and len(asked) <= 4


PACKING = Packing(layout=[{"name": "a", "type": "i16", "scale": "0.1"}, {"name": "b", "type": "u8"}])
HEADER = ["note", "device", "time", "a", "b"]


def row_by_row(text):
    def parse(_, device, time, *numbers):
        if len(numbers) > 2:
            raise ValueError(f"it has {3 + len(numbers)} cells, but the header has 5")
        values = {name: outcome(cells.parse_number, cell, ",") for name, cell in zip("ab", numbers, strict=True)}
        for name, value in values.items():
            if isinstance(value, ValueError):
                raise ValueError(f"{name}: {value}")
        if not device:
            raise ValueError("the device is missing")
        time = timestamps.parse_time(time, "dmy", in_days=True)
        return device_name(device), time, PACKING.pack(values)

    reader, line, found = csv.reader(io.StringIO(text, None), delimiter=";", skipinitialspace=True), 1, {}
    for row in reader:
        row = list(map(cells.tidy, row))
        while row and not row[-1]:
            row.pop()
        if row and row != HEADER:
            result = outcome(parse, *row, *[""] * (5 - len(row)))
            found[line] = str(result).split("; ")[0] if isinstance(result, ValueError) else result
        line = reader.line_num + 1
    return found


@pytest.mark.parametrize("seed", range(6))
def test_a_file_gives_what_its_rows_give(seed, tmp_path, monkeypatch):
    def row():
        good = [
            "",
            f"m{rng.randrange(3)}",
            f"02/01/2026 13:{rng.randrange(61):02}",
            *map(str, rng.sample(range(270), 2)),
        ]
        bad = ["", " ", "\xa0", "x" * 300, "two\nlines", "u\u0308", " 1,25 ", "1e1", "7\0", "note", *HEADER]
        chosen = [rng.choice(bad) if rng.random() < 0.15 else cell for cell in good]
        return rng.choice([chosen] * 9 + [chosen[:4], [*chosen, ""], [*chosen, "", "1"], [], [" "] * 5, HEADER])

    rng, text = random.Random(seed), io.StringIO()
    writer = csv.writer(text, delimiter=";", lineterminator=["\n", "\r\n", "\r"][seed % 3], quoting=seed % 2)
    writer.writerows([HEADER, *(row() for _ in range(1200))])
    (path := tmp_path / "readings.csv").write_bytes(text.getvalue().encode())
    monkeypatch.setattr(csv_text, "_MOST_ROWS", rng.choice([7, 100, 5000]))
    pieces = list(csv_text.scan_csv(path, Table(Origin(path), PACKING, Conventions(",", "dmy"))))
    good = {reading.line: reading[:3] for piece in pieces for reading in piece}
    bad = {line.number: line.error.split("; ")[0] for piece in pieces for line in piece.rejected}
    assert min(len(good), len(bad)) > 200 and good | bad == row_by_row(text.getvalue())


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "Int16", "boolean", "string", "category", "object"])
def test_a_frame_gives_the_cells_of_its_rows(dtype, monkeypatch):
    def table(source):
        pieces = ((numbers, zip(*table, strict=True)) for _, numbers, table in python_frames.tables(source))
        rows = (each for numbers, piece in pieces for each in zip(numbers, piece, strict=True))
        return {number: [(type(cell), cell) for cell in row] for number, row in rows}

    rng, values = random.Random(dtype), [None, 0, 1] if dtype in ("Int16", "boolean") else [None, 0.1, 0.1 + 0.2, 1e-7]
    frame = pd.DataFrame({name: rng.choices(values, k=50) for name in "ab"}).astype(dtype)
    monkeypatch.setattr(python_frames, "_ROWS", 16)
    assert 25 < len(found := table(frame)) < 50 and found == table(list(objects.items(frame)))
    assert found == table([frame[:3], *objects.items(frame[3:9]), frame[9:]])


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_the_timestamps_of_a_frame_keep_their_second(zone, unit):
    times = pd.date_range("2026-10-25", periods=40, freq="999999ms", tz=zone).as_unit(unit)
    ((_, numbers, (column,)),) = python_frames.tables(pd.DataFrame({"time": times.insert(0, pd.NaT)}))
    assert numbers[0] == 1 and list(map(timestamps.parse_time, column)) == [int(time.timestamp()) for time in times]
