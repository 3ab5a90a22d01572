"""MQTT with QoS 1, TLS, credentials and a lasting session. A message is acknowledged only when its user says so."""

import ssl
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTMessageInfo, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from harness.service.config import Broker, MqttVersion, Server, split_address
from harness.service.log import Condition, log
from harness.support.errors import UserError

_KEEPALIVE_SECONDS = 15
_RETRY_SECONDS = 0.5
_POLL_SECONDS = 0.1
_PAUSE_SECONDS = 0.002  # after which a broker with a small window is taken to be waiting for acknowledgements
_WINDOW = 65535  # messages that the broker may send unacknowledged; it drops only what waits beyond them
_MOST_HELD_BYTES = 64 << 20  # the window does not cover QoS 0
_FOREVER = 0xFFFFFFFF
_BURST = _SMALL_WINDOW = 100  # messages


@dataclass(frozen=True)
class Login:
    address: str
    certificate: Path | None
    username: str
    password: str = field(repr=False)
    version: MqttVersion = "5"
    tls: bool = True
    guest: str = ""  # at another's broker, where several parties may share a user name: the name of the session

    @staticmethod
    def at(broker: Broker | Server, guest: str = "") -> "Login":
        password = broker.password_file.read_text().strip() if broker.password_file else ""
        tls = isinstance(broker, Broker) or broker.tls
        return Login(broker.address, broker.certificate, broker.username, password, broker.mqtt_version, tls, guest)


class Session:
    """Used by one thread, which calls `poll` often. The user name is also the name of the session, but for a guest.

    A lasting session speaks MQTT 5 if it may and the broker does, since only that lets a client widen the broker's
    window. It needs the first of its topics, and does without the others if the broker refuses them. A guest
    needs them all, and takes QoS 0 if it gets no better.
    """

    def __init__(
        self, login: Login, topics: Sequence[str] = (), *, lasting: bool = True, stop: threading.Event | None = None
    ) -> None:
        self.condition = Condition(f"broker {login.address}" if login.guest else "broker", "starting", logged=lasting)
        self.held: list[bytes] = []  # received on the present connection and not acknowledged
        self.held_topics: list[str] = []
        self.attempts = self.connections = 0
        self._receipts: list[tuple[int, int]] = []
        self._login, self._topics, self._stop = login, topics, stop or threading.Event()
        self._lasting = lasting and bool(topics)
        self._wide = self._lasting and login.version == "5"
        self._open = self._resumed = False
        self._held_bytes = 0
        self._client = self._new_client()

    def _new_client(self) -> Client:
        login, protocol = self._login, MQTTv5 if self._wide else MQTTv311
        clean = None if self._wide else not self._lasting
        name = login.guest or login.username
        client = Client(CallbackAPIVersion.VERSION2, name, clean, protocol=protocol, manual_ack=True)
        try:
            if login.tls:
                client.tls_set_context(ssl.create_default_context(cafile=login.certificate))
        except OSError as error:
            raise UserError(f"cannot use the certificate {login.certificate}: {error.strerror}") from None
        if login.username:
            client.username_pw_set(login.username, login.password)
        if not self._wide:  # a limit costs time for each message, and only under MQTT 5 does a broker insist on one
            client.max_inflight_messages_set(0)
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message = self._on_message
        return client

    def _on_connect(self, client: Client, _: Any, flags: ConnectFlags, code: Any, __: Any) -> None:
        self._resumed = flags.session_present
        if code.is_failure:
            self._open = False
            self.condition.fail(f"{self._login.address} refused the login: {code}")
            if self._wide and code == "Unsupported protocol version":
                self._wide = False
                self._client = self._new_client()
        elif self._topics:
            client.subscribe([(topic, 1) for topic in self._topics])
        else:
            self._ready()

    def _ready(self) -> None:
        self.connections += 1
        self.condition.recover()

    def _on_subscribe(self, _: Client, __: Any, ___: int, codes: Any, ____: Any) -> None:
        granted = (0, 1) if (guest := self._login.guest) else (1,)
        refused = [topic for topic, code in zip(self._topics, codes, strict=False) if code.value not in granted]
        if refused and (guest or self._topics[0] in refused):
            self.condition.fail(f"{self._login.address} did not grant {refused[0]}{' with QoS 1' * (not guest)}")
            return
        for topic in refused:
            log("topic_refused", "warning", topic=topic)
        self._ready()

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        # A retained message is sent for each subscription, and a resumed session has had it.
        if message.retain and self._resumed and not message.dup:
            client.ack(message.mid, message.qos)
            return
        self.held.append(payload := bytes(message.payload))
        self.held_topics.append(message.topic)
        self._receipts.append((message.mid, message.qos))
        self._held_bytes += len(payload) + 200

    def _connect(self) -> None:
        self._forget(len(self.held))  # the broker sends them again, and their numbers may then mean others
        self.attempts += 1
        options: dict[str, Any] = {}
        if self._wide:
            asked = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            options = {"clean_start": False, "properties": asked}
            asked.SessionExpiryInterval, asked.ReceiveMaximum = _FOREVER, _WINDOW
        try:
            self._client.connect(*split_address(self._login.address), keepalive=_KEEPALIVE_SECONDS, **options)
            self._open = True
        except OSError as error:
            self.condition.fail(f"cannot reach {self._login.address}: {error}")
            self._stop.wait(_RETRY_SECONDS)

    def poll(self, seconds: float = _POLL_SECONDS) -> None:
        """Connects if need be, and sends and receives for a short while, or until the broker pauses."""
        if not self._open:
            self._connect()
        deadline, before = time.monotonic() + seconds, len(self.held)
        while self._open and (remaining := deadline - (now := time.monotonic())) > 0:
            if self._held_bytes >= _MOST_HELD_BYTES:
                self._stop.wait(remaining)
                return
            hurry = (count := len(self.held)) - before in range(1, _SMALL_WINDOW) and not self._wide
            try:
                failed = self._client.loop(_PAUSE_SECONDS if hurry else remaining) != MQTTErrorCode.MQTT_ERR_SUCCESS
                for arrived in range(count + 1, count + _BURST):  # without waiting for the socket each time
                    if failed or len(self.held) != arrived:
                        break
                    failed = self._client.loop_read() != MQTTErrorCode.MQTT_ERR_SUCCESS
            except OSError:
                failed = True
            if failed:
                if self._open:
                    self.condition.fail(f"the connection to {self._login.address} was lost")
                self._open = False
                self._stop.wait(_RETRY_SECONDS)
            if hurry and len(self.held) == count and time.monotonic() - now >= _PAUSE_SECONDS:
                return

    def _forget(self, count: int) -> None:
        self._held_bytes -= sum(len(payload) + 200 for payload in self.held[:count])
        del self.held[:count], self.held_topics[:count], self._receipts[:count]

    def acknowledge(self, count: int) -> None:
        """The first of the held messages."""
        for receipt in self._receipts[:count] if self._open else ():
            self._client.ack(*receipt)
        self._forget(count)

    def publish(self, topic: str, payload: bytes) -> Callable[[], bool]:
        """Returns a test of whether the broker has it. It is sent again after a reconnection until then."""
        receipt: MQTTMessageInfo = self._client.publish(topic, payload, qos=1)
        receipt.rc = MQTTErrorCode.MQTT_ERR_SUCCESS  # without a connection it is queued all the same
        return receipt.is_published

    def mention(self, topic: str, payload: bytes) -> None:
        """With QoS 0, which reaches only those who are connected, and so fills no queue."""
        if not self.condition.problem:
            self._client.publish(topic, payload)

    def close(self) -> None:
        self._client.disconnect()
