"""Who can reach an MP-SPDZ machine."""

import os
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from harness.engines.cluster import Cluster, Host
from harness.engines.embedded.ring import Ring
from harness.engines.mpspdz import confine
from harness.engines.mpspdz.tunnel import tunnel
from harness.engines.protocols import PROTOCOLS
from harness.engines.seat import Seat, reserve_port
from harness.engines.tls import new_identity, party_name, pinned_context
from harness.formats.shares import deal, party_paths, write_shares
from harness.support.errors import UserError
from harness.support.secret_files import secret_file
from harness.workflows.decryption import Decryptor
from tests import support
from tests.engines.test_secrecy import descendants


@pytest.mark.parametrize(
    ("protocol", "parties"),
    [
        support.on("replicated-ring", 3),
        support.on("malicious-rep-bin", 3),
        support.on("mascot", 3),
        support.on("yao", 2),
    ],
)
def test_through_the_tunnel(tmp_path, keys, make_records, protocol, parties):
    write_shares(deal(keys, parties), tmp_path)
    hosts = [Host(path, address=f"127.0.0.{n + 2}") for n, path in enumerate(party_paths(tmp_path))]
    records, messages = make_records(5)
    with Cluster(hosts, PROTOCOLS[protocol]) as cluster:
        for _ in range(2):
            assert support.decrypt(cluster, records)[0] == messages


@pytest.mark.mpspdz("mascot")
def test_machines_listen_on_loopback_only(tmp_path, keys, make_records):
    listening = set()

    def look(_):
        if not listening:
            machines = [descendants(worker.pid)[-1] for worker in cluster.processes]
            sockets = {str(path.readlink()) for pid in machines for path in Path(f"/proc/{pid}/fd").iterdir()}
            table = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
            listening.update(row[1] for row in table if row[3] == "0A" and f"socket:[{row[9]}]" in sockets)

    with support.cluster(tmp_path, keys, "mascot") as cluster:
        decryptor = Decryptor(cluster, cluster.protocol.target(), "nothing", advance=look)
        support.outcomes(decryptor, make_records(9, 9, 9)[0])
    assert [address.split(":")[0] for address in listening] == ["0100007F"] * 2


def test_without_the_filter_a_run_needs_the_users_word(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    with pytest.raises(UserError, match=confine.FIREWALLED):
        confine.intercept_binds()
    monkeypatch.setenv(confine.FIREWALLED, "1")
    assert confine.intercept_binds() is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")
def test_a_listener_that_is_taken_is_explained():
    """As under WSL2's mirrored networking. A filter applies to its own thread, so this one ends with the test."""

    def twice():
        first = confine.intercept_binds()
        try:
            confine.intercept_binds()
        finally:
            os.close(first)

    with ThreadPoolExecutor(1) as thread, pytest.raises(UserError, match=r"WSL2.*networkingMode=nat"):
        thread.submit(twice).result()


def test_beyond_linux_a_secret_is_not_read_through_a_shared_offset(tmp_path, monkeypatch):
    identity = new_identity(party_name(0), 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("sys.platform", "darwin")
    with secret_file(b"secret") as (_, path):
        assert (Path(path).parents[1], Path(path).stat().st_mode & 0o777) == (tmp_path, 0o600)
        assert [Path(path).read_bytes() for _ in range(2)] == [b"secret"] * 2
    assert pinned_context(identity, [identity.certificate], server=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("network", [partial(Ring, timeout=60), tunnel], ids=["embedded", "tunnel"])
def test_a_tls_key_that_cannot_be_loaded_is_reported_at_once(network):
    identities = [new_identity(party_name(n), 1) for n in range(3)]
    certificates = [identity.certificate for identity in identities]
    with reserve_port("127.0.0.1") as port:
        seat = Seat(port, [port.getsockname()] * 3, replace(identities[1], private_key=b""), certificates)
        with pytest.raises(UserError, match="cannot load the TLS key"), network(seat, 1):
            pass


def test_the_tunnel_admits_a_party_only_under_its_own_certificate():
    identities = [new_identity(party_name(n), 1) for n in range(3)]
    certificates = [identity.certificate for identity in identities]
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname, anonymous.verify_mode = False, ssl.CERT_NONE
    greeting = b"\x09\0\0\0machineP2"

    def call(context):
        connection = context.wrap_socket(socket.create_connection(port.getsockname(), 30))
        connection.sendall(greeting)
        return connection

    with reserve_port("127.0.0.1") as port:
        port.listen()
        seat = Seat(port, [port.getsockname()] * 3, identities[0], certificates)
        with tunnel(seat, 0) as addresses, socket.create_server(addresses[0]) as machine:
            impostors = [new_identity(party_name(2), 1), identities[1]]
            for context in [anonymous, *(pinned_context(other, certificates, server=False) for other in impostors)]:
                with pytest.raises((ssl.SSLError, ConnectionError)), call(context) as connection:
                    if not connection.recv(1):
                        raise ConnectionResetError
            machine.setblocking(False)
            with pytest.raises(BlockingIOError):
                machine.accept()
            machine.settimeout(30)
            with call(pinned_context(identities[2], certificates, server=False)), machine.accept()[0] as admitted:
                assert admitted.recv(100) == greeting
