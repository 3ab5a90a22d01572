import csv
import re

import pytest

from harness.bench.published import EEVEE_DEVICE, EEVEE_MPC
from harness.bench.store import as_cell, from_cell
from harness.report import plots, write_report
from harness.report.data import load
from harness.report.document import number
from harness.report.network import compared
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
    assert f"| {PMAC} | 8 B | 4.50x | 4.26x | 4.26x, reproduces |" in text
    assert "3.17x, a smaller gain" in verdict_on_time(text, "| 8 B")
    assert re.findall("^## (.*)", text, re.MULTILINE)[:3] == [
        "What to choose",
        "The Eevee paper's claims",
        "The Eevee paper's table and figures",
    ]
    for name in ("4", "5", "7a", "7b", "8a", "8b", "8c"):
        assert f"figures/figure-{name}.png" in text
        assert (tmp_path / "figures" / f"figure-{name}.png").stat().st_size > 10_000
    svg = (tmp_path / "figures" / "figure-8a.svg").read_text()
    assert ("malicious" in svg, "KOS" in svg) == (True, True)


def test_a_small_claim_needs_half_of_its_gain(report):
    for theirs, verdict in (102, "1.02x, a smaller gain"), (112, "1.12x, reproduces"):
        baseline = run(message_bytes=500, scheme="ctr-htmac-skinny-128-256", bytes_online=theirs)
        assert f"| {verdict} |" in report(run(message_bytes=500, bytes_online=100), baseline)


def test_a_claim_fails_when_the_data_says_so(report):
    text = report(run(message_bytes=8, bytes_online=200), run(message_bytes=8, scheme=PMAC, bytes_online=100))
    assert "0.500x, no gain" in line(text, PMAC, "| 4.50x | 4.26x")


def timed(scheme, fixed, further, batches, **changes):
    """Runs whose online time is a straight line in the batch."""
    return [
        run(scheme=scheme, batch=n, seconds_online=fixed + further * n, rounds_online=9, **changes) for n in batches
    ]


def verdict_on_time(text, *words):
    return line(text.split("### Online time")[1].split("###")[0], JOLTEON, PMAC, *words)


@pytest.mark.parametrize(
    ("batches", "verdict"),
    [
        ([1], "1.04x, undecided"),
        ([1, 10], "1.36x, undecided"),
        ([1, 500], "4.33x, reproduces"),
        ([1000], "4.64x, reproduces"),  # the paper's own
    ],
)
def test_online_time_is_undecided_until_a_larger_batch_would_change_nothing(report, batches, verdict):
    rows = timed(JOLTEON, 1, 0.01, batches, message_bytes=8) + timed(PMAC, 1, 0.05, batches, message_bytes=8)
    text = report(*rows)
    assert verdict in verdict_on_time(text)
    assert ("figures/batch.png" in text) == (len(batches) > 1)


def test_noise_in_the_rounds_decides_nothing(report):
    rows = timed(JOLTEON, 2, 0.1, [1, 8], message_bytes=8) + timed(PMAC, 2, 0.01, [1, 8], message_bytes=8)
    assert "0.743x, undecided" in verdict_on_time(report(*rows))


def test_more_rounds_in_a_larger_batch_are_not_taken_for_the_cost_of_records(report):
    one, ten = timed(JOLTEON, 1, 1, [1, 10], message_bytes=8)
    text = report(one, ten | {"rounds_online": 27, "seconds_online": 13}, *timed(PMAC, 0, 5, [1, 10], message_bytes=8))
    assert "| 10 | 3.85x | 4.99x |" in text


def test_on_a_slow_network_further_records_cost_what_they_do_without_delay(report):
    slow = {"network": "wan-40", "set_rtt_ms": 40}
    rows = timed(JOLTEON, 10, 0.02, [2], **slow) + timed(PMAC, 30, 0.02, [2], **slow)
    for further, outcome in (0.05, "reproduces"), (0.001, "undecided"):
        text = report(*rows, *timed(JOLTEON, 0, 0.02, [1, 8]), *timed(PMAC, 0, further, [1, 8]))
        assert f"2.99x, {outcome}" in verdict_on_time(text, "40 ms")


def test_every_outcome_is_counted(report):
    rows = run(message_bytes=8, bytes_online=100, seconds_online=1), run(message_bytes=8, scheme=PMAC, bytes_online=200)
    text = report(rows[0], rows[1] | {"seconds_online": 9})
    assert "| Online time | bits | 11 | 0 | 0 | 0 | 1 | 10 |" in text
    assert "| Online data | bits | 11 | 0 | 1 | 0 | 0 | 10 |" in text
    assert "| All |  | 74 | 0 | 1 | 0 | 1 | 72 |" in text


def test_unequal_batches_are_not_compared(report):
    rows = (
        run(message_bytes=8, batch=10, bytes_online=100),
        run(message_bytes=8, batch=20, scheme=PMAC, bytes_online=900),
    )
    assert "claims" not in report(*rows)


def test_a_ratio_stays_within_one_configuration_when_another_repeats_a_point(report, tmp_path):
    write_results(tmp_path / "second", [run(bytes_online=50)])
    text = report(run(bytes_online=100), run(scheme=PMAC, bytes_online=300))
    assert "3.00x, reproduces" in line(text, PMAC, "| 2.42x | 2.42x")


def test_a_figure_compares_schemes_and_party_counts_at_one_batch_size(tmp_path):
    rows = [run(scheme=name, **case) for name in (JOLTEON, PMAC) for case in ({}, {"parties": 3}, {"batch": 100})]
    rows.append(run(batch=1000))
    write_report(write_results(tmp_path, [row | {"seconds_online": 1.0, "bytes_online": 100} for row in rows]))
    captions = [
        re.findall(r"Ours, bits: [\w ]+", (tmp_path / "figures" / f"figure-8{letter}.svg").read_text())
        for letter in "ab"
    ]
    assert captions == [["Ours, bits: batch 100"], ["Ours, bits: batch 1"]]


def test_results_from_a_second_machine_are_named(report, tmp_path):
    write_results(tmp_path / "elsewhere", [run()], processor="other", commit="abc123")
    write_results(tmp_path / "here", [run()])
    text = report(run())
    assert line(text, "Hardware: other").endswith("This machine ran elsewhere at commit abc123.")
    assert "This machine" not in line(text, "Hardware: none")


def test_a_section_names_only_the_builds_that_its_figures_are_from(report, tmp_path):
    frame = run(scheme="dlms-aes-128", message_bytes=200, ad_bytes=1, devices=1)
    write_results(tmp_path / "newer", [frame], KOS | {"version": "0.4.3", "warnings": []})
    text = report(run(), run(scheme=PMAC), mp_spdz=KOS)
    assert "on MP-SPDZ 0.4.3, from" in line(text, "Records a second on") and "0.4.3" not in line(text, "Ours ran on")


def test_the_choice_follows_the_data_and_the_network(report):
    slow = {"network": "wan-40", "set_rtt_ms": 40, "seconds_total_min": 2.5, "seconds_total_max": 3.5}
    rows = run(), run(scheme=ASCON, seconds_total=0.5), run(seconds_total=2.8, **slow)
    text = report(*rows, run(scheme=ASCON, seconds_total=3.0, **slow))
    assert f"| direct | 128 B | 1 | {ASCON} | 128 | mascot | 500 | {JOLTEON}: 2.00x the time |" in text
    assert f"| {JOLTEON} | 64 | mascot | 2,800 | {ASCON}: 1.07x the time, within the spread |" in text
    assert "In 1 of these the lead is within" in text
    assert f"**{ASCON}** is the quickest in 1 of 2 cases: at 128 B on direct." in text


def test_no_scheme_is_recommended_for_want_of_rivals(report):
    rows = [run(message_bytes=n, scheme=name) for n in (8, 16) for name in (JOLTEON, PMAC)]
    rows += [run(message_bytes=n, scheme=ASCON, seconds_total=0.5) for n in (8, 16)]
    text = report(*rows, run(seconds_total=0.1), run(scheme=PMAC))
    assert f"**{JOLTEON}**" not in text and "also has 1 case in which" in text


def test_a_small_sweep_gets_a_small_report(report):
    text = report(*(run(message_bytes=n, records_per_second=n) for n in (8, 16, 32)))
    assert re.findall("^## (.*)", text, re.MULTILINE) == ["All runs of the parties", "How this was measured"]
    assert "Eevee" not in text and "| 1 x 32 B |" in text


def test_a_long_table_gets_a_page_of_its_own(report, tmp_path):
    text = report(*(run(message_bytes=n) for n in range(50)))
    (page,) = re.findall(r"\((tables/.*)\), 50 rows", text)
    assert "| 1 x 49 B |" in (tmp_path / page).read_text() and "| 1 x 49 B |" not in text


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


def test_sonikkus_ratio_is_given_in_all_three_accountings(report):
    zmac = device("zmac-skinny-128-256", 16, 500, setup_cycles=200)
    text = report(zmac, device("babysonic-forkskinny-128-256", 16, 175, setup_cycles=175))
    assert line(text, "| 4.36x").endswith("| 4.00x | -8% | 2.86x | 2.00x |")


def test_the_cheapest_circuit_changes_where_the_counts_cross(report):
    common = {"measure": "cost", "ad_bytes": 0, "representation": "bits", "optimize": "gates"}
    rows = [common | {"scheme": JOLTEON, "message_bytes": n, "and_gates": 10 * n, "depth": 89} for n in (8, 64, 128)]
    rows += [common | {"scheme": ASCON, "message_bytes": n, "and_gates": n, "depth": n} for n in (8, 64, 128)]
    assert f"ANDs: {ASCON} at 8 to 128 B.\n- Fewest rounds: {ASCON} at 8 to 64 B; {JOLTEON} at 128 B." in report(*rows)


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
    sweep = {"name": name, "network": name, "message_bytes": [8, 9], "repetitions": 1}
    path = write_config(tmp_path, sweep, networks={name: {"rtt_ms": 1}}, name=name, description=name)
    transcipher("bench", path, "--out", tmp_path)
    row, _ = read_rows(tmp_path)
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
    write_results(tmp_path, [run(records_per_second=5.0), run(scheme=ASCON, records_per_second=7.0)])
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
    written = {0.0012345: "0.00123", 1.5: "1.50", 9.998: "10.0", 99.96: "100", 12345.6: "12,346", 7.0: "7", 0.0: "0"}
    assert {amount: number(amount) for amount in written} == written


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
    assert f"| mine | 128 B | bits | gates | 900 | 100 | 12 |\n| {JOLTEON} | 128 B | bits | gates | 2,000 |" in text
    assert f"| mine | 77 | mascot | 500 | {JOLTEON}: 2.00x the time |" in text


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
