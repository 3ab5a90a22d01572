"""A relay between MP-SPDZ's machines on loopback, which can make one of them seem to cheat."""

import contextlib
import select
import socket
import ssl
import threading
import time

from harness.engines.tls import pinned_context

_LENGTH_BYTES = 4  # MP-SPDZ puts a length before each message


class Relay:
    """It counts the messages that `watched(sender, receiver, message)` picks, and damages the one numbered `victim`.

    Given the parties' `identities`, it opens their TLS, so that the protocol itself has to notice.
    """

    def __init__(self, watched, victim=None):
        self.watched, self.victim, self.seen, self.flipped = watched, victim, 0, False
        self.identities = None
        self.sockets = contextlib.ExitStack()

    def route(self, source, destination, address):
        listener = self.sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        _start(self._accept, listener, address, source, destination)
        return listener.getsockname()

    def _accept(self, listener, address, source, destination):
        while True:
            near = self.sockets.enter_context(listener.accept()[0])
            far = self.sockets.enter_context(_connect(address))
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.identities:
                _start(self._pump_in_tls, near, far, source, destination)
            else:
                _start(self._pump, near, far, source, destination)
                _start(self._pump, far, near, destination, source)

    def _wrap(self, connection, party, server):
        trusted = [identity.certificate for identity in self.identities]
        context = pinned_context(self.identities[party], trusted, server=server)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        return self.sockets.enter_context(context.wrap_socket(connection, server_side=server))

    def _pump_in_tls(self, near, far, source, destination):
        """TLS starts after the caller's greeting. One thread serves both directions, as a TLS socket demands."""
        far.sendall(_framed(_receive(near)))
        near, far = self._wrap(near, destination, True), self._wrap(far, source, False)
        ways = {near: (far, source, destination), far: (near, destination, source)}
        with near, far:
            while True:
                for end in [end for end in ways if end.pending()] or select.select(list(ways), [], [])[0]:
                    self._forward(end, *ways[end])

    def _pump(self, source, sink, sender, receiver):
        with contextlib.suppress(OSError):
            while True:
                self._forward(source, sink, sender, receiver)
        sink.shutdown(socket.SHUT_WR)

    def _forward(self, source, sink, sender, receiver):
        message = _receive(source)
        if message and self.watched(sender, receiver, message):
            self.seen += 1
            if self.seen == self.victim:
                message, self.flipped = self.damaged(message), True
        sink.sendall(_framed(message))

    @staticmethod
    def damaged(message):
        return bytes(byte ^ 1 for byte in message)


def _read(connection, size):
    data = bytearray()
    while len(data) < size:
        if not (more := connection.recv(min(size - len(data), 1 << 20))):
            raise ConnectionResetError
        data += more
    return bytes(data)


def _receive(connection):
    return _read(connection, int.from_bytes(_read(connection, _LENGTH_BYTES), "little"))


def _framed(message):
    return len(message).to_bytes(_LENGTH_BYTES, "little") + message


def _start(function, *arguments):
    def quietly():
        with contextlib.suppress(OSError, ValueError):  # the latter is how select says that a socket was closed
            function(*arguments)

    threading.Thread(target=quietly, daemon=True).start()


def _connect(address):
    for _ in range(3000):
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(address)
        time.sleep(0.01)
    raise TimeoutError
