"""Known answers and limits of every scheme in the C library."""

import hashlib

import pytest

from tests import vectors
from tests.firmware.library import AEADS, ERR_AUTH, ERR_LENGTH, ERR_SIZE, ERR_UNSUPPORTED, MACS, OK


def test_registry_has_what_the_headers_declare(driver):
    assert sorted(driver("list")) == sorted(AEADS + MACS)
    for name in ("jolteon", "jolteon-forkskinny-64-192-artifact"):
        assert driver("limits", name) == ["unknown"]


def known_answers(name):
    cases = vectors.for_scheme(name)
    if not cases and not vectors.PUBLISHED.is_dir():
        pytest.skip("this scheme has published vectors only, and they are absent")
    assert cases
    return cases


@pytest.mark.parametrize("name", AEADS)
def test_aead_vectors(driver, name):
    cases = known_answers(name)
    valid = [v for v in cases if v.valid]
    for v, answer in zip(
        valid, driver.ask(("encrypt", name, v.key, v.nonce, v.ad, v.message) for v in valid), strict=True
    ):
        assert answer == [OK, v.ciphertext, v.tag], v.origin
    answers = driver.ask(("decrypt", name, v.key, v.nonce, v.ad, v.ciphertext, v.tag) for v in cases)
    for v, answer in zip(cases, answers, strict=True):
        assert answer in ([[OK, v.message]] if v.valid else [[ERR_AUTH], [ERR_SIZE], [ERR_LENGTH]]), v.origin


@pytest.mark.parametrize("name", MACS)
def test_mac_vectors(driver, name):
    cases = known_answers(name)
    tags = driver.ask(("tag", name, v.key, v.nonce, v.message) for v in cases)
    verdicts = driver.ask(("verify", name, v.key, v.nonce, v.message, v.tag) for v in cases)
    for v, tag, verdict in zip(cases, tags, verdicts, strict=True):
        assert (tag == [OK, v.tag], verdict) == (v.valid, [OK if v.valid else ERR_AUTH]), v.origin


@pytest.mark.parametrize("name", [name for name in AEADS if "eon-forkskinny" in name])
def test_encrypt_only_forms(driver, name):
    v = max((v for v in known_answers(name) if v.valid), key=lambda v: min(len(v.ad), len(v.message)))
    form = f"{name}/encrypt-only"
    assert driver("encrypt", form, v.key, v.nonce, v.ad, v.message) == [OK, v.ciphertext, v.tag]
    assert driver("decrypt", form, v.key, v.nonce, v.ad, v.ciphertext, v.tag) == [ERR_UNSUPPORTED]


@pytest.mark.parametrize(
    "case", vectors.limit_cases(), ids=lambda c: f"{c['scheme']}-{c['ad_length']}-{c['message_length']}"
)
def test_longest_inputs(driver, case):
    head = (case["scheme"], bytes.fromhex(case["key"]), bytes.fromhex(case["nonce"]))
    ad, message = vectors.pattern(case["ad_length"]), vectors.pattern(case["message_length"])
    status, ciphertext, tag = driver("encrypt", *head, ad, message)
    assert (status, hashlib.sha256(ciphertext).hexdigest(), tag.hex()) == (OK, case["ciphertext_sha256"], case["tag"])
    assert driver("decrypt", *head, ad, ciphertext, tag) == [OK, message]


LIMITS = {
    "umbreon-forkskinny-64-192": [262136, 262120, 0],
    "umbreon-forkskinny-128-256": [524272, 524240, 0],
    "umbreon-aes-128": [524272, 524240, 0],
    "jolteon-forkskinny-64-192": [131064, 131048, 0],
    "jolteon-forkskinny-128-256": [262128, 262096, 0],
    "jolteon-aes-128": [262128, 262096, 0],
    "espeon-forkskinny-128-256": [2**32 - 1, 1048512, 0],
    "espeon-forkskinny-128-384": [2**32 - 1, 1048512, 0],
    "espeon-aes-128": [2**32 - 1, 1048512, 0],
    "zae-skinny-64-192": [2**29 - 1, 2**29 - 1, 0],
    "pmac1-skinny-128-256": [1048560, 0, 0],
    "pmac1-deoxys-bc-256": [1048560, 0, 0],
    "supersonic-forkskinny-64-192": [491490, 0, 0],
    "supersonic-forkskinny-128-256": [753618, 0, 0],
    "sonicae-forkskinny-64-192": [491486] * 3,
    "sonicae-forkskinny-128-256": [753614] * 3,
}


def test_limits_keep_counters_from_wrapping(driver):
    names = AEADS + MACS
    for name, limits in zip(names, driver.ask(("limits", name) for name in names), strict=True):
        assert limits == LIMITS.get(name, [2**32 - 1, 2**32 - 1 if name in AEADS else 0, 0]), name
