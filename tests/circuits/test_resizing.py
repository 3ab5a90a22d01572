"""A known program with other numbers of lanes is the one that would be built for them."""

import pickle

import pytest

from mpc_programs.circuit import Program, Target
from mpc_programs.pipeline import decryption, programs
from tests.fields.support import CELLS, TABLES, sample


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("jolteon-forkskinny-64-192", Target()),
        ("jolteon-forkskinny-64-192", CELLS),
        ("jolteon-forkskinny-64-192", TABLES),
        ("aes-128-gcm", Target(carryless=True)),
        ("ascon-aead128", Target(malicious=True)),
    ],
)
def test_another_size_needs_no_new_gates(name, target, monkeypatch):
    def build(count):
        return decryption.build_decryption(sample(name, [(3, 40)] * count)[1], target, "plaintext")[:2]

    small = build(7)[0]
    with monkeypatch.context() as patch:
        patch.delattr(programs, "schedule")
        resized, inputs = build(70)
    monkeypatch.setattr(decryption, "program_for", programs.built_anew)
    fresh, fresh_inputs = build(70)
    sent = pickle.loads(pickle.dumps(resized))
    hashed_anew = Program(sent.steps, sent.pools)
    assert hashed_anew.digest == resized.digest == fresh.digest != small.digest
    assert hashed_anew.pools == fresh.pools and inputs.digest() == fresh_inputs.digest()
