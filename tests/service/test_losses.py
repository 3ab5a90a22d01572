"""Ways in which honest readings could be used up or stranded, with Mosquitto and three real parties."""

import shutil
import time
from contextlib import ExitStack

import pytest
import yaml

from harness.deployment.local import Local
from harness.formats.sealed import unseal
from tests.service.site import Site
from tests.service.support import (
    ANALYSIS,
    DEVICES,
    description,
    edit,
    encrypt,
    forged,
    settle,
    spool,
    spooled_results,
)
from tests.support import transcipher

pytestmark = pytest.mark.system

WINDOWS = ANALYSIS | {"group_by": {"window": 10}, "min_group_size": 5}


@pytest.fixture
def stack():
    with ExitStack() as resources:
        yield resources


def with_spools(local):
    for config in local.root.glob("party-*/party.yaml"):
        edit(config, lambda fields: fields.update(spool={"records": "spool/records", "results": "spool/results"}))
    local.start_all()


def counts(site):
    """For each result in order, the counts of its groups, and what it gives up."""
    site.collect()
    opened = sorted((unseal(each, site.ledger.dealer.keys) for each in site.results), key=lambda got: got.header.number)
    return [([group["count"] for group in got.groups.values()], got.header.given_up) for got in opened]


def readings(site, count, when):
    first, site.ledger.count = site.ledger.count, site.ledger.count + count
    return encrypt(site.ledger.dealer, [(DEVICES[n % 3], n, 1, int(when)) for n in range(first, first + count)])


def sleep_until(moment):
    time.sleep(max(0, moment - time.time()))


def test_a_window_gets_one_result_whoever_receives_its_records_and_when(tmp_path, stack):
    site = Site(tmp_path, stack, with_spools, analysis=WINDOWS, batch={"wait": 2, "patience": 14})
    start = (time.time() + 4) // 10 * 10  # of a window that lasts at least another 6 s
    for party in site.local.parties:
        spool(tmp_path, party, readings(site, 2, start))
        time.sleep(2)
    sleep_until(start + 10)
    site.send(readings(site, 5, start + 10))
    time.sleep(5)
    site.send(readings(site, 3, start + 10))
    settle(site.local, 14)
    assert counts(site) == [([6], None), ([8], None)]


def test_forgeries_displace_no_honest_record(tmp_path, stack):
    site = Site(tmp_path, stack, analysis=WINDOWS, batch={"wait": 2, "records": 20}, limits={"queue": 40})
    start = time.time() - 1000

    def junk(count, spread):
        return [forged(line) for n in range(count) for line in readings(site, 1, start + spread * (n + 2))]

    site.send(junk(15, 0) + readings(site, 8, start))
    settle(site.local, 8)
    site.send(readings(site, 4, start + 10) + junk(40, 10) + readings(site, 4, start + 10))
    settle(site.local, 16)
    assert counts(site) == [([8], None), ([8], None)]
    assert sum(device["wrong_tag"] for device in site.local.page("party-0", "/devices").values()) >= 55


def test_resharing_carries_queues_nonces_and_results_over_a_lost_database(tmp_path, stack):
    site = Site(old := tmp_path / "old", stack)
    local, counted = site.local, []
    for _ in range(3):
        site.send(lines := site.ledger.more(2))
        settle(local, site.ledger.count)
        counted += lines
    local.stop("party-2")
    shutil.rmtree(old / "party-2" / "state")
    site.send(site.ledger.more(5))
    local.wait("the queues", lambda: [local.page(party)["queue"] for party in local.parties[:2]] == [5, 5])
    stack.close()

    (spec := tmp_path / "spec.yaml").write_text(yaml.safe_dump(description()))
    transcipher("deploy", "reshare", old, spec, "--out", new := tmp_path / "new")
    with Local(new) as local:
        spool(new, "party-2", counted)
        local.start_all()
        settle(local, 11)
        assert local.page("party-2")["duplicates"] == len(counted)
    site.ledger.check(spooled_results(new))
