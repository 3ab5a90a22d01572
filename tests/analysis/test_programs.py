"""Users' own MP-SPDZ programs."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness.formats.analysis import load_layout
from harness.formats.records import record_fields
from harness.formats.shares import deal, write_shares
from harness.support.errors import UserError
from harness.workflows.programs import UserProgram, run_program
from harness.workflows.stats import Stats
from tests.analysis.support import DEVICE_SCHEME, analysis_of, encrypt, forged, make_keys, random_rows
from tests.support import cluster, on, transcipher, write_lines

ROOT = Path(__file__).parents[2]
EXAMPLE, TOTALS = ROOT / "examples/score.mpc", ROOT / "configs/analyses/totals.yaml"
METERS = ["meter-1", "meter-2", "meter-3"]
KEYS = make_keys(dict.fromkeys(METERS, DEVICE_SCHEME))
LAYOUT = analysis_of({"big": "u32", "small": "i8", "temp": ("i16", "0.1")}, ["count"])
START = "from mpc_programs.mpspdz.batch import decrypted\nbatch = decrypted()\n"
ECHO = f"""{START}
for vector in batch.valid(), batch.counted(), batch.sint("big"), batch.sint("small"), batch.sint("temp"):
    print_ln("%s", vector.reveal())
print_ln("%s", (batch.sfix("temp").v).reveal())
print_ln("%s", str(batch.times + [int(program.args[1])]))
"""


@pytest.mark.parametrize(
    ("protocol", "count"), [on("replicated-ring", 70), on("rep4-ring", 3), on("shamir", 5), on("spdz2k", 3)]
)
def test_a_program_gets_typed_vectors_and_verdicts(tmp_path, protocol, count):
    rows = random_rows(LAYOUT, METERS, count)
    records = encrypt(rows, LAYOUT, KEYS)
    program = UserProgram(Path("echo.mpc"), ECHO, ["7"])
    with cluster(tmp_path, KEYS, protocol) as running:
        verdicts, printed = run_program(running, program, [forged(records[0]), *records, records[1]], LAYOUT, Stats())
    valid, counted, big, small, temp, fixed, times = map(json.loads, printed.splitlines())

    def column(name, factor=1):
        return [0, *(float(row[name] * factor) for row in rows), 0]

    assert valid == verdicts == [0, *[1] * count, 1]
    assert counted == [0, *[1] * count, 0]
    assert (big, small, temp) == (column("big"), column("small"), column("temp", 10))
    assert fixed == pytest.approx(column("temp", 2**16), abs=1)
    assert times == [row["time"] for row in (rows[0], *rows, rows[1])] + [7]


@pytest.mark.mpspdz("replicated-ring")
def test_the_example_scores_readings_as_numpy_does(tmp_path):
    frame = pd.read_csv(ROOT / "examples/readings.csv").assign(time=0)
    records = encrypt(frame.to_dict("records"), load_layout(TOTALS), KEYS)
    write_lines(tmp_path / "records.jsonl", map(record_fields, [*records, forged(records[0])]))
    write_shares(deal(KEYS, 3), tmp_path / "shares")
    done = transcipher(
        "run", EXAMPLE, "records.jsonl", "--shares", "shares", "--layout", TOTALS, cwd=tmp_path, status=1
    )
    logit = 1.8 * frame.watts / 1000 - 0.25 * frame.temp - 1.5
    scores, alarms = (1 / (1 + np.exp(-logit))).groupby(frame.device).sum(), (logit > 0).groupby(frame.device).sum()
    found = re.findall(r"^(\S+): (\d+) readings, (\d+) alarms, total score (\S+)$", done.stdout, re.MULTILINE)
    assert [(meter, int(n), int(alarm), float(score)) for meter, n, alarm, score in found] == [
        (meter, 8, alarms[meter], pytest.approx(scores[meter], abs=0.01)) for meter in METERS
    ]
    assert len(EXAMPLE.read_text().splitlines()) < 40


@pytest.mark.mpspdz("replicated-ring")
def test_a_mistake_in_a_program_is_named_with_its_line(tmp_path):
    records = encrypt(random_rows(LAYOUT, METERS, 2), LAYOUT, KEYS)
    program = UserProgram(Path("mine.mpc"), f"{START}batch.sfix('big')")
    with cluster(tmp_path, KEYS, "replicated-ring") as running, pytest.raises(UserError, match="line 3: big can reach"):
        run_program(running, program, records, LAYOUT, Stats())


def test_a_program_needs_an_arithmetic_protocol():
    done = transcipher("run", EXAMPLE, "-", "--shares", ".", "--layout", TOTALS, "--protocol", "embedded", status=2)
    assert "has no sint or sfix" in done.stderr
