"""Espeon's loop rule in every implementation. The vectors' own tests run the short loops in the clear and in C."""

import random
from functools import cache

import pytest

from harness.device import PROFILES
from harness.device.m4 import EmulatedScheme
from mpc_programs.pipeline.export import export
from mpc_programs.schemes import SCHEMES
from tests import support, vectors
from tests.circuits.support import key_for, seal, unseal, with_its_right_tag
from tests.circuits.test_secret_inputs import run_bristol
from tests.firmware.library import ERR_AUTH, OK
from tests.vectors import batches

NARROW, WIDE, AES = ESPEONS = ["espeon-forkskinny-128-256", "espeon-forkskinny-128-384", "espeon-aes-128"]


def crafted(name, blocks):
    """Records with right tags and their messages, or None where the rule rejects them. Repeats lie far apart."""
    rng = random.Random(blocks)
    a, b, c, last = (rng.randbytes(16) for _ in range(4))
    almost_a, between, nonce = a[:15] + bytes([a[15] ^ 1]), rng.randbytes(16 * blocks), seal(name, b"x").nonce
    cases = [  # the blocks, and whether they loop under a narrow tweak and under a wide one
        (a + b + between + c, False, False),
        (a + b + between + a + b, True, True),
        (a + b + between + almost_a + b, True, True),
        (b + a + between + b + almost_a, True, False),
        (a + b + between + b + a, True, False),
        (a + between + nonce.ljust(16, b"\0") + a, True, True),
        (a + between + b + a + c + a, True, False),
    ]
    for body, narrow, wide in cases:
        record, message = with_its_right_tag(name, body + last)
        assert record.payload.startswith(body)
        yield record, None if (narrow if name == NARROW else wide) else message


@cache
def judged_in_python(name, blocks):
    """Once for both profiles of the C library."""
    return [(record, message, unseal(record)) for record, message in crafted(name, blocks)]


@pytest.mark.parametrize("blocks", [1, 28, 40])
@pytest.mark.parametrize("name", ESPEONS)
def test_both_implementations_compare_whole_tweaks(driver, name, blocks):
    for record, message, found in judged_in_python(name, blocks):
        assert found == message
        answers = driver.ask((command, name, key_for(name), *record.data) for command in ("decrypt", "in-place"))
        assert answers == [[OK, message] if message else [ERR_AUTH]] * 2


def test_the_search_for_equal_blocks(driver):
    """Blocks that differ in few bits take the sort to its full depth."""
    rng, cases = random.Random(1), []
    for count in [*range(40), 500] * 5:
        places = rng.sample(range(128), rng.choice([4, 8, 12, 20]))
        blocks = [sum(rng.getrandbits(1) << place for place in places).to_bytes(16, "little") for _ in range(count)]
        cases += [(width, blocks) for width in (15, 16)]
    expected = [[int(len({block[:width] for block in blocks}) == len(blocks))] for width, blocks in cases]
    assert driver.ask(("distinct", str(width), b"".join(blocks)) for width, blocks in cases) == expected
    assert min(expected.count([0]), expected.count([1])) > 50


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("name", ESPEONS)
def test_the_loop_vectors_on_the_emulated_m4(name, profile):
    emulated, cases = EmulatedScheme(name, profile), vectors.for_scheme(name, "espeon-loops")
    assert {v.valid for v in cases} == {True, False}
    for v in cases:
        key = emulated.set_up(v.key).buffer
        recovered = emulated.descriptor.recover(emulated.machine.call, key, v.nonce, v.ad, v.ciphertext, v.tag)
        assert recovered == (v.message if v.valid else None), v.origin


@pytest.mark.parametrize("common", [0, 14], ids=["random", "alike in all but two bytes"])
def test_the_modelled_cycles_of_that_search_are_far_from_quadratic(common):
    machine, rng = EmulatedScheme(WIDE, "fast").machine, random.Random(common)

    def cycles_per_block(count):
        blocks = bytearray(b"".join(bytes(common) + rng.randbytes(16 - common) for _ in range(count)))
        return machine.measure("tc_distinct", blocks, count, 16)[1].cycles / count

    assert cycles_per_block(512) < 2.5 * cycles_per_block(32)


@pytest.mark.parametrize(
    ("protocol", "names", "representation"),
    [
        support.on("embedded", ESPEONS, "bits"),
        support.on("replicated-ring", ESPEONS, "bits"),
        support.on("malicious-rep-bin", [NARROW], "bits"),
        support.on("mascot", [AES], "cells"),
    ],
)
def test_the_loop_vectors_in_mpc(tmp_path, protocol, names, representation):
    chosen = [(name, v) for name in names for v in vectors.for_scheme(name, "espeon-loops")]
    chosen = chosen[:2] if representation == "cells" else chosen
    keys = support.key_file({v.origin: name for name, v in chosen}, {v.origin: v.key for _, v in chosen})
    with support.cluster(tmp_path, keys, protocol) as cluster:
        records = [batches.as_record(name, v) for name, v in chosen]
        messages, _ = support.decrypt(cluster, records, representation=representation)
    assert messages == [v.message if v.valid else None for _, v in chosen]
    assert None in messages


@pytest.mark.parametrize("name", [NARROW, WIDE])
def test_the_exported_circuit(name):
    records, messages = zip(*(case for case in crafted(name, 1) if len(case[0].payload) == 96), strict=True)
    cases = [[key_for(name), *filter(None, record.data)] for record in records]
    expected = [[int(bool(message)), int.from_bytes(message or b"", "little")] for message in messages]
    assert run_bristol(export(SCHEMES[name], 96), cases) == expected
