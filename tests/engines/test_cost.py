"""What the engines count, against what `cost` predicts."""

import random

import pytest

from mpc_programs import clear
from mpc_programs.circuit import Target
from mpc_programs.cost import cost
from mpc_programs.records import Record
from mpc_programs.schemes import SCHEMES
from tests import support


@pytest.mark.parametrize(
    ("name", "optimize", "most_rounds"),
    [
        ("jolteon-forkskinny-64-192", "gates", 100),
        ("umbreon-forkskinny-128-256", "gates", 225),
        ("espeon-forkskinny-128-384", "gates", 257),
        ("jolteon-forkskinny-64-192", "rounds", 60),
        ("umbreon-forkskinny-128-256", "rounds", 125),
    ],
)
def test_the_embedded_engine_counts_what_cost_predicts(tmp_path, name, optimize, most_rounds):
    keys = support.key_file({"meter": name})
    predicted = cost(SCHEMES[name], 40, 0, Target(optimize=optimize))
    assert predicted.rounds <= most_rounds
    with support.cluster(tmp_path, keys) as cluster:
        for count in (1, 200):
            nonces = (n.to_bytes(SCHEMES[name].nonce_bytes) for n in range(count))
            records = clear.protect([Record("meter", name, nonce, b"", bytes(40)) for nonce in nonces], keys.keys)
            _, stats = support.decrypt(cluster, records, optimize=optimize)
            assert (stats.and_gates, stats.parties[0].rounds_total) == (count * predicted.and_gates, predicted.rounds)


@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("replicated-ring")])
def test_about_one_bit_is_sent_per_and(tmp_path, keys, make_records, protocol):
    with support.cluster(tmp_path, keys, protocol) as cluster:
        _, stats = support.decrypt(cluster, make_records(*[128] * 2000)[0])
    for party in stats.parties:
        assert 1 <= 8 * party.bytes_online / stats.and_gates <= 1.1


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
