"""The schemes of deployed protocols, against their vectors and against pyca/cryptography."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM, AESGCM
from cryptography.hazmat.primitives.cmac import CMAC

import transcipher as tc
from harness.device.sources import firmware_scheme
from harness.engines.protocols import PROTOCOLS
from mpc_programs import plugins
from mpc_programs.pipeline import clear
from mpc_programs.schemes import SCHEMES
from tests.protocols.support import Case, cases, keys_of
from tests.support import on

LENGTHS = (0, 1, 16, 17, 47)


def gcm(rng, name, size):
    scheme = SCHEMES[name]
    key, nonce, ad, message = map(rng.randbytes, (scheme.key_bytes, scheme.nonce_bytes, rng.choice(LENGTHS), size))
    sealed = AESGCM(key).encrypt(nonce, message, ad)
    return key, nonce, ad, message, sealed[:size], sealed[size:][: scheme.tag_bytes]


def ccm(rng, name, size, ad_size=None):
    scheme = SCHEMES[name]
    sizes = scheme.key_bytes, scheme.nonce_bytes, rng.choice((0, 14, 15)) if ad_size is None else ad_size, size
    key, nonce, ad, message = map(rng.randbytes, sizes)
    sealed = AESCCM(key, scheme.tag_bytes).encrypt(nonce, message, ad)
    return key, nonce, ad, message, sealed[:size], sealed[size:]


def dlms(rng, name, size):
    half, control = (32, b"\x32") if name == "dlms-aes-256" else (16, rng.choice([b"\x30", b"\x31"]))
    encryption, authentication, nonce, message = map(rng.randbytes, (half, half, 12, size))
    sealed = AESGCM(encryption).encrypt(nonce, message, control + authentication)
    if name.endswith("ctr"):
        return encryption, nonce, b"", message, sealed[:size], b""
    return encryption + authentication, nonce, control, message, sealed[:size], sealed[size:][:12]


def lorawan(rng, name, size):
    network, application, address, counter, options, message = map(rng.randbytes, (16, 16, 4, 4, size % 16, size))
    down, port = rng.randrange(2), rng.randrange(2) or name == "lorawan-payload"
    nonce = bytes([down]) + address + counter
    start = modes.CTR(b"\x01" + bytes(4) + nonce + b"\0\1")
    ciphertext = Cipher(algorithms.AES(application if port else network), start).encryptor().update(message)
    if name == "lorawan-payload":
        return application, nonce, b"", message, ciphertext, b""
    ad = bytes([0x40 + 0x20 * down]) + address + bytes([len(options)]) + counter[:2] + options + bytes([port][:size])
    mac = CMAC(algorithms.AES(network))
    mac.update(b"\x49" + bytes(4) + nonce + len(ad + message).to_bytes(2) + ad + ciphertext)
    return network + application, nonce, ad, message, ciphertext, mac.finalize()[:4]


MAKERS = {
    "aes-256-gcm": gcm,
    "aes-128-gcm-n16-t8": gcm,
    "aes-128-ccm-n13-t4": ccm,
    "aes-256-ccm-n7-t16": ccm,
    "dlms-aes-128": dlms,
    "dlms-aes-256": dlms,
    "dlms-aes-128-ctr": dlms,
    "lorawan-1.0": lorawan,
    "lorawan-payload": lorawan,
}


def made(name, lengths, **options):
    """By pyca/cryptography."""
    rng, found = random.Random(name), []
    for number, size in enumerate(lengths):
        key, nonce, ad, message, ciphertext, tag = MAKERS[name](rng, name, size, **options)
        found.append(Case(key, tc.Record(f"{name} {number}", name, nonce, ad, ciphertext, tag), message))
    return found


def with_forgeries(chosen):
    """One for each scheme that has a tag."""
    last = {case.record.scheme: case for case in chosen if case.record.tag and case.message is not None}.values()
    flipped = ((key, record._replace(tag=record.tag[:-1] + bytes([record.tag[-1] ^ 1]))) for key, record, _ in last)
    return [*chosen, *(Case(key, record, None) for key, record in flipped)]


def check_in_mpc(chosen, protocol="embedded"):
    shares = keys_of(chosen).share(PROTOCOLS[protocol].parties[0], allow_insecure=True)
    with tc.Parties(shares, protocol, allow_insecure=True) as parties:
        outcomes = parties.decrypt([case.record for case in chosen])
    for (_, record, message), outcome in zip(chosen, outcomes, strict=True):
        assert (outcome.message, outcome.authenticated) == (message, message is not None and bool(record.tag)), record


def check_in_the_clear(chosen):
    keys, valid = keys_of(chosen), [case for case in chosen if case.message is not None]
    outcomes = tc.decrypt([case.record for case in chosen], keys, allow_insecure=True)
    assert [outcome.message for outcome in outcomes] == [case.message for case in chosen]
    messages = [case.record._replace(payload=case.message, tag=b"") for case in valid]
    assert clear.protect(messages, keys.file.keys) == [case.record for case in valid]


def test_every_vector_in_the_clear():
    check_in_the_clear(cases())


def test_records_of_another_library_in_the_clear():
    check_in_the_clear(with_forgeries([case for name in MAKERS for case in made(name, LENGTHS * 2)]))


def test_ccm_on_both_sides_of_the_longer_length_prefix():
    short, long = (made("aes-128-ccm-n13-t4", [5], ad_size=size)[0] for size in (65279, 65280))
    records = [short.record, long.record._replace(device="long")]
    assert clear.check(records, {short.record.device: short.key, "long": long.key}) == [short.message, long.message]


def test_some_of_each_scheme_on_the_embedded_engine():
    check_in_mpc(with_forgeries([case for name in MAKERS for case in made(name, (0, 5, 17))]))


@pytest.mark.system  # it takes half a minute, because each of some eighty schemes has gates of its own
def test_every_vector_on_the_embedded_engine():
    check_in_mpc(cases())


@pytest.mark.parametrize("protocol", [on("embedded"), on("replicated-ring")])
def test_a_run_with_nothing_to_compute(protocol):
    check_in_mpc(made("lorawan-payload", [0, 0]), protocol)


def small_vectors():
    """For each kind of scheme, the shortest vector with a message."""
    usable = sorted((case for case in cases() if case.message), key=lambda case: -len(b"".join(case.record.data)))
    shortest = {case.record.scheme: case for case in usable}
    return [shortest.get(name) or made(name, [3])[0] for name in MAKERS]


@pytest.mark.mpspdz("replicated-ring")
def test_some_of_each_scheme_under_replicated_ring():
    check_in_mpc(with_forgeries(small_vectors()), "replicated-ring")


@pytest.mark.mpspdz("mascot")
def test_one_of_each_scheme_under_mascot():
    check_in_mpc(small_vectors(), "mascot")


def test_a_bad_header_is_rejected_alone_among_records_of_its_lengths():
    ((key, record, message),) = chosen = made("lorawan-1.0", [17])
    moved = record._replace(nonce=record.nonce[:5] + bytes([record.nonce[5] ^ 1]) + record.nonce[6:])
    outcomes = tc.decrypt([moved, *[record] * 20, moved], keys_of(chosen))
    assert [outcome.message for outcome in outcomes] == [None, *[message] * 20, None]
    assert "not that of the header" in outcomes[0].error and outcomes[-1].error == outcomes[0].error
    with pytest.raises(tc.UserError, match="not that of the header"):
        tc.Aead("lorawan-1.0", key).encrypt(moved.nonce, message, record.ad)


@pytest.mark.parametrize("name", ["dlms-aes-128-ctr", "aes-128-gcm-n16-t8"])
def test_the_interface_of_pyca(name):
    ((key, record, message),) = made(name, [20])
    aead = tc.Aead(name, key, allow_insecure=True)
    assert aead.encrypt(record.nonce, message, record.ad) == record.payload + record.tag
    assert aead.decrypt(record.nonce, record.payload + record.tag, record.ad) == message


def test_a_name_that_spells_out_a_default_is_the_same_scheme():
    assert SCHEMES["aes-128-gcm-n12-t16"] is SCHEMES["aes-128-gcm-t16"] is SCHEMES["aes-128-gcm"]
    keys = tc.Keys.generate("aes-256-gcm-n12-t12", ["m"])
    (record,) = tc.encrypt([{"device": "m", "message": "00"}], keys)
    assert record.scheme == "aes-256-gcm-t12"
    assert all(outcome.valid for outcome in tc.decrypt([record._replace(scheme="aes-256-gcm-n12-t12")] * 20, keys))


@pytest.mark.parametrize("ending", ["gcm-t5", "gcm-n0", "gcm-n1025", "gcm-t8-n8", "ccm", "ccm-n6-t4", "ccm-nN-tT"])
def test_lengths_outside_a_family_are_refused_with_its_rule(ending):
    with pytest.raises(tc.UserError, match=r"in aes-128-.cm-nN-tT, N is \d+ to \d+ and T is 4, "):
        tc.Keys.generate(f"aes-128-{ending}", ["m"])


@pytest.mark.parametrize("name", ["aes-128-ccm-n13-t4", "aes-128-gcm-n12", "aes-128-ccm-nN-tT"])
def test_a_plug_in_cannot_take_a_name_of_a_family(name):
    with pytest.raises(ValueError, match="is taken"):
        plugins.add(tc.Scheme(name, SCHEMES["aes-128-gcm"].mode, 16, (12,), 16, 0))


def test_a_tag_cannot_be_shortened_or_stripped():
    chosen = made("aes-256-gcm", [5]) + made("dlms-aes-128", [5])
    whole, framed = (case.record for case in chosen)
    records = [
        whole._replace(scheme="aes-256-gcm-t4", tag=whole.tag[:4]),
        whole._replace(tag=whole.tag[:4]),
        framed._replace(scheme="dlms-aes-128-ctr", ad=b"", tag=b""),
    ]
    errors = [outcome.error for outcome in tc.decrypt(records, keys_of(chosen), allow_insecure=True)]
    assert ["is for aes-256-gcm," in errors[0], "tag of 16 bytes" in errors[1], "is for dlms" in errors[2]] == [
        True
    ] * 3


@pytest.mark.parametrize("name", ["aes-128-gcm-n5", "lorawan-1.0"])
def test_the_host_chooses_no_nonce_that_cannot_hold_its_counter(name):
    with pytest.raises(tc.UserError, match="needs its `nonce`"):
        tc.encrypt([{"device": "m", "message": "00"}], tc.Keys.generate(name, ["m"]))


@pytest.mark.parametrize("name", MAKERS)
def test_none_serves_an_owner_or_has_c(name):
    with pytest.raises(tc.UserError, match="an owner needs"):
        tc.Keys().add("alice", name, owner=True, allow_insecure=True)
    with pytest.raises(tc.UserError, match="the C library does not have it"):
        firmware_scheme(name)
