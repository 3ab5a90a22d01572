"""Every benchmark measures how close the relay comes to its setting. Here are the bounds that load cannot move."""

import contextlib
import random
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

from harness.engines.seat import reserve_port
from harness.network import Link, netem, probe
from harness.network.relay import Relay, Wire


def serve(listener, handle):
    def run():
        with listener, listener.accept()[0] as connection:
            handle(connection)

    address = listener.getsockname()  # before the thread can close the listener
    threading.Thread(target=run, daemon=True).start()
    return address


def echo_after_the_end(connection):
    connection.sendall(connection.makefile("rb").read())


def exchange(address, data):
    with socket.create_connection(address, 60) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def listener():
    return socket.create_server(("127.0.0.1", 0))


def test_a_wire_queues_at_its_rate_and_then_delays():
    wire = Wire(Link(rtt_ms=40, mbit_per_s=8))
    arrivals = [wire.arrival(1000, 5.0), wire.arrival(2000, 5.0), wire.arrival(1000, 6.0)]
    assert arrivals == pytest.approx([5.021, 5.023, 6.021])


def test_jitter_is_within_its_bounds_and_centred():
    wire = Wire(Link(rtt_ms=40, jitter_ms=5))
    delays = [wire.arrival(1, 0.0) for _ in range(2000)]
    assert (min(delays), max(delays), sum(delays) / 2000) == pytest.approx((0.015, 0.025, 0.020), abs=3e-4)


def test_bytes_keep_their_order_under_jitter_and_a_half_close_passes():
    data, link = random.Random(1).randbytes(3 << 20), Link(10, 5, 400)
    with Relay() as relay:
        assert exchange(relay.forward(serve(listener(), echo_after_the_end), Wire(link), Wire(link)), data) == data


def test_the_probe_never_sees_a_better_link_than_was_set():
    link = Link(rtt_ms=30, mbit_per_s=20)
    with Relay() as relay:
        address = relay.forward(serve(listener(), probe.answer), Wire(link), Wire(link))
        with socket.create_connection(address) as connection:
            observed = probe.observe(connection)
    assert observed.rtt_ms >= 30
    assert 0 < observed.mbit_per_s < 40


def test_a_peer_may_start_listening_late():
    late = reserve_port("127.0.0.1")
    with Relay() as relay, socket.create_connection(relay.forward(late.getsockname(), Wire(Link()), Wire(Link()))) as c:
        time.sleep(0.05)
        late.listen()
        serve(late, lambda connection: connection.sendall(b"here"))
        assert c.recv(4) == b"here"


def test_a_reader_that_stalls_stops_the_writer():
    link, sent = Link(2, 0, 1000), 0
    with listener() as deaf, Relay() as relay:
        address = relay.forward(deaf.getsockname(), Wire(link), Wire(link))
        with socket.create_connection(address, 0.5) as connection, contextlib.suppress(TimeoutError):
            while sent < 200 << 20:
                sent += connection.send(bytes(1 << 20))
    assert sent < 100 << 20


def test_the_stand_alone_forwarder():
    host, port = serve(listener(), echo_after_the_end)
    command = [sys.executable, "-m", "harness.network.relay", "--listen", "127.0.0.1:0", "--to", f"{host}:{port}"]
    with subprocess.Popen([*command, "--network", "wan-100"], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = host, int(process.stdout.readline().rpartition(":")[2])
            started = time.monotonic()
            assert exchange(address, b"hello") == b"hello"
            assert time.monotonic() - started >= 0.1
        finally:
            process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    refused = subprocess.run([*command, "--rtt-ms", "nan"], capture_output=True, text=True)
    assert (refused.returncode, "not a number" in refused.stderr) == (2, True)


def test_netem_gets_half_the_round_trip_in_each_direction():
    lines = netem.commands(5000, Link(100, 2, 50), 0)
    assert sum("netem delay 50.000000ms 2.000000ms" in line and "rate 50.000000mbit" in line for line in lines) == 2
    assert [field for field in ("dport 5000", "sport 5000") if any(field in line for line in lines)] == [
        "dport 5000",
        "sport 5000",
    ]
