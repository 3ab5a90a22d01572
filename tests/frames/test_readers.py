"""What the readers do beyond the vectors: places, times, keys in events, and single messages."""

import base64
import json

import pytest

from harness.formats.frames import FORMATS, Notice, Options, new_reader
from harness.support import limits
from tests.frames.invariants import SECRET
from tests.frames.support import apdu, dlms_record, event, hdlc, lorawan_frame, read, records, refusals

NOON = 1772366400  # 2026-03-01T12:00:00Z
RECORD = dlms_record(bytes(range(60)))
(FRAME,) = hdlc(apdu(RECORD))


def test_a_refusal_has_its_line_and_byte():
    damaged = FRAME[:40] + b"\xff" + FRAME[41:]
    reason, size = "an HDLC frame has a wrong checksum", len(FRAME)
    frames = [FRAME, damaged, damaged, FRAME]
    assert refusals(read("dlms", b"".join(frames))) == [f"byte {size}: {reason}", f"byte {2 * size}: {reason}"]
    text = "# one\n\n" + "\n".join(frame.hex() for frame in frames)
    assert refusals(read("dlms", text)) == [f"line 4, byte {size}: {reason}", f"line 5, byte {2 * size}: {reason}"]


@pytest.mark.parametrize("good", [FRAME.hex(), apdu(RECORD).hex()], ids=["framed", "bare"])
def test_a_line_that_is_not_hexadecimal_costs_only_itself(good):
    items = read("dlms", f"Capture of Zähler 1\n{good}\n{good[:30]}?{good[31:]}\n{good} # fine\n".encode("cp1252"))
    assert records(items) == [RECORD] * 2
    assert refusals(items) == [f"line {line}: the line is not hexadecimal" for line in (1, 3)]


def test_a_comment_may_hold_anything():
    assert read("dlms", b"# \x1b[1mZ\xe4hler\x00\n" + FRAME.hex().encode()) == [RECORD]


def test_a_line_cut_inside_a_byte_does_not_shift_the_rest():
    items = read("dlms", f"{FRAME.hex()[:31]}\n{FRAME.hex()}\n")
    assert (records(items), refusals(items)) == ([RECORD], ["line 1: the line ends in the middle of a byte"])


def test_no_apdu_is_taken_from_inside_a_frame():
    assert records(read("dlms", apdu(dlms_record(b"inside")) + FRAME[-3:] + FRAME)) == [RECORD]
    assert records(read("dlms", FRAME[1:])) == []


def test_a_start_that_looks_like_a_long_apdu_does_not_hold_frames_back():
    reader = new_reader("dlms")
    assert reader.feed(b"\xcc\x82\xff\xff\x00") == []
    assert records(reader.feed(FRAME)) == [RECORD]


@pytest.mark.parametrize(
    ("name", "line"),
    [("dlms", FRAME.hex()), ("lorawan", lorawan_frame(1, 1).hex()), ("bthome", "02:00:00:00:00:01 41" + "00" * 9)],
    ids=["dlms", "lorawan", "bthome"],
)
def test_a_line_may_start_with_its_time(name, line):
    starts = ["2026-03-01T12:00:00Z ", "", "2026-03-01T13:00:01+0100\t", "2026-03-01 12:00:02.5+00:00,"]
    data = "".join(f"{start}{line}\n" for start in [*starts, "2026-03-01 12:00:00 "]).encode()
    for cuts in ((), range(len(data))):
        items = read(name, data, cuts)
        assert [record.time for record in records(items)] == [NOON, None, NOON + 1, NOON + 2]
        assert refusals(items) == ["line 5: the line's time must be RFC 3339 with a zone, such as 2026-03-01T12:00:00Z"]


@pytest.mark.parametrize("server", ["chirpstack", "tts"])
def test_events_give_their_time_and_never_their_key(server):
    good = json.dumps(event(server, key=SECRET))
    misplaced = [good.replace(f'"{value}"', f'"{SECRET}"') for value in ("26011bda", "26011BDA")]
    lines = [good, good.replace(SECRET, f'{SECRET}"'), good.replace(": 5", f': "{SECRET}"'), *misplaced]
    items = read(server, "\n".join([*lines, json.dumps(event(server, time="soon"))]))
    assert [record.time for record in records(items)] == [NOON, NOON, None]
    assert len(refusals(items)) == 3
    assert sum(isinstance(item, Notice) for item in items) == 1
    assert SECRET[:6] not in repr(items)
    assert not any(isinstance(item, Notice) for item in read(server, json.dumps(event(server))))


def test_a_counter_may_be_spelled_as_protobuf_allows():
    items = read("tts", "\n".join(json.dumps(event("tts", counter)) for counter in (5, "5", 5.0, 5.5, True, 1 << 32)))
    assert items[:3] == items[:1] * 3
    assert refusals(items) == [
        f"line {line}: uplink_message.f_cnt must be a whole number from 0 to 4294967295" for line in (4, 5, 6)
    ]


def test_events_may_be_in_an_array_and_input_without_any_is_refused():
    assert len(records(read("tts", json.dumps([event("tts")] * 3, indent=2)))) == 3
    assert read("tts", "# {}\n[]\n") == []
    assert refusals(new_reader("chirpstack").message(b"\n$3100f1cf\x12\x06\x08")) == [
        "line 2: there is no JSON object; the server must send JSON, and not Protobuf"
    ]


@pytest.mark.parametrize("frame", [lorawan_frame(0x26011BDA, 7), b"@abcd@efghijklmn"], ids=["any", "printable"])
def test_a_lorawan_message_is_binary_hexadecimal_or_base64(frame):
    reader = new_reader("lorawan")
    (record,) = reader.message(frame)
    assert record.ad + record.payload + record.tag == frame
    for text in (frame.hex(" ").encode() + b"\r\n", base64.b64encode(frame), base64.b64encode(frame).rstrip(b"=")):
        assert reader.message(text) == [record]


def test_with_a_reference_no_frame_moves_a_counter():
    known = {("00000001", 0): 200_000}
    reader = new_reader("lorawan", Options(reference=lambda *sender: known.get(sender)))
    sent = [(1, 230_000), (1, 170_000), (2, 65_535), (2, 3)]
    found = [reader.message(lorawan_frame(*each))[0] for each in sent]
    assert [int.from_bytes(record.nonce[5:], "little") for record in found] == [counter for _, counter in sent]


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_message_gives_nothing_and_a_huge_one_is_refused(name):
    reader = new_reader(name)
    assert reader.message(b"") == []
    assert "longer than" in reader.message(bytes(limits.FRAME_MESSAGE_BYTES + 1))[0].reason


def test_one_message_gives_only_a_few_refusals_but_all_its_records():
    items = new_reader("lorawan").message(b"?\n" * 500 + lorawan_frame(1, 1).hex().encode())
    assert (len(refusals(items)), len(records(items))) == (10, 1)


def test_finishing_gives_up_an_unfinished_message():
    reader = new_reader("dlms")
    assert reader.message(hdlc(apdu(RECORD), 50)[0]) == []
    assert refusals(reader.finish()) == ["byte 0: the message that starts here lacks a segment"]
    assert (reader.unfinished, reader.message(FRAME)) == (False, [RECORD])
