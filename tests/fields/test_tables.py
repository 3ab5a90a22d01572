"""The circuits of the representation `tables`, evaluated in the clear."""

from collections import Counter
from dataclasses import replace
from functools import cache, reduce
from operator import xor
from types import SimpleNamespace

import numpy as np
import pytest

from harness.engines.protocols import PROTOCOLS
from harness.engines.registry import engine_for
from harness.support import limits
from harness.workflows.decryption import Decryptor
from mpc_programs.circuit import Bits, Circuit, Inputs, Target
from mpc_programs.circuit.gadgets import tables
from mpc_programs.circuit.gadgets.logic import all_set
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.circuit.ir.graph import INTERACTIVE, NO_SOURCE, Code
from mpc_programs.circuit.ir.packing import unpack_flags
from mpc_programs.circuit.ir.program import Instruction, Operand, Program, Step
from mpc_programs.circuit.ir.schedule import schedule
from mpc_programs.pipeline import cost
from mpc_programs.pipeline.decryption import KEY_CHECK_FAILED, KEYS, ONLINE, build_decryption
from mpc_programs.pipeline.decryption import TABLES as MAKING
from mpc_programs.pipeline.export import export
from mpc_programs.schemes import SCHEMES
from tests.fields.support import (
    TABLES,
    WITH_TABLES,
    Aborted,
    after_layer,
    evaluate,
    forged,
    sample,
    simulate,
    vectors_and_a_forgery,
)
from tests.support import as_lines

JOLTEON = "jolteon-forkskinny-64-192"
KINDS = ["any bit set", "round", "inverse round", "no table"]


def program_of(name, lengths, release="plaintext"):
    return build_decryption(sample(name, lengths)[1], TABLES, release)[0]


@cache
def prepared():
    """An operation of each kind."""
    ops = {op.label: op for op, _, _ in program_of(JOLTEON, [(0, 1)]).instructions() if op.code is Code.PREPARED}
    return dict(zip(KINDS, sorted(ops.values(), key=lambda op: op.values, reverse=True), strict=True))


def test_the_schemes_on_4_bit_cells_have_tables():
    assert [name for name in SCHEMES if "skinny-64" in name] == WITH_TABLES


@pytest.mark.parametrize("name", WITH_TABLES)
def test_all_vectors_and_a_forgery(name):
    keys, records, expected = vectors_and_a_forgery(name)
    assert simulate(records, keys, TABLES)[0] == expected


def test_schemes_share_a_run_and_a_rejected_record_opens_as_zeros():
    (keys, records, messages), more = sample(JOLTEON, [(9, 17), (0, 9)]), sample("zae-skinny-64-192", [(0, 3)])
    results, opened = simulate([records[0], *more[1], forged(records[1])], keys | more[0], TABLES)
    assert (results, opened[2]) == ([messages[0], *more[2], None], bytes(9))


@pytest.mark.parametrize("rows", [1, 2, 5, 64, 65, 128, 260])
def test_a_comparison_notices_every_single_bit(rows):
    circuit = Circuit(TABLES)
    zero = Bits.private(circuit, 8, ["zero"] * (rows + 1))[[0] * rows]
    circuit.begin_preparation(MAKING)
    publish(circuit, "all", all_set(zero ^ Bits.from_flags(~np.eye(rows, rows + 1, dtype=np.bool_))))
    result = evaluate(schedule(circuit), circuit.inputs, {"zero": b""})["all"]
    assert unpack_flags(result, rows + 1)[0].tolist() == [False] * rows + [True]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_entries_for_any_opened_word_add_up_to_the_layer(kind):
    op = prepared()[kind]
    kept = evaluate(tables.maker(op), Inputs())
    ((mask,),), entries = kept[tables.MASK], kept[tables.TABLES].reshape(16, 16)
    same = np.array([0x1111111111111111 * cell for cell in range(16)], object)
    for opened in [*same, *(same ^ 0x0123456789ABCDEF)]:
        total = reduce(xor, (entries[opened >> 4 * cell & 15, cell] for cell in range(16)))
        assert [total] == after_layer(np.array([opened ^ mask], object), op.values[1:17], op.values[17:])


def test_a_mask_without_tables_comes_with_its_planes():
    word, *planes = evaluate(tables.maker(prepared()["no table"]), Inputs())[tables.MASK].ravel()
    assert planes == [word >> 4 * cell + bit & 1 for bit in range(4) for cell in range(16)]


def rank(vectors):
    basis = []
    for vector in vectors:
        for known in basis:
            vector = min(vector, vector ^ known)
        basis += [vector] * (vector > 0)
    return len(basis)


def widened(program, lanes):
    def wide(instructions):
        return [
            Instruction(replace(op, lanes=lanes), slot, tuple(Operand(p._replace(lanes=lanes), s) for p, s in operands))
            for op, slot, operands in instructions
        ]

    steps = [Step(phase, wide(local), wide(exchange)) for phase, local, exchange in program.steps]
    return Program(steps, {pool._replace(lanes=lanes): slots for pool, slots in program.pools.items()})


@pytest.mark.parametrize("kind", KINDS[2:])
def test_a_mask_is_uniform_whatever_its_maker_opens(kind):
    """In each lane but the last eight, one random bit alone is set. Together those lanes must span the mask and all
    the positions that an opened product reaches, which the last lanes show."""
    program = tables.maker(prepared()[kind])
    count = sum(op.size for op, _, _ in program.instructions() if op.code is Code.RANDOM_BIT)
    unit, opened = iter(np.eye(count, dtype=int).astype(object)), []

    def watch(op, value):
        opened.extend(value if op.code is Code.OPEN else [])
        if op.code is Code.RANDOM_BIT:
            value[:, :count] = [next(unit) for _ in value]
        return value

    masks = evaluate(widened(program, count + 8), Inputs(), tamper=watch)[tables.MASK][0]
    assert len(opened) == program.and_gates()
    assert max(masks) < 2**64 and all(max(row) < 2**81 for row in opened)
    together = sum(row[:count] << 128 * number for number, row in enumerate([masks, *opened]))
    assert rank(together) == 64 + 81 * len(opened)


@pytest.mark.parametrize("name", WITH_TABLES)
def test_tables_are_made_from_nothing_and_serve_once(name):
    """After the key check, all that is opened is a verdict, or a word plus a mask that nothing else has."""
    program = program_of(name, [(0, 20), (0, 20), (0, 3)], "nothing")
    writer, masks, openings, lookups, others = {}, [], [], [], []
    for phase, local, exchange in program.steps:
        for instruction in local + exchange:
            op = instruction.op
            read = [writer[pool, slot] for pool, slots in instruction.operands for slot in slots.tolist()]
            writer |= {(instruction.pool, instruction.slot + row): (op, row, read) for row in range(op.size)}
            assert (op.code is Code.PREPARED) == (phase == MAKING)
            if op.code is Code.PREPARED:
                assert not read and op.source == NO_SOURCE and not tables.maker(op).sources
                masks.append(op)
            elif op.code is Code.OPEN_WORD:
                addition, _, (_, (mask, row, _)) = read[0][2][0] if read[0][0].code is Code.NOT else read[0]
                assert (addition.code, row) == (Code.XOR, 0)
                openings.append(mask)
            elif op.code is Code.LOOKUP:
                lookups.append(read[1][0])
            elif op.code in INTERACTIVE | {Code.RANDOM_BIT} and phase != KEYS:
                others.append((phase, op.code, op.size, op.lanes))
    assert Counter(openings) == Counter(set(masks))
    assert Counter(lookups) == Counter({mask for mask in masks if mask.size == 1})
    assert others == [(ONLINE, Code.OPEN, 1, 3)]


def test_a_shifted_key_share_aborts_before_any_table_is_made():
    keys, records, _ = sample(JOLTEON, [(0, 1)])

    def tamper(op, value):
        assert op.code is not Code.PREPARED
        if op.code is Code.INPUT:
            value[5] ^= 1 << 100 | 1
        return value

    with pytest.raises(Aborted, match=KEY_CHECK_FAILED):
        simulate(records, keys, TABLES, tamper=tamper)


def test_cost():
    result = cost.cost(SCHEMES[JOLTEON], 128, target=Target("tables"))
    rounds, comparison = 15 * 40 + 63, 3
    assert (result.tables, result.multiplications) == (16 * (rounds + comparison), 8 * rounds + 11 * comparison)
    assert str(result) == "10,656 tables from 5,337 multiplications, 53 rounds"
    with pytest.raises(ValueError, match="Bristol Fashion"):
        export(SCHEMES[JOLTEON], 8, target=Target("tables"))


def fit(program):
    return engine_for(PROTOCOLS["mascot"]).fit(program, 2)


@pytest.mark.parametrize("name", [name for name in WITH_TABLES if not SCHEMES[name].mode.serial])
def test_the_longest_record_fits_a_run(name):
    records = sample(name, [(0, limits.TABLE_RECORD_BYTES)])[1]
    assert fit(build_decryption(records, TABLES, "nothing")[0]).load <= 1


@pytest.mark.parametrize(("name", "runs"), [(JOLTEON, [101]), ("umbreon-forkskinny-64-192", [51, 50])])
def test_a_run_with_too_many_tables_is_halved_and_a_record_too_long_is_rejected_alone(name, runs):
    records = sample(name, [(0, 128)] * 100 + [(limits.TABLE_RECORD_BYTES, 1)])[1]
    cluster = SimpleNamespace(protocol=PROTOCOLS["mascot"], fit=fit, prepare=lambda program, inputs: program)
    chunks = Decryptor(cluster, TABLES, "plaintext")._prepare(as_lines(records))
    assert [len(chunk.lines) for chunk in chunks] == runs
    assert all(fit(chunk.job).load <= 1 for chunk in chunks)
    *kept, refused = (line for chunk in chunks for line in chunk.lines)
    assert [line.record for line in kept] == records[:100]
    assert "at most 8192 bytes" in refused.error
