"""MiMC and its modes: in the clear, and as circuits evaluated in the clear."""

import numpy as np
import pytest

from mpc_programs import mimc
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit, Strings, Target
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.schedule import schedule
from mpc_programs.mimc.conversion import from_bits, is_zero, to_bits
from mpc_programs.mimc.residues import PRIME, Known
from mpc_programs.modes.ctr_mimc import KeyedMimc
from mpc_programs.pipeline import clear, cost
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.export import export
from mpc_programs.schemes import SCHEMES
from tests import vectors
from tests.fields.support import MIMC, evaluate, forged, sample, simulate
from tests.vectors import batches

MALICIOUS = Target(malicious=True, cheap_openings=False, local_shares=False)
DEFAULTS = [name for name in MIMC if not SCHEMES[name].insecure]


def element(value):
    return value.to_bytes(16, "little")


def column(strings):
    return Strings(strings).head(len(strings[0]))


def test_the_cipher_gives_its_vectors():
    cases = vectors.for_cipher("mimc-128")
    key, block, output = (Known.of_bits(column([case[f] for case in cases])) for f in ("key", "input", "output"))
    assert cases
    assert mimc.encrypt(key, block).values == output.values


@pytest.mark.parametrize("name", MIMC)
def test_the_circuit_gives_the_short_vectors(name):
    keys, records, expected = batches.batch(name, lambda vector: len(vector.message) + len(vector.ad) <= 48)
    assert any(expected)
    assert simulate(records, keys, MALICIOUS)[0] == expected


@pytest.mark.parametrize("mask", [0, 1, 2**126 - 1, 2**126, 2**127 - 2**100, 2**127 - 1])
def test_conversion_to_bits_is_exact_or_too_large_whatever_the_mask(mask):
    small = [0, 1, 2**21, 2**120 - 1, 2**120, 2**125 - 1]
    values = [*small, 2**125, 2**126, 2**127 - 1, 2**127, PRIME - 2**100, PRIME - 1]
    circuit = Circuit()
    x = from_bits(Bits.private(circuit, 128, [str(value) for value in values]))
    publish(circuit, "bits", to_bits(x))
    publish(circuit, "zero", is_zero(x))

    def choose_mask(op, value):
        if op.code is Code.DABIT:
            value[:] = [[mask >> row & 1] for row in range(op.size)]
        return value

    outputs = evaluate(
        schedule(circuit), circuit.inputs, {str(value): element(value) for value in values}, tamper=choose_mask
    )
    numbers = [int.from_bytes(row, "little") for row in Bits.public(outputs["bits"], len(values)).to_bytes()]
    assert numbers[: len(small)] == small
    assert min(numbers[len(small) :]) >= 2**125
    assert Bits.public(outputs["zero"], len(values)).to_flags()[0].tolist() == [value == 0 for value in values]


def with_larger_element(record, key, number, excess):
    """What only a key holder can make: a right tag over an element that does not fit its piece."""
    mode, start = SCHEMES[record.scheme].mode, 16 * number
    changed = element((int.from_bytes(record.payload[start : start + 16], "little") + excess) % PRIME)
    payload = record.payload[:start] + changed + record.payload[start + 16 :]
    cipher = KeyedMimc(Keys([column([key])], np.zeros(1, np.int64)))
    lengths = np.array([mode.framed_length(payload)])
    tag = mode.mac(cipher, column([record.nonce]), Strings([record.ad]), Strings([payload]), lengths)
    return record._replace(payload=payload, tag=element(*tag.values))


@pytest.mark.parametrize("name", DEFAULTS)
def test_an_element_too_large_for_its_piece_rejects_its_record_alone(name):
    keys, records, messages = sample(name, [(0, 62)] * 6 + [(4, 0)])
    changes = [(0, 0), (0, 2**120), (3, 2**126), (4, 2**16), (2, -(2**120))]
    for n, (number, excess) in enumerate(changes):
        records[n] = with_larger_element(records[n], keys[records[n].device], number, excess)
    records[5] = forged(records[5])
    expected = [messages[0], *[None] * 5, b""]
    assert clear.check(records, keys) == expected
    results, opened = simulate(records, keys, MALICIOUS)
    assert results == expected
    assert opened[1:6] == [bytes(62)] * 5


@pytest.mark.parametrize("name", MIMC)
def test_non_canonical_elements_and_keys_are_refused_on_public_data(name):
    scheme, (record,) = SCHEMES[name], sample(name, [(0, 20)])[1]
    for payload, tag, reason in [
        (record.payload[:16] + element(PRIME) + record.payload[32:], record.tag, "element"),
        (record.payload, element(PRIME), "tag"),
        (record.payload[3:], record.tag, "whole elements"),
    ]:
        with pytest.raises(ValueError, match=reason):
            scheme.check_record(record.nonce, b"", payload, tag)
    scheme.check_key(element(PRIME - 1))
    with pytest.raises(ValueError, match="out of range"):
        scheme.check_key(element(PRIME))


@pytest.mark.parametrize("payload", [b"\x01", bytes(17), bytes(16) + b"\x10"])
def test_a_wrong_length_byte_is_refused(payload):
    with pytest.raises(ValueError, match="MiMC ciphertext"):
        SCHEMES[DEFAULTS[0]].check_record(bytes(15), b"", payload, bytes(16))


def test_a_key_is_converted_once_per_device():
    program = build_decryption(sample(DEFAULTS[0], [(0, 0)] * 7)[1], MALICIOUS, "nothing")[0]
    assert sorted((op.size, op.lanes) for op, _, _ in program.instructions() if op.code is Code.DABIT) == [
        (127, 7),
        (128, 2),
    ]


@pytest.mark.parametrize(("name", "calls"), [("ctr-ppmac-mimc-128", 2 + 2 * 7 + 1), ("ctr-htmac-mimc-128", 1 + 7 + 1)])
def test_cost_counts_146_multiplications_a_call(name, calls):
    assert cost.cost(SCHEMES[name], 100).multiplications == 146 * calls


def test_mimc_is_not_exported():
    with pytest.raises(ValueError, match="Bristol Fashion"):
        export(SCHEMES[DEFAULTS[0]], 8)
