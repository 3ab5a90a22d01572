"""The circuits of the representation `cells`, evaluated in the clear."""

from dataclasses import replace

import numpy as np
import pytest

from mpc_programs.circuit import Bits, Circuit, Target
from mpc_programs.circuit.gadgets.cells import Embedding
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.schedule import schedule
from mpc_programs.pipeline import cost
from mpc_programs.pipeline.decryption import KEY_CHECK_FAILED, KEYS, build_decryption
from mpc_programs.pipeline.export import export
from mpc_programs.pipeline.table2 import PRIMITIVES
from mpc_programs.schemes import SCHEMES
from tests.fields.support import CELLS, Aborted, evaluate, forged, sample, simulate
from tests.vectors import batches

JOLTEON = "jolteon-forkskinny-64-192"
WITH_CELLS = [name for name, scheme in SCHEMES.items() if scheme.mode.cell_degree]
PAPER = [name for name in WITH_CELLS if name.startswith(("umbreon", "jolteon", "espeon", "ctr", "aes"))]

# Ours where they are not the paper's: docs/reference/representations.md explains each.
ROUNDS = [199, 199, 239, 268, 279, 308, 235, 240, 51]


def program_of(records, release="plaintext"):
    return build_decryption(records, CELLS, release)[0]


@pytest.mark.parametrize(
    ("primitive", "rounds"), list(zip(PRIMITIVES, ROUNDS, strict=True)), ids=lambda p: getattr(p, "name", p)
)
def test_a_call_has_the_multiplications_of_table_2(primitive, rounds):
    assert primitive.cost() == (primitive.paper_multiplications, rounds)
    assert rounds <= primitive.paper_rounds


@pytest.mark.parametrize("name", PAPER)
def test_a_vector_of_each_scheme_of_the_paper(name):
    keys, records, expected = batches.batch(name, lambda v: v.valid and 0 < len(v.message) <= 20 and len(v.ad) <= 16)
    longest = max(range(len(records)), key=lambda n: len(records[n].payload))
    assert simulate([records[longest]], keys)[0] == [expected[longest]]


@pytest.mark.parametrize("name", ["zae-skinny-64-192", "supersonic-forkskinny-64-192"])
def test_other_modes_on_skinny_need_no_code_of_their_own(name):
    keys, records, messages = sample(name, [(0, 5)])
    circuit_gives = simulate(records, keys)[0]
    assert circuit_gives == (messages if SCHEMES[name].kind == "aead" else [b""])


def test_records_of_one_batch_do_not_mix_and_a_rejected_one_opens_as_zeros():
    keys, records, messages = sample(JOLTEON, [(0, 17), (9, 3), (3, 0), (0, 9)])
    records[3] = forged(records[3])
    results, opened = simulate(records, keys)
    assert results == [*messages[:3], None]
    assert opened[3] == bytes(9)


def test_skinny_joins_aes_in_the_larger_field():
    (keys, records, messages), more = (sample(name, [(0, 4)]) for name in (JOLTEON, "aes-128-gcm"))
    assert (program_of(records).fields, program_of(records + more[1]).fields) == ([40], [128])
    assert simulate(records + more[1], keys | more[0])[0] == messages + more[2]


@pytest.mark.parametrize("shift", [1, 2, 1 << 30])
def test_a_shifted_input_fails_the_key_check_even_if_it_is_no_bit(shift):
    keys, records, _ = sample(JOLTEON, [(0, 1)])

    def tamper(op, value):
        if op.code is Code.INPUT:
            value[5] ^= shift
        return value

    with pytest.raises(Aborted, match=KEY_CHECK_FAILED):
        simulate(records, keys, tamper=tamper)


def test_only_the_key_check_and_the_verdict_are_opened_without_a_mask():
    program = program_of(sample(JOLTEON, [(0, 20), (0, 20)])[1], "nothing")
    opened = [
        (step.phase, i.op.size, i.op.lanes) for step in program.steps for i in step.exchange if i.op.code is Code.OPEN
    ]
    assert opened == [(KEYS, 1, 1), ("online", 1, 2)]
    assert {step.phase for step in program.steps for i in step.exchange if i.op.code is Code.INPUT} == {KEYS}


@pytest.mark.parametrize(("degree", "width", "count"), [(40, 4, 16), (40, 8, 3), (128, 8, 4)])
def test_a_decomposition_masks_every_bit_of_what_it_opens(degree, width, count):
    """Otherwise a party that has lied in a product reads secrets off the bits above the cell."""
    circuit = Circuit(replace(CELLS, cell_degree=degree))
    cells = Embedding(width).pack(Bits.private(circuit, width * count, ["zero"] * 64))
    publish(circuit, "planes", Embedding(width).unpack(cells))
    seen = []

    def watch(op, value):
        seen.extend(value if op.code is Code.OPEN_MASKED else [])
        return value

    assert not evaluate(schedule(circuit), circuit.inputs, {"zero": b""}, tamper=watch)["planes"].any()
    assert [np.bitwise_or.reduce(row) for row in seen] == [2**degree - 1] * -(-width * count // degree)


def test_cost_follows_the_formula_of_table_2():
    result = cost.cost(SCHEMES[JOLTEON], 128, target=Target("cells"))
    assert result.multiplications == result.and_gates == 15 * 2528 + 4000 + 63
    assert result.rounds == 1 + 199 + 6 + 1
    assert str(result) == "41,983 multiplications, 207 rounds"


def test_ghash_takes_one_multiplication_for_each_odd_power():
    calls = 1200 + 9 * 960  # one key schedule; the hash key, the tag's mask and eight blocks
    assert cost.cost(SCHEMES["aes-128-gcm"], 128, target=Target("cells")).multiplications == calls + 4 + 127


def test_rounds_do_not_grow_with_the_batch():
    few, many = (program_of(sample(JOLTEON, [(0, 24)] * count)[1]) for count in (2, 50))
    assert few.rounds == many.rounds


def test_cells_are_not_exported():
    with pytest.raises(ValueError, match="Bristol Fashion"):
        export(SCHEMES[JOLTEON], 8, target=Target("cells"))
