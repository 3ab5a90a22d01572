"""Cells and MiMC for real. MASCOT's preprocessing is slow, so its batches are tiny."""

import re
from functools import reduce
from operator import xor

import pytest

from harness.engines.cluster import Cluster, local_hosts
from harness.engines.protocols import PROTOCOLS
from harness.formats.shares import deal, write_shares
from harness.support.errors import KeyShareWrong
from harness.workflows.decryption import Decryptor
from mpc_programs.circuit import Bits
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.pipeline.decryption import ONLINE, build_decryption
from mpc_programs.pipeline.table2 import PRIMITIVES
from tests import support
from tests.fields.support import MIMC, forged, keys_for, reported, sample
from tests.support import cluster, decrypt, key_file, on
from tests.vectors import batches

mascot = pytest.mark.mpspdz("mascot")
JOLTEON = "jolteon-forkskinny-64-192"


@mascot
@pytest.mark.parametrize("primitive", PRIMITIVES, ids=lambda primitive: primitive.name)
def test_mpspdz_reports_the_counts_of_table_2(primitive, tmp_path):
    program, inputs = primitive.build()
    with cluster(tmp_path, key_file({"unused": JOLTEON}), "mascot") as running:
        job = running.prepare(program, inputs)
        reports = running.run(job)
        running.separate_phases(job, reports)
    key, block, result = (Bits.public(reports[0].outputs[label], 1) for label in ("key", "block", "result"))
    expected = primitive.call([key], Bits.zeros(8 * primitive.tweak_bytes, 1), block)
    assert (result.to_bytes() == expected.to_bytes()).all()
    assert reported(reports[0].log, "Triples") == primitive.paper_multiplications
    layers = [{i.op.code for i in step.exchange} for step in program.steps if step.phase == ONLINE]
    products, openings = (sum(code in layer for layer in layers) for code in (Code.AND, Code.OPEN_MASKED))
    published = 2  # rounds, before the call and after it
    assert re.search(r"gf2n\w* open counter: (\d+)", reports[0].log)[1] == str(products + openings + published)
    # The machine puts a MAC check of at most four rounds on each side of an opening.
    assert products + openings <= reports[0].measurement.rounds_online <= products + 9 * openings


@mascot
def test_cells_decrypt_and_send_what_the_paper_did(tmp_path):
    """The paper's 73.14 kB for 8 bytes were elements of 8 bytes. MP-SPDZ's default build sends 16 for each."""
    keys, records, messages = sample(JOLTEON, [(0, 8)] * 4)
    records[2] = forged(records[2])
    with cluster(tmp_path, keys_for(records, keys), "mascot") as running:
        decryptor = Decryptor(running, running.protocol.target("cells"), "plaintext", measure_phases=True)
        outcomes = support.outcomes(decryptor, records)
    assert [outcome.message for outcome in outcomes] == [*messages[:2], None, messages[3]]
    element_bytes = 16 if "gf2n_long" in decryptor.stats.logs[0] else 8
    assert decryptor.stats.parties[0].bytes_online / 4 == pytest.approx(73_140 * element_bytes / 8, rel=0.15)
    assert reported(decryptor.stats.logs[0], "Triples") == decryptor.stats.and_gates


@mascot
def test_three_parties_keep_shares_of_aes_in_cells(tmp_path):
    keys, records, messages = sample("jolteon-aes-128", [(0, 5)])
    with cluster(tmp_path, keys_for(records, keys), "mascot", parties=3) as running:
        program, inputs, readout = build_decryption(records, running.protocol.target("cells"), "shares")
        reports = running.run(running.prepare(program, inputs), collect_shares=True)
    shares = [int.from_bytes(*readout.messages(report.kept), "little") for report in reports]
    assert reduce(xor, shares).to_bytes(5, "little") == messages[0]
    assert int.from_bytes(messages[0], "little") not in shares
    assert list(reports[0].outputs) == ["verdict 0"]


@mascot
def test_gcm_in_cells(tmp_path):
    keys, records, messages = sample("aes-128-gcm", [(3, 17)])
    with cluster(tmp_path, keys_for(records, keys), "mascot") as running:
        assert decrypt(running, records, representation="cells")[0] == messages


@mascot
@pytest.mark.parametrize("representation", ["cells", "tables"])
def test_an_altered_key_share_aborts_a_run_in_a_field(tmp_path, representation):
    keys, records, _ = sample(JOLTEON, [(0, 1)])
    files, device = deal(keys_for(records, keys), 2), records[0].device
    files[1].shares[device] = bytes([files[1].shares[device][0] ^ 4]) + files[1].shares[device][1:]
    write_shares(files, tmp_path)
    with Cluster(local_hosts(tmp_path), PROTOCOLS["mascot"]) as running, pytest.raises(KeyShareWrong):
        decrypt(running, records, representation=representation)


@pytest.mark.mpspdz("shamir")
@pytest.mark.parametrize("name", MIMC)
def test_all_vectors_of_mimc(name, tmp_path):
    keys, records, expected = batches.batch(name)
    with cluster(tmp_path, keys_for(records, keys), "shamir") as running:
        assert decrypt(running, records)[0] == expected


@pytest.mark.parametrize(("protocol", "name"), [on("semi", "ctr-ppmac-mimc-128"), on("mascot", "ctr-htmac-mimc-128")])
def test_mimc_beside_a_boolean_scheme(protocol, name, tmp_path):
    (keys, records, messages), more = sample(name, [(2, 16), (0, 1)]), sample(JOLTEON, [(0, 3)])
    records = [records[0], *more[1], forged(records[1])]
    with cluster(tmp_path, keys_for(records, keys | more[0]), protocol) as running:
        assert decrypt(running, records)[0] == [messages[0], *more[2], None]


@pytest.mark.mpspdz("shamir")
def test_a_record_too_long_for_a_field_is_rejected_alone(tmp_path):
    keys, records, messages = sample("ctr-htmac-mimc-128", [(16_385, 0), (0, 2)])
    with cluster(tmp_path, keys_for(records, keys), "shamir") as running:
        long, short = support.outcomes(Decryptor(running, running.protocol.target(), "plaintext"), records)
    assert (long.valid, short.message) == (False, messages[1])
    assert "at most 16384 bytes" in long.fields()["error"]
