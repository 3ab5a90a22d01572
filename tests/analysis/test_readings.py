"""Readings in CSV."""

import random
from zoneinfo import ZoneInfo

import pytest

from harness.formats.readings.options import Conventions
from harness.formats.readings.text import read_readings
from harness.formats.readings.timestamps import parse_time
from harness.support.errors import UserError
from tests.analysis.support import LAYOUT, analysis_of

ANALYSIS = analysis_of(LAYOUT, ["count"], group_by={"window": "1h"})
HEADER = "device,time,watts,temp\n"
CLEAN = HEADER + "Küche,2026-01-02 13:30:00,1200,-3.5\nb,2026-01-13 00:00:00,7,20\n"
AFTERNOON, LATER = 1767360600, 1768262400
EXPECTED = [("Küche", AFTERNOON, bytes.fromhex("b004ddff")), ("b", LATER, bytes.fromhex("0700c800"))]


@pytest.fixture
def read(tmp_path):
    def read(text, analysis=ANALYSIS, **conventions):
        path = tmp_path / "my readings.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [reading[:3] for reading in read_readings(path, analysis, Conventions(**conventions))]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        HEADER.encode("utf-8-sig") + CLEAN.removeprefix(HEADER).encode("cp1252"),
        CLEAN.encode("cp1252") + b"\x1a",
        CLEAN.encode().ljust(512, b"\0"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Watts, by device\n\n" + CLEAN.replace("\n", ",,\n,,,\n") + HEADER,
        CLEAN.replace(HEADER, "Device ID, Timestamp ,WATTS (W),Temp [°C]\n"),
        CLEAN.replace("-3.5", "(3.50)").replace("1200", '"1,200"'),
        CLEAN.replace("-3.5", "\u22123.5").replace("1200", "1.2E3"),
        "temp;note;watts;Time;Date;meter\n-3,5;x;1.200;13:30;02.01.2026;Küche\n20;;7;0:00;13.01.26;b",
        HEADER + "Küche,1/2/2026 1:30 PM,1 200,-3.5\nb,1/13/2026,7,20",
        HEADER + "Küche,02/01/2026 13:30,1200,-3.5\nb,13/01/2026 12:00 am,7,20",
        HEADER + "Küche,46024.5625,1200,-3.5\nb,46035,7,20",
    ],
    ids=range(24),
)
def test_ordinary_variants_give_the_clean_result(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
@pytest.mark.parametrize("name", ["café", "Søren", "Straße", "€", "œuf", "O\u2019Neil", "São João"])
def test_one_accent_in_a_short_file_is_not_misread(read, name, encoding):
    assert read(f"x,device\n1,{name}".encode(encoding), analysis_of({"x": "u8"}, ["count"])) == [(name, None, b"\1")]


@pytest.mark.parametrize(
    "cell",
    [
        "1767360600",
        "1767360600123",
        "2026-01-02T13:30:00Z",
        "2026-01-02T14:30:00.250+01:00",
        "2026-01-02 08:30 -0500",
        "2026/1/2 13:30",
        "20260102T133000Z",
        "Fri, 02 Jan 2026 13:30:00 GMT",
        "January 2nd, 2026 at 1:30 p.m.",
        "2-Jan-26 13:30",
    ],
)
def test_spellings_of_a_time(cell):
    assert parse_time(cell) == AFTERNOON


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (HEADER + "a,01/02/2026,1,1", "line 2: .* pass --dates"),
        ("device;time;watts;temp\na;0;1.200;1", "line 2: watts: .* pass --decimal"),
        (HEADER + 'a,0,"1,200",1', "pass --decimal"),
        (HEADER + "a,0,1,1\n\na,0,65536,1", "line 4: watts: 65536 is outside"),
        (HEADER + "a,0,1,0.25", "line 2: temp: 0.25 is not a multiple"),
        (HEADER + "a,0,1,20,5", "5 cells"),
        (HEADER + "a,0,1", "temp: the value is missing"),
        (HEADER + "a,0,1,n/a", "not a number"),
        (HEADER + "a,0,1,(-1)", "not a number"),
        (HEADER + ",0,1,1", "device is missing"),
        (HEADER + "a,2026-02-30,1,1", "not a date"),
        (HEADER + "a,13:30,1,1", "not a date"),
        (HEADER + "a,2026-01-02 13:30 CET,1,1", "not a date"),
        (HEADER + "a,1969-12-31,1,1", "between 1970"),
        ("device,time,watts\n", "no column temp"),
        ("device,watts,temp\n", "which the analysis needs"),
        ("time,watts,temp\n", "no --device"),
        ("device,time,watts,temp,Watts\n", "two columns"),
        (HEADER + 'a,"' + "x" * 200_000, "line 2 has a very long cell"),
        (b"PK\x03\x04\x14", "save the sheet as CSV"),
        ("", "no header"),
    ],
    ids=lambda value: value[-24:],
)
def test_the_cause_is_named(read, text, reason):
    with pytest.raises(UserError, match=reason):
        read(text)


def test_options_settle_what_a_file_leaves_open(read):
    text = "time;watts;temp\n02/01/2026 14:30;1.200;-3,5\n"
    assert read(text, dates="dmy", zone=ZoneInfo("Europe/Berlin"), device="Küche") == EXPECTED[:1]
    assert read("device;time;watts;temp\nb;2026-01-13;7,000;20", decimal=",") == EXPECTED[1:]
    with pytest.raises(UserError, match="the clocks changed"):
        read(HEADER + "a,2026-10-25 02:30,1,1", zone=ZoneInfo("Europe/Berlin"))


def test_the_time_is_optional_without_windows(read):
    assert read("device,x\na,255", analysis_of({"x": "u8"}, ["count"])) == [("a", None, b"\xff")]


def test_fuzzed_files_give_readings_or_a_user_error(read):
    rng, clean, outcomes = random.Random(3), CLEAN.encode(), set()
    for _ in range(500):
        data = bytearray(clean)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(data))
            data[start : start + rng.randint(0, 2)] = rng.choice(
                [rng.randbytes(1), bytes([rng.choice(b'",;\n0e9.-:')])]
            )
        try:
            outcomes.add(all(len(message) == 4 for _, _, message in read(bytes(data))))
        except UserError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
