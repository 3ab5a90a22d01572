"""What the engines count, against what `cost` predicts."""

import random

import pytest

from harness.engines.mpspdz.installation import Installation
from harness.engines.protocols import MP_SPDZ_PROTOCOLS, PROTOCOLS
from harness.support.errors import Caution
from harness.workflows.decryption import Decryptor
from mpc_programs.circuit import Target
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.cost import cost
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests import support


@pytest.mark.parametrize(
    ("name", "optimize", "most_rounds", "count"),
    [
        ("jolteon-forkskinny-64-192", "gates", 100, 1),
        ("jolteon-forkskinny-64-192", "gates", 100, 200),
        ("umbreon-forkskinny-128-256", "gates", 225, 200),
        ("espeon-forkskinny-128-384", "gates", 257, 200),
        ("jolteon-forkskinny-64-192", "rounds", 60, 200),
        ("umbreon-forkskinny-128-256", "rounds", 125, 1),
    ],
)
def test_the_embedded_engine_counts_what_cost_predicts(tmp_path, name, optimize, most_rounds, count):
    keys = support.key_file({"meter": name})
    predicted = cost(SCHEMES[name], 40, 0, Target(optimize=optimize))
    assert predicted.rounds <= most_rounds
    nonces = (n.to_bytes(SCHEMES[name].nonce_bytes) for n in range(count))
    records = clear.protect([Record("meter", name, nonce, b"", bytes(40)) for nonce in nonces], keys.keys)
    with support.cluster(tmp_path, keys) as cluster:
        _, stats = support.decrypt(cluster, records, optimize=optimize)
    assert (stats.and_gates, stats.parties[0].rounds_total) == (count * predicted.and_gates, predicted.rounds)


@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("replicated-ring")])
def test_about_one_bit_is_sent_per_and(tmp_path, keys, make_records, protocol):
    with support.cluster(tmp_path, keys, protocol) as cluster:
        _, stats = support.decrypt(cluster, make_records(*[128] * 2000)[0])
    for party in stats.parties:
        assert 1 <= 8 * party.bytes_online / stats.and_gates <= 1.1


# What party 0 sends for an AND in the online phase, in bits. Under shamir a bit is a byte.
BITS_PER_AND = {"replicated": 1, "rep4": 2, "shamir": 8, "malicious": 2, "semi": 2, "semi2k": 2, "yao": 256}


@pytest.mark.parametrize("protocol", [support.on(name) for name in MP_SPDZ_PROTOCOLS])
def test_every_protocols_figures_are_there_and_fit_the_circuit(tmp_path, keys, make_records, protocol):
    chosen, records = PROTOCOLS[protocol], make_records(*[8] * (60 if PROTOCOLS[protocol].pads_lanes else 8))[0]
    with support.cluster(tmp_path, keys, protocol) as cluster:
        decryptor = Decryptor(cluster, chosen.target(), "plaintext", measure_phases=True)
        assert all(outcome.valid for outcome in support.outcomes(decryptor, records))
    figures = decryptor.stats.parties[0]
    if Installation.find().version == "0.4.2" and chosen.domain in ("binary", "garbled"):
        with pytest.warns(Caution, match="bytes online"):
            decryptor.stats.warn_of_gaps()
        return
    # A difference of two runs' times may vanish in the noise, so that one figure is not required.
    assert [name for name, value in vars(figures).items() if value is None and name != "seconds_online"] == []
    one = cost(SCHEMES[records[0].scheme], 8)
    ands = one.and_gates * (64 if chosen.pads_lanes else len(records))
    assert 1 <= 8 * figures.bytes_online / ands / BITS_PER_AND.get(protocol.split("-")[0], 2) < 1.05
    assert protocol == "yao" or one.rounds - 1 <= figures.rounds_online <= one.rounds + 10
    assert (figures.bytes_offline > 0, figures.bytes_keys > 0) == (chosen.preprocesses, True)
    assert 0.95 < (figures.bytes_keys + figures.bytes_online + figures.bytes_offline) / figures.bytes_total <= 1.0001


@pytest.mark.mpspdz("replicated-ring")
def test_similar_batches_share_their_bytecode(tmp_path, keys, make_records, monkeypatch):
    monkeypatch.setenv("TRANSCIPHER_CACHE", str(tmp_path / "cache"))
    generator = random.Random(1)
    compilations = []
    with support.cluster(tmp_path / "shares", keys, "replicated-ring") as cluster:
        for count in (1000, 1020, 930, 100):
            records, messages = make_records(*(generator.randint(1, 100) for _ in range(count)))
            found, stats = support.decrypt(cluster, records)
            assert found == messages
            compilations.append(stats.compilations)
    assert compilations == [1, 0, 0, 1]
