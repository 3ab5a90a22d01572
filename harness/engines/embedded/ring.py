"""The embedded engine's network: in each round a party sends to the one before it and hears from the one after it."""

import contextlib
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from harness.engines.job import Seat
from harness.engines.tls import handshake_failure, pinned_context
from harness.support.errors import ConnectionLost, PeerGone

_FITS_IN_A_BUFFER = 16 << 10  # sending more may block until the receiver reads, so a thread does it
_HANDSHAKE_SECONDS = 10.0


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
        self._sender = ThreadPoolExecutor(1)
        self._sockets: list[socket.socket] = []
        self._deadline = time.monotonic() + timeout

    def __enter__(self) -> Self:
        try:
            self._seat.port.listen()
            outgoing = self._sender.submit(self._connect)
            self._incoming = self._accept()
            self._outgoing = outgoing.result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = 0.0
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)  # wakes a blocked sender
        self._sender.shutdown()
        for connection in self._sockets:
            connection.close()

    def _secure(self, connection: socket.socket, peer: int, *, server: bool) -> socket.socket:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if context := self._contexts.get(peer):
            connection.settimeout(min(self._timeout, _HANDSHAKE_SECONDS) if server else self._timeout)
            connection = context.wrap_socket(connection, server_side=server)
            if self._seat.one_machine:  # the peer is now known, and no other user can read or join a connection here
                connection = connection.unwrap()
        connection.settimeout(self._timeout)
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

    def exchange(self, message: memoryview, reply: memoryview) -> None:
        """Send a message, and fill `reply` with the next party's."""
        peer = self._before
        try:
            sending = None
            if len(message) > _FITS_IN_A_BUFFER:
                sending = self._sender.submit(self._outgoing.sendall, message)
            else:
                self._outgoing.sendall(message)
            peer = self._after
            while len(reply):
                if not (received := self._incoming.recv_into(reply)):
                    raise ConnectionResetError
                reply = reply[received:]
            peer = self._before
            if sending:
                sending.result()
        except TimeoutError:
            raise PeerGone(f"party {peer} did not answer within {self._timeout:g} s") from None
        except OSError:
            raise ConnectionLost(f"the connection to party {peer} was lost") from None
        self.sent += len(message)
        self.rounds += 1
