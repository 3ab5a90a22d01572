"""The meters, the owner and the benchmark, with Mosquitto and three parties."""

import csv
import json
import sys
import urllib.error
import urllib.request

import pytest

from harness.deployment.inbox import Inbox
from harness.deployment.local import Local
from harness.service.web import fetch
from tests.service.site import need_mosquitto
from tests.service.support import ANALYSIS, deploy
from tests.support import parse_lines, transcipher

pytestmark = pytest.mark.system


@pytest.fixture(autouse=True)
def mosquitto():
    need_mosquitto()


def test_from_a_csv_file_through_the_firmware_to_the_owner(tmp_path):
    odd = "<script>$#/+"
    analysis = ANALYSIS | {"group_by": "device", "min_group_size": 2}
    options = {"broker": True, "emulate": True, "devices": ["kitchen", odd, "attic"], "batch": {"wait": 2}}
    viewer = deploy(tmp_path, analysis=analysis, **options).spec.viewer
    meters = ["deploy", "meters", "--config", tmp_path / "devices" / "meters.yaml", "--readings", "-"]
    with Local(tmp_path) as local:
        local.start_all()
        local.start("owner", [sys.executable, "-m", "harness", "deploy", "owner", "--config", "owner.yaml"])
        local.wait_healthy()
        local.wait("the owner", lambda: fetch(viewer, "/health")["healthy"])
        assert "unknown device" in transcipher(*meters, stdin="device,watts\nkitchen,1\nhall,2\n", status=2).stderr
        sent = transcipher(*meters, stdin=f"device,watts\nkitchen,100\nkitchen,20\n{odd},3\n{odd},4\nattic,9\n")
        assert len(parse_lines(sent.stdout)) == 5
        local.wait("the batch", lambda: local.page("party-0")["counted"] == 4)
        assert local.page("party-0")["queue"] == 1  # the attic's waits for another, without which it is withheld

        def groups():
            return [group for entry in fetch(viewer, "/results") for group in entry["result"].items()]

        local.wait("the results", lambda: len(groups()) >= 2)
        assert sorted(groups()) == [(odd, {"count": 2, "sum(watts)": 7}), ("kitchen", {"count": 2, "sum(watts)": 120})]
        with urllib.request.urlopen(f"http://{viewer}/") as response:
            page = response.read().decode()
        assert "&lt;script&gt;" in page and "<script" not in page
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(urllib.request.Request(f"http://{viewer}/", headers={"Host": "other.example"}))

    restarted = Inbox(tmp_path / "owner" / "keys.jsonl", results := tmp_path / "owner" / "results")
    sealed = next(results.iterdir()).read_bytes()
    assert restarted.latest() and restarted.take(sealed) is None
    assert restarted.take(sealed.replace(b"watts", b"volts")) is None
    assert len(list(results.glob("unreadable-*"))) == 1


def test_the_benchmark_prints_and_saves_its_samples(tmp_path):
    done = transcipher("deploy", "bench", "--out", tmp_path, "--seconds", 2, "--rate", 50, "--devices", 20)
    assert done.stdout == (tmp_path / "service.csv").read_text()
    last = list(csv.DictReader(done.stdout.splitlines()))[-1]
    assert int(last["published"]) == json.loads((tmp_path / "service.json").read_text())["counted"] == 100
    assert all(float(last[f"party-{party}_mib"]) > 10 for party in range(3))
