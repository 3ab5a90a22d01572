"""A deployment that release 0.1.0 made and left with work in hand: its directories, databases, pages and topics."""

import json
import re
import urllib.request

import pytest

from harness.deployment.local import Local, free_ports
from harness.service.web import fetch
from tests.released.support import FILES, stored, unpacked
from tests.service.site import need_mosquitto
from tests.service.support import edit, settle, spool
from tests.support import COMMAND, parse_lines, transcipher

FIRST_PORT, PORTS = 17100, 11  # three for each party, the broker's and the owner's
RESULTS = [
    {"batch": batch, "withheld": 0, "result": {"count": count, "sum(watts)": total}}
    for batch, count, total in [(1, 2, 3), (2, 2, 30), (3, 1, 100), (4, 1, 7)]
]
OWNER = [*COMMAND, "deploy", "owner", "--config", "owner.yaml"]


@pytest.fixture
def ports():
    return free_ports(PORTS)


@pytest.fixture
def site(tmp_path, ports):
    """Only the ports and the broker's account differ from what was stored."""
    root = unpacked("service/site", tmp_path)
    for path in [*root.glob("*/*.yaml"), root / "broker/mosquitto.conf"]:
        text = re.sub(r"\b171\d\d\b", lambda port: str(ports[int(port[0]) - FIRST_PORT]), path.read_text())
        path.write_text(text.replace("user root", f"user {root.owner()}"))
    return root


def page(address, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}{path}") as response:
        return response.headers.get_content_type(), response.read().decode()


def metrics(text):
    """Each sample's name with any labels, its type and its value."""
    types = dict(re.findall(r"^# TYPE (\S+) (\S+)$", text, re.MULTILINE))
    return {name: (types[name], float(value)) for name, value in re.findall(r"^(\w\S*) (\S+)$", text, re.MULTILINE)}


def test_parties_show_their_old_figures_and_finish_their_work(site):
    def use_a_spool(config):
        config["spool"] = {"records": "spool/records", "results": "spool/results"}
        del config["broker"]

    for config in site.glob("party-*/party.yaml"):
        edit(config, use_a_spool)
    (aside,) = parse_lines(transcipher("party", "--config", site / "party-0/party.yaml", "--set-aside").stdout)
    assert (aside["kind"], aside["reason"]) == ("unknown_device", "unknown device 'stranger'")

    with Local(site) as local:
        local.start("party-0")
        local.wait("the outbox", lambda: local.page("party-0")["published"] == 2)
        (status,) = stored("service/status.json")
        assert local.page("party-0").items() >= (status | {"published": 2, "outbox": 0}).items()
        kind, text = page(local.config("party-0").status, "/metrics")
        moved = {"transcipher_published_total": ("counter", 2), "transcipher_outbox": ("gauge", 0)}
        assert kind == "text/plain"
        assert metrics(text).items() >= (metrics((FILES / "service/metrics.txt").read_text()) | moved).items()
        health = local.page("party-0", "/health")
        assert health["healthy"] is False and "peers" in health["problems"]

        local.start("party-1")
        local.start("party-2")
        settle(local, 5)
        spool(site, "party-1", (FILES / "service/records.jsonl").read_bytes().splitlines())
        local.wait("the used nonces to be known", lambda: local.page("party-1")["duplicates"] == 5)
        assert local.page("party-1", "/health") == {"healthy": True, "problems": {}}

    sealed = [path.read_text() for path in sorted(site.glob("owner/results/*"))]
    sealed.append((site / "party-0/spool/results/batch-0000000003.sealed").read_text())
    for party in local.parties:  # the sealing nonce of batch 2 is spent, so it must be sealed as it was
        assert [path.read_text() for path in sorted(site.glob(f"{party}/spool/results/*"))] == sealed
    done = transcipher("open", "-", "--keys", site / "owner/keys.jsonl", stdin="".join(sealed))
    assert parse_lines(done.stdout) == [entry["result"] for entry in RESULTS[:3]]


def test_the_owner_serves_its_old_results(site, ports):
    address = f"127.0.0.1:{ports[-1]}"
    with Local(site) as local:
        local.start("owner", OWNER)
        local.wait("the pages", lambda: fetch(address, "/results"))
        assert fetch(address, "/results") == RESULTS[:2]
        assert list(fetch(address, "/health")["problems"]) == ["broker"]
        for path, expected in ("/", "text/html"), ("/chart.svg", "image/svg+xml"):
            kind, text = page(address, path)
            assert kind == expected and "<svg" in text and "sum(watts)" in text


def test_the_dealer_adds_a_device_and_keeps_keys_logins_and_topics(tmp_path):
    site = unpacked("service/site", tmp_path)
    before = {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}
    transcipher("deploy", "add", site, "cellar")
    for path, content in before.items():
        if path.suffix == ".jsonl" and path.name != "shares.jsonl":
            assert set(content.splitlines()) <= set(path.read_bytes().splitlines()), path
        elif path.suffix in (".pem", ".key", ".password", ".bin") or path.name == "rights":
            assert path.read_bytes().startswith(content), path
    assert [key["device"] for key in parse_lines((site / "devices/keys.jsonl").read_text())] == ["kitchen", "cellar"]
    state = site / "dealer/deployment.json"
    assert json.loads(state.read_text())["ledger"] == json.loads(before[state])["ledger"]


@pytest.mark.system
def test_a_reading_reaches_the_owner_through_the_released_topics(site, ports):
    """The broker's stored rights allow transcipher/records and transcipher/results, and no other topic."""
    need_mosquitto()
    address = f"127.0.0.1:{ports[-1]}"
    with Local(site) as local:
        local.start("broker")
        local.start("owner", OWNER)
        local.wait("the owner", lambda: fetch(address, "/health")["healthy"])
        for party in local.parties:
            local.start(party)
        local.wait_healthy()
        settle(local, 5)
        options = "--config", "meters.yaml", "--readings", "-"
        transcipher("deploy", "meters", *options, cwd=site / "devices", stdin="device,watts\nkitchen,7\n")
        local.wait("the results", lambda: len(fetch(address, "/results")) == 4)
        assert fetch(address, "/results") == RESULTS
