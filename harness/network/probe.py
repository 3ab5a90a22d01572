"""Measures the round trip and the bandwidth of one connection. Both ends count on one clock each."""

import contextlib
import socket
import statistics
import time
from typing import NamedTuple

_PINGS = 5
_BLOCK = 1 << 18


class Observed(NamedTuple):
    rtt_ms: float
    mbit_per_s: float


def answer(connection: socket.socket) -> None:
    """The far end: it echoes the pings, and then sends until the near end has seen enough."""
    with contextlib.suppress(OSError):
        for _ in range(_PINGS + 1):
            connection.sendall(connection.recv(1))
        connection.recv(1)
        block = bytes(_BLOCK)
        while True:
            connection.sendall(block)


def observe(connection: socket.socket) -> Observed:
    """The median of a few pings, and the rate of a transfer that lasts 0.1 s and three round trips."""
    trips = []
    for _ in range(_PINGS + 1):
        started = time.perf_counter()
        connection.sendall(b".")
        if not connection.recv(1):
            raise ConnectionResetError("the probe's connection was lost")
        trips.append(time.perf_counter() - started)
    rtt = statistics.median(trips[1:])  # the first includes setting the connection up
    connection.sendall(b".")
    buffer, received = bytearray(_BLOCK), 0
    connection.recv_into(buffer)
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < 0.1 + 3 * rtt:
        if not (size := connection.recv_into(buffer)):
            raise ConnectionResetError("the probe's connection was lost")
        received += size
    return Observed(1000 * rtt, 8e-6 * received / elapsed)
