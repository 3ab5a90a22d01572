"""The vectors in MPC: all of them on the embedded engine, and samples on MP-SPDZ."""

import math

import pytest

from harness.engines.protocols import PROTOCOLS
from harness.support.errors import UserError
from mpc_programs.schemes import SCHEMES
from tests import support
from tests.vectors import DEPLOYED, batches

LONGEST_SERIAL_INPUT = 600  # longer inputs to the serial MACs are checked in the clear only


def runs_on(protocol, name):
    try:
        PROTOCOLS[protocol].check_scheme(SCHEMES[name], "bits")
    except UserError:
        return False
    return True


BOOLEAN = [name for name in SCHEMES if runs_on("embedded", name) and name not in DEPLOYED]
# MP-SPDZ gets the gates that the embedded engine runs, so these cover each mode's shapes and each cipher's gates.
ONE_OF_EACH_CIPHER = [
    *("umbreon-forkskinny-64-192", "jolteon-forkskinny-128-256", "espeon-forkskinny-128-384"),
    *("ctr-pmac-skinny-128-256", "jolteon-aes-128", "aes-128-gcm", "ascon-aead128"),
]
ONE_OF_EACH_MODE = [
    *{type(SCHEMES[name].mode): name for name in reversed(BOOLEAN) if not SCHEMES[name].insecure}.values(),
    "zmac-deoxys-bc-256",
]


def with_forgery(records, expected):
    """The MAC vectors are all valid, so every batch gets a record with a wrong tag."""
    valid = next(record for record, message in zip(records, expected, strict=True) if message is not None)
    return [*records, valid._replace(tag=bytes([valid.tag[0] ^ 1]) + valid.tag[1:])], [*expected, None]


def sample(name, count, longest):
    """Valid and invalid vectors of various lengths."""
    keys, records, expected = batches.batch(
        name, lambda vector: len(vector.ad + vector.ciphertext + vector.message) <= longest
    )
    chosen = sorted(zip(records, expected, strict=True), key=lambda pair: pair[1] is None)
    return keys, *zip(*chosen[:: max(1, len(chosen) // count)][:count], strict=True)


def check_on(cluster, records, expected, **target):
    records, expected = with_forgery(records, expected)
    messages, stats = support.decrypt(cluster, records, **target)
    for record, message, wanted in zip(records, messages, expected, strict=True):
        is_mac = SCHEMES[record.scheme].kind == "mac"
        assert message == (b"" if is_mac and wanted is not None else wanted), record.device
    return stats


def check(directory, protocol, keys, records, expected, parties=None, **target):
    key_file = support.key_file({record.device: record.scheme for record in records}, keys)
    with support.cluster(directory, key_file, protocol, parties) as cluster:
        return check_on(cluster, records, expected, **target)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """Checks all vectors of a scheme. One set of parties has the keys of all, since starting one takes a second."""
    schemes, keys, cases = {}, {}, {}
    for name in BOOLEAN:
        longest = LONGEST_SERIAL_INPUT if SCHEMES[name].kind == "mac" and SCHEMES[name].mode.serial else math.inf
        own, records, expected = batches.batch(name, lambda vector, longest=longest: len(vector.message) <= longest)
        cases[name] = [record._replace(device=f"{name} {record.device}") for record in records], expected
        schemes |= {f"{name} {device}": name for device in own}
        keys |= {f"{name} {device}": key for device, key in own.items()}
    with support.cluster(tmp_path_factory.mktemp("shares"), support.key_file(schemes, keys)) as cluster:
        yield lambda name, **target: check_on(cluster, *cases[name], **target)


@pytest.mark.parametrize("name", BOOLEAN)
def test_all_vectors_on_the_embedded_engine(embedded, name):
    embedded(name)


@pytest.mark.mpspdz("replicated-ring")
@pytest.mark.parametrize("name", ONE_OF_EACH_MODE)
def test_a_sample_under_replicated_ring(tmp_path, name):
    check(tmp_path, "replicated-ring", *sample(name, 6, 100))


@pytest.mark.mpspdz("mascot")
@pytest.mark.parametrize("name", ONE_OF_EACH_CIPHER)
def test_a_small_sample_under_mascot(tmp_path, name):
    keys, records, expected = batches.batch(name, lambda v: v.valid and 0 < len(v.message) <= 20 and not v.ad)
    check(tmp_path, "mascot", keys, records[-1:], expected[-1:])


@pytest.mark.parametrize("protocol", [support.on(name) for name in PROTOCOLS])
def test_every_protocol(tmp_path, protocol):
    check(tmp_path, protocol, *sample("jolteon-forkskinny-64-192", 4, 60))


@pytest.mark.parametrize(
    ("protocol", "parties"), [support.on("mascot", 3), support.on("mascot", 5), support.on("semi", 4)]
)
def test_more_parties(tmp_path, protocol, parties):
    keys, records, expected = batches.batch(
        "umbreon-forkskinny-64-192", lambda v: v.valid and len(v.message) == 3 and not v.ad
    )
    check(tmp_path, protocol, keys, records[:1], expected[:1], parties)


@pytest.mark.parametrize(
    "name", ["umbreon-forkskinny-64-192", "jolteon-forkskinny-128-256", "pmac2x-skinny-64-192", "aes-128-gcm"]
)
def test_all_vectors_with_fewer_rounds(embedded, name):
    """The option changes SKINNY's S-boxes and the tag check. These cover both cell sizes, both directions, a secret
    tweak and another cipher."""
    embedded(name, optimize="rounds")


@pytest.mark.parametrize("protocol", [support.on(name) for name in ("replicated-ring", "semi", "malicious-rep-ring")])
@pytest.mark.parametrize("name", ["umbreon-forkskinny-64-192", "espeon-forkskinny-128-256"])
def test_a_sample_with_fewer_rounds(tmp_path, protocol, name):
    keys, records, expected = batches.batch(name, lambda v: v.valid and 0 < len(v.message) <= 8 and not v.ad)
    check(tmp_path, protocol, keys, records, expected, optimize="rounds")


@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("replicated-ring")])
def test_schemes_of_one_batch_share_their_rounds(tmp_path, protocol):
    slow, quick = sample("umbreon-forkskinny-128-256", 3, 100), sample("jolteon-forkskinny-64-192", 3, 100)
    alone = check(tmp_path, protocol, *slow)
    mixed = check(tmp_path, protocol, slow[0] | quick[0], quick[1] + slow[1], quick[2] + slow[2])
    assert mixed.and_gates > alone.and_gates
    assert mixed.parties[0].rounds_total <= alone.parties[0].rounds_total + 2
