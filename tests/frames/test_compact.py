"""The reader of compact records. tests/firmware/test_compact.py checks it against the C library's writer."""

import base64
import json
import random
import tracemalloc

import pytest

import transcipher as tc
from harness.formats.frames import Notice, Options, compact, new_reader
from harness.formats.records import record_fields
from harness.support import limits
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests.frames.support import compact_record, event, read, records, refusals
from tests.support import transcipher

PARTS = "800000000001", "6b49d200", "edfa3097", "8df33f7f7cb7528a"
COMPACT = Record("17", "umbreon-forkskinny-64-192", *map(bytes.fromhex, PARTS))
DATA = compact_record(COMPACT)
NAMELESS = compact_record(COMPACT._replace(device=None))
TIME = 1772366400  # of the events
EUI = "70B3D57ED0000001"


def compact_event(server, data, key=None):
    fields = event(server, payload=data, key=key, encrypted=bool(key))
    if server == "tts":
        fields["end_device_ids"]["dev_eui"] = EUI
        return fields
    return fields | {"deviceInfo": {"devEui": EUI}}


def random_record(generator):
    scheme = SCHEMES[generator.choice([*compact.NUMBERED, "aes-256-gcm", "aes-128-ccm-n13-t4"])]
    nonce = generator.choice(scheme.nonce_sizes)
    ad = generator.choice([0, 4, generator.randrange(300 if nonce else 12)])
    parts = map(generator.randbytes, (nonce, ad, generator.randrange(1, 60), scheme.tag_bytes))
    device = generator.choice([str(generator.randrange(1 << 17)), "007", "Zähler #1", '{"a": 1}\n', "x" * 200])
    record = Record(device, scheme.name, *parts)
    return random_record(generator) if scheme.mode.prime else record  # MiMC's ciphertexts have a form


def test_the_example_of_the_manual_decrypts():
    assert DATA.hex() == "950100118000000000016b49d200edfa30978df33f7f7cb7528a"
    assert clear.check([compact.read(DATA)], {"17": bytes(range(16))}) == [(500).to_bytes(4)]


def test_what_was_sent_is_read_in_any_spelling_and_pieces():
    generator = random.Random(1)
    spellings = [bytes.hex, lambda data: data.hex(" ").upper(), lambda data: base64.b64encode(data).decode()]
    for _ in range(100):
        sent = [random_record(generator) for _ in range(3)]
        lines = [generator.choice(spellings)(compact_record(record)) for record in sent]
        text = generator.choice(["\n", "\r\n", "\r"]).join(['# {"a": 1}', "", *lines])
        data = text.encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert read("compact", data, generator.choices(range(len(data)), k=20)) == sent
        reader = new_reader("compact")
        for record, line in zip(sent, lines, strict=True):
            assert reader.message(compact_record(record)) == reader.message(line.encode()) == [record]


def test_whatever_is_accepted_is_exactly_the_record_that_it_spells():
    """So no byte is ignored, and none is read twice."""
    generator, accepted = random.Random(2), 0
    for _ in range(5000):
        data = bytearray(compact_record(random_record(generator)))
        at = generator.randrange(6)
        data[at : at + generator.randrange(3)] = generator.randbytes(generator.randrange(3))
        data = bytes(data[: generator.choice([None, generator.randrange(len(data))])])
        try:
            record = compact.read(data, "outside")
        except ValueError:
            continue
        accepted += 1
        SCHEMES[record.scheme].check_record(*record.data)
        assert data.endswith(b"".join(record.data))
        assert compact.read(compact_record(record)) == record
    assert 500 < accepted < 4500


@pytest.mark.parametrize("name", compact.NUMBERED)
def test_no_altered_header_gets_another_record_accepted(name):
    scheme, generator = SCHEMES[name], random.Random(name)
    keys = {device: bytes([number]) * scheme.key_bytes for number, device in enumerate(["17", "16"], 1)}
    (sent,) = clear.protect([Record("17", name, generator.randbytes(scheme.nonce_bytes), b"time", b"reading")], keys)
    data, body = compact_record(sent), b"".join(sent.data)
    altered = [data[:at] + bytes([value]) + data[at + 1 :] for at in range(4) for value in range(256)]
    altered += [bytes([0x92, data[1] | bit, size]) + body for bit in (0, 0x80) for size in range(1, 24)]
    altered += [bytes([0x90, data[1] | bit]) + body for bit in (0, 0x80)] + [data[:-1], data + b"\0"]
    reader = new_reader("compact", Options(device="17"))
    found = {record for each in altered for record in records(reader.message(each))} - {sent}
    checked = [record for record in found if record.device in keys and record.scheme == name]  # as the parties do
    assert checked
    assert clear.check([sent, *checked], keys) == [b"reading"] + [None] * len(checked)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"\x40" + DATA[1:], "not a compact record"),
        (b"\xa5" + DATA[1:], "has version 2"),
        (b"\x97" + DATA[1:], "reserved"),
        (b"\x9d" + DATA[1:], "reserved"),
        (b"\x95\x7f" + DATA[2:], "no scheme has the number 127"),
        (b"\x95\x00\x01?" + DATA[2:], "unknown"),
        (b"\x95\x00\x0ccmac-aes-128" + DATA[2:], "does not encrypt"),
        (b"\x95\x81" + DATA[2:], "nonce of 6 bytes, not 0"),
        (b"\x95", "within the header"),
        (DATA[:3], "within the device's number"),
        (DATA[:21], "within the tag"),
        (b"\x99\x01\x01\xff" + DATA[4:], "not UTF-8"),
        (b"\x99\x01\x00" + DATA[4:], "malformed"),
        (b"\x99\x01\x81\x00x" + DATA[4:], "malformed"),
        (b"\x96\x01\x00\x11" + b"\xff" * 30, "malformed"),
        (b"\x96\x01\x00\x11\xff\xff\xff\xff\x0f" + DATA[4:], "within the associated data"),
        (compact_record(COMPACT._replace(device="x" * 257)), "1 to 256 characters"),
        (compact_record(Record("1", "zae-skinny-64-192", b"", bytes(12), b"", bytes(16))), "without a nonce"),
        (NAMELESS, "--device"),
    ],
)
def test_a_bad_record_is_refused_alone_with_its_reason(data, reason):
    first, refusal, last = read("compact", "\n".join(each.hex() for each in (DATA, data, DATA)))
    assert (first, last, refusal.place.line) == (COMPACT, COMPACT, 2)
    assert reason in refusal.reason


def test_a_name_has_one_spelling():
    assert compact.read(compact_record(COMPACT._replace(device="Za\u0308hler"))).device == "Z\u00e4hler"


@pytest.mark.parametrize("server", ["chirpstack", "tts"])
def test_a_record_rides_in_an_uplink_event(server):
    sent = [compact_event(server, data) for data in (DATA, NAMELESS, b"foreign")]
    expected = [COMPACT._replace(time=TIME), COMPACT._replace(device=EUI.lower(), time=TIME)]
    for start, indent in [("", None), ("Events of March\n", 2), ("    1772366400,\n  ]\n}\n", 2)]:
        text = start + "".join(f"a/topic {json.dumps(each, indent=indent)}\n" for each in sent)
        items = read("compact", text, range(len(text)), Options(device="other"))
        assert (records(items), len(refusals(items))) == (expected, 1)
    reader = new_reader("compact")
    assert [*reader.message(json.dumps(sent[1]).encode()), *reader.message(DATA)] == [expected[1], COMPACT]


@pytest.mark.parametrize("server", ["chirpstack", "tts"])
def test_an_event_that_is_still_encrypted_is_refused_and_its_key_is_not_shown(server):
    notice, refusal = read("compact", json.dumps(compact_event(server, DATA, key="5e" * 16)))
    assert isinstance(notice, Notice)
    assert "still under the AppSKey" in refusal.reason
    assert "5e5e" not in notice.text + refusal.reason


def test_a_boot_message_does_not_turn_lines_into_events():
    items = read("compact", f'[00:00:00.010] <inf> "boot" {{ok}}\n{DATA.hex()}\n{{"a": 1}}\n{DATA.hex()}\n')
    assert (records(items), len(refusals(items))) == ([COMPACT] * 2, 2)


def test_a_live_line_is_read_at_once():
    assert new_reader("compact").feed(f"2026-03-01T12:00:00Z {DATA.hex()}\n".encode()) == [COMPACT._replace(time=TIME)]


def test_a_long_record_is_read_and_an_endless_line_is_not_held():
    long = COMPACT._replace(ad=bytes(262120), payload=bytes(262136))
    assert read("compact", compact_record(long).hex()) == [long]
    reader = new_reader("compact")
    tracemalloc.start()
    try:
        assert not [item for _ in range(80) for item in reader.feed(b"9" * 65536)]
        assert tracemalloc.get_traced_memory()[0] < 2 * limits.COMPACT_LINE_CHARACTERS
    finally:
        tracemalloc.stop()
    refusal, record = reader.feed(f"\n{DATA.hex()}\n".encode())
    assert ("longer than" in refusal.reason, record) == (True, COMPACT)


def test_the_command_and_python_take_a_device(tmp_path):
    (path := tmp_path / "capture.txt").write_text(f"{NAMELESS.hex()}\n{DATA.hex()}\n")
    expected = [COMPACT._replace(device="boiler"), COMPACT]
    done = transcipher("frames", path, "--from", "compact", "--device", "boiler")
    assert list(map(json.loads, done.stdout.splitlines())) == list(map(record_fields, expected))
    assert list(tc.read_frames(path, "compact", device="boiler")) == expected
    for name, device in [("compact", ""), ("lorawan", "boiler")]:
        with pytest.raises(tc.UserError, match="--device"):
            tc.read_frames(path, name, device=device)
