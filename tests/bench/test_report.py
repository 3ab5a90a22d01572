import csv
import re

import pytest

from harness.bench.published import EEVEE_DEVICE, EEVEE_MPC
from harness.bench.store import as_cell, from_cell
from harness.report import plots, write_report
from harness.report.data import load
from harness.report.document import number
from harness.report.network import compared
from harness.report.targets import targets
from harness.support.errors import UserError
from tests.bench.support import JOLTEON, read_rows, write_config, write_results
from tests.support import transcipher

ASCON, PMAC = "ascon-aead128", "ctr-pmac-skinny-128-256"
KOS = {"version": "0.4.2", "build_options": ["USE_KOS = 1"], "warnings": ["it is built with KOS oblivious transfer"]}


def run(**changes):
    row = {"measure": "mpc", "scheme": JOLTEON, "message_bytes": 128, "ad_bytes": 0, "batch": 1, "repetitions": 1}
    row |= {"protocol": "mascot", "parties": 2, "threat_model": "1 of 2 parties malicious", "network": "direct"}
    row |= {"representation": "bits", "optimize": "gates", "set_rtt_ms": 0, "rtt_ms": 0.1, "mbit_per_s": 1000}
    return row | {"seconds_total": 1.0, "rounds_total": 100, "bytes_total": 1000} | changes


def device(scheme, message_bytes, cycles, **changes):
    row = {"measure": "device", "scheme": scheme, "message_bytes": message_bytes, "ad_bytes": 0, "profile": "fast"}
    return row | {"encrypt_only": False, "compiler": "gcc", "cycles": cycles, "setup_cycles": 0} | changes


def the_papers_own_runs():
    with EEVEE_MPC.open() as decryption, EEVEE_DEVICE.open() as encryption:
        rows = [device(row["scheme"], row["message_bytes"], row["cycles"]) for row in csv.DictReader(encryption)]
        for row in csv.DictReader(decryption):
            same = {name: row[name] for name in ("scheme", "message_bytes", "parties")} | {"set_rtt_ms": row["rtt_ms"]}
            batch = int(row["batch"])
            same |= {"seconds_online": batch * float(row["online_ms"]) / 1e3}
            rows.append(
                run(representation="cells", batch=batch, bytes_online=batch * float(row["online_kb"]) * 1e3, **same)
            )
    return rows


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The text for some rows. Figures are laid out but not drawn."""
    monkeypatch.setattr(plots, "save", lambda *_: None)
    return lambda *rows, **options: write_report(write_results(tmp_path, rows, **options)).read_text()


def line(text, *words):
    (found,) = (line for line in text.splitlines() if all(word in line for word in words))
    return found


def test_the_papers_own_runs_give_its_figures_and_reproduce_its_data_claims(tmp_path):
    write_results(tmp_path / "paper", the_papers_own_runs(), KOS)
    text = write_report(tmp_path).read_text()
    assert "| 4.50x | 4.26x | 4.26x, reproduces |" in line(text, JOLTEON, PMAC, "| 8 B, online data")
    assert "3.17x, a smaller gain" in line(text, JOLTEON, PMAC, "| 8 B, online time")
    for name in ("4", "5", "7a", "7b", "8a", "8b", "8c"):
        assert f"figures/figure-{name}.png" in text
        assert (tmp_path / "figures" / f"figure-{name}.png").stat().st_size > 10_000
    svg = (tmp_path / "figures" / "figure-8a.svg").read_text()
    assert ("malicious" in svg, "KOS" in svg) == (True, True)


def test_a_claim_fails_when_the_data_says_so(report):
    text = report(run(message_bytes=8, bytes_online=200), run(message_bytes=8, scheme=PMAC, bytes_online=100))
    assert "0.500x, does not reproduce" in line(text, PMAC, "8 B, online data")


def test_online_time_of_a_small_batch_decides_nothing(report):
    text = report(run(message_bytes=8, seconds_online=2.0), run(message_bytes=8, scheme=PMAC, seconds_online=1.0))
    assert "0.500x, undecided at batch 1" in line(text, PMAC, "8 B, online time")


def test_unequal_batches_are_not_compared(report):
    rows = (
        run(message_bytes=8, batch=10, bytes_online=100),
        run(message_bytes=8, batch=20, scheme=PMAC, bytes_online=900),
    )
    assert "claims reproduce" not in report(*rows)


def test_a_ratio_stays_within_one_configuration_when_another_repeats_a_point(tmp_path):
    write_results(tmp_path / "a", [run(bytes_online=100), run(scheme=PMAC, bytes_online=300)])
    write_results(tmp_path / "b", [run(bytes_online=50)])
    assert "3.00x, reproduces" in line(write_report(tmp_path).read_text(), JOLTEON, PMAC, "128 B, online data")


def test_a_line_over_party_counts_keeps_one_batch_size(tmp_path):
    rows = [run(), run(parties=3), run(batch=100)]
    write_results(tmp_path, [row | {"seconds_online": 1.0, "bytes_online": 100} for row in rows])
    text = write_report(tmp_path).read_text()
    captions = [
        re.findall(r"Ours, bits: [\w ]+", (tmp_path / "figures" / f"figure-8{letter}.svg").read_text())
        for letter in "ab"
    ]
    assert captions == [["Ours, bits: batch 100"], ["Ours, bits: batch 1"]]
    assert "waits for the scheduler" in text


def test_results_from_a_second_machine_are_named(report, tmp_path):
    write_results(tmp_path / "elsewhere", [run()], processor="other", commit="abc123")
    write_results(tmp_path / "here", [run()])
    text = report(run())
    assert line(text, "Hardware: other").endswith("This machine ran elsewhere at commit abc123.")
    assert "This machine" not in line(text, "Hardware: none")


def test_a_section_names_only_the_builds_that_its_figures_are_from(report, tmp_path):
    frame = run(scheme="dlms-aes-128", message_bytes=200, ad_bytes=1, devices=1)
    write_results(tmp_path / "newer", [frame], KOS | {"version": "0.4.3", "warnings": []})
    text = report(run(), mp_spdz=KOS)
    assert "on MP-SPDZ 0.4.3, from" in line(text, "Records a second on") and "0.4.3" not in line(text, "Ours ran on")


def test_parties_with_a_core_each_get_no_warning(report):
    assert "scheduler" not in report(run(seconds_online=1.0, bytes_online=100))


def test_the_choice_follows_the_data_and_the_network(report):
    text = report(run(rounds_total=90), run(scheme=ASCON, seconds_total=0.5, rounds_total=300))
    advice = text.split("## Which scheme and protocol")[1]
    assert f"| direct | {ASCON} |" in line(advice, "measured, 2 choices")
    assert f"| wan-40 | {JOLTEON} | 64 | mascot | 2,800 |" in line(advice, "| wan-40", "predicted")
    assert f"{ASCON} beats the quickest Eevee scheme in 1 of 3 cases, by up to 2.00x" in advice
    assert "in none of 3 cases" in report(run(), run(scheme=ASCON, seconds_total=2.0))


def test_threat_models_are_not_ranked_against_each_other(report):
    assert "to choose" not in report(run(), run(protocol="yao", threat_model="1 of 2 parties semi-honest"))


def test_time_on_a_slow_network_is_predicted_from_rounds_and_bytes(tmp_path):
    direct = run(seconds_online=0.1, rounds_online=90, bytes_online=6_250_000)
    slow = direct | {"network": "wan-100", "set_rtt_ms": 100, "set_mbit_per_s": 50, "seconds_online": 9.0}
    (row,) = compared(load(write_results(tmp_path, [direct, slow])))
    assert row["predicted_online"] == pytest.approx(0.1 + 4.5 + 1)


def test_a_link_that_misses_its_setting_is_counted(report):
    slow = run(network="wan-40", emulator="relay", set_rtt_ms=40, set_mbit_per_s=1000)
    text = report(slow | {"rtt_ms": 41}, slow | {"rtt_ms": 50}, slow | {"rtt_ms": 41, "mbit_per_s": 800})
    assert line(text, "| wan-40 | relay").endswith("| 1 of 3 |")


def test_targets_are_met_or_missed_by_their_figures(tmp_path, report):
    rows = [
        run(batch=16, seconds_total=2.0),
        run(batch=16, representation="cells", seconds_total=7.0, bytes_total=6000),
    ]
    text = report(*rows, *(device(JOLTEON, length, 5000) for length in range(1, 129)))
    assert line(text, "batch 16 in place of 100: total time").endswith("| 3.50x | MISSED |")
    assert line(text, "total bytes").endswith("| 6.00x | met |")
    assert line(text, "worst length").endswith("| 3.28x | met |")
    assert "1,000,000" not in text
    assert any("1,000,000" in target.what for target in targets(load(tmp_path)))


def test_sonikkus_ratio_is_given_in_all_three_accountings(report):
    zmac = device("zmac-skinny-128-256", 16, 500, setup_cycles=200)
    text = report(zmac, device("babysonic-forkskinny-128-256", 16, 175, setup_cycles=175))
    assert line(text, "| 4.36x").endswith("| 4.00x | -8% | 2.86x | 2.00x |")


def test_the_crossover_is_where_the_counts_cross(report):
    common = {"measure": "cost", "ad_bytes": 0, "representation": "bits", "optimize": "gates"}
    rows = [common | {"scheme": JOLTEON, "message_bytes": n, "and_gates": 10 * n, "depth": 89} for n in (8, 64, 128)]
    rows += [common | {"scheme": ASCON, "message_bytes": n, "and_gates": n, "depth": n} for n in (8, 64, 128)]
    assert f"| {JOLTEON} | at every length counted | at 8 to 64 B |" in report(*rows)


def test_the_device_table_has_speedups_with_and_without_setup(tmp_path, report):
    report(device(JOLTEON, 8, 4000, setup_cycles=4191))
    (row,) = csv.DictReader((tmp_path / "device.csv").read_text().splitlines())
    assert (row["paper_cycles"], row["speedup"], row["speedup_with_setup"]) == ("16382", "4.10", "2")


def test_failed_points_are_listed_and_left_out(report):
    text = report(run(status="timeout", error="not done | <b>"), run(scheme=ASCON))
    assert r"not done \| \<b\>" in line(text, "timeout")
    assert "to choose" not in text


def test_text_from_a_configuration_stays_text(tmp_path):
    name = r'=1+1,"|<b>[a](b)$\frac$'
    sweep = {"name": name, "network": name, "message_bytes": 8, "repetitions": 1}
    path = write_config(tmp_path, sweep, networks={name: {"rtt_ms": 1}}, name=name, description=name)
    transcipher("bench", path, "--out", tmp_path)
    (row,) = read_rows(tmp_path)
    assert row["sweep"] == row["network"] == f"'{name}"
    text = write_report(tmp_path).read_text()
    assert r'=1+1,"\|\<b\>\[a\](b)\$\\frac\$' in text
    assert "<b>" not in text
    assert r"&lt;b&gt;[a](b)$\frac$" in (tmp_path / "figures" / "throughput.svg").read_text()


@pytest.mark.parametrize("text", ["=A1", "+1", "-1", "@x", "'quoted", "NA", ""])
def test_cells_come_back_as_they_were(text):
    assert from_cell(as_cell(text)) == text
    assert not as_cell(text).startswith(tuple("=+-@"))


def test_the_same_results_give_the_same_files(tmp_path):
    write_results(tmp_path, [run(records_per_second=5.0)])
    versions = []
    for _ in range(2):
        write_report(tmp_path)
        versions.append({path: path.read_bytes() for path in tmp_path.rglob("*.*")})
    assert versions[0] == versions[1]


def test_unusable_directories_get_one_line(tmp_path):
    assert "holds no results.csv" in transcipher("report", tmp_path, status=2).stderr
    write_results(tmp_path, [run(batch="many")])
    with pytest.raises(UserError, match="column batch"):
        write_report(tmp_path)
    (tmp_path / "manifest.json").write_text("[]")
    with pytest.raises(UserError, match="not a manifest"):
        write_report(tmp_path)


def test_numbers_have_three_digits():
    assert list(map(number, [0.0012345, 1.5, 99.96, 12345.6, 7.0, 0.0])) == [
        "0.00123",
        "1.50",
        "100",
        "12,346",
        "7",
        "0",
    ]


@pytest.mark.parametrize(("schemes", "letter"), [((JOLTEON, PMAC), "a"), (("aes-128-gcm", "jolteon-aes-128"), "b")])
def test_figure_7_needs_no_run_of_the_parties(report, schemes, letter):
    text = report(*(device(scheme, size, 100 * size) for scheme in schemes for size in (8, 128)))
    assert set(re.findall(r"figures/figure-(\w+)\.png", text)) == {f"7{letter}"}
    assert "Ours ran on" not in text


def test_a_plug_in_that_is_not_installed_is_described_and_ranked(report):
    facts = {"plugin": "mine.py", "kind": "aead", "security_bits": 77, "insecure": False}
    count = {"measure": "cost", "and_gates": 900, "setup_gates": 100, "depth": 12}
    text = report(
        run(),
        run(scheme="mine", seconds_total=0.5, **facts),
        run(scheme="my-mac", seconds_total=0.1, **facts | {"kind": "mac", "security_bits": 0}),
        run(scheme="mine", **facts | count),
        run(**count | {"and_gates": 2000}),
    )
    assert "| mine | mine.py | AEAD | 77 |" in text and "| my-mac | mine.py | MAC | 0 |" in text
    assert f"| mine | 128 | 0 | bits | gates | 900 | 100 | 12 |\n| {JOLTEON} | 128 | 0 | bits | gates | 2,000 |" in text
    assert f"| direct | mine | 77 | mascot | 500 | {JOLTEON} on mascot, 2.00x the time |" in text


def test_a_deployed_protocol_is_compared_within_one_setting(report):
    frame = {"message_bytes": 200, "ad_bytes": 1, "devices": 1}
    text = report(
        run(scheme="dlms-aes-128", measure="cost", and_gates=90000, depth=53, **frame),
        run(scheme="dlms-aes-128", records_per_second=4, **frame),
        run(records_per_second=6, **frame),
        run(records_per_second=777, protocol="embedded", **frame),
    )
    section = text.split("## Frames of unmodified devices")[1].split("\n## ")[0]
    assert "| 53 |" in line(section, "dlms-aes-128", "90,000")
    assert "| 6 | 1.50x |" in line(section, JOLTEON) and "777" not in section
