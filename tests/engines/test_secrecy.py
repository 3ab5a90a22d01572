"""What a party sees, and where keys and shares never go."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from harness.engines.embedded.replicated import Party
from harness.engines.embedded.ring import Ring
from harness.engines.job import Job
from harness.engines.protocols import PROTOCOLS
from harness.engines.registry import engine_for
from harness.engines.seat import Seat, reserve_port
from harness.engines.tls import new_identity, party_name
from harness.formats.shares import deal, read_shares
from harness.support.errors import CheckFailed, ConnectionLost, UserError
from harness.workflows.decryption import Decryptor
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.pipeline.decryption import KEYS, build_decryption
from tests import support

pytestmark = pytest.mark.usefixtures("cold_start")

EMBEDDED = PROTOCOLS["embedded"]


def run_in_threads(jobs, share_files, protocol=EMBEDDED):
    identities = [new_identity(party_name(shares.party), days=1) for shares in share_files]
    certificates = [identity.certificate for identity in identities]
    with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        ports = [stack.enter_context(reserve_port("127.0.0.1")) for _ in share_files]
        addresses = [port.getsockname() for port in ports]
        seats = [Seat(port, addresses, own, certificates, True) for port, own in zip(ports, identities, strict=True)]
        return list(pool.map(engine_for(protocol).run, jobs, seats, share_files))


def job_for(records, protocol=EMBEDDED, release="plaintext"):
    program, inputs, _ = build_decryption(records, protocol.target(), release)
    return Job(engine_for(protocol).compile(program, protocol.parties[0]), inputs, timeout=20)


def largest_bias_seen(monkeypatch, keys, records):
    """Over the long messages that one party receives in two runs with the same shares and records: how far their
    bits, and the bits of the two runs' difference, are from being half ones, in standard deviations."""
    exchange, seen, lock = Ring.exchange, [], threading.Lock()

    def recording(ring, message, reply):
        exchange(ring, message, reply)
        if ring._after == 1:
            with lock:
                seen.append(np.frombuffer(bytes(reply), np.uint8))

    monkeypatch.setattr(Ring, "exchange", recording)
    shares = deal(keys, 3)
    for _ in range(2):
        run_in_threads([job_for(records)] * 3, shares)
    first, second = seen[: len(seen) // 2], seen[len(seen) // 2 :]
    samples = [np.unpackbits(bits) for a, b in zip(first, second, strict=True) if len(a) >= 64 for bits in (a, a ^ b)]
    assert len(samples) > 150
    return max(abs(2 * int(bits.sum()) - len(bits)) / len(bits) ** 0.5 for bits in samples)


def test_what_an_embedded_party_receives_is_masked(monkeypatch, keys, make_records):
    assert largest_bias_seen(monkeypatch, keys, make_records(*[16] * 64)[0]) < 7


def test_that_test_fails_without_the_rerandomisation(monkeypatch, keys, make_records):
    monkeypatch.setattr(Party, "rerandomise", lambda self, shares: None)
    assert largest_bias_seen(monkeypatch, keys, make_records(*[16] * 64)[0]) > 50


@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("replicated-ring")])
def test_parties_with_different_batches_do_not_compute(keys, make_records, protocol):
    records, _ = make_records(10, 10)
    other = [records[0], records[1]._replace(payload=bytes(10))]
    jobs = [job_for(batch, PROTOCOLS[protocol]) for batch in (records, other, records)]
    with pytest.raises((CheckFailed, ConnectionLost)):
        run_in_threads(jobs, deal(keys, 3), PROTOCOLS[protocol])


def test_traffic_beyond_loopback_needs_tls(keys, make_records):
    with reserve_port("127.0.0.1") as port, pytest.raises(UserError, match="loopback only"):
        engine_for(EMBEDDED).run(
            job_for(make_records(1)[0]), Seat(port, [("peer.invalid", 1)] * 3, None), deal(keys, 3)[0]
        )


def test_only_verdicts_are_opened_and_only_after_the_key_check(make_records):
    records, _ = make_records(20, 20)
    program = build_decryption(records, PROTOCOLS["mascot"].target(), "nothing")[0]
    events = [
        (step.phase, op.code, op.size * op.lanes)
        for step in program.steps
        for op, _, _ in step.local + step.exchange
        if op.code in (Code.OPEN, Code.ABORT)
    ]
    assert events == [(KEYS, Code.OPEN, 1), (KEYS, Code.ABORT, 0), ("online", Code.OPEN, 2)]


@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("replicated-ring")])
def test_a_rejected_records_plaintext_is_zeroed_while_shared(tmp_path, keys, make_records, protocol):
    records, messages = make_records(21, 21)
    records[0] = records[0]._replace(tag=bytes(8))
    with support.cluster(tmp_path, keys, protocol) as cluster:
        decryptor = Decryptor(cluster, cluster.protocol.target(), "plaintext")
        run = decryptor._run((cluster, *decryptor._prepare(support.as_lines(records))))
    assert (run.valid, run.messages()) == ([False, True], [bytes(21), messages[1]])


def spellings(secret):
    """Raw and hexadecimal, and each 64-bit word as a decimal number."""
    words = [int.from_bytes(secret[n : n + 8], order) for n in (0, 8) for order in ("little", "big")]
    return [secret[:8], secret[:8].hex().encode(), *(b"%d" % word for word in words)]


def descendants(pid):
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return [pid, *(found for child in children for found in descendants(child))]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("mascot")])
def test_no_key_or_share_reaches_bytecode_arguments_logs_or_disk(
    tmp_path, keys, make_records, monkeypatch, capfd, protocol
):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setenv("TRANSCIPHER_CACHE", str(scratch / "cache"))
    records, messages = make_records(9, 9, 9)
    exposed = []

    def look_around(_):
        if len(exposed) < 3:  # the first rounds: by then every input has been handed over
            processes = [pid for worker in cluster.processes for pid in descendants(worker.pid)]
            files = [
                path
                for path in scratch.rglob("*")
                if path.is_file() and not path.is_symlink() and path.suffix != ".pyc"
            ]
            sources = [Path(f"/proc/{pid}/{name}") for pid in processes for name in ("cmdline", "environ")]
            exposed.append(b"".join(path.read_bytes() for path in sources + files))

    with support.cluster(tmp_path / "shares", keys, protocol) as cluster:
        decryptor = Decryptor(cluster, cluster.protocol.target(), "plaintext", advance=look_around)
        assert [outcome.message for outcome in support.outcomes(decryptor, records)] == messages
    everything = b"".join([*exposed, *(text.encode() for text in (*decryptor.stats.logs, *capfd.readouterr()))])
    assert (b"mascot-party.x" if protocol == "mascot" else b"harness.engines.worker") in everything
    shares = [share for path in (tmp_path / "shares").iterdir() for share in read_shares(path).shares.values()]
    for secret in [*keys.keys.values(), *shares]:
        assert not any(spelling in everything for spelling in spellings(secret))
    assert [path.name for path in scratch.iterdir()] in ([], ["cache"])


@pytest.mark.mpspdz("replicated-ring")
def test_bytecode_depends_on_no_data(make_records):
    records, _ = make_records(30, 30)
    others = [replace_data(record) for record in records]
    jobs = [job_for(batch, PROTOCOLS["replicated-ring"]) for batch in (records, others)]
    assert jobs[0].inputs.digest() != jobs[1].inputs.digest()
    assert jobs[0].executable.bytecode == jobs[1].executable.bytecode


def replace_data(record):
    return record._replace(device=f"other {record.device}", nonce=b"abcdef", payload=bytes(30), tag=bytes(8))
