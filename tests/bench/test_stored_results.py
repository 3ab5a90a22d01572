"""What results/ must be for its figures to be quoted, and what is quoted from it."""

import re
from collections import Counter
from pathlib import Path

import pytest

from harness.bench.estimate import estimate
from harness.bench.points import Network, Point
from harness.bench.store import run_machines
from harness.engines.protocols import PROTOCOLS
from harness.network import PRESETS
from harness.report import plots, write_report
from harness.report.claims import OUTCOMES, UNDECIDED, UNMEASURED, judged
from harness.report.data import load, paper_device, records, value, where
from harness.report.document import number, times
from tests.bench.support import JOLTEON

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def results():
    return load(ROOT / "results")


def test_every_build_is_recent_and_has_no_insecure_option(results):
    builds = [machine["mp_spdz"] for manifest in results.manifests.values() for _, machine in run_machines(manifest)]
    assert min(tuple(map(int, build["version"].split("."))) for build in builds) >= (0, 4, 3)
    assert not re.search("KOS|INSECURE", str(builds))


def test_every_claim_is_measured_and_its_times_are_repeated(results):
    runs = results.of("mpc", config="paper")
    for claims in judged(results).values():
        assert UNMEASURED not in {found.outcome for each in claims for found in each.findings.values()}
    for claim, *_, findings, _ in judged(results)["online time"]:
        case = {"message_bytes": claim.message_bytes, "parties": claim.parties, "set_rtt_ms": claim.rtt_ms}
        for name, found in findings.items():
            rows = where(runs, scheme=[claim.scheme, claim.baseline], representation=name, batch=found.batch, **case)
            assert list(rows["repetitions"]) == [3, 3]
            out_of_reach = name == "cells" and (claim.parties == 5 or claim.rtt_ms == 40)
            assert (found.outcome == UNDECIDED) == out_of_reach  # as the README says


def test_the_stored_report_is_that_of_the_stored_results(tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "save", lambda *_: None)
    for manifest in (ROOT / "results").glob("*/manifest.json"):
        (tmp_path / manifest.parent.name).symlink_to(manifest.parent)
    write_report(tmp_path)
    for page in [tmp_path / "report.md", *tmp_path.glob("tables/*")]:
        assert page.read_text() == (ROOT / "results" / page.relative_to(tmp_path)).read_text()


def test_the_estimates_of_a_dry_run_are_near_what_was_measured(results):
    runs = where(results.of("mpc", optimize="gates"), scheme=[JOLTEON, "aes-128-gcm"], message_bytes=[100, 128])
    assert set(runs["protocol"]) == set(PROTOCOLS)
    for row in records(runs):
        sizes = {key: int(row[key]) for key in ("message_bytes", "batch", "parties")}
        choice = {key: row[key] for key in ("scheme", "protocol", "representation")}
        point = Point("", 0, "mpc", network=Network(row["network"], PRESETS[row["network"]]), **sizes, **choice)
        found = estimate(point)
        assert 1 / 3 < found.run_seconds / row["seconds_latency"] < 3, str(point)
        assert 0.75 < found.party_bytes / row["peak_memory"] < 8, str(point)


def test_the_readme_has_the_stored_figures(results):
    section = (ROOT / "README.md").read_text().split("## Figures")[1].split("\n## ")[0]
    commands = records(results.of("command", config="speed", batch=10_000, lengths=1))
    cells, bits = (
        records(results.of("mpc", config="speed", sweep="mascot", representation=x))[0] for x in ("cells", "bits")
    )
    expected = [f"| `{x['protocol']}` | {x['threat_model']} | {number(x['records_per_second'])} |" for x in commands]
    costs = {"Online time, ms": "online_ms", "All time, ms": "total_ms"}
    for name, column in (costs | {"Online traffic, kB": "online_kb", "All traffic, kB": "total_kb"}).items():
        gain = times(cells[column] / bits[column])
        expected.append(f"| {name} | {number(cells[column])} | {number(bits[column])} | {gain} |")
    assert sorted(re.findall(r"^\|.*\d.*\|$", section, re.MULTILINE)) == sorted(expected)
    assert min(row["repetitions"] for row in (*commands, cells, bits)) >= 3

    outcomes = Counter(
        x.outcome for claims in judged(results).values() for each in claims for x in each.findings.values()
    )
    counts = "{} reproduce, {} show a smaller gain and {} show none. That leaves {} undecided".format(
        *map(outcomes.__getitem__, OUTCOMES)
    )
    cycles = value(results.device(), "cycles_with_setup", scheme=JOLTEON, message_bytes=128)
    board = value(paper_device(), "cycles_with_setup", scheme=JOLTEON, message_bytes=128)
    quoted = (
        f"batch of {number(bits['batch'])}",
        f"{outcomes.total()} checks",
        counts,
        f"{cycles:,.0f} modelled",
        f"takes {board:,.0f}",
    )
    assert [words for words in quoted if words not in " ".join(section.split())] == []
