"""The kernel gives the same bytes as the reference, on every instruction set of this processor."""

import json

import numpy as np
import pytest

from harness.engines.cluster import Cluster, local_hosts
from harness.engines.embedded import kernel
from harness.engines.embedded.kernel import gates
from harness.engines.embedded.kernel.gates import NativeGates, NativeStream
from harness.engines.embedded.kernel.plan import Plan
from harness.engines.embedded.messages import Layout, Workspace
from harness.engines.embedded.reference import ReferenceStream
from harness.engines.protocols import PROTOCOLS
from harness.formats.shares import deal, write_shares
from harness.support.errors import EngineError
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from tests import support
from tests.kernel.support import assert_equals_reference, assert_same_transcript, instruction_sets, random_program

SETS = instruction_sets()
KEYS = support.key_file({"meter": "aes-128-gcm"})
MESSAGES = [bytes([n]) * (5 * n) for n in range(70)]
RECORDS = clear.protect(
    [Record("meter", "aes-128-gcm", n.to_bytes(12), bytes(n % 20), text) for n, text in enumerate(MESSAGES)], KEYS.keys
)

pytestmark = pytest.mark.skipif(not SETS, reason="there is no kernel for this machine")


@pytest.mark.parametrize("name", SETS)
def test_gates(name):
    assert assert_equals_reference(kernel.Kernel(name), range(20)) == {*map(Code, range(Code.ABORT)), Code.CARRYLESS}


def test_one_plan_serves_all_sizes_of_a_program(monkeypatch):
    plans, native = [], kernel.Kernel(SETS[0])
    monkeypatch.setattr(gates, "Plan", lambda *arguments: plans.append(Plan(*arguments)) or plans[-1])
    monkeypatch.setattr(gates, "_plans", {})
    for count in (70, 5, 2100, 600, 5):
        program, inputs, _ = build_decryption(RECORDS[5:6] * count, PROTOCOLS["embedded"].target(), "plaintext")
        assert_same_transcript(native, program, inputs, Workspace())
    assert len(plans) == 2  # the second is for more lanes than fit the cache


@pytest.mark.parametrize("name", SETS)
def test_streams(name):
    seed = bytes(range(200, 216))
    native, reference = NativeStream(kernel.Kernel(name), seed), ReferenceStream(seed)
    for size in (0, 1, 15, 16, 17, 127, 128, 511, 512, 513, 5000, 1 << 20, 40):
        ours, theirs = np.full((2, size), 0x5A, np.uint8)
        native.add_to(ours)
        reference.add_to(theirs)
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize(
    "damage", [lambda index: index[:-1], lambda index: index + 10_000, lambda index: index - 10_000]
)
@pytest.mark.parametrize("code", [Code.TAKE, Code.FOLD])
def test_an_index_that_does_not_fit_never_reaches_the_kernel(code, damage):
    program, inputs = random_program(0)
    source = next(op.source for op, _, _ in program.instructions() if op.code is code)
    inputs.data[source] = damage(inputs.data[source])
    with pytest.raises(EngineError, match="do not fit"):
        NativeGates(kernel.Kernel(SETS[0]), program, list(map(Layout.of, program.steps)), inputs, Workspace())


def test_parties_with_and_without_the_kernel_work_together(tmp_path):
    write_shares(deal(KEYS, 3), tmp_path)
    hosts, names = local_hosts(tmp_path), [SETS[0], kernel.REFERENCE, SETS[-1]]
    for host, name in zip(hosts, names, strict=True):
        host.command[:0] = "env", f"{kernel.VARIABLE}={name}"
    forged = RECORDS[30]._replace(payload=bytes(150))
    with Cluster(hosts, PROTOCOLS["embedded"]) as cluster:
        assert support.decrypt(cluster, [*RECORDS, forged])[0] == [*MESSAGES, None]
        job = cluster.prepare(*build_decryption(RECORDS[:1], cluster.protocol.target(), "nothing")[:2])
        assert [report.kernel for report in cluster.run(job)] == names


def test_ghash_of_ciphertext_takes_no_gate_for_each_term():
    def masks(protocol):
        program = build_decryption(RECORDS[-1:], PROTOCOLS[protocol].target(), "nothing")[0]
        return sum(op.size * op.lanes for op, _, _ in program.instructions() if op.code is Code.MASK)

    assert masks("embedded") == 0 < masks("replicated-bin")


@pytest.mark.parametrize(
    "setting, name, said",
    [
        ({kernel.VARIABLE: ""}, SETS[:1], "kernel)"),
        ({kernel.VARIABLE: "NumPy"}, ["numpy"], "NumPy, because TRANSCIPHER_KERNEL says so"),
        ({kernel.VARIABLE: "", "TRANSCIPHER_CACHE": "/dev/null/cache"}, ["numpy"], "NumPy, because cannot use"),
    ],
)
def test_a_run_says_what_ran_its_gates(tmp_path, setting, name, said):
    write_shares(deal(KEYS, 3), tmp_path)
    arguments = "decrypt", "-", "--shares", tmp_path, "--reveal", "--stats", tmp_path / "stats"
    line = {"device": "meter", "scheme": "aes-128-gcm", "nonce": "00" * 12, "ciphertext": ""}
    done = support.transcipher(*arguments, stdin=json.dumps(line | {"tag": RECORDS[0].tag.hex()}), env=setting)
    assert said in done.stderr and [json.loads((tmp_path / "stats").read_text())["kernel"]] == name


def test_an_unknown_kernel_is_refused(tmp_path):
    write_shares(deal(KEYS, 3), tmp_path)
    done = support.transcipher("decrypt", "-", "--shares", tmp_path, "--reveal", status=2, env={kernel.VARIABLE: "gpu"})
    assert "TRANSCIPHER_KERNEL" in done.stderr and "numpy" in done.stderr
