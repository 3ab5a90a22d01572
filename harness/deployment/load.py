"""Publishes a benchmark's records. A client library would take a fifth of the machine that is being measured."""

import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress

from harness.service.config import split_address
from harness.service.mqtt import Login
from harness.support.errors import EngineError

_CONNECT, _PUBLISH_QOS_1, _ACCEPTED = b"\x10", b"\x32", b"\x20\x02\x00\x00"  # of MQTT 3.1.1
_CLEAN_WITH_LOGIN = b"\x04\xc2\x00\x00"  # the version, the flags, and no keep-alive


def _text(text: str) -> bytes:
    return len(text.encode()).to_bytes(2) + text.encode()


def _packet(kind: bytes, body: bytes) -> bytes:
    """For fewer than 2^14 bytes."""
    high, low = divmod(len(body), 128)
    return kind + bytes([low | 128, high] if high else [low]) + body


class Publisher:
    """It sends nothing again, so a record that the broker drops shows in the benchmark's totals."""

    def __init__(self, login: Login, topic: str) -> None:
        host, port = split_address(login.address)
        context, self._topic, self._sent = ssl.create_default_context(cafile=login.certificate), _text(topic), 0
        self._socket = context.wrap_socket(socket.create_connection((host, port)), server_hostname=host)
        names = b"".join(map(_text, [login.username, login.username, login.password]))
        self._socket.sendall(_packet(_CONNECT, _text("MQTT") + _CLEAN_WITH_LOGIN + names))
        if self._socket.recv(len(_ACCEPTED)) != _ACCEPTED:
            raise EngineError(f"{login.address} refused the login")

    def publish(self, messages: Iterable[bytes]) -> None:
        packets = []
        for message in messages:
            self._sent += 1
            packets.append(_packet(_PUBLISH_QOS_1, self._topic + (self._sent % 0xFFFF + 1).to_bytes(2) + message))
        self._socket.setblocking(True)
        self._socket.sendall(b"".join(packets))
        self._socket.setblocking(False)
        with suppress(ssl.SSLWantReadError):
            while self._socket.recv(1 << 16):  # acknowledgements
                pass

    def close(self) -> None:
        self._socket.close()
