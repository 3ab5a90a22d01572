"""Several results as one table."""

import csv
import io
import json
import random

import pytest

import transcipher as tc
from harness.formats import tables
from harness.formats.merging import Row, for_a_chart, merged
from harness.formats.sealed import Header, Opened
from mpc_programs.analysis.quantities import read_slot
from tests.analysis.support import DEVICE_SCHEME, analysis_of, encrypt, rows_of
from tests.analysis.test_statistics import slots_of
from tests.support import transcipher


def opened(analysis, rows, batch):
    slots, levels = slots_of(rows, analysis)
    totals = {label: read_slot(slot, analysis.quantities, levels) for label, slot in slots.items()}
    groups = {label: analysis.values(known) for label, known in totals.items()}
    return Opened(Header("", "", {}, batch, [], levels, b""), analysis, groups, totals)


def written(write, rows):
    write(rows, text := io.StringIO())
    return text.getvalue()


VALUES = random.Random(0).sample(range(-128, 128), 30)


@pytest.mark.parametrize(
    ("outputs", "more", "exact"),
    [
        (["count", "mean(x)", "min(x)", "max(x)", "histogram(x, -50, 0, 50)"], {}, True),
        (["sum(x)", "stddev(x)", "regression(x * x, x)"], {}, True),
        (["variance(x)"], {}, False),
        (["count", "median(x)"], {}, False),
        (["sum(x)"], {"max_per_device": 99}, False),
    ],
)
def test_results_are_added_up_only_where_that_is_exact(outputs, more, exact):
    analysis = analysis_of({"x": "i8"}, outputs, **more)
    first, second, whole = (
        opened(analysis, rows_of(x), n) for n, x in zip("abc", [VALUES[:9], VALUES[9:], VALUES], strict=True)
    )
    rows = merged([first, second, first])
    assert [row.values for row in rows] == [each.groups[""] for each in ([whole] if exact else [first, second])]
    assert written(tables.write_csv, rows).startswith("batch,") != exact
    if not exact:
        with pytest.raises(tc.UserError, match="one at a time"):
            for_a_chart(rows)


def test_names_stay_text_in_a_spreadsheet():
    analysis = analysis_of({"x": "i8"}, ["sum(x)"], group_by="device")
    risky = ["=1+1", "+49", "-x", "@a", " =1", "'a", "007", "1e5", "2026-01", "3/4", "1234567890123456789", "TRUE"]
    plain = ["12", "meter-1", 'a,"b"\nc', "Küche"]
    rows = [Row(analysis, name, {"sum(x)": -1}, []) for name in risky + plain]
    _, *lines = csv.reader(io.StringIO(written(tables.write_csv, rows)))
    assert lines == [[name, "-1"] for name in [*(f"'{name}" for name in risky), *plain]]
    assert len(written(tables.write_table, rows).splitlines()) == 1 + len(rows)


def test_open_makes_one_table_of_several_files(tmp_path):
    keys, outputs = tc.Keys.generate(DEVICE_SCHEME, ["a"], "owner"), ["sum(x)", "histogram(x, 0, 5, 9)"]
    grouping = ["device", {"window": "1mo"}, "day_of_week", "hour_of_day"]
    analysis = analysis_of({"x": "u8"}, outputs, group_by=grouping, timezone="America/New_York")
    keys.save(tmp_path / "keys")
    with tc.Parties(keys.share(3)) as parties:
        for name, values in ("one", [1, 2]), ("two", [3, 7]):
            sealed = parties.analyze(encrypt(rows_of(values), analysis, keys.file), analysis, "owner")
            sealed.save(tmp_path / name)
    assert sealed.open(keys).to_pandas().index.names == ["device", "window", "day_of_week", "hour_of_day"]
    shown = transcipher("open", "one", "two", "--keys=keys", "--format=csv", cwd=tmp_path).stdout
    assert shown.splitlines() == [
        "device,window,day_of_week,hour_of_day,sum(x),0 <= x < 5,5 <= x < 9",
        "a,2025-12-01T00:00:00-05:00,2,19,13,3,1",
    ]
    (row,) = json.loads(written(tables.write_json, merged([sealed.open(keys)])))
    assert (row["hour_of_day"], row[outputs[1]]) == (19, [1, 1])
