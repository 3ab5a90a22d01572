"""What holds for every reader on any input. The fuzzer and the property tests both use it.

An input is three bytes that choose the format, the way of reading and the size of the pieces, and then the data.
"""

import json

from harness.formats.frames import FORMATS, Notice, Options, Refusal, new_reader
from harness.formats.records import check_lengths
from mpc_programs.pipeline.records import Record
from tests.frames.support import (
    TITLE,
    apdu,
    binary,
    blocks,
    compact_record,
    dlms_record,
    event,
    hdlc_frame,
    mbus_frame,
    read,
    records,
    vectors,
)

NAMES = list(FORMATS)
SECRET = "5ec2e75ec2e75ec2e75ec2e75ec2e7ff"  # the key in the seeds' events
COMPACT = bytes.fromhex("950100118000000000016b49d200edfa30978df33f7f7cb7528a")

_SEPARATOR = b"\xff\xfe\xfd"
_STREAM, _MESSAGES, _SEALED = range(3)
_OPTIONS = {"dlms": Options(TITLE), "lorawan": Options(fcnt=(1 << 32) - 9), "compact": Options(device="meter")}


def _sealed(part):
    """In a frame with right checksums, which mutation alone would hardly ever get past."""
    if not part or part[0] & 1:
        return mbus_frame(part[1:256])
    return hdlc_frame(part[1:2000], not part[0] & 2, bytes([3, part[0] >> 4 | 1]))


def _check_item(item):
    if isinstance(item, Record):
        check_lengths(item)  # the scheme takes it
        assert item.device
        assert item.time is None or 0 <= item.time < 1 << 32
        return
    assert isinstance(item, Refusal | Notice)
    text = item.text if isinstance(item, Notice) else item.reason
    assert text.isascii() and text.isprintable() and 0 < len(text) < 250
    assert SECRET[:6] not in text
    assert isinstance(item, Notice) or str(item.place)


def check(data):
    if len(data) < 3:
        return
    name, way, size, data = NAMES[data[0] % len(NAMES)], data[1] % 3, 1 + data[2], data[3:]
    options = _OPTIONS.get(name) if size % 2 else None
    if way == _MESSAGES:
        reader = new_reader(name, options)
        items = [item for message in data.split(_SEPARATOR) for item in reader.message(message)]
        items += reader.finish()
        assert not reader.unfinished
    else:
        if way == _SEALED and name == "dlms":
            data = b"".join(map(_sealed, data.split(_SEPARATOR)))
        items = read(name, data, options=options)
        size = max(size, len(data) // 40)
        in_pieces = read(name, data, range(size, len(data), size), options)
        if name != "dlms" or way == _SEALED:  # else what arrives first decides between text and binary, bare and framed
            assert records(in_pieces) == records(items)
        items += in_pieces
    for item in items:
        _check_item(item)


def seeds():
    inputs = [(row["format"], row["input"].encode()) for row in vectors()]
    inputs += [(name, binary(text.decode())) for name, text in inputs if name == "dlms"]
    carried = [json.dumps(event(name, payload=COMPACT, encrypted=False)) for name in ("chirpstack", "tts")]
    inputs += [("compact", data) for data in (COMPACT, COMPACT.hex().encode(), *map(str.encode, carried))] * 2
    for scheme, nonce in [("zae-skinny-64-192", 0), ("ctr-ppmac-mimc-128", 15), ("aes-256-ccm-n13-t16", 13)]:
        data = compact_record(Record("Zähler", scheme, bytes(nonce), b"1", bytes(17), bytes(16)))
        inputs += [("compact", data), ("compact", data.hex().encode())] * 2
    inputs += [(name, b"2026-03-01T12:00:00+01:00 " + text) for name, text in inputs[::9] if text.isascii()]
    inputs += [(name, text.decode().encode("utf-16")) for name, text in inputs[::19] if text.isascii()]
    inputs += [(name, json.dumps(event(name, key=SECRET), indent=1).encode()) for name in ("chirpstack", "tts")] * 2
    found = [bytes([NAMES.index(name), number % 2, number % 256]) + data for number, (name, data) in enumerate(inputs)]
    parts = blocks(apdu(dlms_record(bytes(30))), 25)
    for starts in ([b"\x00"] * 3, [b"\x02", b"\x02", b"\x00"], [b"\x01\x53\xff\x10\x01\x67"] * 3):
        data = _SEPARATOR.join(start + part for start, part in zip(starts, parts, strict=True))
        found.append(bytes([NAMES.index("dlms"), _SEALED, 7]) + data)
    return found
