"""Three hosts with an sshd each, in network namespaces that a fourth joins by a bridge. Nothing leaves them."""

import contextlib
import getpass
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness.engines.mpspdz.installation import home
from tests.bench.support import TINY, processes_under, read_rows, wait_until, write_config
from tests.support import COMMAND, on

pytestmark = pytest.mark.system

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin")
AWKWARD = "it's $(touch marker); a python"


def inside(holder, *command):
    return ["nsenter", f"--target={holder.pid}", "--net", "--", *map(str, command)]


def configure(holder, *lines):
    subprocess.run(inside(holder, "ip", "-batch", "-"), input="\n".join(lines), text=True, check=True)


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def namespace():
    pipe = subprocess.PIPE
    with running(["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=pipe, stdout=pipe) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs the right to make network namespaces")
        yield holder


def start_sshd(stack, holder, address, directory):
    settings = {
        "ListenAddress": address,
        "HostKey": directory / "host",
        "AuthorizedKeysFile": directory / "user.pub",
        "PidFile": "none",
        "StrictModes": "no",
        "UsePAM": "yes",
        "PasswordAuthentication": "no",
        "KbdInteractiveAuthentication": "no",
        "SetEnv": f"TMPDIR={directory / 'remote'}",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    log = directory / f"{address}.log"
    stack.enter_context(running(inside(holder, SSHD, "-D", "-f", os.devnull, "-E", log, *options)))
    wait_until(lambda: log.exists() and "listening" in log.read_text(), 30)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not (SSHD and all(map(shutil.which, ["ssh", "ssh-keygen", "ip", "unshare", "nsenter"])) and os.geteuid() == 0):
        pytest.skip("needs root, OpenSSH's client and server, iproute2 and util-linux")
    directory = tmp_path_factory.mktemp("ssh")
    (directory / "remote").mkdir()
    Path("/run/sshd").mkdir(exist_ok=True)  # sshd's empty directory for its unprivileged half
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / name], check=True)
    (directory / "known hosts").write_text(f"192.0.2.* {(directory / 'host.pub').read_text()}")
    python = directory / AWKWARD
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{Path(__file__).parents[2]}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o700)
    common = {"identity_file": str(directory / "user"), "known_hosts": str(directory / "known hosts")}
    common |= {"python": str(python), "mp_spdz_home": str(home())}
    with contextlib.ExitStack() as stack:
        hub, hosts = stack.enter_context(namespace()), []
        configure(hub, "link add hub type bridge", "address add 192.0.2.100/24 dev hub", "link set hub up")
        for number in range(1, 4):
            host, address = stack.enter_context(namespace()), f"192.0.2.{number}"
            configure(
                hub, f"link add to{number} type veth peer eth0 netns {host.pid}", f"link set to{number} master hub up"
            )
            configure(host, f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up")
            start_sshd(stack, host, address, directory)
            hosts.append({"ssh": f"{getpass.getuser()}@{address}", "address": address} | common)
        yield hub, hosts, directory / "remote"


def bench(hub, hosts, directory, sweep):
    (directory / "hosts.yaml").write_text(yaml.safe_dump({"hosts": hosts}))
    config = write_config(directory, sweep, networks={"far": {"rtt_ms": 10}})
    arguments = ["bench", config, "--hosts", directory / "hosts.yaml", "--out", directory]
    return subprocess.run(inside(hub, *COMMAND, *arguments), capture_output=True, text=True)


@pytest.mark.parametrize("protocol", [on("embedded"), on("replicated-ring"), on("yao")])
def test_a_configuration_runs_over_ssh(site, tmp_path, protocol):
    hub, hosts, remote = site
    done = bench(hub, hosts, tmp_path, TINY | {"protocol": protocol, "network": ["direct", "far"]})
    assert done.returncode == 0, done.stderr
    rows = {row["network"]: row for row in read_rows(tmp_path)}
    assert rows["direct"]["hosts"] == rows["direct"]["parties"]
    assert float(rows["far"]["rtt_ms"]) >= 10
    manifest = (tmp_path / "manifest.json").read_text()
    assert len(json.loads(manifest)["runs"][0]["hosts"]) == int(rows["far"]["parties"])
    assert "192.0.2" not in manifest
    wait_until(lambda: not processes_under(remote) and not os.listdir(remote), 30)


def test_a_host_without_transcipher_stops_the_sweep_before_it_starts(site, tmp_path):
    hub, hosts, _ = site
    done = bench(hub, [*hosts[:2], hosts[2] | {"python": "no-such-python"}], tmp_path, TINY)
    assert done.returncode == 3
    assert f"cannot run transcipher on {hosts[2]['ssh']}" in done.stderr
    assert not (tmp_path / "results.csv").exists()
