"""Runs the commands of docs/tutorials/containers.md, in order, and checks the owner's answers after each."""

import json
import os
import re
import secrets
import shutil
import struct
import subprocess
import time
import urllib.request
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pytest

from harness.deployment.local import free_ports
from harness.engines.mpspdz.installation import Installation
from tests.deployment.base_image import base_image

pytestmark = pytest.mark.docker

TREE = Path(__file__).parents[2]
TUTORIAL = (TREE / "docs/tutorials/containers.md").read_text()
METERS, PARTIES = 8, ["party-0", "party-1", "party-2"]


def works(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


class Stack:
    def __init__(self, compose):
        self.compose, self.project, self.port = compose, f"transciphertest{secrets.token_hex(3)}", free_ports(1)[0]
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("COMPOSE_", "MP_SPDZ"))}
        self.env |= {"COMPOSE_PROJECT_NAME": self.project, "TRANSCIPHER_PORT": str(self.port)}
        self.env.setdefault("TRANSCIPHER_IMAGE", f"transcipher:{self.project}")  # a new name, so that it is built
        self.guests = []  # the times and readings of other devices than the meters
        self.env["COMPOSE_HTTP_TIMEOUT"] = "300"
        if base := base_image():
            self.env["BASE_IMAGE"] = base

    def run(self, command):
        command = command.replace("docker compose", self.compose)
        options = {"cwd": TREE, "env": self.env, "capture_output": True, "text": True, "timeout": 1200, "input": ""}
        done = subprocess.run(command, shell=True, **options)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def follow(self, heading):
        """The output of a section of the tutorial, which runs in one shell."""
        section = TUTORIAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        commands = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
        assert commands
        return self.run(f"set -e\n{commands}")

    def listed(self, kind):
        return self.run(f"docker {kind} -q --filter label=com.docker.compose.project={self.project}").split()

    def containers(self):
        found = json.loads(self.run(f"docker inspect {' '.join(self.listed('ps -a'))}"))
        return {container["Config"]["Labels"]["com.docker.compose.service"]: container for container in found}

    def lines(self, service, key):
        text = self.run(f"docker logs {self.containers()[service]['Id']} 2>&1")
        return [fields for line in text.split("\n")[:-1] if line[:1] == "{" and key in (fields := json.loads(line))]

    def page(self, path):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=60) as response:
            return response.read()

    def check_answers(self, seconds=600, until=0):
        """Waits for a window that is yet to begin. Every window up to it must have been answered, once and rightly."""
        begun = max(until, time.time())
        while True:
            results = [line["result"] for line in self.lines("owner", "result")]
            answers = [(datetime.fromisoformat(label).timestamp(), got) for r in results for label, got in r.items()]
            if any(window > begun for window, _ in answers):
                break
            assert time.time() < begun + seconds, self.run("docker compose logs --tail 8")
            time.sleep(1)
        windows = defaultdict(list)
        for line in self.lines("meters", "message"):
            windows[int(line["ad"], 16)].append(struct.unpack("<Hh", bytes.fromhex(line["message"])))
        for when, reading in self.guests:
            if (window := when - when % 2) in windows:
                windows[window].append(reading)
        answers = [answer for answer in answers if answer[0] >= min(windows)]  # a new container has a new log
        assert sorted(window for window, _ in answers) == [w for w in windows if w <= max(dict(answers))]
        for window, got in answers:
            watts, tenths = map(sum, zip(*windows[window], strict=True))
            assert (count := len(windows[window])) >= METERS
            assert got == {
                "count": count,
                "sum(watts)": watts,
                "mean(watts)": watts / count,
                "mean(temp)": pytest.approx(tenths / count / 10),
            }


@pytest.fixture(scope="module")
def stack():
    compose = next((name for name in ("docker compose", "docker-compose") if works(*name.split(), "version")), None)
    if not (compose and works("docker", "info")):
        pytest.skip("needs a Docker engine and Compose")
    running = Stack(compose)
    try:
        running.follow("Start it")
        yield running
    finally:
        running.env.pop("MP_SPDZ_HOME", None)
        running.follow("Clean up")
        running.run(f"docker image rm --no-prune transcipher:{running.project} || true")  # its layers stay, as a cache
    assert not (running.listed("ps -a") or running.listed("network ls") or running.listed("volume ls"))


def test_the_owner_gets_the_right_answers_and_a_chart(stack):
    stack.check_answers()
    assert b"<svg" in stack.page("/") and b"<th>sum(watts)</th>" in stack.page("/")
    assert json.loads(stack.follow("Look at a party"))["counted"] >= METERS


def test_each_container_is_healthy_unprivileged_and_has_only_its_own_secrets(stack):
    containers = stack.containers()
    assert containers.pop("provision")["State"]["ExitCode"] == 0
    assert sorted(containers) == ["broker", "meters", "owner", *PARTIES]
    for name, container in containers.items():
        listing = stack.run(f"docker exec {container['Id']} sh -c 'id -u; find /deployment -type f'").split()
        assert listing[0] == "10001"
        assert {path.split("/")[2] for path in listing[1:]} == {"devices" if name == "meters" else name}
        published = [
            bound["HostIp"] for port in (container["HostConfig"]["PortBindings"] or {}).values() for bound in port
        ]
        assert published == ["127.0.0.1"] * (name == "owner")
        assert stack.containers()[name]["State"]["Health"]["Status"] == "healthy"


def test_a_device_is_enrolled_counted_and_revoked_with_no_dealer_and_no_restart(stack):
    printed = stack.follow("Enrol a meter, and revoke it").splitlines()
    (refusal,) = [json.loads(line) for line in printed if line.startswith("{")]
    assert (refusal["kind"], refusal["reason"]) == ("unknown_device", "unknown device 'sauna'")
    stack.guests.append((when := int(json.loads(refusal["message"])["ad"], 16), (9000, 200)))
    stack.check_answers(until=when)
    assert [len(stack.lines(party, "engine")) for party in PARTIES] == [1] * 3
    assert not [volume for volume in stack.listed("volume ls") if "dealer" in volume]


def test_nothing_is_lost_when_a_party_is_killed(stack):
    stack.follow("Kill a party")
    stack.check_answers()


def test_the_wan_profile_slows_batches_and_keeps_the_answers(stack):
    stack.follow("Slow the network down")
    stack.check_answers()
    assert stack.lines("party-0", "seconds")[-1]["seconds"] > 100 * 0.020  # rounds, each at least one way


@pytest.mark.mpspdz("replicated-ring")
def test_the_mp_spdz_profile_runs_a_mounted_installation(stack):
    stack.env["MP_SPDZ_HOME"] = str(Installation.find().root.resolve())
    stack.follow("Run on MP-SPDZ")
    stack.check_answers()
    assert all("MP-SPDZ replicated-ring" in stack.lines(party, "engine")[-1]["engine"] for party in PARTIES)
