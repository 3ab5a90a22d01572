"""The embedded engine's network: in each round a party sends to the one before it and hears from the one after it."""

import select
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Self

from harness.engines.seat import Seat
from harness.engines.tls import handshake_failure, pinned_context
from harness.support.errors import ConnectionLost, PeerGone

_WOULD_BLOCK = BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError
_HANDSHAKE_SECONDS = 10.0
_LINK_BUFFER_BYTES = 1 << 20  # a round's message, as far as the system allows


class Ring:
    def __init__(self, seat: Seat, party: int, timeout: float) -> None:
        self.sent = self.rounds = 0
        self._seat, self._timeout = seat, timeout
        self._before, self._after = (party - 1) % 3, (party + 1) % 3
        self._contexts = {
            peer: pinned_context(seat.identity, [seat.certificates[peer]], server=peer == self._after)
            for peer in (self._before, self._after)
            if seat.identity
        }
        self._sockets: list[socket.socket] = []
        self._deadline = time.monotonic() + timeout

    def __enter__(self) -> Self:
        if self._seat.links:
            self._outgoing, self._incoming = self._seat.links
            return self
        try:
            with ThreadPoolExecutor(1) as caller:
                try:
                    self._seat.port.listen()
                    outgoing = caller.submit(self._connect)
                    self._incoming = self._accept()
                    self._outgoing = outgoing.result()
                finally:
                    self._deadline = 0.0
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._sockets:
            connection.close()

    def _secure(self, connection: socket.socket, peer: int, *, server: bool) -> socket.socket:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if context := self._contexts.get(peer):
            connection.settimeout(min(self._timeout, _HANDSHAKE_SECONDS) if server else self._timeout)
            connection = context.wrap_socket(connection, server_side=server)
        connection.setblocking(False)
        self._sockets.append(connection)
        return connection

    def _connect(self) -> socket.socket:
        cause = ""
        while (remaining := self._deadline - time.monotonic()) > 0:
            try:
                connection = socket.create_connection(self._seat.addresses[self._before], remaining)
                return self._secure(connection, self._before, server=False)
            except ssl.SSLCertVerificationError:
                raise PeerGone(f"party {self._before} did not present its certificate") from None
            except OSError as error:
                cause = handshake_failure(error) or cause
                time.sleep(0.005)
        raise PeerGone(f"party {self._before} could not be reached within {self._timeout:g} s{cause}")

    def _accept(self) -> socket.socket:
        """Callers without the right certificate are turned away, and the wait goes on."""
        cause = ""
        while (remaining := self._deadline - time.monotonic()) > 0:
            self._seat.port.settimeout(remaining)
            try:
                return self._secure(self._seat.port.accept()[0], self._after, server=True)
            except OSError as error:
                cause = handshake_failure(error) or cause
        raise PeerGone(f"party {self._after} did not connect within {self._timeout:g} s{cause}")

    def _wait(self, *, to_send: bool, to_receive: bool) -> None:
        poll = select.poll()
        if to_send:
            poll.register(self._outgoing, select.POLLOUT)
        if to_receive:
            poll.register(self._incoming, select.POLLIN)
        if not poll.poll(1000 * self._timeout):
            peer = self._after if to_receive else self._before
            raise PeerGone(f"party {peer} did not answer within {self._timeout:g} s")

    def exchange(self, message: memoryview, reply: memoryview) -> None:
        """Send a message, and fill `reply` with the next party's. All parties send at once, so none may block."""
        self.sent += len(message)
        self.rounds += 1
        while left := len(message) + len(reply):
            message = _rest(self._outgoing.send, message, self._before)
            reply = _rest(self._incoming.recv_into, reply, self._after)
            if len(message) + len(reply) == left:
                self._wait(to_send=bool(message), to_receive=bool(reply))


def _rest(move: Callable[[memoryview], int], data: memoryview, peer: int) -> memoryview:
    """What cannot be sent or received yet."""
    try:
        if not data or (moved := move(data)):
            return data and data[moved:]
    except _WOULD_BLOCK:
        return data
    except OSError:
        pass
    raise ConnectionLost(f"the connection to party {peer} was lost")


@contextmanager
def local_links() -> Iterator[list[tuple[int, int]]]:
    """For parties that are children of this process: each one's descriptors for `Seat.links`, to be inherited.

    A pair of sockets has no address, so nobody else can call it or capture its traffic, and it needs no TLS.
    """
    with ExitStack() as stack:
        pairs = [tuple(map(stack.enter_context, socket.socketpair())) for _ in range(3)]
        for sender, receiver in pairs:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _LINK_BUFFER_BYTES)
            sender.setblocking(False)
            receiver.setblocking(False)
        yield [(pairs[party][0].fileno(), pairs[(party + 1) % 3][1].fileno()) for party in range(3)]
