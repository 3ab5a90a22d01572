"""Mosquitto and three parties on loopback, with a device's and the owner's connection."""

import pytest

from harness.deployment.local import Local, find_mosquitto
from harness.deployment.meters import MetersConfig, read_logins
from harness.deployment.viewer import OwnerConfig, Subscription
from harness.service.config import RECORDS_TOPIC, load_anchored
from harness.service.mqtt import Session
from harness.support.errors import UserError
from tests.service.support import Ledger, deploy, settle, wire


def need_mosquitto():
    try:
        find_mosquitto()
    except UserError as error:
        pytest.skip(str(error))


def connected(local, session):
    local.wait("the broker", lambda: session.poll() or session.condition.problem != "starting", pause=0)
    return session


def publish(local, session, lines, topic=RECORDS_TOPIC):
    """Returns when the broker has acknowledged them all."""
    receipts = [session.publish(topic, line) for line in lines]
    local.wait("the broker", lambda: session.poll(0.01) or all(done() for done in receipts), pause=0)


class Site:
    """The owner does not connect before the first `check`."""

    def __init__(self, root, stack, start=Local.start_all, **changes):
        need_mosquitto()
        self.ledger = Ledger(deploy(root, broker=True, **changes))
        self.cables = wire(root, 3, stack)
        self.local = stack.enter_context(Local(root))
        start(self.local)
        self.local.wait_healthy()
        self.login = read_logins(load_anchored(root / "devices" / "meters.yaml", MetersConfig))["kitchen"]
        self.device = connected(self.local, Session(self.login))
        self.owner = Subscription(load_anchored(root / "owner" / "owner.yaml", OwnerConfig))
        self.results = set()

    def send(self, lines, topic=RECORDS_TOPIC):
        publish(self.local, self.device, lines, topic)

    def figure(self, name):
        return [self.local.page(party)[name] for party in self.local.parties]

    def collect(self, seconds=90):
        """Until the parties have the owner's receipt for every result."""

        def collected():
            session = self.owner.session
            session.poll()
            self.results.update(session.held)
            self.owner.confirm(session.held)
            session.acknowledge(len(session.held))
            return not any(self.figure("outbox") + self.figure("unconfirmed"))

        self.local.wait("the results", collected, seconds, pause=0)

    def check(self):
        settle(self.local, self.ledger.count)
        self.collect()
        self.ledger.check(self.results)
