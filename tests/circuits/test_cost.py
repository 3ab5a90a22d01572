"""AND counts and rounds, against the papers' figures and the depth of each scheme's chain of calls."""

import pytest

from mpc_programs.circuit import Target
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.cost import cost
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests.circuits.support import DEFAULTS

AES_ANDS, KEY_SCHEDULE_ANDS, PRODUCT_ANDS = 160 * 34, 40 * 34, 3**7
AES_DEPTH, AES4_DEPTH = 40, 16
AROUND = 9  # input, a comparison of 128 bits, opening

# The depth of one call. SKINNY's 8-bit S-box has depth 4, but only one output bit takes that long.
DEPTHS = {
    "skinny-64-192": 40 * 3 // 2,
    "skinny-128-256": 48 * 3,
    "skinny-128-384": 56 * 3,
    "deoxys-bc-256": 14 * 4,
    "deoxys-bc-384": 16 * 4,
}
CHAINS = {"zmac": 3, "zae": 3, "pmac1": 2, "pmac2x": 2, "supersonic": 3, "sonicae": 4}  # calls, with the set-up


def cipher_depth(name):
    return DEPTHS[name.split("-", 1)[1].removeprefix("fork")]


def batch_program(name, devices, length):
    """For one record from each entry of `devices`."""
    scheme = SCHEMES[name]
    messages = [Record(device, name, bytes(scheme.nonce_bytes), b"", bytes(length)) for device in devices]
    records = clear.protect(messages, dict.fromkeys(devices, bytes(scheme.key_bytes)))
    return build_decryption(records, Target(), "shares")[0]


@pytest.mark.parametrize(("length", "ands"), [(8, 4063), (128, 41983)])
def test_jolteon_takes_no_more_ands_than_in_the_paper(length, ands):
    assert cost(SCHEMES["jolteon-forkskinny-64-192"], length).and_gates <= ands


@pytest.mark.parametrize("name", [name for name in DEFAULTS if "eon-forkskinny" in name])
def test_eevee_rounds_at_any_length(name):
    most = {"64-192": 100, "128-256": 225, "128-384": 257}[name.split("forkskinny-")[1]]
    assert max(cost(SCHEMES[name], *lengths).rounds for lengths in ((0, 40), (200, 40))) <= most


@pytest.mark.parametrize("lengths", [(0, 0), (8, 0), (128, 20), (500, 0), (500, 500)])
def test_gcm_takes_at_most_80_rounds(lengths):
    assert cost(SCHEMES["aes-128-gcm"], *lengths).rounds <= 80


def test_gcm_spends_nothing_on_public_blocks_and_does_key_work_once_per_device():
    per_record = 9 * AES_ANDS + 127
    per_device = KEY_SCHEDULE_ANDS + AES_ANDS + 4 * PRODUCT_ANDS  # the odd powers up to 9
    assert batch_program("aes-128-gcm", ["a", "a", "a", "b", "b"], 128).and_gates() == 5 * per_record + 2 * per_device


def test_the_aes_forkcipher_expands_its_key_once_per_device():
    expected = 3 * (9 * AES_ANDS + 127) + KEY_SCHEDULE_ANDS
    assert batch_program("jolteon-aes-128", ["a"] * 3, 128).and_gates() == expected


@pytest.mark.parametrize("name", [name for name in DEFAULTS if name.split("-")[0] in CHAINS])
def test_parallel_schemes_take_their_chain_of_calls_at_any_length(name):
    chain = CHAINS[name.split("-")[0]] * cipher_depth(name)
    rounds = cost(SCHEMES[name], 100).rounds
    assert cost(SCHEMES[name], 1000).rounds == rounds
    assert chain < rounds <= chain + AROUND + 1


@pytest.mark.parametrize(
    ("name", "length", "calls"),
    [("babysonic-forkskinny-128-256", 95, 1 + 3), ("darksonic-forkskinny-64-192", 95, 1 + 3 + 1)],
)
def test_serial_sonics_take_one_call_per_block(name, length, calls):
    depth = cipher_depth(name)
    assert (calls - 1) * depth + AROUND < cost(SCHEMES[name], length).rounds <= calls * depth + AROUND + 1


@pytest.mark.parametrize(
    ("name", "full", "short"),
    [
        ("cmac-aes-128", 9, 0),
        ("pc-mac-aes-128-d1", 5, 4),
        ("pc-mac-aes-128-d5", 3, 6),
        ("pc-mac-aes-128-d17", 2, 7),
        ("mt-mac-aes-128", 2, 4),  # the set-up, four levels and the final call
    ],
)
def test_aes_macs_on_nine_blocks(name, full, short):
    assert cost(SCHEMES[name], 9 * 16).rounds == full * AES_DEPTH + short * AES4_DEPTH + AROUND


@pytest.mark.parametrize("name", ["ascon-aead128", "cmac-aes-128", "pc-mac-aes-128-d5", "mt-mac-aes-128"])
def test_a_mode_is_marked_serial_if_its_rounds_grow_with_every_block(name):
    shorter, longer = (cost(SCHEMES[name], length).rounds for length in (48, 64))
    assert SCHEMES[name].mode.serial == (longer > shorter)


def test_ascon_adds_eight_rounds_per_block():
    assert [cost(SCHEMES["ascon-aead128"], length).rounds for length in (15, 16, 128)] == [33, 41, 97]


@pytest.mark.parametrize("name", ["aes-128-gcm", "aes-128-gcm-siv", "zae-deoxys-bc-256", "mt-mac-aes-128"])
def test_batches_of_other_sizes_share_their_gates(name):
    """So they share their bytecode, and their rounds."""
    small, large = (
        batch_program(name, [str(n % devices) for n in range(3 * devices + 1)], 100) for devices in (67, 101)
    )
    assert small.gates_digest == large.gates_digest and small.digest != large.digest
