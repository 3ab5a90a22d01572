"""Compact records: C writes them, and Python reads and decrypts them. compact_checks.c checks the arguments."""

import random
import re

import pytest

from harness.formats.frames import compact
from mpc_programs.pipeline import clear
from mpc_programs.schemes import SCHEMES
from tests.firmware.library import AEADS, FIRMWARE, OK

KEY = bytes(range(32))
NAMES = ["65536", "017", "00", "-1", "1 ", "٣", "9" * 30, "Zähler 1", "x" * 127]
DEVICES = {  # and the bytes that each takes
    None: 0,
    **dict.fromkeys(["0", "17", "65535"], 2),
    **{name: 1 + len(name.encode()) for name in NAMES},
    "x" * 128: 130,
    "🔌" * 256: 1026,
}


def write(name, nonce, ad, message, device, spelled=""):
    key = KEY[: SCHEMES[name].key_bytes]
    return "compact", name, key, nonce, ad, message, (device or "").encode(), spelled.encode()


def written(driver, commands):
    answers = driver.ask(commands)
    assert {status for status, _ in answers} == {OK}
    return [record for _, record in answers]


def test_bad_arguments_are_refused_with_nothing_written(driver):
    assert driver.ask(("check-compact", name) for name in AEADS) == [["ok"]] * len(AEADS)


def test_python_reads_what_c_wrote_under_every_scheme(driver):
    generator, cases = random.Random(17), []
    for name in AEADS:
        sizes = [(4, 4), (0, 1), (3, 0), (11, 33), (127, 16), (128, 300), (16384, 15)]
        for nonce in SCHEMES[name].nonce_sizes:
            for parts in [(nonce, ad, message) for ad, message in sizes if nonce or ad < 12]:
                cases.append((name, *map(generator.randbytes, parts), generator.choice(list(DEVICES))))
    found = [compact.read(data, "outside") for data in written(driver, (write(*case) for case in cases))]
    expected = [(device or "outside", name, nonce, ad) for name, nonce, ad, _, device in cases]
    assert [record[:4] for record in found] == expected
    # The circuits are slow on long input, and every scheme has its own vectors for that.
    short = [(record, case[3]) for record, case in zip(found, cases, strict=True) if len(record.ad) <= 4]
    keys = {name: KEY[: SCHEMES[name].key_bytes] for name in AEADS}
    opened = clear.check([record._replace(device=record.scheme) for record, _ in short], keys)
    assert opened == [message for _, message in short]


@pytest.mark.parametrize("name", ["umbreon-forkskinny-64-192", "jolteon-forkskinny-64-192"])
def test_a_reading_takes_24_bytes_and_those_of_its_name(driver, name):
    records = written(driver, (write(name, bytes(6), b"time", b"watt", device) for device in DEVICES))
    assert [len(data) - 24 for data in records] == list(DEVICES.values())
    assert [compact.read(data, "outside").device for data in records] == [device or "outside" for device in DEVICES]


def test_a_scheme_without_a_number_is_spelled_out(driver):
    names = "aes-128-gcm", "aes-128-gcm-n12-t16", "aes-128", "aes-128-gcm-sivx"
    usual, *spelled = written(driver, (write(names[0], bytes(12), b"", b"watt", None, name) for name in names))
    assert spelled == [b"\x90\x00" + bytes([len(name)]) + name.encode() + usual[2:] for name in names[1:]]


def test_c_python_and_the_manual_have_the_same_numbers(driver):
    page = (FIRMWARE.parent / "docs/how-to/compact.md").read_text()
    rows = re.findall(r"^\| (\d+) \| `(.*)` \| (.*) \| (\d+) \|$", page, re.MULTILINE)
    assert [(int(number), name) for number, name, _, _ in rows] == list(enumerate(compact.NUMBERED, 1))
    for _, name, nonces, tag in rows:
        assert (tuple(map(int, nonces.split(" or "))), int(tag)) == (SCHEMES[name].nonce_sizes, SCHEMES[name].tag_bytes)
    records = written(driver, (write(name, bytes(SCHEMES[name].nonce_bytes), b"", b"1", None) for name in AEADS))
    assert [data[1] for data in records] == [compact.NUMBERED.index(name) + 1 for name in AEADS]
