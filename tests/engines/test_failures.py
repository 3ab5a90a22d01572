"""A party that cheats, dies or hangs."""

import os
import signal
import socket
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.engines.cluster import Cluster, local_hosts
from harness.engines.embedded.ring import Ring, local_links
from harness.engines.protocols import PROTOCOLS
from harness.engines.seat import Seat, reserve_port
from harness.engines.tls import new_identity, party_name, pinned_context
from harness.formats.records import record_fields
from harness.formats.shares import deal, write_shares
from harness.support.errors import KeyShareWrong, PeerGone
from harness.support.scratch import PREFIX, scratch_directory
from harness.workflows.decryption import Decryptor
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from tests import support
from tests.analysis.support import make_keys
from tests.engines.test_secrecy import descendants

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")

needs_address_limit = pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced limit on the address space")


def running(pids):
    """Those that neither have ended nor are merely waiting to be reaped, once a few seconds have allowed for it."""
    for _ in range(100):
        states = {pid: Path(f"/proc/{pid}/stat") for pid in pids}
        pids = [pid for pid, stat in states.items() if stat.exists() and stat.read_text().rsplit(") ", 1)[1][0] != "Z"]
        if not pids:
            break
        time.sleep(0.1)
    return pids


@pytest.mark.parametrize(
    ("protocol", "byte"),
    [
        support.on("mascot", 3),
        support.on("rep4-ring", 9),
        support.on("malicious-rep-ring", 17),
        support.on("malicious-rep-bin", 27),
    ],
)
def test_an_altered_key_share_aborts_the_run(tmp_path, keys, make_records, protocol, byte):
    files = deal(keys, PROTOCOLS[protocol].parties[0])
    share = bytearray(files[1].shares["meter 1"])
    share[byte] ^= 0x10
    files[1].shares["meter 1"] = bytes(share)
    write_shares(files, tmp_path / "shares")
    records = support.write_lines(tmp_path / "records", map(record_fields, make_records(8, 8)[0]))
    done = support.transcipher(
        "decrypt", records, "--shares", tmp_path / "shares", "--protocol", protocol, "--reveal", status=3
    )
    assert "key check failed" in done.stderr
    assert done.stdout == ""


@pytest.mark.mpspdz("malicious-rep-ring")
def test_equal_shifts_of_two_keys_do_not_cancel_in_the_one_bit_that_is_opened(tmp_path):
    files = deal(keys := make_keys(dict.fromkeys("ab", "aes-128-gcm")), 3)
    for name in "ab":
        files[1].shares[name] = bytes([files[1].shares[name][0] ^ 1]) + files[1].shares[name][1:]
    write_shares(files, tmp_path)
    records = clear.protect([Record(name, "aes-128-gcm", bytes(12), b"", b"x") for name in "ab"], keys.keys)
    with Cluster(local_hosts(tmp_path), PROTOCOLS["malicious-rep-ring"]) as cluster, pytest.raises(KeyShareWrong):
        support.decrypt(cluster, list(records))


@pytest.mark.mpspdz("mascot")
def test_the_key_check_covers_the_scheme(tmp_path, keys, make_records):
    write_shares(deal(keys, 2), tmp_path)
    for path in tmp_path.iterdir():
        path.write_text(path.read_text().replace("jolteon", "umbreon"))
    relabelled = make_records(8)[0][0]._replace(scheme="umbreon-forkskinny-64-192")
    with Cluster(local_hosts(tmp_path), PROTOCOLS["mascot"]) as cluster, pytest.raises(KeyShareWrong):
        support.decrypt(cluster, [relabelled])


@needs_proc
@pytest.mark.parametrize(
    ("protocol", "victim"),
    [support.on("embedded", "party"), support.on("replicated-ring", "party"), support.on("replicated-ring", "machine")],
)
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
@pytest.mark.usefixtures("cold_start")
def test_when_a_party_fails_nothing_is_left(tmp_path, keys, make_records, monkeypatch, protocol, victim, blow):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    records, _ = make_records(*[128] * 8000)
    pids = []

    def strike(_):
        if not pids:
            family = descendants(cluster.processes[1].pid)
            os.kill(family[0 if victim == "party" else -1], blow)
            pids.extend(family + [pid for n in (0, 2) for pid in descendants(cluster.processes[n].pid)])

    with (
        pytest.raises(PeerGone, match="party"),
        support.cluster(tmp_path / "shares", keys, protocol, timeout=4) as cluster,
    ):
        support.outcomes(Decryptor(cluster, cluster.protocol.target(), "plaintext", advance=strike), records)
    assert len(pids) >= 3
    assert running(pids) == []
    assert list(scratch.iterdir()) == []


@needs_proc
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_parties_end_with_their_launcher(tmp_path, keys, make_records, blow):
    write_shares(deal(keys, 3), tmp_path / "shares")
    command = [*support.COMMAND, "decrypt", "-", "--shares", tmp_path / "shares", "--out", tmp_path / "out"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, env=os.environ | {"TMPDIR": str(tmp_path)}) as launcher:
        assert b"embedded engine" in launcher.stderr.readline()
        pids = descendants(launcher.pid)
        launcher.send_signal(blow)
        assert b"Traceback" not in launcher.stderr.read()
    assert len(pids) == 4
    assert running(pids) == []
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.parent.name != "shares"] == []
    support.transcipher("decrypt", "-", "--shares", tmp_path / "shares", "--reveal", env={"TMPDIR": str(tmp_path)})
    assert {path.name for path in tmp_path.iterdir()} - {"out"} == {"shares"}  # the blow may come before `out` is made


def test_only_abandoned_temporary_directories_are_removed(tmp_path):
    abandoned, other = (tmp_path / name / "inner" for name in (f"{PREFIX}abandoned", "transcipher-notes"))
    for path in (abandoned, other):
        path.mkdir(parents=True)
    (tmp_path / f"{PREFIX}link").symlink_to(other.parent)
    with scratch_directory(tmp_path) as in_use, scratch_directory(tmp_path):
        assert (in_use.exists(), other.exists(), abandoned.parent.exists()) == (True, True, False)
    assert not in_use.exists()


@needs_address_limit
def test_a_record_that_takes_more_memory_than_there_is_gets_a_message(tmp_path):
    keys = support.key_file({"meter": "ascon-aead128"})
    write_shares(deal(keys, 3), tmp_path / "shares")
    record = Record("meter", "ascon-aead128", bytes(16), b"", bytes(16384), bytes(16))
    records = support.write_lines(tmp_path / "records", [record_fields(record)])
    capped = ["bash", "-c", 'ulimit -v 400000; exec "$@"', "-", *support.COMMAND]
    command = [*capped, "decrypt", records, "--shares", tmp_path / "shares", "--reveal"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"MALLOC_ARENA_MAX": "1"})
    assert (done.returncode, done.stderr.splitlines()[1:]) == (
        3,
        ["transcipher: out of memory; allow more, or use fewer or shorter records"],
    )


@needs_address_limit
def test_a_growing_circuit_gives_up_before_small_allocations_fail():
    program = """if True:
        from mpc_programs.circuit.ir.graph import Circuit, Code, Op
        circuit = Circuit()
        try:
            while True:
                circuit.add(Op(Code.RANDOM, 1, 1))
        except MemoryError:
            print(len(bytearray(16 << 20)) >> 20, "MiB to spare")
    """
    capped = ["bash", "-c", 'ulimit -v 200000; exec "$@"', "-", sys.executable, "-c", program]
    done = subprocess.run(capped, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert done.stdout == "16 MiB to spare\n", done.stderr


def test_a_long_serial_record_takes_little_memory_for_each_block():
    record = Record("meter", "ascon-aead128", bytes(16), b"", bytes(512), bytes(16))
    tracemalloc.start()
    try:
        build_decryption([record], PROTOCOLS["embedded"].target(), "plaintext")
        assert tracemalloc.get_traced_memory()[1] < 50_000 * len(record.payload)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("tls", [True, False], ids=["TLS", "links"])
def test_messages_larger_than_any_buffer_go_round_the_ring(tls):
    identities = [new_identity(party_name(n), 1) for n in range(3)]
    certificates, messages = [each.certificate for each in identities], [os.urandom(8 << 20) for _ in range(3)]
    ports = [reserve_port("127.0.0.1") for _ in identities]
    addresses = [port.getsockname() for port in ports]

    def take_part(n):
        reply, own = bytearray(8 << 20), [] if tls else [socket.socket(fileno=os.dup(link)) for link in links[n]]
        with ports[n], Ring(Seat(ports[n], addresses, identities[n], certificates, links=own), n, 30) as ring:
            ring.exchange(memoryview(messages[n]), memoryview(reply))
        for link in own:
            link.close()
        return reply == messages[(n + 1) % 3]

    with local_links() as links, ThreadPoolExecutor(3) as pool:
        assert all(pool.map(take_part, range(3)))


def test_a_caller_without_the_right_certificate_is_turned_away():
    identities = [new_identity(party_name(n), 1) for n in range(3)]
    certificates = [identity.certificate for identity in identities]
    ports = [reserve_port("127.0.0.1") for _ in identities]
    addresses = [port.getsockname() for port in ports]

    def take_part(n):
        reply = bytearray(1)
        with ports[n], Ring(Seat(ports[n], addresses, identities[n], certificates), n, 30) as ring:
            ring.exchange(memoryview(bytes([n])), memoryview(reply))
        return reply[0]

    ports[0].listen()
    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(take_part, 0)
        for impostor in (new_identity(party_name(1), 1), identities[2]):
            context = pinned_context(impostor, certificates, server=False)
            with pytest.raises(OSError), context.wrap_socket(socket.create_connection(addresses[0], 30)) as connection:
                if not connection.recv(1):
                    raise ConnectionResetError
        assert [*pool.map(take_part, (1, 2)), first.result()] == [2, 0, 1]
