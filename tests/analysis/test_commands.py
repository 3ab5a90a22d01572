"""`encrypt` from CSV, `analyze`, `open` and `demo`, as a user runs them."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import typer

from harness.demo import story
from harness.engines.protocols import PROTOCOLS
from harness.formats.analysis import load_layout
from harness.formats.shares import Sharing, deal, write_shares
from harness.support.errors import UserError
from harness.workflows import encryption
from harness.workflows.analysis import one_run
from tests.analysis.support import DEVICE_SCHEME, encrypt, make_keys, random_rows
from tests.support import as_lines, on, parse_lines, transcipher, write_lines
from transcipher.cli.demo import demo

ROOT = Path(__file__).parents[2]
READINGS, TOTALS = ROOT / "examples/readings.csv", ROOT / "configs/analyses/totals.yaml"
KEYS = make_keys({f"meter-{n}": DEVICE_SCHEME for n in (1, 2, 3)})
ANALYZE = ("analyze", "records.jsonl", "--shares", "shares", "--analysis", TOTALS, "--for")


@pytest.fixture
def place(tmp_path):
    (tmp_path / "keys.jsonl").write_text(KEYS.dumps())
    write_shares(deal(KEYS, 3), tmp_path / "shares")
    return tmp_path


def test_from_a_spreadsheet_to_the_owners_answer(place):
    records = parse_lines(
        transcipher("encrypt", READINGS, "--keys", "keys.jsonl", "--analysis", TOTALS, cwd=place).stdout
    )
    unfit = [records[0] | {"tag": "00" * 8}, records[1] | {"ciphertext": "00"}, {"device": "owner"}]
    write_lines(place / "records.jsonl", [*unfit, *records, records[5]])
    analysed = transcipher(*ANALYZE, "owner", "--stats", "stats.json", cwd=place, status=1)
    for message in (
        "line 1: rejected: the tag",
        "line 2: rejected: the message has 1",
        "1 ignored",
        "24 counted, 3 rej",
    ):
        assert message in analysed.stderr
    assert json.loads((place / "stats.json").read_text())["and_gates"] > 0

    opened = transcipher("open", "-", "--keys", "keys.jsonl", "--chart", "chart.svg", cwd=place, stdin=analysed.stdout)
    frame = pd.read_csv(READINGS)
    assert json.loads(opened.stdout) == {
        "count": len(frame),
        "sum(watts)": frame.watts.sum(),
        "mean(temp)": pytest.approx(frame.temp.mean()),
        "max(watts)": frame.watts.max(),
    }
    assert "<svg" in (place / "chart.svg").read_text()

    altered = analysed.stdout.replace('"0.1"', '"1"')
    assert transcipher("open", "-", "--keys", "keys.jsonl", cwd=place, stdin=altered, status=1).stdout == ""
    assert "not a sealed result" in transcipher("open", READINGS, "--keys", "keys.jsonl", cwd=place, status=2).stderr


def test_a_device_cannot_receive_a_result(place):
    assert "is a device, not an owner" in transcipher(*ANALYZE, "meter-1", cwd=place, status=2).stderr


def test_a_bad_row_is_rejected_alone(place):
    rows = "device;watts;temp\nmeter-1;1,000;1\nmeter-1;70000;1\nnobody;1;1\n"
    command = ("encrypt", "-", "--keys", "keys.jsonl", "--analysis", TOTALS)
    assert transcipher(*command, cwd=place, stdin=rows, status=2).stdout == ""
    done = transcipher(*command, "--decimal", "comma", cwd=place, stdin=rows, status=1)
    assert len(parse_lines(done.stdout)) == 1
    assert "line 3: rejected: watts: 70000 is outside" in done.stderr and "line 4: rejected: unknown" in done.stderr
    assert "need --analysis" in transcipher("encrypt", READINGS, "--keys", "keys.jsonl", cwd=place, status=2).stderr


def test_a_batch_beyond_one_run_is_refused_unless_the_user_insists():
    layout = load_layout(TOTALS)
    lines = as_lines(encrypt(random_rows(layout, ["meter-1"], 11), layout, KEYS))
    small = SimpleNamespace(protocol=replace(PROTOCOLS["embedded"], chunk_bytes=100), sharing=Sharing("", 3))
    assert list(one_run(small, lines.split(10)[:1], layout)) == list(lines)[:10]
    with pytest.raises(UserError, match="takes 10 records"):
        one_run(small, [lines], layout)
    assert list(one_run(small, lines.split(4), layout, any_size=True)) == list(lines)


@pytest.mark.parametrize("protocol", [on("embedded"), on("semi-bin")])
def test_the_demo_leaves_only_its_chart(tmp_path, protocol):
    (scratch := tmp_path / "tmp").mkdir()
    told = transcipher("demo", "--protocol", protocol, cwd=tmp_path, env={"TMPDIR": str(scratch)}).stdout
    assert "3 rejected" in told and "modelled" in told and "Every check held" in told
    assert ("fewer readings" in told) == (protocol != "embedded")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["tmp", "transcipher-demo.svg"]


def test_the_demo_works_without_the_emulator_and_fails_on_a_wrong_answer(tmp_path, monkeypatch, capsys):
    def missing(target):
        raise UserError("this needs the package unicorn")

    monkeypatch.setattr(encryption, "open_device", missing)
    monkeypatch.setattr(story, "FULL", story.SMALL)
    monkeypatch.setitem(story._OUTPUTS, "count", lambda watts, temp: len(watts) + 1)
    with pytest.raises(typer.Exit) as stopped:
        demo(chart=tmp_path / "chart.png")
    told = capsys.readouterr().out
    assert stopped.value.exit_code == 1
    assert "On the host" in told and told.count("FAILED: ") == 1
