"""How runs and batches of triples are sized. But for the last test, this is arithmetic that needs no MP-SPDZ."""

import re
from types import SimpleNamespace

import pytest

from harness.engines.mpspdz import memory
from harness.engines.mpspdz.layouts import layout_of, tuned_sacrifice
from harness.engines.mpspdz.log import preprocessing
from harness.engines.mpspdz.triples import batches_for
from harness.engines.protocols import PROTOCOLS
from harness.engines.registry import engine_for
from harness.support.errors import UserError
from harness.workflows.analysis import check_fit
from harness.workflows.computation import Computation
from harness.workflows.decryption import Decryptor
from mpc_programs.mpspdz.interface import LEAST_BATCH
from mpc_programs.pipeline.decryption import KEYS, build_decryption
from tests import support
from tests.analysis.support import analysis_of, encrypt, make_keys, order_of, rows_of
from tests.fields.support import sample

MASCOT, GCM, JOLTEON = PROTOCOLS["mascot"], "aes-128-gcm", "jolteon-forkskinny-64-192"


def without_parties(protocol):
    """All of a cluster that sizing needs. Its jobs are bare programs."""
    engine = engine_for(protocol)
    return SimpleNamespace(
        protocol=protocol,
        fit=lambda program: engine.fit(program, protocol.parties[0]),
        prepare=lambda program, inputs: program,
    )


@pytest.mark.parametrize("protocol", ["mascot", "malicious-rep-ring"])
@pytest.mark.parametrize("ands", [1, 50_000, 3_000_000, 500_000_000])
@pytest.mark.parametrize("room", [0, 300e6, 1400e6])
def test_a_batch_is_large_enough_for_its_buckets_and_fits_if_any_does(protocol, ands, room):
    sacrifice = PROTOCOLS[protocol].sacrifice
    batches = batches_for(sacrifice, 2, ands, room)
    assert batches.size >= LEAST_BATCH[batches.bucket]
    assert batches.memory <= (room or 100e6)
    assert batches.work * sacrifice.lanes >= ands * batches.bucket**sacrifice.passes


def test_the_key_check_shares_the_batches_and_alone_takes_a_small_one():
    """100 records need a few thousand triples more than four of the least batches for small buckets."""
    program = build_decryption(sample(JOLTEON, [(0, 128)] * 100)[1], MASCOT.target(), "plaintext")[0]
    layout = layout_of(MASCOT, program, 2, program.lane_counts)
    whole, keys = (memory.tuning_for(MASCOT, MASCOT.sacrifice, layout, last) for last in (None, KEYS))
    _, bucket, _, size = whole.flags
    assert bucket == "3" and 4 * LEAST_BATCH[3] < program.and_gates() <= 4 * int(size) < program.and_gates() + 4
    assert int(keys.flags[-1]) < 20_000
    assert "mmap_max=0" in keys.malloc and "mmap_max=0" not in whole.malloc  # large batches would then take 2 GB


def test_preprocessing_keeps_its_defaults_beside_fields_and_beside_a_users_program():
    records = sample(JOLTEON, [(0, 1)])[1]
    bits, cells = (build_decryption(records, MASCOT.target(form), "nothing")[0] for form in ("bits", "cells"))
    assert tuned_sacrifice(MASCOT, bits, False) is MASCOT.sacrifice
    assert tuned_sacrifice(MASCOT, bits, True) is tuned_sacrifice(MASCOT, cells, False) is None


def test_records_that_fit_the_size_of_a_run_but_not_the_memory_are_divided_in_order():
    cluster, records = without_parties(PROTOCOLS["yao"]), sample(GCM, [(0, 496)] * 150)[1]
    chunks = Decryptor(cluster, cluster.protocol.target(), "plaintext")._prepare(support.as_lines(records))
    assert len(chunks) > 1 and all(0.5 < cluster.fit(chunk.job).load <= 1 for chunk in chunks)
    assert [line.record for chunk in chunks for line in chunk.lines] == records


def test_an_analysis_beyond_the_memory_is_refused_with_a_size_that_fits():
    analysis, keys, cluster = analysis_of({"x": "u8"}, ["sum(x)"]), make_keys({"a": GCM}), without_parties(MASCOT)

    def check(count):
        records = encrypt(rows_of([1] * count), analysis, keys)
        check_fit(
            cluster, Computation(records, order_of(analysis, keys.holders["owner"]), MASCOT.target()).program, count
        )

    with pytest.raises(UserError, match=r"one run of mascot takes about [\d,]+ records") as refusal:
        check(4000)
    check(int(re.search(r"about ([\d,]+)", str(refusal.value))[1].replace(",", "")) * 9 // 10)


@pytest.mark.mpspdz("mascot")
def test_mascot_pays_for_the_triples_that_it_uses_and_not_for_whole_batches(tmp_path, keys, make_records):
    with support.cluster(tmp_path, keys, "mascot") as cluster:
        runs = [support.decrypt(cluster, make_records(length)[0])[1] for length in (24, 48)]
    triples = [preprocessing(stats.logs[0])["Triples"] for stats in runs]
    assert LEAST_BATCH[4] < triples[0] < triples[1] < 2 * LEAST_BATCH[4]
    fewer, more = (stats.parties[0].bytes_offline for stats in runs)
    assert more / fewer == pytest.approx(triples[1] / triples[0], rel=0.03)
