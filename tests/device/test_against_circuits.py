"""The C library and the circuits are independent implementations, and check each other."""

import json
import random
import subprocess
import sys

import pytest

from harness.device.node import open_node, provision
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES as CIRCUITS
from tests.device.support import JOLTEON, SCHEMES, needs_qemu, random_key
from tests.vectors import DEPLOYED


def in_both(name):
    return pytest.param(name, marks=pytest.mark.skipif(name not in CIRCUITS, reason=f"{name} has no circuit"))


def test_the_firmware_has_every_default_scheme_and_no_forgeable_one():
    assert {name for name, scheme in CIRCUITS.items() if not scheme.insecure} - set(SCHEMES) <= set(DEPLOYED)
    assert not [name for name in SCHEMES if name.endswith("-artifact")]


@pytest.mark.parametrize("name", [in_both(name) for name in SCHEMES])
def test_c_and_circuits_agree_on_random_inputs(host, name):
    rng, scheme, descriptor = random.Random(name), CIRCUITS[name], host.descriptor(name)
    assert (descriptor.key_bytes, descriptor.tag_bytes) == (scheme.key_bytes, scheme.tag_bytes)
    keys = {str(device): random_key(rng, scheme.key_bytes) for device in range(24)}
    messages = [
        Record(
            device,
            name,
            rng.randbytes(descriptor.nonce_bytes),
            rng.randbytes(0 if descriptor.is_mac else rng.choice([0, rng.randrange(50)])),
            rng.randbytes(rng.randint(1, rng.choice([33, 150]))),
        )
        for device in keys
    ]
    records = clear.protect(messages, keys)
    for message, record in zip(messages, records, strict=True):
        inputs = name, keys[record.device], record.nonce, record.ad
        output = host.protect(*inputs, message.payload)
        assert (output.ciphertext or message.payload, output.tag) == (record.payload, record.tag)
        assert host.recover(*inputs, record.payload, record.tag) == message.payload


def transcipher(*arguments):
    command = [sys.executable, "-c", "from transcipher.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("target", ["m4", pytest.param("qemu", marks=[pytest.mark.qemu, needs_qemu])])
def test_records_of_a_booted_node_decrypt_in_mpc(tmp_path, target):
    rng = random.Random(target)
    key, readings = rng.randbytes(16), [(1_800_000_000 + 900 * i, rng.randbytes(12)) for i in range(5)]
    provision(tmp_path / "flash", "meter", JOLTEON, key)
    with open_node(tmp_path / "flash", target) as node:
        records = [record.to_json() for record in node.records(readings)]
    records.append({**records[0], "ad": records[1]["ad"]})
    (tmp_path / "records.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (tmp_path / "keys.jsonl").write_text(json.dumps({"device": "meter", "scheme": JOLTEON, "key": key.hex()}))

    shared = transcipher("share", tmp_path / "keys.jsonl", "--parties", 3, "--out", tmp_path / "shares")
    assert shared.returncode == 0, shared.stderr
    decrypted = transcipher("decrypt", tmp_path / "records.jsonl", "--shares", tmp_path / "shares", "--reveal")
    assert decrypted.returncode == 1, decrypted.stderr
    messages = [json.loads(line).get("message") for line in decrypted.stdout.splitlines()]
    assert messages == [*(reading.hex() for _, reading in readings), None]
