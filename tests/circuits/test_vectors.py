"""Every scheme of the table against its vectors, in the clear."""

import hashlib

import pytest

from harness.device.host import HostLibrary
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import LONGEST
from mpc_programs.schemes import SCHEMES
from tests import vectors
from tests.vectors import batches

NAMES = [name for name in SCHEMES if name not in vectors.DEPLOYED]


@pytest.mark.parametrize("name", NAMES)
def test_encryption_gives_the_vectors(name):
    chosen = [vector for vector in vectors.for_scheme(name) if vector.valid]
    messages = [Record(v.origin, name, v.nonce, v.ad, v.message) for v in chosen]
    assert chosen
    assert clear.protect(messages, {v.origin: v.key for v in chosen}) == [batches.as_record(name, v) for v in chosen]


@pytest.mark.parametrize("name", NAMES)
def test_decryption_gives_the_vectors(name):
    keys, records, expected = batches.batch(name)
    assert clear.check(records, keys) == expected
    assert not any(v.valid for v in vectors.for_scheme(name) if not batches.well_formed(name, v))


LIMIT_CASES = [case for case in vectors.limit_cases() if case["scheme"] in SCHEMES]


@pytest.mark.parametrize("case", LIMIT_CASES, ids=lambda c: f"{c['scheme']}-{c['ad_length']}-{c['message_length']}")
def test_longest_inputs(case):
    keys = {"device": bytes.fromhex(case["key"])}
    ad, message = vectors.pattern(case["ad_length"]), vectors.pattern(case["message_length"])
    plain = Record("device", case["scheme"], bytes.fromhex(case["nonce"]), ad, message)
    if message and "umbreon" in plain.scheme:  # its encryption is serial, so the circuit would take a minute
        made = HostLibrary().protect(plain.scheme, keys["device"], plain.nonce, ad, message)
        record = plain._replace(payload=made.ciphertext, tag=made.tag)
    else:
        (record,) = clear.protect([plain], keys)
    assert (hashlib.sha256(record.payload).hexdigest(), record.tag.hex()) == (case["ciphertext_sha256"], case["tag"])
    assert clear.check([record], keys) == [message]


@pytest.mark.parametrize("name", SCHEMES)
def test_one_byte_above_a_limit_is_refused(name):
    scheme = SCHEMES[name]
    assert max(scheme.max_ad, scheme.max_message) <= LONGEST
    for ad, message in ((scheme.max_ad + 1, 1), (0, scheme.max_message + 1)):
        with pytest.raises(ValueError, match=name):
            scheme.check_lengths(scheme.nonce_bytes, ad, message)
