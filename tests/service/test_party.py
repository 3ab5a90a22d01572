"""Three real parties on the embedded engine, fed through their spool directories."""

import json
import socket
import ssl
import urllib.request
from collections import Counter

import pytest

from harness.deployment.local import Local
from harness.engines.tls import new_identity, pinned_context
from harness.service.config import split_address
from tests.service.support import Ledger, deploy, edit, encrypt, forged, settle, spool, spooled_results
from tests.support import parse_lines, transcipher


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("deployment")
    ledger = Ledger(deploy(root, limits={"queue": 50}))
    with Local(root) as local:
        local.start_all()
        local.wait_healthy()
        yield local, ledger


def finish(local, ledger):
    local.wait("the spools", lambda: not any(local.root.glob("party-*/spool/records/*")))
    settle(local, ledger.count)
    ledger.check(spooled_results(local.root))


def test_records_count_once_whoever_gets_them_in_whatever_order(running):
    local, ledger = running
    lines = ledger.more(120)  # more than a queue holds
    spool(local.root, "party-0", lines[:70] + lines[:10])
    spool(local.root, "party-1", lines[69:39:-1])
    spool(local.root, "party-2", lines[60:])
    finish(local, ledger)


def test_a_forgery_does_not_use_up_a_nonce(running):
    local, ledger = running
    lines = ledger.more(2)
    spool(local.root, "party-1", list(map(forged, lines)))
    local.wait("the verdicts", lambda: local.page("party-0")["set_aside_wrong_tag"] == 2)
    spool(local.root, "party-2", lines)
    finish(local, ledger)


def test_a_file_is_read_when_its_writer_has_finished_and_one_of_another_name_is_reported(running):
    local, ledger = running
    first, second = ledger.more(2)
    directory = local.root / "party-0" / "spool" / "records"
    (directory / "readings.json").write_bytes(ledger.more(1)[0])
    with (directory / "slow.jsonl").open("wb", buffering=0) as file:
        file.write(first + b"\n" + second[:20])
        local.wait("the report", lambda: "'readings.json' is ignored" in str(local.page("party-0", "/health")))
        file.write(second[20:])
    (directory / "readings.json").rename(directory / "readings.JSONL")
    finish(local, ledger)
    assert local.page("party-0")["set_aside_malformed"] == 0


def test_bad_input_is_set_aside_with_a_reason(running):
    local, ledger = running
    (good,) = ledger.more(1)
    fields = json.loads(good)
    bad = {
        "malformed": [b"\xff\xfe garbage", b"[1]", b"[" * 5000, *(json.dumps(fields | c).encode() for c in CHANGES)],
        "oversized": [json.dumps(fields | {name: "00" * size}).encode() for name, size in [("x", 9000), ("ad", 33)]],
        "unknown_device": [json.dumps(fields | {"device": "stranger"}).encode()],
        "misfit": encrypt(ledger.dealer, [("kitchen", 1 << 40, b"too long")]),
    }
    spool(local.root, "party-0", [good, *(line for lines in bad.values() for line in lines)])
    finish(local, ledger)
    config = local.root / "party-0" / "party.yaml"
    listed = parse_lines(transcipher("party", "--config", config, "--set-aside").stdout)
    status, kinds = json.loads(transcipher("party", "--config", config, "--status").stdout), Counter()
    kinds.update(entry["kind"] for entry in listed if entry["reason"])
    for kind, lines in bad.items():
        assert kinds[kind] == status[f"set_aside_{kind}"] == len(lines)
    with urllib.request.urlopen(f"http://{local.config('party-0').status}/metrics") as response:
        assert b"\ntranscipher_set_aside_misfit_total 1.0\n" in response.read()


CHANGES = [{"device": "owner"}, {"device": "\ud800"}, {"tag": "00"}, {"scheme": "aes-128-gcm"}, {"nonce": 7}]


def test_a_caller_without_a_peers_certificate_is_refused(running):
    local, ledger = running
    config = local.config("party-0")
    context = pinned_context(new_identity("P1", 1), [config.parties[0].certificate.read_bytes()], server=False)
    with context.wrap_socket(socket.create_connection(split_address(config.listen.control), 10)) as connection:
        try:
            assert connection.recv(1) == b""
        except (ssl.SSLError, ConnectionError):
            assert connection.pending() == 0
    local.wait("the refusal", lambda: local.page("party-0")["callers_refused"] == 1)
    spool(local.root, "party-0", ledger.more(1))
    finish(local, ledger)


def test_a_party_stops_cleanly_and_remembers_what_it_counted(running):
    local, ledger = running
    lines = ledger.more(5)
    spool(local.root, "party-1", lines)
    finish(local, ledger)
    assert local.stop("party-1") == 0
    assert local.events("party-1", "stopped")[0]["counted"] == ledger.count
    local.wait("the others to notice", lambda: not local.page("party-0", "/health")["healthy"])
    transcipher("party", "--config", local.root / "party-0" / "party.yaml", "--status", status=3)
    spool(local.root, "party-1", lines + ledger.more(1))
    local.start("party-1")
    finish(local, ledger)
    secret = json.loads(local.config("party-1").shares.read_text().splitlines()[1])["share"]
    log = (local.root / "party-1.log").read_text()
    assert secret not in log and all(entry["event"] for entry in parse_lines(log))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spool": None}, "add `broker` or `spool`"),
        ({"owner": "kitchen"}, "has no owner 'kitchen'"),
        ({"status": "nowhere"}, "status: expected HOST:PORT"),
        ({"private_key": "../party-1/party.key"}, "not that of party 0"),
        ({"shares": "missing"}, "cannot read"),
    ],
)
def test_a_bad_configuration_gets_one_line(tmp_path, change, message):
    deploy(tmp_path)
    edit(config := tmp_path / "party-0" / "party.yaml", lambda fields: fields.update(change))
    (line,) = transcipher("party", "--config", config, status=2).stderr.splitlines()
    assert message in line
