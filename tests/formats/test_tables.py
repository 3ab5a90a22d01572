"""Real tables: the options that say how to read one, and the refusal to guess."""

import json
import os
import struct
import tempfile
import tracemalloc
from datetime import UTC, datetime

import pandas as pd
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from typer.testing import CliRunner

import transcipher as tc
from harness.formats.layout import Packing
from harness.formats.readings import frames as python_frames
from harness.formats.readings import spool
from harness.formats.readings import text as csv_text
from harness.formats.readings.options import Conventions
from harness.formats.readings.table import Table
from harness.formats.text import Origin
from harness.workflows import encryption
from transcipher.cli import encrypt as command

SCHEME, KEY = "aes-128-gcm", bytes(16)
KEYS, AEAD = tc.Keys(), AESGCM(KEY)
for name in ("a", "b", "007"):
    KEYS.add(name, SCHEME, key=KEY)
X = {"name": "x", "type": "i32", "scale": "0.01"}
PACKING = Packing(layout=[X])
HEADER = "device,time,x\n"


def message(record):
    return AEAD.decrypt(record.nonce, record.payload + record.tag, record.ad)


@pytest.fixture
def encrypt(tmp_path):
    def encrypt(source, analysis=PACKING, **options):
        if isinstance(source, str):
            (path := tmp_path / "readings.csv").write_text(source)
        return tc.encrypt(path if isinstance(source, str) else source, KEYS, analysis=analysis, **options)

    return encrypt


def values(records):
    return [int.from_bytes(message(record), "little", signed=True) for record in records]


def times(records, form="%Y-%m-%d %H:%M"):
    return [datetime.fromtimestamp(int.from_bytes(record.ad), UTC).strftime(form) for record in records]


def timed(*cells):
    return HEADER + "".join(f"a,{cell},1\n" for cell in cells)


def test_the_command_takes_every_option_and_says_what_it_read(tmp_path):
    (tmp_path / "in").write_text(
        "Export,2026\nId,Day,Start+1,Kind,Use,Use\n"
        '="007",260115,08.30,in,1,0.125\nb,260115,09.00,out,1,-999.0\nb,260115,09.30,gas,1,2\nb,260116,24.00,out,1,3\n'
    )
    KEYS.save(tmp_path / "keys")
    (tmp_path / "layout").write_text(json.dumps({"layout": [X]}))
    words = f"encrypt {tmp_path}/in --keys {tmp_path}/keys --analysis {tmp_path}/layout --column device=id --round"
    words += " --column time=Day+Start+1 --column x=Use#2 --where Kind=in|out --missing skip --missing-value -999"
    done = CliRunner().invoke(command.app, [*words.split(), "--time-format", "%y%m%d %H.%M"])
    assert done.stderr.splitlines() == [
        "4 rows read, 1 filtered out, 1 skipped",
        "columns: device from 'Id', time from 'Day+Start+1', x from 'Use#2'",
        "times: 2026-01-15T08:30:00Z to 2026-01-17T00:00:00Z",
        "2 encrypted, 0 rejected",
    ]
    (tmp_path / "out").write_text(done.stdout)
    assert (done.exit_code, values(tc.read_records(tmp_path / "out"))) == (0, [12, 300])


def test_a_frame_takes_the_same_options(encrypt):
    frame = pd.DataFrame({"id": "a", "at": 2026011508, "tariff": [1, 2, 3, 1, 1], "v": [0.135, 1, 2, None, -999]})
    options = {"column": {"device": "id", "time": "at", "x": "v"}, "where": {"tariff": [1, 3]}, "missing_value": -999}
    told = []
    records = encrypt(frame, **options, missing="skip", round=True, time_format="%Y%m%d%H", report=told.append)
    assert (values(records), times(records)) == ([14, 200], 2 * ["2026-01-15 08:00"])
    assert [(each.rows, each.filtered, each.skipped) for each in told] == [(5, 1, 2)]
    assert "index 0 and index 2 have one device and one time" in str(told[0])


def test_conditions_all_hold_and_a_value_that_never_occurs_is_warned_of(encrypt):
    text = "device,x,k,n\na,1,p,1\na,2,q,1\nb,3,p,1\na,4,p,2\na,5,5,p,1\n"
    with pytest.warns(tc.Caution, match="no row has 'P' under 'k', which has 'p', 'q'"):
        records = encrypt(text, where=["k=p|P", "n=1", "device=a"], skip_bad=True)
    assert (values(records), [each.position for each in records.rejected]) == ([100], [6])


def test_only_a_needed_cell_can_be_missing(encrypt):
    rows = [
        "a,2026-01-15,08:00,1,NA",
        "a,2026-01-15,,2,",
        "a,?,08:00,3,",
        ",2026-01-15,08:00,4,",
        "NULL,2026-01-15,08:00,5,",
    ]
    rows += [f"a,2026-01-15,09:00,{cell}," for cell in ("", "nan", "Unavailable", "-", "-9999.00", "broken")]
    text, options = "\n".join(["device,date,time,x,other", *rows]), {"missing_value": ["-", "-9999"], "skip_bad": True}
    records = encrypt(text, missing="skip", **options)
    assert (values(records), [each.reason for each in records.rejected]) == ([100], ["x: 'broken' is not a number"])
    assert sum("--missing skip" in each.reason for each in encrypt(text, **options).rejected) == 8


@pytest.mark.parametrize(
    ("cell", "plain", "rounded"),
    [
        ("0.30000000000000004", 30, 30),
        ("-1.3599999", -136, -136),
        ("6214.02978515625", 621403, 621403),
        ("5.551115123125783e-17", 0, 0),
        ("123456.789", None, 12345679),
        ("1.00001", None, 100),
        ("20.125", None, 2012),
        ("-2.675", None, -268),
        ("1.015e0", None, 102),
        ("21474836.475", None, None),
    ],
)
def test_float_noise_is_dropped_and_other_digits_only_on_request(encrypt, cell, plain, rounded):
    for expected, rounding in (plain, False), (rounded, True):
        records = encrypt(f"device,x\na,{cell}", round=rounding, skip_bad=True)
        assert (values(records), len(records.rejected)) == (([], 1) if expected is None else ([expected], 0))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('device,x,note\na,1,"open\na,2,\n', "line 2 has a quotation mark that is never closed"),
        ('device,x,note\na,1,"open\na,2,\na,3,5"\na,4,\n', "line 2 opens a quotation mark .* up to line 4"),
        ('device,x,note\na,1,"open\na,2,"again\na,3,\n', "line 2 opens a quotation mark"),
        ('note,device,x\n"open,a,1\n5" pipe,a,2\n', "line 2 opens a quotation mark"),
        ('device,x,"note\na,1,5"\na,2,\n', "line 1 opens a quotation mark"),
        ('"Title\ndevice,x\na,1\n', "line 1 has a quotation mark"),
        ('"device","x"\n"a","31', "line 2 has a quotation mark"),
        ("device,Zeit,x\na,15.01.2026 08:00,1\n", "'Zeit' seems to hold times; pass --column time=Zeit,"),
        (",device,x\n2026-01-15,a,1\n", "pass --column 'time=#1'"),
        ("device,YYYYMMDD,HH,x\na,20260115,8,1\n", r"pass --column time=YYYYMMDD\+HH"),
        ("device,epoch,x\na,1768464000,1\n", "pass --column time=epoch"),
        ("device,Datum,Uhrzeit,x\na,15.01.26,08:00,1\n", r"pass --column time=Datum\+Uhrzeit"),
        ("device,Year,Month,Day,x\na,2026,1,15,1\n", r"pass --column time=Year\+Month\+Day"),
        ("device,DATE,START TIME,x\na,2026-01-15,08:00,1\n", r"midnight; pass --column 'time=DATE\+START TIME'"),
        (
            "device,date,from,x\na,2026-01-15,00:00,1\na,2026-01-15,00:30,1\n",
            r"midnight; pass --column time=date\+from",
        ),
        ("device,date,Hour,x\na,2026-01-15 00:00:00,1,1\na,2026-01-15 00:00:00,2,1\n", r"time=date\+Hour"),
        ("device,date,read,x\n" + 2 * "a,2026-01-15,2026-01-15T08:00Z,1\n", "midnight; pass --column time=read,"),
        (timed("2026011508", "2026011524", "2026019999"), "2026011508 may be a date and an hour; pass --time-format"),
        (timed("2601150830"), "--time-format %y%m%d%H%M"),
        (timed("15012026"), "--time-format %d%m%Y"),
        (timed("260115", "260116"), "--time-format %y%m%d"),
        (timed("202601", "202602"), "--time-format %Y%m"),
        (timed("8.30", "13.15"), "a clock without a date"),
        (timed("0830"), "line 2: '0830' is not a date"),
        (timed("2026-01-15", "2026-01-16", "13.15"), "line 4: '13.15' is not a date"),
        (timed("26-01-15", "26-01-16"), "may start with the year 2026"),
        (timed(*(f"2026-01-15 0{n}:00-0{n + 1}:00" for n in range(3))), "a start and an end"),
        (timed("13/01/2026", "01/13/2026", "01/02/2026"), "line 4: .* pass --dates"),
        (timed("13.01.2026", "01.13.2026", "01.02.2026"), "line 4: .* pass --dates"),
        ("Name,Me\nId,When,kWh\n1,2,3\n", "no column x; line 2 has 'Id', 'When', 'kWh'; pass --column x=HEADER"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_could_be_misread_is_refused(encrypt, text, reason):
    with pytest.raises(tc.UserError, match=reason):
        encrypt(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (timed("2026011508", "2026011524"), {"time_format": "%Y%m%d%H"}, ["2026-01-15 08:00", "2026-01-16 00:00"]),
        (timed("2026011508"), {"time_format": "%s"}, ["2034-03-15 04:58"]),
        (timed("2026011508", "2026015108", "2026018708"), {}, [f"2034-03-15 0{hour}:58" for hour in (4, 5, 6)]),
        (timed("1768464000000000000", "1768464000000000"), {}, 2 * ["2026-01-15 08:00"]),
        (timed("2026-01-15 08:00", "46037.375"), {}, ["2026-01-15 08:00", "2026-01-15 09:00"]),
        (timed("0", "43200"), {}, ["1970-01-01 00:00", "1970-01-01 12:00"]),
        (timed("01.13.2026", "01.02.2026"), {}, ["2026-01-13 00:00", "2026-01-02 00:00"]),
        (timed("1/13/2026", "01.02.2026"), {}, ["2026-01-13 00:00", "2026-02-01 00:00"]),
        (timed("20/12/25", "20/01/26"), {}, ["2025-12-20 00:00", "2026-01-20 00:00"]),
        (timed("never"), {"timezone": "Europe/Berlin", "skip_bad": True}, []),
        (timed("01.02.2026"), {"dates": "mdy"}, ["2026-01-02 00:00"]),
        ("device,date,time,x\na,2026-01-15 00:00:00,08:00,1", {}, ["2026-01-15 08:00"]),
        ("device,date,time,x\na,2026-01-15,,1", {}, ["2026-01-15 00:00"]),
        ("device,date,sunrise,x\na,2026-01-15,08:10,1", {}, ["2026-01-15 00:00"]),
        ("device,date,start time,end time,x\na,2026-01-15,00:00,23:59,1", {}, ["2026-01-15 00:00"]),
        ("device,date,start time,x\na,2026-01-15,08:00,1", {"column": "time=date"}, ["2026-01-15 00:00"]),
        ("device,Time (GMT-03:30),x\na,2026-01-15 08:00,1", {}, ["2026-01-15 11:30"]),
        ("device,Time (GMT+1),x\na,2026-01-15 08:00,1", {"timezone": "UTC"}, ["2026-01-15 08:00"]),
        (HEADER + "#\n,TS,m3\n,,Avg\na,2026-01-15,1", {}, ["2026-01-15 00:00"]),
        ("device,Zeit,x\na,2026-01-15 08:00,1", {"column": "time="}, ["1970-01-01 00:00"]),
        ('device,time,x,note\na,0,1,"one, two, 3\nfour"\na,60,1,"open', {}, ["1970-01-01 00:00", "1970-01-01 00:01"]),
    ],
    ids=range(21),
)
def test_what_leaves_no_doubt_is_read(encrypt, text, options, expected):
    assert times(encrypt(text, **options)) == expected


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"column": "x"}, "write --column NAME=HEADER"),
        ({"column": ["x=u", "x=v"]}, "given twice"),
        ({"column": "y=u"}, r"takes device, time or a field \(x\), not 'y'"),
        ({"column": "x=v"}, "two columns called v; for --column x, write 'v#1' or 'v#2'"),
        ({"column": "time=time+clock"}, "no column 'clock'; line 1 has 'device', 'time', 'x', 'v#1', 'v#2'"),
        ({"where": "devise=a"}, r"correct --where \(did you mean device\?\)"),
        ({"missing": "drop"}, "choose from reject, skip"),
        ({"time_format": "%Q"}, "not a format"),
        ({"time_format": "%H.%M"}, "has no year"),
        ({"time_format": "%Y%m%d %H:%M %p"}, "both %I and %p"),
        ({"time_format": "%Y%m%d %Z"}, "fixes no offset"),
        ({"time_format": "%Y%m%d"}, "line 2: '2026111' is not a date in the format"),
    ],
)
def test_a_wrong_option_is_named(encrypt, options, reason):
    with pytest.raises(tc.UserError, match=reason):
        encrypt("device,time,x,v,v\na,2026111,1,1,1\n", **options)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("local", "utc"),
    [
        ("01:30 02:00 02:30 02:00 02:30 03:00", "23:30 00:00 00:30 01:00 01:30 02:00"),
        ("01:30 02:00 02:00 02:30 02:30 03:00", "23:30 00:00 01:00 00:30 01:30 02:00"),
        ("02:05 02:50 02:10 02:40", "00:05 00:50 01:10 01:40"),
        ("01:00 02:00 02:00", "23:00 00:00 01:00"),
        ("01:30 02:00 02:30 03:00", "23:30 02:00"),
    ],
)
def test_the_order_of_a_devices_rows_tells_the_repeated_hour_apart(encrypt, monkeypatch, local, utc, direction):
    monkeypatch.setattr(python_frames, "_ROWS", 3)
    monkeypatch.setattr(csv_text, "_MOST_ROWS", 2)
    rows = [{"device": name, "time": f"2025-10-26 {clock}", "x": 1} for clock in local.split() for name in "ab"]
    for source in rows[::direction], pd.DataFrame(rows[::direction]).to_csv(index=False):
        records = encrypt(source, timezone="Europe/Berlin", skip_bad=True)
        assert times(records, "%H:%M")[::direction] == [clock for clock in utc.split() for _ in "ab"]
        assert all("which of two hours" in each.reason for each in records.rejected)


def test_a_skipped_row_keeps_its_place_in_the_repeated_hour(encrypt):
    text = HEADER + "a,2025-10-26 02:00,\na,2025-10-26 02:00,1\na,2025-03-30 02:30,1\n"
    records = encrypt("".join(text.splitlines(keepends=True)[:3]), timezone="Europe/Berlin", missing="skip")
    assert times(records) == ["2025-10-26 01:00"]
    with pytest.raises(tc.UserError, match=r"line 4: the clocks changed .* left that time out"):
        encrypt(text, timezone="Europe/Berlin", missing="skip")


@pytest.mark.parametrize(
    "source",
    [
        "device,wave[1],wave[0] (mV)\na,2,1",
        "device,Wave_0,wave 1\na,1,2",
        {"device": "a", "wave": [1, 2]},
        pd.DataFrame({"device": "a", "wave": [(1, 2)]}),
    ],
    ids=range(4),
)
def test_an_array_has_a_column_for_each_entry(encrypt, source):
    packing = Packing(layout=[{"name": "wave", "type": "f32", "order": "big", "count": 2, "offset": 1}])
    assert list(map(message, encrypt(source, packing))) == [b"\0" + struct.pack(">2f", 1, 2)]


def test_a_received_time_is_a_field_of_the_record(encrypt):
    (record,) = encrypt(timed("2026-01-15 08:00"), Packing(layout=[X], time="received"))
    assert (record.ad, record.time, values([record])) == (b"", 1768464000, [100])


def test_a_long_file_takes_no_more_memory_and_is_never_on_disk_in_the_clear(tmp_path, monkeypatch):
    def peak(rows):
        (path := tmp_path / "long.csv").write_text("device,x\n" + "a,1234.56\n" * rows)
        tracemalloc.start()
        pieces = csv_text.scan_csv(path, Table(Origin(path), PACKING, Conventions()))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start = os.pread(files[-1].fileno(), 1 << 16, 0)
        assert len(start) > 4096 and (123456).to_bytes(4, "little") not in start
        assert sum(len(piece.devices) for piece in pieces) == rows
        return most

    files, temporary = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **how: files.append(temporary(**how)) or files[-1])
    for module, name in (spool, "_IN_MEMORY"), (csv_text, "_BLOCK"):
        monkeypatch.setattr(module, name, 4096)
    monkeypatch.setattr(csv_text, "_MOST_ROWS", 500)
    assert min(peak(2000), peak(2000)) * 1.2 > peak(8000) and all(file.closed for file in files)


def test_a_failure_part_way_reuses_no_nonce(encrypt, tmp_path, monkeypatch):
    monkeypatch.setattr(encryption, "_HOST_CHUNK_BYTES", 200)
    (path := tmp_path / "stopped.csv").write_text(text := timed(*range(20), "never"))
    before = []
    with pytest.raises(tc.UserError, match="line 22"):
        before.extend(tc.iter_encrypt(path, KEYS, analysis=PACKING))
    assert len({record.nonce for record in before + encrypt(text, skip_bad=True)}) == 40
