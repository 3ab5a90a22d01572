"""The circuits that the parties run, evaluated gate by gate, must agree with the schemes in the clear."""

import random

import numpy as np
import pytest

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit, Pieces, SlicedText, Strings
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.modes.ctr_htmac import record_hash
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.export import export
from mpc_programs.pipeline.records import Record, numbered
from mpc_programs.schemes import SCHEMES
from tests.circuits.support import DEFAULTS, bits, evaluate, key_for, seal, xor


@pytest.mark.parametrize("name", [name for name in DEFAULTS if SCHEMES[name].misuse_resistant])
def test_encryption_of_secret_messages_under_secret_keys(name):
    scheme, rng = SCHEMES[name], random.Random(name)
    shapes = [("a", 0, 35), ("b", 20, 5), ("a", 3, 0), ("b", 0, 16)]
    messages = [Record(device, name, *map(rng.randbytes, (scheme.nonce_bytes, *sizes))) for device, *sizes in shapes]
    secrets = {device: key_for(name, device) for device in "ab"}
    expected = clear.protect(messages, secrets)

    plain = Strings([message.payload for message in messages])
    pieces = Pieces.cut(plain.lengths, 12)  # no cipher's block size
    blocks = {f"block {lane}": row.tobytes() for lane, row in enumerate(pieces.read(plain).to_bytes())}
    circuit = Circuit()
    devices, index = numbered([message.device for message in messages])
    ciphertext, tag = scheme.mode.encrypt(
        Keys([Bits.private(circuit, 8 * scheme.key_bytes, devices)], index),
        bits(*(message.nonce for message in messages)),
        Strings([message.ad for message in messages]),
        SlicedText(plain.lengths, [(pieces, Bits.private(circuit, 8 * 12, list(blocks)))]),
    )
    for label, value in [("tag", tag), *enumerate(value for _, value in ciphertext.parts)]:
        publish(circuit, str(label), value)
    outputs = evaluate(circuit, secrets | blocks)

    assert [row.tobytes() for row in outputs["tag"]] == [record.tag for record in expected]
    parts = [(cut, Bits.from_bytes(outputs[str(number)])) for number, (cut, _) in enumerate(ciphertext.parts)]
    assert SlicedText(ciphertext.lengths, parts).strings() == [record.payload for record in expected]


def run_bristol(lines, cases):
    """For each case, which lists the bytes of every input, the outputs as integers. Bit k of a wire is case k."""
    gates, total = map(int, next(lines).split())
    (inputs, *input_sizes), (outputs, *output_sizes) = (map(int, next(lines).split()) for _ in range(2))
    assert (inputs, outputs, next(lines)) == (len(input_sizes), len(output_sizes), "")
    assert input_sizes == [8 * len(value) for value in cases[0]]
    numbers = [int.from_bytes(b"".join(case), "little") for case in cases]
    wires = [sum((number >> bit & 1) << k for k, number in enumerate(numbers)) for bit in range(sum(input_sizes))]
    wires += [None] * (total - len(wires))
    for line in lines:
        gates -= 1
        match line.split():
            case ["2", "1", a, b, out, "XOR"]:
                wires[int(out)] = wires[int(a)] ^ wires[int(b)]
            case ["2", "1", a, b, out, "AND"]:
                wires[int(out)] = wires[int(a)] & wires[int(b)]
            case ["1", "1", a, out, "INV"]:
                wires[int(out)] = ~wires[int(a)]
            case _:
                raise AssertionError(line)
    assert gates == 0
    fields = np.split(np.array(wires[-sum(output_sizes) :]), np.cumsum(output_sizes)[:-1])
    return [[sum((int(w) >> k & 1) << n for n, w in enumerate(field)) for field in fields] for k in range(len(cases))]


# One instance of every mode. The others differ in the cipher alone, and those ciphers are here too.
EXPORTED = {SCHEMES[name].mode.__class__: name for name in sorted(DEFAULTS)} | {"deoxys": "pmac1-deoxys-bc-256"}


@pytest.mark.parametrize("name", [*EXPORTED.values(), "jolteon-aes-128"])
def test_the_exported_circuit_accepts_a_record_and_rejects_an_altered_one(name):
    scheme, message = SCHEMES[name], b"seventeen bytes.."
    good = seal(name, message, ad=b"ad"[: scheme.max_ad])
    bad = good._replace(payload=xor(good.payload, b"\1".ljust(len(message), b"\0")))
    cases = [[key_for(name), *filter(None, record.data)] for record in (good, bad)]
    if "htmac" in name:
        cases = [[*case, record_hash(*record[2:5])] for case, record in zip(cases, (good, bad), strict=True)]
    expected = [[1, int.from_bytes(message, "little")], [0, 0]] if scheme.kind == "aead" else [[1], [0]]
    assert run_bristol(export(scheme, len(message), len(good.ad)), cases) == expected
