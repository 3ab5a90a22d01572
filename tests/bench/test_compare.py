import json
import re
import sys

import pytest

from harness.bench import command, peers, tasks
from harness.bench.config import TargetConfig, load
from harness.bench.points import Point, expand
from harness.bench.samples import Context
from harness.bench.targets import verdict
from harness.report import write_report
from harness.support.errors import EngineError, UserError
from tests.bench.support import JOLTEON, read_rows, write_config, write_results
from tests.support import transcipher

AES = {"measure": "compare", "scheme": "aes-128-gcm", "message_bytes": 32, "batch": 2, "repetitions": 1}
MAESTRO = {"peer": "maestro", "protocol": "gf4-circuit"}
NO_PEERS = dict.fromkeys(peers.VARIABLES.values(), "")

# Writes invented figures under the columns that are read. Party 3 is the slowest.
MOCK_MAESTRO = """
import pathlib, sys, time, tomllib
options = dict(word[2:].split("=") for word in sys.argv[1:-1])
party = tomllib.loads(pathlib.Path(options["config"]).read_text())["party_index"]
if sys.argv[-1] == "broken":
    sys.exit(7) if party == 2 else time.sleep(600)
row = {"simd": options["simd"]}
for phase in ("pre-processing", "online", "finalize"):
    row |= {f"{phase}-time": party, f"{phase}-bytes-sent-to-next": 10, f"{phase}-bytes-sent-to-prev": 1}
pathlib.Path(options["csv"]).write_text(",".join(row) + "\\n" + ",".join(map(str, row.values())))
"""
# A checkout that says where it is, and decrypts nothing.
MOCK_BASELINE = """
import pathlib, sys
print(__file__, file=sys.stderr)
pathlib.Path("stats").write_text('{"kernel": "mock"}')
print('{"valid": true, "message": "00"}')
"""


def ratios(directory):
    lines = write_report(directory).read_text().split("| Ratio |\n")[-1].split("\n\n")[0].splitlines()[1:]
    return [line.strip("| ").split(" | ")[-1] for line in lines]


def test_sides_take_turns_and_one_that_fails_costs_no_other(tmp_path):
    (program := tmp_path / "maestro").write_text(f"#!{sys.executable}{MOCK_MAESTRO}")
    program.chmod(0o755)
    (package := tmp_path / "earlier" / "harness").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text(MOCK_BASELINE)
    sides = {"a": {}, "b": {"peer": "baseline"}, "c": MAESTRO | {"blocks": 4}, "d": MAESTRO | {"protocol": "broken"}}
    targets = [{"figure": "blocks_per_second", "of": "a", "over": other} for other in "bcd"]
    config = write_config(tmp_path, AES | {"repetitions": 2, "sides": sides, "targets": targets})
    installed = {"TRANSCIPHER_BASELINE": str(package.parent), "TRANSCIPHER_MAESTRO": str(program)}
    transcipher("bench", config, "--out", out := tmp_path / "out", env=installed, status=3)

    ours, baseline, maestro, broken = read_rows(out)
    assert (ours["status"], ours["blocks"]) == ("ok", "6")
    assert (baseline["status"], baseline["kernel"]) == ("failed", "mock") and "wrong plaintext" in baseline["error"]
    assert [maestro[name] for name in ("seconds_total", "blocks_per_second", "bytes_total")] == ["9", "0.444444", "33"]
    assert broken["error"] == "a party of MAESTRO exited with 7"
    log = (out / "logs" / f"{ours['point']}.log").read_text()
    assert re.findall(r"^== (\w):", log, re.MULTILINE) == list("acac")
    assert "$TRANSCIPHER_BASELINE/harness/__main__.py" in log
    assert re.fullmatch(r"failed [\d,.]+x failed", " ".join(ratios(out)))
    assert [path for path in out.rglob("*.*") if str(tmp_path) in path.read_text()] == []


def test_a_missing_peer_is_skipped_and_a_comparison_can_be_run_again(tmp_path):
    sweep = AES | {"task": "engine", "sides": {"ours": {}, "theirs": MAESTRO}}
    config = write_config(tmp_path, sweep | {"targets": [{"figure": "seconds_total", "of": "ours", "over": "theirs"}]})
    for options, runs in (["--note=On a *test* bed."], 1), ([], 1), (["--again"], 2):
        done = transcipher("bench", config, "--out", tmp_path, *options, env=NO_PEERS)
        assert "sweep-0 x2, total time: ours over theirs: skipped" in done.stderr
        assert len(json.loads((tmp_path / "manifest.json").read_text())["runs"]) == runs
    assert [row["status"] for row in read_rows(tmp_path)] == ["ok", "skipped"]
    assert ratios(tmp_path) == ["skipped"]
    text = (tmp_path / "report.md").read_text()
    assert r"because TRANSCIPHER\_MAESTRO is not set: theirs in sweep-0" in text and r"On a \*test\* bed." in text
    assert "Points that failed" not in text


@pytest.mark.parametrize("peer", peers.VARIABLES)
def test_a_peer_that_is_named_wrongly_is_refused(tmp_path, monkeypatch, peer):
    monkeypatch.setenv(peers.VARIABLES[peer], str(tmp_path))
    with pytest.raises(UserError, match=f"{peers.VARIABLES[peer]}: .* is not a"):
        peers.check(peer)


def prepared(directory, task):
    """The command, and where a side would run it."""
    context = Context(directory, lambda: None, lambda _: None)
    found = tasks.prepare(task, Point("s", 60, "compare", JOLTEON, batch=6, devices=2), context)
    (side := directory / "side").mkdir()
    return found, Context(side, context.wait_for_turn, context.log)


def test_wrong_records_from_encrypt_are_noticed(tmp_path):
    task, side = prepared(tmp_path, "encrypt")
    command.timed(side, task.arguments)
    task.check(output := side.scratch / "output")
    first, second, *rest = output.read_text().splitlines(keepends=True)
    forged = json.dumps(json.loads(first) | {"ciphertext": "00" * 4}) + "\n"
    for lines in [first, second], [second, first, *rest], [forged, second, *rest], [first, second, *rest, first]:
        output.write_text("".join(lines))
        with pytest.raises(EngineError):
            task.check(output)


def test_a_wrong_result_from_analyze_is_noticed(tmp_path):
    task, side = prepared(tmp_path, "analyze")
    command.timed(side, ["share", tasks.KEYS, "--parties=3", "--out=shares"])
    command.timed(side, [*task.arguments, "--shares=shares"])
    task.check(side.scratch / "output")
    (tmp_path / "records").write_text((tmp_path / "records").read_text().split("\n", 1)[1])
    command.timed(side, [*task.arguments, "--shares=shares"])
    with pytest.raises(EngineError, match="should be"):
        task.check(side.scratch / "output")


def test_bench_judges_each_figure_by_its_bound_and_the_report_does_not(tmp_path):
    row = {"measure": "compare", "point": "p", "task": "decrypt", "batch": 1, "message_bytes": 8, "ad_bytes": 0}
    row["status"] = "ok"
    new = row | {"side": "new", "threat_model": "1 of 4", "records_per_second": 50, "peak_memory": 5e8}
    old = row | {"side": "old", "threat_model": "1 of 3", "records_per_second": 10}
    write_results(tmp_path, rows := [new, old, old | {"side": "other", "records_per_second": 20}])
    speed = {"figure": "records_per_second", "of": "new", "over": "old"}
    targets = [speed | {"at_least": 5}, speed | {"over": ["old", "other"], "at_least": 5}]
    sweep = {"name": "s", "measure": "compare", "sides": {"new": {}, "old": {}, "other": {}}}
    sweep["targets"] = targets + [{"figure": "peak_memory", "of": side, "at_most": 4e8} for side in ("new", "old")]
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"config": {"sweeps": [sweep]}}))
    assert [verdict(TargetConfig(**target), rows) for target in sweep["targets"]] == [
        "records/s: new over old, under another threat model: 5.00x, met (at least 5)",
        "records/s: new over the best of old, other, under another threat model: 2.50x, MISSED (at least 5)",
        "memory: new: 500.00 MB, MISSED (at most 400)",
        "memory: old: not measured",
    ]
    assert ratios(tmp_path) == ["5.00x", "2.50x"]
    assert not re.search("MISSED|at least|[Tt]arget", (tmp_path / "report.md").read_text())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"sides": {}}, "needs `sides`"),
        ({"targets": [{"figure": "peak_memory", "of": "our"}]}, "did you mean ours"),
        ({"sides": {"a": {"protocol": "mascott"}}}, "did you mean mascot"),
        ({"sides": {"a": {"representation": "cells"}}}, "mascot only"),
        ({"sides": {"a": {"peer": "maestro"}}}, "needs `protocol`"),
        ({"sides": {"a": MAESTRO}, "scheme": JOLTEON}, "aes-128-gcm only"),
        ({"sides": {"a": {"peer": "baseline"}}, "task": "engine"}, "no baseline"),
        ({"measure": "command"}, "sides does not apply"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(tmp_path, changes, words):
    with pytest.raises(UserError, match=words):
        expand(load(write_config(tmp_path, AES | {"sides": {"ours": {}}} | changes)), "file")
