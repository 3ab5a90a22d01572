"""The owner: takes sealed results from the broker, confirms and prints each, and serves a live chart."""

from collections.abc import Iterable
from pathlib import Path

from harness.deployment.enrolment import read_signing_key
from harness.deployment.inbox import Inbox
from harness.deployment.page import Pages
from harness.formats.config import Config
from harness.formats.jsonl import dump
from harness.formats.sealed import header_of
from harness.service.config import Broker, HostPort
from harness.service.entries import mark_of
from harness.service.log import log
from harness.service.mqtt import Login, Session
from harness.service.signed import Receipt, Signed
from harness.service.web import health_page, json_page, serving

_LOT = 100  # results, between two polls of the broker


class OwnerConfig(Config):
    keys: Path
    results: Path  # a directory
    listen: HostPort
    hosts: tuple[str, ...] = ("localhost", "127.0.0.1")  # the names by which a browser may ask for the chart
    broker: Broker
    ledger: str = ""
    signing_key: Path | None = None  # without it, no result is confirmed, and the parties keep them all


class Subscription:
    def __init__(self, config: OwnerConfig) -> None:
        self._config, self._key = config, config.signing_key and read_signing_key(config.signing_key)
        self.session = Session(Login.at(config.broker), [config.broker.results_topic])

    def confirm(self, results: Iterable[bytes]) -> None:
        """A receipt that is lost is made up for when the parties repeat the result."""
        if (
            self._key
            and (receipt := Receipt([(header_of(each).number, mark_of(each)) for each in set(results)])).results
        ):
            message = Signed.by(self._key, self._config.ledger, receipt).dumps()
            self.session.mention(self._config.broker.control_topic, message)


def run_viewer(config: OwnerConfig) -> None:
    inbox, drawing, subscription = Inbox(config.keys, config.results), Pages(), Subscription(config)
    session = subscription.session
    pages = {
        "/": lambda: drawing.live(inbox.latest()),
        "/chart.svg": lambda: drawing.chart(inbox.latest()),
        "/results": lambda: json_page([result.fields() for result in inbox.latest()]),
        "/health": lambda: health_page(session.condition),
    }
    with serving(config.listen, pages, config.hosts):
        log("started", chart=f"http://localhost:{config.listen.rpartition(':')[2]}/")
        while True:
            session.poll()
            if lot := session.held[:_LOT]:
                inbox.reread_keys()
                for result in filter(None, map(inbox.take, lot)):
                    print(dump(result.fields()), end="", flush=True)
                subscription.confirm(filter(inbox.has, lot))
                session.acknowledge(len(lot))
