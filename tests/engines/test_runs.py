"""Input that takes several runs."""

import json
import pickle
import signal
from dataclasses import replace

import pytest

from harness.engines.cluster import Cluster, local_hosts
from harness.engines.protocols import PROTOCOLS
from harness.formats.lines import Line, Lines, recut
from harness.formats.shares import deal, write_shares
from harness.support.errors import PeerGone
from harness.workflows.decryption import Decryptor
from harness.workflows.plaintext_shares import collecting_shares
from mpc_programs.circuit import Target
from mpc_programs.pipeline.decryption import build_decryption
from tests import support


@pytest.fixture
def cluster(tmp_path, keys):
    write_shares(deal(keys, 3), tmp_path / "shares")
    with Cluster(local_hosts(tmp_path / "shares"), replace(PROTOCOLS["embedded"], chunk_bytes=80)) as running:
        yield running


@pytest.fixture
def batch(make_records):
    """Three runs of two records, one of them forged, and a last run that has only a malformed line."""
    records, messages = make_records(*[8] * 6)
    records[3], messages[3] = records[3]._replace(tag=bytes(len(records[3].tag))), None
    lines = Lines.of([*support.as_lines(records), Line(7, None, None, "not JSON")])
    return list(recut([lines], 80)), [*messages, None]


@pytest.mark.parametrize("measure_phases", [False, True])
def test_outcomes_come_run_by_run_in_order(cluster, batch, measure_phases):
    lines, messages = batch
    runs = Decryptor(cluster, Target(), "plaintext", measure_phases).decrypt(lines)
    assert [[outcome.message for outcome in run] for run in runs] == [messages[n : n + 2] for n in (0, 2, 4, 6)]


def test_each_run_leaves_its_own_shares(tmp_path, cluster, batch):
    lines, messages = batch
    with collecting_shares(cluster, tmp_path / "out") as spool:
        assert len(list(Decryptor(cluster, Target(), "shares", spool=spool).decrypt(lines))) == 4
    files = [path.read_text().splitlines()[1:7] for path in (tmp_path / "out").iterdir()]
    shares = [[int(json.loads(line)["share"], 16) for line in file] for file in files]
    combined = [(a ^ b ^ c).to_bytes(8) for a, b, c in zip(*shares, strict=True)]
    assert combined == [message or bytes(8) for message in messages[:6]]


def test_a_party_that_dies_between_runs_ends_the_stream(cluster, batch):
    lines, messages = batch
    runs = Decryptor(cluster, Target(), "plaintext").decrypt(lines)
    assert [outcome.message for outcome in next(runs)] == messages[:2]
    cluster.processes[1].signal(signal.SIGKILL)
    with pytest.raises(PeerGone, match="party"):
        list(runs)


def test_a_program_reaches_the_parties_unchanged(make_records):
    program = build_decryption(make_records(1, 5, 8, 40)[0], Target(malicious=True), "plaintext")[0]
    copy = pickle.loads(pickle.dumps(program))
    assert (copy.digest, copy.pools, copy.and_gates()) == (program.digest, program.pools, program.and_gates())
