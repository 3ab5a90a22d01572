"""Every frame vector, and frames from an independent DLMS library."""

import random

import pytest
from dlms_cosem import dlms_data, security
from dlms_cosem.hdlc.address import HdlcAddress
from dlms_cosem.hdlc.frames import InformationFrame, UnnumberedInformationFrame
from dlms_cosem.protocol.xdlms import GeneralGlobalCipher

import transcipher as tc
from harness.formats.frames import new_reader
from harness.formats.records import record_fields
from tests.frames.support import binary, options_of, read, records, refusals, vectors

FORMATS = "dlms", "lorawan", "chirpstack", "tts", "bthome"
FIELDS = "device", "scheme", "nonce", "ad", "ciphertext", "tag"


def ways_to_read(row, generator):
    text, options = row["input"].encode(), options_of(row)
    for data in [text, binary(row["input"])] if row["format"] == "dlms" else [text]:
        yield read(row["format"], data, (), options)
        yield read(row["format"], data, range(len(data)), options)
        yield read(row["format"], data, generator.sample(range(len(data)), 4), options)
        reader = new_reader(row["format"], options)
        yield reader.message(data) + reader.finish()


@pytest.mark.parametrize("name", FORMATS)
def test_each_gives_its_record_or_is_refused_however_it_arrives(name):
    rows, generator = [row for row in vectors() if row["format"] == name], random.Random(1)
    assert rows
    for row in rows:
        for items in ways_to_read(row, generator):
            found = records(items)
            assert len(found) == row.get("count", 1), row
            if found:
                assert record_fields(found[-1]._replace(time=None)) == {field: row[field] for field in FIELDS}
            else:
                assert refusals(items), row


def in_the_clear(record, key):
    try:
        aead = tc.Aead(record.scheme, key, allow_insecure=True)
        return aead.decrypt(record.nonce, record.payload + record.tag, record.ad)
    except tc.InvalidTag:
        return None


@pytest.mark.filterwarnings("ignore::transcipher.Caution")
def test_the_records_decrypt():
    for row in (row for row in vectors() if "key" in row):
        record = tc.read_frames(row["input"].encode(), row["format"], **row.get("options", {}))[-1]
        expected = bytes.fromhex(row["message"]) if row.get("valid", True) else None
        assert in_the_clear(record, bytes.fromhex(row["key"])) == expected, row


def by_the_library(generator, title, suite, keys, message):
    """The HDLC frames of a push, whole or in segments."""
    control, counter = security.SecurityControlField(suite, True, True), generator.getrandbits(32)
    sealed = security.encrypt(control, title, counter, keys[0], message, keys[1])
    if len(sealed) < 123:
        apdu = GeneralGlobalCipher(title, control, counter, sealed).to_bytes()
    else:  # that class writes one byte of length, whatever the length
        body = control.to_bytes() + counter.to_bytes(4) + sealed
        apdu = b"\xdb\x08" + title + dlms_data.encode_variable_integer(len(body)) + body
    client = HdlcAddress(generator.randint(1, 127))
    server = HdlcAddress(1, generator.choice([None, 17]), "server")
    data, size = b"\xe6\xe7\x00" + apdu, generator.choice([32, 128, 2000])
    kind = generator.choice([InformationFrame, UnnumberedInformationFrame])
    return b"".join(
        kind(client, server, data[at : at + size], segmented=at + size < len(data)).to_bytes()
        for at in range(0, len(data), size)
    )


def test_frames_of_an_independent_library_decrypt_in_the_clear_and_in_mpc():
    generator, keys, capture, messages = random.Random(17), tc.Keys(), b"", []
    for size in [0, 110, 111, 238, 239, *(generator.randint(1, 700) for _ in range(19))]:
        title, suite = generator.randbytes(8), generator.randrange(3)
        pair = [generator.randbytes(32 if suite == 2 else 16) for _ in range(2)]
        keys.add(title.hex(), "dlms-aes-256" if suite == 2 else "dlms-aes-128", b"".join(pair))
        messages.append(generator.randbytes(size))
        capture += by_the_library(generator, title, suite, pair, messages[-1])
    found = tc.read_frames(capture, "dlms")
    assert not found.rejected
    assert {record.ad for record in found} == {b"\x30", b"\x31", b"\x32"}
    assert [in_the_clear(record, keys.key_of(record.device)) for record in found] == messages
    with tc.Parties(keys.share(3)) as parties:
        assert [outcome.message for outcome in parties.decrypt(found)] == messages
