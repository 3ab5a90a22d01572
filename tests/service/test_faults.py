"""Mosquitto and three parties, under faults. After each, the owner's totals are those of the records sent."""

import random
import shutil
import signal
import sys
import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest

from harness.service.config import RESULTS_TOPIC
from harness.service.mqtt import Session
from tests.service.site import Site, connected
from tests.service.support import forged, settle

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        yield Site(tmp_path_factory.mktemp("deployment"), stack, limits={"queue": 200}, timeouts={"peer": 3})


def send_and_stall(site, lines, sealing=True):
    """Returns in the middle of the run that seals or checks them, which goes on when the returned event is set."""
    reached, resume, local = threading.Event(), threading.Event(), site.local
    begun = len(local.events("party-1", "batch_begun"))

    def stall(offset, data):
        past_handshake = offset > 4000
        if past_handshake and not reached.is_set() and len(local.events("party-1", "batch_begun")) >= begun + sealing:
            reached.set()
            resume.wait(60)
        return data

    site.cables[1, 0, "engine"].alter = stall
    site.send(lines)
    assert reached.wait(60)
    assert site.figure("unfinished") == [1, 1, 1]
    return resume


def patched(change):
    start = "sys.argv[1:] = ['party', '--config', 'party.yaml']; from transcipher.cli import main; main()"
    return [sys.executable, "-c", f"import os, signal, sys\n{change}\n{start}"]


def test_an_owner_who_is_late_or_whose_broker_lost_everything_gets_all_results_in_30_seconds(site):
    local = site.local
    site.send(site.ledger.more(3))
    settle(local, 3)  # the owner has never subscribed
    connected(local, site.owner.session).close()
    site.send(site.ledger.more(4))
    settle(local, 7)
    local.stop("broker", kill=True)
    (local.root / "broker" / "mosquitto.db").unlink(missing_ok=True)
    local.start("broker")
    assert site.figure("unconfirmed") == [2] * 3
    site.collect(seconds=30)
    site.ledger.check(site.results)
    local.wait_healthy()


def test_duplicate_reordered_and_forged_delivery_through_full_queues(site):
    lines = site.ledger.more(300)
    mixed = lines * 2 + [forged(line) for line in lines[:50]]
    random.Random(0).shuffle(mixed)
    site.send(mixed)
    site.check()
    site.send(lines[:100] + site.ledger.more(1))
    site.check()


@pytest.mark.parametrize(
    ("victims", "sealing"), [(["party-0"], False), (["party-2"], True), (["party-0", "party-1", "party-2"], True)]
)
def test_kill_9_in_the_middle_of_a_run(site, victims, sealing):
    resume = send_and_stall(site, site.ledger.more(60), sealing)
    for party in victims:
        assert site.local.stop(party, kill=True) == -9
    resume.set()
    site.send(site.ledger.more(3))
    for party in victims:
        site.local.start(party)
    site.check()


DIES_WHEN_TAKEN_IN_BY_ONE = """
from harness.service.peers import Mesh
async def exchange(mesh, message):
    os.kill({paused}, signal.SIGSTOP)
    mesh._links[0].send(message)
    await mesh._links[0].receive()
    os.kill(os.getpid(), signal.SIGKILL)
Mesh.exchange = exchange
"""


def test_a_party_that_dies_when_only_one_peer_has_taken_it_in(site):
    local = site.local

    def missed():
        return all(
            "party 2" in local.page(party, "/health")["problems"].get("peers", "") for party in local.parties[:2]
        )

    local.stop("party-2", kill=True)
    local.wait(
        "the loss", lambda: all("waiting for party 2" in str(local.page(f"party-{n}", "/health")) for n in (0, 1))
    )
    local.start("party-2", patched(DIES_WHEN_TAKEN_IN_BY_ONE.format(paused=local.processes["party-1"].pid)))
    status = local.processes.pop("party-2").wait(60)
    local.processes["party-1"].send_signal(signal.SIGCONT)
    assert status == -9
    local.wait("both to miss it", missed, seconds=20)
    site.send(site.ledger.more(3))
    local.start("party-2")
    site.check()


def test_a_party_without_its_database_catches_up(site):
    local, counted = site.local, site.ledger.more(5)
    site.send(counted)
    site.check()
    local.stop("party-1")
    shutil.rmtree(local.root / "party-1" / "state")
    site.send(site.ledger.more(5) + counted)
    local.start("party-1")
    site.check()
    assert local.events("party-1", "caught_up") and local.page("party-1")["duplicates"] >= len(counted)


DIES_BEFORE_COMMITTING = """
from harness.service.ledger import Ledger
commit = Ledger.commit
Ledger.commit = lambda self, step, got: os.kill(os.getpid(), signal.SIGKILL) if step.batch else commit(self, step, got)
"""


def test_kill_9_between_computing_and_committing(site):
    local = site.local
    for _ in range(5):  # until another party has committed what this one has not
        local.stop("party-1")
        local.start("party-1", patched(DIES_BEFORE_COMMITTING))
        local.wait_healthy()
        site.send(site.ledger.more(20))
        assert local.processes.pop("party-1").wait(60) == -9
        site.send(site.ledger.more(20))
        local.start("party-1")
        site.check()
        if repeated := local.events("party-0", "batch_repeated") + local.events("party-2", "batch_repeated"):
            break
    assert repeated


def test_sigterm_lets_the_batch_finish(site):
    resume = send_and_stall(site, site.ledger.more(1))
    site.local.processes["party-2"].terminate()
    resume.set()
    assert site.local.processes.pop("party-2").wait(30) == 0
    assert site.local.events("party-2", "stopped")[-1]["counted"] == site.ledger.count
    site.local.start("party-2")
    site.check()


def test_a_broker_restart_with_records_waiting_and_a_result_to_publish(site):
    resume = send_and_stall(site, site.ledger.more(3))
    site.send(site.ledger.more(300))
    site.local.stop("broker")
    resume.set()
    site.local.wait("a result", lambda: site.local.page("party-0")["outbox"])
    assert "broker" in site.local.page("party-0", "/health")["problems"]
    site.local.start("broker")
    site.send(site.ledger.more(30))
    site.check()


def test_a_partition_in_the_middle_of_a_batch(site):
    resume = send_and_stall(site, site.ledger.more(60))
    cut = [cable for (caller, callee, _), cable in site.cables.items() if 1 in (caller, callee)]
    for cable in cut:
        cable.passing.clear()
    resume.set()
    site.send(site.ledger.more(30))
    for party in site.local.parties:
        site.local.wait("a timeout", lambda party=party: "peers" in site.local.page(party, "/health")["problems"])
    for cable in cut:
        cable.passing.set()
    site.check()


def test_garbage_on_the_topic(site):
    site.send([b"", b"\0\xff", b"{}", b"null", bytes(1 << 20), *site.ledger.more(1)])
    site.check()
    for party in site.local.parties:
        site.local.wait("the garbage", lambda party=party: site.local.page(party)["set_aside_oversized"] == 1)
        assert site.local.page(party)["set_aside_malformed"] == 4


def test_the_broker_wants_a_password_and_keeps_devices_off_the_results(site):
    guest = connected(site.local, Session(replace(site.login, password="guess")))
    assert "refused the login" in guest.condition.problem
    site.send([b"not from a party"], RESULTS_TOPIC)
    site.send(site.ledger.more(1))
    site.check()
