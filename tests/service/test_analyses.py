"""What owners get from real circuits, when groups span many runs, keys change, and analyses are several."""

import re
import time

import pytest

from harness.deployment import enrolment
from harness.deployment.inbox import Inbox
from harness.deployment.local import Local
from harness.deployment.page import Pages
from harness.engines.mpspdz.installation import Installation
from harness.formats.keys import Holder, KeyFile, read_keys
from harness.formats.sealed import header_of, unseal
from harness.service.config import load_anchored
from harness.service.terms import Terms
from harness.support.errors import UserError
from tests.service.support import ANALYSIS, deploy, encrypt, settle, spool, spooled_results

METERS = ANALYSIS | {"group_by": {"window": "1mo"}, "outputs": ["count", "increase(watts)"], "min_devices": 3}
CAPPED = ANALYSIS | {"group_by": {"window": "1mo"}, "max_per_device": 4, "outputs": ["sum(watts)", "max(watts)"]}
PROGRAM = """
from mpc_programs.mpspdz.batch import decrypted
batch = decrypted()
batch.seal("total", batch.sint("watts").sum())
"""


def owners_results(root, directory):
    keys = read_keys(root / directory / "keys.jsonl", superseding=True)
    own = {sealed for sealed in spooled_results(root) if header_of(sealed).owner in keys.keys}
    return [unseal(sealed, keys) for sealed in sorted(own, key=lambda sealed: header_of(sealed).number)]


def test_a_window_of_many_runs_is_exact_for_each_owner_though_a_key_changes_within_it(tmp_path):
    others = {"capped": {"analysis": CAPPED, "owner": "grid", "devices": ["a", "b"]}}
    dealer = deploy(tmp_path, analysis=METERS, analyses=others, devices=list("abc"), batch={"wait": 1, "records": 3})
    month = int(time.time()) - 70 * 86400
    month -= (time.gmtime(month).tm_mday - 1) * 86400

    def lines(steps):
        return encrypt(dealer, [(name, n % 4, 100 * n + k, month + n) for n in steps for k, name in enumerate("abc")])

    before = lines(range(4))
    (renewed := KeyFile()).generate(Holder("a", dealer.spec.scheme))
    config = load_anchored(tmp_path / "enroller" / "enrol.yaml", enrolment.EnrolConfig)
    order = enrolment.enrolling(config, renewed, replace=True)
    dealer.keys.keys["a"] = renewed.keys["a"]
    after = lines([4, 5])[::3]  # the nonces of the old key, which the new one has not used
    with Local(tmp_path) as local:
        spool(tmp_path, "party-1", before + order + after)
        local.start_all()
        settle(local, 14 + 10)
        assert any(event["task"] == "Fold" for event in local.events("party-0", "step_committed"))
    (first,), (second,) = owners_results(tmp_path, "owner"), owners_results(tmp_path, "owner-grid")
    assert list(first.groups.values()) == [{"count": 14, "increase(watts)": 500 + 300 + 300}]
    assert list(second.groups.values()) == [{"sum(watts)": 600 + 604, "max(watts)": 301}]


def test_the_owners_page_adds_a_late_part_in_and_shows_what_was_given_up(tmp_path):
    analysis = ANALYSIS | {"group_by": {"window": "1h"}, "min_group_size": 2}
    dealer = deploy(tmp_path, analysis=analysis, devices=["a"], batch={"wait": 0.3, "patience": 1})
    with Local(tmp_path) as local:
        local.start_all()
        for batch, readings in enumerate([[1, 20], [300, 4000], [5]], 1):
            spool(tmp_path, "party-0", encrypt(dealer, [("a", watts, watts, 3600) for watts in readings]))
            local.wait("the result", lambda batch=batch: len(spooled_results(tmp_path)) == 3 * batch)
    inbox = Inbox(tmp_path / "owner" / "keys.jsonl", tmp_path / "results")
    assert len(list(filter(None, map(inbox.take, sorted(spooled_results(tmp_path)))))) == 3
    cells = re.findall("<td>(.*?)</td>", Pages().live(inbox.latest()).body.decode())
    assert cells == ["1 + 2", "1970-01-01T01:00:00Z", "4", "4321", "3", "1970-01-01T01:00:00Z", "1"]


@pytest.mark.mpspdz("replicated-ring")
def test_a_pinned_program_computes_each_group_wherever_mp_spdz_is_installed(tmp_path, monkeypatch):
    analysis = ANALYSIS | {"group_by": "device", "min_group_size": 2}
    own = {"own": {"analysis": analysis, "owner": "owner", "program": PROGRAM}}
    dealer = deploy(tmp_path, analysis=None, analyses=own, devices=list("ab"), protocol="replicated-ring")
    with Local(tmp_path) as local:
        spool(tmp_path, "party-0", encrypt(dealer, [("a", 0, 1), ("a", 1, 20), ("b", 0, 300), ("b", 1, 4000)]))
        for party in local.parties:
            (home := tmp_path / party / "mp-spdz").symlink_to(Installation.find().root)
            monkeypatch.setenv("MP_SPDZ_HOME", str(home))
            local.start(party)
        settle(local, 4)
    got = [pair for result in owners_results(tmp_path, "owner") for pair in result.groups.items()]
    assert got == [("a", {"total": 21}), ("b", {"total": 4300})]

    with (tmp_path / "party-0" / "analyses" / "own.mpc").open("a") as program:
        program.write("print_ln('%s', batch.sint('watts').reveal())")
    with pytest.raises(UserError, match="not the one allowed"):
        Terms(local.config("party-0"))
