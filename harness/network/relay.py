"""A TCP forwarder that delays and paces what passes through it. It needs no privileges, and TLS passes untouched.

    python -m harness.network.relay --listen HOST:PORT --to HOST:PORT --network PRESET

It models a path whose TCP windows are already open: there is no loss and no slow start.
"""

import argparse
import contextlib
import math
import random
import signal
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Self, TypeAlias

from harness.network import PRESETS, Link
from harness.support.stopping import stop_on_signals

Address: TypeAlias = tuple[str, int]

_LARGEST_READ = 1 << 18
_READ_SECONDS = 0.002  # a read takes at most so long on the wire, so that data arrives evenly
_QUEUE_SECONDS = 0.05  # the bottleneck's buffer, which also rides out a late wake-up of a thread
_UNLIMITED_WINDOW = 64 << 20
_CONNECT_SECONDS = 60.0


def _sleep_until(moment: float) -> None:
    if (wait := moment - time.monotonic()) > 0:
        time.sleep(wait)


def _spawn(task: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=task, args=arguments, daemon=True)
    thread.start()
    return thread


def _shut(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(how)


class Wire:
    """One direction of a link. All connections that use it share its bandwidth."""

    def __init__(self, link: Link, seed: int = 0) -> None:
        self.delay, self._jitter = link.rtt_ms / 2000, link.jitter_ms / 1000
        self._rate = link.mbit_per_s * 1e6 / 8 if link.mbit_per_s else math.inf
        self.read_size = int(max(512, min(_LARGEST_READ, self._rate * _READ_SECONDS)))
        in_flight = self._rate * (self.delay + self._jitter + _QUEUE_SECONDS)
        self.window = int(in_flight) + self.read_size if link.mbit_per_s else _UNLIMITED_WINDOW
        self._random, self._lock, self._free_at = random.Random(seed), threading.Lock(), 0.0

    def arrival(self, size: int, now: float) -> float:
        """When the last of these bytes arrives, if they are sent now."""
        with self._lock:
            self._free_at = max(self._free_at, now) + size / self._rate
            return self._free_at + max(0.0, self.delay + self._random.uniform(-self._jitter, self._jitter))


class _Flow:
    """One direction of one connection. It holds a bounded amount of data, so a slow reader slows the writer."""

    def __init__(self, source: socket.socket, sink: socket.socket, wire: Wire) -> None:
        self._source, self._sink, self._wire = source, sink, wire
        self._queue: deque[tuple[float, bytes]] = deque()
        self._held = 0
        self._changed = threading.Condition()

    def take_in(self) -> None:
        while True:
            try:
                data = self._source.recv(self._wire.read_size)
            except OSError:
                data = b""
            with self._changed:
                self._queue.append((self._wire.arrival(len(data), time.monotonic()), data))
                self._held += len(data)
                self._changed.notify_all()
                if not data:
                    return
                self._changed.wait_for(lambda: self._held < self._wire.window)

    def hand_on(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                due, data = self._queue.popleft()
            _sleep_until(due)
            if not data:
                _shut(self._sink, socket.SHUT_WR)
                return
            try:
                self._sink.sendall(data)
            except OSError:
                _shut(self._source, socket.SHUT_RD)  # what the sink sent before it went is still delivered
            with self._changed:
                self._held -= len(data)
                self._changed.notify_all()


class Relay:
    """A context manager for any number of forwarded ports, served by threads."""

    def __init__(self) -> None:
        self._listeners: list[socket.socket] = []
        self._connections: set[socket.socket] = set()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for connection in [*self._listeners, *self._connections.copy()]:
            _shut(connection)
        for listener in self._listeners:
            listener.close()

    def forward(self, to: Address, there: Wire, back: Wire, listen: Address = ("127.0.0.1", 0)) -> Address:
        """Returns the address to dial in place of `to`."""
        listener = socket.create_server(listen, family=socket.AF_INET6 if ":" in listen[0] else socket.AF_INET)
        self._listeners.append(listener)
        _spawn(self._accept, listener, to, there, back)
        return listen[0], listener.getsockname()[1]

    def _accept(self, listener: socket.socket, to: Address, there: Wire, back: Wire) -> None:
        while not self._closed.is_set():
            try:
                _spawn(self._serve, listener.accept()[0], to, there, back)
            except OSError:
                self._closed.wait(0.05)

    def _connect(self, to: Address) -> socket.socket | None:
        """The caller was accepted and cannot know that its peer is not up yet, so the relay retries for it."""
        deadline, pause = time.monotonic() + _CONNECT_SECONDS, 0.002
        while not self._closed.is_set() and time.monotonic() < deadline:
            try:
                return socket.create_connection(to, _CONNECT_SECONDS)
            except OSError:
                self._closed.wait(pause := min(1.2 * pause, 0.25))
        return None

    def _serve(self, caller: socket.socket, to: Address, there: Wire, back: Wire) -> None:
        connected_at = time.monotonic() + there.delay + back.delay  # TCP's handshake
        with caller:
            if (callee := self._connect(to)) is None:
                return
            with callee:
                self._connections |= {caller, callee}
                for connection in (caller, callee):
                    connection.settimeout(None)
                    with contextlib.suppress(OSError):
                        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _sleep_until(connected_at)
                flows = _Flow(caller, callee, there), _Flow(callee, caller, back)
                for thread in [_spawn(task) for flow in flows for task in (flow.take_in, flow.hand_on)]:
                    thread.join()
                self._connections -= {caller, callee}


def _address(text: str) -> Address:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16):
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:PORT")
    return host.strip("[]"), int(port)


def _amount(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1e6:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1000000")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m harness.network.relay", description="Forward TCP, slowly.")
    parser.add_argument("--listen", type=_address, required=True, metavar="HOST:PORT", help="port 0 picks a free one")
    parser.add_argument("--to", type=_address, required=True, metavar="HOST:PORT")
    parser.add_argument("--network", choices=PRESETS, default="direct")
    for field in fields(Link):
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=_amount, help="in place of the preset's")
    parser.add_argument("--until-eof", action="store_true", help="stop when standard input ends")
    options = parser.parse_args(arguments)
    changes = {field.name: value for field in fields(Link) if (value := getattr(options, field.name)) is not None}
    link = replace(PRESETS[options.network], **changes)
    stop_on_signals()
    with Relay() as relay:
        try:
            host, port = relay.forward(options.to, Wire(link, 0), Wire(link, 1), options.listen)
        except OSError as error:
            parser.exit(2, f"cannot listen on {options.listen[0]}:{options.listen[1]}: {error.strerror}\n")
        print(f"listening on {host}:{port}", flush=True)
        if options.until_eof:
            sys.stdin.buffer.read()
        else:
            signal.pause()


if __name__ == "__main__":
    main()
