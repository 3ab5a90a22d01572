"""Seeded properties of the readers. `tests/frames/fuzz.py` searches further."""

import json
import random
import tracemalloc

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from harness.formats.frames import new_reader
from harness.formats.frames.lorawan import full_counter
from harness.support import limits
from tests.frames import invariants
from tests.frames.support import (
    apdu,
    blocks,
    dlms_record,
    event,
    hdlc,
    hdlc_frame,
    lorawan_frame,
    mbus,
    read,
    records,
    refusals,
)

seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
generators = st.integers(0, 1 << 32).map(random.Random)

CARRIERS = {
    "hdlc": hdlc,
    "mbus": mbus,
    "hdlc blocks": lambda data, size: [frame for block in blocks(data, size) for frame in hdlc(block, 100)],
    "mbus blocks": lambda data, size: [frame for block in blocks(data, size) for frame in mbus(block)],
    "bare blocks": blocks,
    "bare": lambda data, size: [data],
}


def traffic(generator, carrier):
    """Records, and the frames of each."""
    sent = [dlms_record(generator.randbytes(generator.randrange(400)), counter) for counter in range(4)]
    return sent, [CARRIERS[carrier](apdu(record), generator.randint(12, 250)) for record in sent]


def cuts(generator, data):
    return generator.choices(range(len(data)), k=generator.randrange(40))


def spelled(generator, data):
    """As hexadecimal, in one of the ways that tools write it."""
    text = generator.choice([data.hex(), data.hex(" ").upper(), data.hex(":"), ", ".join(map("0x{:02x}".format, data))])
    width = 60 if "x" in text else generator.randint(20, 90)
    lines = ["# capture", *(text[at : at + width] for at in range(0, len(text), width))]
    return generator.choice(["\n", "\r\n", "\r"]).join(lines).encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"]))


@seeded
@given(generators, st.sampled_from(list(CARRIERS)))
def test_dlms_gives_what_was_sent_in_any_spelling_and_pieces(generator, carrier):
    sent, frames = traffic(generator, carrier)
    binary = b"".join(map(b"".join, frames))
    for data in (binary, spelled(generator, binary)):
        assert read("dlms", data, cuts(generator, data)) == sent
    reader = new_reader("dlms")
    for record, (*firsts, last) in zip(sent, frames, strict=True):
        for frame in firsts:
            assert (reader.message(generator.choice([frame, frame.hex().encode()])), reader.unfinished) == ([], True)
        assert (reader.message(last), reader.unfinished) == ([record], False)


@seeded
@given(generators, st.sampled_from(list(CARRIERS)[:4]), st.booleans())
def test_a_damaged_or_cut_frame_costs_only_its_message(generator, carrier, cut):
    sent, frames = traffic(generator, carrier)
    lost = frames[number := generator.randrange(len(sent))]
    frame = bytearray(lost[which := generator.randrange(len(lost))])
    at = generator.randrange(2, len(frame) - 1)
    frame[at] ^= generator.randint(1, 255)
    lost[which] = frame[:at] if cut else frame
    data = b"".join(map(b"".join, frames))
    items = read("dlms", data, cuts(generator, data))
    assert records(items) == sent[:number] + sent[number + 1 :]
    assert refusals(items)


@seeded
@given(generators, st.sampled_from(["chirpstack", "tts"]), st.sampled_from([None, 2]))
def test_a_cut_event_costs_only_itself(generator, server, indent):
    texts = [json.dumps(event(server, counter, key=invariants.SECRET), indent=indent) for counter in range(4)]
    lost = generator.randrange(len(texts))
    texts[lost] = texts[lost][: generator.randrange(1, len(texts[lost]))]
    data = "\n".join(texts).encode()
    items = read(server, data, cuts(generator, data))
    assert [record.nonce[5] for record in records(items)] == [counter for counter in range(4) if counter != lost]
    line = 1 + sum(text.count("\n") + 1 for text in texts[:lost])
    assert refusals(items) == [f"line {line}: the event is cut off, or is not JSON"]


@seeded
@given(st.integers(0, (1 << 32) - 1), st.integers(-32768, 32767))
def test_a_counter_near_the_reference_is_recovered(reference, step):
    counter = full_counter((reference + step) % 65536, reference)
    assert 0 <= counter < 1 << 32
    assert counter - (reference + step) in ([0] if 0 <= reference + step < 1 << 32 else [65536, -65536])


def test_any_value_in_any_field_of_an_event_gives_a_record_or_a_refusal():
    def changed(fields):
        for name, inner in fields.items():
            others = ["\ud800", "9" * 400, 1e400, -1, 10**400, None, True, [], {}, "0001-01-01T00:00:00+23:59"]
            yield from (fields | {name: other} for other in [*others, *(changed(inner) if type(inner) is dict else ())])

    for server in ("chirpstack", "tts"):
        for text in map(json.dumps, changed(event(server, key=invariants.SECRET))):
            for name in (server, "compact"):
                items = read(name, text.encode())
                assert len(records(items)) + len(refusals(items)) == 1


def test_mutated_input_never_raises_and_reads_the_same_in_pieces():
    generator, seeds = random.Random(3), invariants.seeds()
    for _ in range(2000):
        data = bytearray(generator.choice(seeds))
        for _ in range(generator.randrange(4)):
            other = generator.choice([generator.choice(seeds), generator.randbytes(8), b'{}[]"#\n\r\\0x~h'])
            at, start = generator.randrange(len(data) + 1), generator.randrange(len(other))
            data[at : at + generator.choice([0, 1, 30])] = other[start : start + generator.choice([0, 1, 2, 90])]
        invariants.check(bytes(data))


ENDLESS = {
    "a line": ("lorawan", b"4" * 50_000, b"\n" + lorawan_frame(1, 1).hex().encode()),
    "an event": ("tts", b'{"a": "' + b"x" * 50_000, b"\n" + json.dumps(event("tts")).encode()),
    "noise": ("dlms", random.Random(1).randbytes(50_000), hdlc(apdu(dlms_record(b"")))[0]),
    "a line of hexadecimal": ("dlms", b"00" * 25_000, hdlc(apdu(dlms_record(b"")))[0].hex().encode()),
    "lines of hexadecimal": ("dlms", (b"00" * 50 + b"\n") * 500, hdlc(apdu(dlms_record(b"")))[0].hex().encode()),
    "segments": ("dlms", hdlc_frame(bytes(2000), last=False) * 25, b"\0" + hdlc(apdu(dlms_record(b"")))[0]),
}


@pytest.mark.parametrize("what", ENDLESS)
def test_endless_input_is_not_held_and_reading_goes_on_after_it(what):
    name, piece, good = ENDLESS[what]
    reader, items = new_reader(name), []
    tracemalloc.start()
    try:
        for _ in range(12):
            items = reader.feed(piece)[:1] or items
            assert tracemalloc.get_traced_memory()[0] < 300_000
    finally:
        tracemalloc.stop()
    items += reader.feed(good) + reader.finish()
    assert len(records(items)) == 1
    assert refusals(items)


def test_only_so_many_messages_are_unfinished():
    reader, record = new_reader("dlms"), dlms_record(bytes(50))
    halves = [hdlc(apdu(record), 50, bytes([3, 2 * sender + 1])) for sender in range(limits.DLMS_UNFINISHED + 1)]
    assert refusals(reader.feed(b"".join(first for first, _ in halves))) == [
        "byte 0: more than 64 messages are unfinished at once"
    ]
    assert reader.feed(b"".join(second for _, second in halves[1:])) == [record] * limits.DLMS_UNFINISHED


def test_only_so_many_counters_are_remembered(monkeypatch):
    monkeypatch.setattr(limits, "LORAWAN_COUNTERS", 2)
    sent = [(1, 65535), (2, 65535), (1, 65536), (3, 0), (1, 65537), (2, 65536)]
    found = read("lorawan", "\n".join(lorawan_frame(*each).hex() for each in sent))
    assert [int.from_bytes(record.nonce[5:], "little") for record in found] == [65535, 65535, 65536, 0, 65537, 0]
