"""The service under malicious protocols: whatever is altered, a party aborts and publishes nothing."""

import json
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from harness.deployment import enrolment
from harness.deployment.local import Local
from harness.formats.keys import KeyFile
from harness.service.config import load_anchored
from tests.service.support import Ledger, deploy, edit, settle, spool, spooled_results, wire
from tests.support import transcipher


def expect_aborts(local, reason):
    for party in local.parties:
        local.wait("an abort", lambda party=party: local.events(party, "batch_aborted"), seconds=300)
    reasons = [event["reason"] for party in local.parties for event in local.events(party, "batch_aborted")]
    assert any(reason in found for found in reasons), reasons
    assert spooled_results(local.root) == []
    for party in local.parties:
        assert (local.page(party)["counted"], local.page(party)["outbox"]) == (0, 0)
        assert not local.page(party, "/health")["healthy"]


@pytest.mark.mpspdz("rep4-ring")
def test_four_parties_refuse_an_owners_bad_shares_and_seal_for_its_good_ones(tmp_path):
    ledger = Ledger(deploy(tmp_path, parties=4, protocol="rep4-ring"))
    config, keys = load_anchored(tmp_path / "owner" / "enrol.yaml", enrolment.EnrolConfig), KeyFile()
    keys.generate(ledger.dealer.keys.holders["owner"])
    with patch("harness.service.signed.split", return_value=[{"owner": bytes([n == 0]) * 28} for n in range(4)]):
        bad = enrolment.enrolling(config, keys, replace=True)
    ledger.dealer.keys.keys.update(keys.keys)
    with Local(tmp_path) as local:
        spool(tmp_path, "party-3", bad + enrolment.enrolling(config, keys, replace=True) + ledger.more(3))
        local.start_all()
        local.wait("the result", lambda: spooled_results(tmp_path), seconds=300)
        settle(local, 3)
        ledger.check(spooled_results(tmp_path))
        assert "shares could not be confirmed" in local.events("party-0", "order_refused")[0]["reason"]


@pytest.mark.mpspdz("mascot")
def test_an_altered_key_share_publishes_nothing(tmp_path):
    ledger = Ledger(deploy(tmp_path, parties=2, protocol="mascot"))
    shares = tmp_path / "party-1" / "shares.jsonl"
    share = json.loads(shares.read_text().splitlines()[1])["share"]
    shares.write_text(shares.read_text().replace(share, f"{int(share[0], 16) ^ 1:x}{share[1:]}"))
    with Local(tmp_path) as local:
        spool(tmp_path, "party-0", ledger.more(1))
        local.start_all()
        expect_aborts(local, "key")
        local.wait("a halt", lambda: "halted, because" in str([local.page(p, "/health") for p in local.parties]))


@pytest.mark.mpspdz("mascot")
def test_altered_traffic_publishes_nothing_and_loses_nothing(tmp_path):
    ledger = Ledger(deploy(tmp_path, parties=2, protocol="mascot"))

    def flip(offset, data):
        """The top bit of one byte in each large read, which is past the length that starts a message."""
        if offset < 1 << 20 or len(data) < 4096:
            return data
        return data[:2000] + bytes([data[2000] ^ 0x80]) + data[2001:]

    with ExitStack() as stack:
        for party in range(2):
            edit(tmp_path / f"party-{party}" / "party.yaml", lambda config: config.update(engine_tls=False))
        cables = [cable for key, cable in wire(tmp_path, 2, stack).items() if key[2] == "engine"]
        for cable in cables:
            cable.alter = flip
        local = stack.enter_context(Local(tmp_path))
        spool(tmp_path, "party-0", ledger.more(1))
        local.start_all()
        expect_aborts(local, "a check failed")
        for cable in cables:
            cable.alter = lambda offset, data: data
        assert any(local.page(party)["halted"] for party in local.parties)
        for party in local.parties:
            transcipher("party", "--config", tmp_path / party / "party.yaml", "--resume")
        local.wait("the result", lambda: spooled_results(tmp_path), seconds=600)
        settle(local, 1)
        ledger.check(spooled_results(tmp_path))
