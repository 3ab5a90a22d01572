import json
import os
import pickle
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from harness.bench import command, firmware, manifest, mpc, workload
from harness.bench.child import measure
from harness.bench.points import Point
from harness.bench.samples import Context, summarise
from harness.bench.store import open_store
from harness.engines.mpspdz.installation import Installation
from harness.support.errors import EngineError
from tests.bench.support import JOLTEON, TINY, processes_under, read_rows, wait_until, write_config
from tests.support import COMMAND, transcipher

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")

STUCK = TINY | {"network": "moon"}  # minutes, nearly all of them asleep
MOON = {"moon": {"rtt_ms": 2600}}


def test_quick_runs_without_mp_spdz_and_is_reported(tmp_path):
    transcipher("bench", "configs/quick.yaml", "--out", "out", cwd=tmp_path, env={"MP_SPDZ_HOME": str(tmp_path)})
    out = tmp_path / "out"
    rows = read_rows(out)
    assert {row["status"] for row in rows} == {"ok"}
    (slow,) = (row for row in rows if row["network"] == "wan-40")
    assert int(slow["and_gates"]) == 200 * 41_983
    assert float(slow["rtt_ms"]) >= 40
    assert float(slow["seconds_online"]) >= 0.02 * (int(slow["rounds_online"]) - 3)
    assert slow["point"] + ".log" in os.listdir(out / "logs")
    assert all(int(row["cycles"]) > 0 for row in rows if row["measure"] == "device")
    recorded = json.loads((out / "manifest.json").read_text())
    assert recorded["config"]["name"] == "quick"
    assert recorded["runs"][0]["machine"]["mp_spdz"] is None

    text = Path(transcipher("report", out).stdout.strip()).read_text()
    assert text.split("\n## ")[1].startswith("What to choose")
    assert "MP-SPDZ" not in text.split("## How this was measured")[0]
    assert (out / "figures" / "throughput.png").read_bytes().startswith(b"\x89PNG")
    assert "1 of 3 parties semi-honest" in (out / "figures" / "throughput.svg").read_text()
    assert "speedup_with_setup" in (out / "device.csv").read_text()


def test_every_other_kind_of_point_runs(tmp_path):
    sweeps = [
        TINY | {"measure": "command", "lengths": 3, "cache": "similar"},
        TINY | {"scheme": "zmac-deoxys-bc-256"},
        {"measure": "help", "repetitions": 1},
        {"measure": "cost", "scheme": "cmac-aes-128", "message_bytes": [16, 32]},
        {"measure": "host", "scheme": ["cmac-aes-128", "openssl-cmac-aes-128"], "repetitions": 1},
    ]
    transcipher("bench", write_config(tmp_path, *sweeps), "--out", tmp_path)
    by_sweep = [[row for row in read_rows(tmp_path) if row["sweep"] == f"sweep-{n}"] for n in range(len(sweeps))]
    assert all(float(rows[0]["seconds_latency"]) > 0 for rows in by_sweep[:3])
    assert by_sweep[0][0]["compilations"] == "0"
    one, two = by_sweep[3]
    assert one["setup_gates"] == two["setup_gates"] != "0"
    assert int(two["and_gates"]) - int(one["and_gates"]) == int(one["and_gates"]) - int(one["setup_gates"]) - 127
    assert [row["backend"].startswith("OpenSSL") for row in by_sweep[4]] == [False, True]


@pytest.mark.mpspdz("mascot", "semi-bin")
def test_mp_spdz_runs_through_the_relay_and_gaps_are_named(tmp_path):
    done = transcipher(
        "bench",
        write_config(tmp_path, TINY | {"protocol": ["mascot", "semi-bin"], "network": "lan"}),
        "--out",
        tmp_path,
    )
    rows = {row["protocol"]: row for row in read_rows(tmp_path)}
    assert int(rows["mascot"]["bytes_offline"]) > 100 * int(rows["mascot"]["bytes_online"]) > 0
    assert int(rows["mascot"]["triples"]) == int(rows["mascot"]["and_gates"])
    has_gaps = Installation.find().version == "0.4.2"
    assert (rows["semi-bin"]["bytes_online"] == "", "bytes online" in done.stderr) == (has_gaps, has_gaps)
    log = (tmp_path / "logs" / f"{rows['mascot']['point']}.log").read_text()
    assert "$MP_SPDZ_HOME/" in log
    assert str(Path.home()) + "/" not in log


def test_a_failed_point_leaves_a_log(tmp_path):
    (tmp_path / "compile.py").write_text("import sys; sys.exit('what led up to it\\nthe last line')")
    (tmp_path / "semi-party.x").touch(0o755)
    config = write_config(tmp_path, TINY | {"protocol": "semi"}, STUCK | {"timeout": 1}, networks=MOON)
    transcipher("bench", config, "--out", tmp_path / "out", env={"MP_SPDZ_HOME": str(tmp_path)}, status=3)
    rows = read_rows(tmp_path / "out")
    logs = {row["protocol"]: (tmp_path / "out" / "logs" / f"{row['point']}.log").read_text() for row in rows}
    assert "what led up to it" in logs["semi"] and "failed: MP-SPDZ's compiler failed: the last line" in logs["semi"]
    assert "timeout: not done within 1 s" in logs["embedded"]


def test_a_wrong_plaintext_fails_the_point(tmp_path, monkeypatch):
    honest = workload.runs
    monkeypatch.setattr(workload, "runs", lambda point, keys, seed=0: honest(point, keys, seed + 1))
    context = Context(tmp_path, lambda: None, lambda text: None)
    for kind, function in (("mpc", mpc.measure), ("command", command.measure)):
        with pytest.raises(EngineError, match="wrong plaintext"):
            function(Point("s", 100, kind, JOLTEON, 8, batch=2), context)


def test_a_wrong_ciphertext_fails_a_device_point(monkeypatch):
    monkeypatch.setattr(firmware, "_protect", lambda *_: (bytes(8), bytes(8)))
    with pytest.raises(EngineError, match="does not give its message back"):
        firmware.measure_device(Point("s", 100, "device", JOLTEON, series=(8,)), None)


def test_a_signal_after_the_answer_leaves_nothing_in_the_log(tmp_path):
    command = [sys.executable, "-c", "from harness.bench.child import main; main()"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, start_new_session=True, **pipes) as child:
        pickle.dump(
            partial(measure, point=Point("s", 100, "cost", JOLTEON, series=(8,)), scratch=tmp_path), child.stdin
        )
        child.stdin.flush()
        assert pickle.load(child.stdout)[0]["and_gates"] > 0
        child.terminate()
        assert child.wait(100) == 0
        assert child.stderr.read() == b""


def test_repetitions_give_median_and_extremes_and_no_guess():
    samples = [{"seconds_total": s, "bytes_online": b} for s, b in ((3.0, 1), (1.0, None), (8.0, 1))]
    expected = {"seconds_total": 3.0, "seconds_total_min": 1.0, "seconds_total_max": 8.0, "bytes_online": None}
    assert summarise(samples) == expected


def start(tmp_path, *sweeps):
    (scratch := tmp_path / "scratch").mkdir()
    arguments = ["bench", write_config(tmp_path, *sweeps, networks=MOON), "--out", tmp_path / "out"]
    environment = os.environ | {"TMPDIR": str(scratch)}

    def interruptible():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = subprocess.Popen(
        [*COMMAND, *arguments], env=environment, stderr=subprocess.PIPE, preexec_fn=interruptible
    )
    return process, scratch


def parties_under(scratch):
    found = []
    for process in processes_under(scratch):
        try:
            found += [process] * (b"engines.worker" in Path(f"/proc/{process}/cmdline").read_bytes())
        except OSError:
            continue
    return found


@needs_proc
def test_ctrl_c_leaves_nothing_and_the_sweep_resumes(tmp_path):
    out = tmp_path / "out"
    process, scratch = start(tmp_path, {"measure": "cost"}, STUCK)
    with process:
        try:
            wait_until(lambda: (out / "results.csv").exists() and len(parties_under(scratch)) == 3)
            assert "another benchmark" in transcipher("bench", tmp_path / "bench.yaml", "--out", out, status=2).stderr
        finally:
            process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert (processes_under(scratch), os.listdir(scratch)) == ([], [])
    (finished,) = read_rows(out)

    done = transcipher("bench", write_config(tmp_path, {"measure": "cost"}, TINY), "--out", out)
    assert "1 of 2 points are already" in done.stderr
    assert " cost " not in done.stderr
    first, second = read_rows(out)
    assert (finished.items() <= first.items(), second["status"]) == (True, "ok")


@needs_proc
def test_a_killed_sweep_takes_its_processes_along(tmp_path):
    process, scratch = start(tmp_path, STUCK)
    with process:
        try:
            wait_until(lambda: len(parties_under(scratch)) == 3)
        finally:
            process.kill()
    wait_until(lambda: not processes_under(scratch))


@needs_proc
def test_a_crash_and_a_timeout_are_recorded_and_the_sweep_goes_on(tmp_path):
    process, scratch = start(tmp_path, STUCK, {"measure": "cost", "timeout": 0.01}, {"measure": "cost", "ad_bytes": 1})
    with process:
        try:
            party = wait_until(lambda: parties_under(scratch))[0]
            point = int(Path(f"/proc/{party}/stat").read_text().rpartition(")")[2].split()[1])
            assert point in processes_under(scratch)
            os.kill(point, signal.SIGKILL)
            assert b"2 of 3 points failed" in process.communicate()[1]
        finally:
            process.terminate()
    assert process.returncode == 3
    rows = sorted(read_rows(out := tmp_path / "out"), key=lambda row: row["sweep"])
    assert [row["status"] for row in rows] == ["failed", "timeout", "ok"]
    assert "died" in rows[0]["error"]
    wait_until(lambda: not processes_under(scratch))

    path = write_config(tmp_path, {"measure": "cost"})
    transcipher("bench", path, "--out", out, status=3)
    transcipher("bench", path, "--out", out, "--retry-failed")
    assert sorted(row["status"] for row in read_rows(out)) == ["failed", "ok", "ok"]


def test_other_results_are_never_overwritten(tmp_path):
    path, out = write_config(tmp_path, {"measure": "cost"}), tmp_path / "out"
    with open_store(out, "another") as store:
        store.begin({}, {"machine": manifest.machine(), "hosts": []})
    assert "holds the results of 'another'" in transcipher("bench", path, "--out", out, status=2).stderr
    (out / "manifest.json").unlink()
    (out / "results.csv").write_text("a,b\n1,2\n")
    assert "line 2" in transcipher("bench", path, "--out", out, status=2).stderr
    assert (out / "results.csv").read_text() == "a,b\n1,2\n"
