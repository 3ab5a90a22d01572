"""Carries a party's records, frames, orders and receipts in from brokers, and its results and answers out."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import msgspec
from paho.mqtt.client import topic_matches_sub

from harness.service.config import Broker, Feed, Server
from harness.service.entries import Refusal, mark_of
from harness.service.feeds import FeedReader, refusal_on
from harness.service.mqtt import Login, Session
from harness.service.store import Store
from harness.support.errors import UserError

_REPEAT_SECONDS = 10.0
_MOST_ORPHANS = 100_000


class Subscriber:
    """Acknowledges a message once all that it holds is stored. Those on `topics` are passed on as they are."""

    def __init__(
        self, login: Login, topics: Sequence[str], feeds: Sequence[Feed], store: Store, stop: threading.Event
    ) -> None:
        self._session = Session(login, [*topics, *(feed.topic for feed in feeds)], stop=stop)
        self._topics, self._store, self._stop = topics, store, stop
        self._readers = [FeedReader(feed, store) for feed in feeds]
        self._unstored: list[list[bytes | Refusal]] = []  # for each held message that has been read
        self._orphans: list[bytes | Refusal] = []  # of an earlier connection: QoS 0 and segments do not come again
        self.condition = self._session.condition

    def _read(self, topic: str, message: bytes) -> list[bytes | Refusal]:
        if topic in self._topics:
            return [message]
        for reader in self._readers:
            if topic_matches_sub(reader.feed.topic, topic):
                return reader.read(topic, message)
        return [refusal_on(topic, "no entry of `broker.topics` has its topic")]

    def _store_held(self) -> None:
        session, unstored, done = self._session, self._unstored, 0
        if self._orphans:
            del self._orphans[: self._store.inbox.receive(self._orphans)]
            return
        unstored += map(self._read, session.held_topics[len(unstored) :], session.held[len(unstored) :])
        taken = self._store.inbox.receive(list(chain.from_iterable(unstored)))
        for lines in unstored:
            if len(lines) > taken:
                del lines[:taken]
                break
            taken, done = taken - len(lines), done + 1
        del unstored[:done]
        session.acknowledge(done)

    def _send(self, reconnected: bool) -> None:
        """At another's broker, a party only listens."""

    def run(self) -> None:
        session = self._session
        while not self._stop.is_set():
            attempts, connections = session.attempts, session.connections
            session.poll()
            if attempts < session.attempts:
                self._orphans = list(dict.fromkeys(chain(self._orphans, *self._unstored)))[:_MOST_ORPHANS]
                self._unstored.clear()
            if reconnected := connections < session.connections:
                self._store.inbox.connected = self._store.clock()
            if session.held or self._orphans:
                self._store_held()
            self._send(reconnected)
        session.close()


class BrokerLink(Subscriber):
    def __init__(self, broker: Broker, feeds: Sequence[Feed], store: Store, stop: threading.Event) -> None:
        super().__init__(Login.at(broker), [broker.records_topic, broker.control_topic], feeds, store, stop)
        for feed in feeds:
            for topic in (*self._topics, broker.results_topic, broker.answers_topic):
                if topic_matches_sub(feed.topic, topic):
                    raise UserError(f"broker.topics: {feed.topic} covers {topic}, which has no frames")
        self._broker = broker
        self._sending: dict[int, Callable[[], bool]] = {}
        self._repeated = 0  # the last result of the last lot
        self._repeat_at = 0.0
        self._confirmations = 0

    def _send(self, reconnected: bool) -> None:
        if reconnected:
            self._sending.clear()
        if not self.condition.problem:
            self._publish()
            self._repeat()
            while answers := self._store.inbox.answers:
                self._session.mention(self._broker.answers_topic, msgspec.json.encode(answers.popleft()))

    def _publish(self) -> None:
        outbox, topic = self._store.outbox, self._broker.results_topic
        if self._sending and all(arrived() for arrived in self._sending.values()):
            outbox.mark_published(list(self._sending))
            self._sending.clear()
        if not self._sending:
            self._sending = {n: self._session.publish(topic, sealed) for n, sealed in outbox.lot(published=False)}

    def _repeat(self) -> None:
        """Goes round the unconfirmed results, a lot at a time. While receipts come, it does not pause between lots."""
        outbox = self._store.outbox
        answered, self._confirmations = outbox.confirmations > self._confirmations, outbox.confirmations
        if time.monotonic() >= self._repeat_at or (answered and self._repeated):
            lot = outbox.lot(published=True, after=self._repeated)
            for _, sealed in lot:
                self._session.mention(self._broker.results_topic, sealed)
            more = bool(lot and outbox.lot(published=True, after=lot[-1][0]))
            self._repeated, self._repeat_at = lot[-1][0] if more else 0, time.monotonic() + _REPEAT_SECONDS


def broker_links(broker: Broker, store: Store, stop: threading.Event) -> list[Subscriber]:
    """One for each broker."""
    feeds: dict[Server | None, list[Feed]] = defaultdict(list)
    for feed in broker.topics:
        feeds[feed.server].append(feed)
    links: list[Subscriber] = [BrokerLink(broker, feeds.pop(None, []), store, stop)]
    for server, own in feeds.items():
        assert server
        whose = f"{store.terms.config.ledger} {store.terms.party} {server.username}"
        name = f"transcipher{mark_of(whose.encode()).hex()[:12]}"  # every broker takes 23 letters and digits
        links.append(Subscriber(Login.at(server, name), [], own, store, stop))
    return links
