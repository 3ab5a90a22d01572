"""Carries a party's records, orders and receipts in from the broker, and its results and answers out."""

import threading
import time
from collections.abc import Callable

import msgspec

from harness.service.config import Broker
from harness.service.mqtt import Login, Session
from harness.service.store import Store

_REPEAT_SECONDS = 10.0


class BrokerLink:
    def __init__(self, broker: Broker, store: Store, stop: threading.Event) -> None:
        self._session = Session(Login.at(broker), [broker.records_topic, broker.control_topic], stop=stop)
        self._broker, self._store, self._stop = broker, store, stop
        self.condition = self._session.condition
        self._sending: dict[int, Callable[[], bool]] = {}
        self._repeated = 0  # the last result of the last lot
        self._repeat_at = 0.0
        self._confirmations = 0

    def run(self) -> None:
        session, inbox, connections = self._session, self._store.inbox, 0
        while not self._stop.is_set():
            session.poll()
            if connections < session.connections:
                connections, inbox.connected = session.connections, self._store.clock()
                self._sending.clear()
            if session.held:
                session.acknowledge(inbox.receive(session.held))
            if not self.condition.problem:
                self._publish()
                self._repeat()
                while inbox.answers:
                    session.mention(self._broker.answers_topic, msgspec.json.encode(inbox.answers.popleft()))
        session.close()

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
