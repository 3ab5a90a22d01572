"""Masked tables for real. Making them takes several hundredths of a second for each block, so batches are small."""

import numpy as np
import pytest

from harness.engines.protocols import PROTOCOLS
from harness.support.errors import CheckFailed
from harness.workflows.decryption import Decryptor
from mpc_programs.circuit import Bits, Circuit
from mpc_programs.circuit.gadgets import tables
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import unpack
from mpc_programs.circuit.ir.schedule import schedule
from mpc_programs.pipeline.decryption import KEYS, ONLINE, TABLES, build_decryption
from tests import support
from tests.fields.support import WITH_TABLES, forged, keys_for, reported, sample, vectors_and_a_forgery
from tests.relay import Relay
from tests.support import cluster, decrypt, key_file

pytestmark = pytest.mark.mpspdz("mascot")
JOLTEON = "jolteon-forkskinny-64-192"
TARGET = PROTOCOLS["mascot"].target("tables")


@pytest.mark.parametrize("name", [name for name in WITH_TABLES if not name.endswith("artifact")])
def test_vectors_and_a_forgery(name, tmp_path):
    """The short ones, of which a few go through MP-SPDZ. test_tables.py has the circuits of all."""
    keys, records, expected = vectors_and_a_forgery(name, lambda v: len(v.message) + len(v.ad) <= 9)
    chosen = slice(None, None, -max(1, len(records) // 2))
    with cluster(tmp_path, keys_for(records, keys), "mascot") as running:
        assert decrypt(running, records[chosen], representation="tables")[0] == expected[chosen]


def test_making_tables_is_offline_and_a_word_takes_8_bytes_online(tmp_path):
    keys, records, messages = sample(JOLTEON, [(0, 16)] * 12)
    records[2], messages[2] = forged(records[2]), None
    with cluster(tmp_path, keys_for(records, keys), "mascot") as running:
        decryptor = Decryptor(running, TARGET, "plaintext", measure_phases=True)
        assert [outcome.message for outcome in support.outcomes(decryptor, records)] == messages
    figures, program = decryptor.stats.parties[0], build_decryption(records, TARGET, "plaintext")[0]
    words = sum(op.lanes for op, _, _ in program.instructions(ONLINE) if op.code is Code.OPEN_WORD)
    layers = sum(1 for step in program.steps if step.phase == ONLINE and step.exchange)
    assert layers < figures.rounds_online <= 5 * layers  # each opening has a MAC check
    assert 8 * words < figures.bytes_online < 8 * words + 64 * figures.rounds_online
    output = 16 * 8 * 16 * len(records)
    rest = figures.bytes_total - figures.bytes_offline - figures.bytes_keys - figures.bytes_online
    assert rest == pytest.approx(output, abs=5000)
    assert reported(decryptor.stats.logs[0], "Triples") == pytest.approx(decryptor.stats.and_gates, rel=0.01)


def test_on_the_wire_no_two_words_share_a_mask_and_a_spare_half_is_zero(tmp_path):
    """Zeros are opened four times, in an odd number of lanes. Their tables are made together, in several tiles."""
    circuit, lanes, sent = Circuit(TARGET), 101, ([], [])
    circuit.begin_phase(KEYS)
    publish(circuit, "start", Bits.random(circuit, 1, 1))
    circuit.begin_preparation(TABLES)
    circuit.begin_phase(ONLINE)
    word = tables.pack(circuit, Bits.zeros(1, lanes), [1])
    for _ in range(3):
        word = tables.look_up(circuit, word, tables.Layer((0, *range(15, 0, -1)), tables.IN_PLACE))
    publish(circuit, "planes", tables.unpack(circuit, word))
    relay = Relay(lambda sender, _, message: len(message) == 8 * (lanes + 1) and sent[sender].append(message))
    with relay.sockets, cluster(tmp_path, key_file({"unused": JOLTEON}), "mascot", route=relay.route, tls=False) as c:
        planes = c.run(c.prepare(schedule(circuit), circuit.inputs))[0].outputs["planes"]
    opened = np.bitwise_xor(*(np.frombuffer(b"".join(shares), np.uint64).reshape(4, -1) for shares in sent))
    assert not unpack(planes, lanes).any() and not opened[:, -1].any()
    assert len(np.unique(opened[:, :-1])) == 4 * lanes
    assert np.bitwise_or.reduce(opened, axis=None) == 2**64 - 1


def test_three_parties_keep_shares(tmp_path):
    keys, records, messages = sample(JOLTEON, [(0, 5)])
    program, inputs, readout = build_decryption(records, TARGET, "shares")
    with cluster(tmp_path, keys_for(records, keys), "mascot", parties=3) as running:
        reports = running.run(running.prepare(program, inputs), collect_shares=True)
    shares = [list(*readout.messages(report.kept)) for report in reports]
    assert bytes(np.bitwise_xor.reduce(shares).tolist()) == messages[0] not in map(bytes, shares)
    assert list(reports[0].outputs) == ["verdict 0"]


# With five records of one block, the tables of the inverse rounds are tiles of 100 lanes. Six products go together.
@pytest.mark.parametrize(
    ("size", "number", "byte"),
    [
        pytest.param(100 * 6 * 2 * 16, 1, 0, id="a factor while tables are made"),
        pytest.param(100 * 6 * 16, 1, 0, id="a product while tables are made"),
        pytest.param(3 * 16, 10, 0, id="a masked state"),
        pytest.param(3 * 16, 10, -1, id="the half of an element that holds no state"),
        pytest.param(2 * 5 * 16, 1, 0, id="the verdicts, and their copies for zeroing"),
    ],
)
def test_one_altered_bit_aborts_the_run(tmp_path, size, number, byte):
    class OneBit(Relay):
        @staticmethod
        def damaged(message):
            altered = bytearray(message)
            altered[byte] ^= 1
            return bytes(altered)

    keys, records, _ = sample(JOLTEON, [(0, 8)] * 5)
    relay = OneBit(lambda sender, _, message: sender == 1 and len(message) == size, number)
    running = cluster(tmp_path, keys_for(records, keys), "mascot", route=relay.route, tls=False)
    with relay.sockets, running, pytest.raises(CheckFailed):
        decrypt(running, records, representation="tables")
    assert relay.flipped
