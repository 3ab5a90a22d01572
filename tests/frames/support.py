"""Makes frames, from the layouts in docs/how-to/frames.md, and drives the readers."""

import base64
import json
import re
from functools import cache
from pathlib import Path

from harness.formats.frames import Options, Refusal, new_reader
from harness.formats.frames.compact import NUMBERED
from mpc_programs.pipeline.records import Record
from tests.vectors import PUBLISHED

TITLE = bytes.fromhex("584d500000000001")


@cache
def vectors():
    """Those with an input: a few of the project's own, and the full set where it is present."""
    files = [Path(__file__).with_name("generated.jsonl"), *sorted(PUBLISHED.glob("protocols/*.jsonl"))]
    return [row for path in files for row in map(json.loads, path.read_text().splitlines()) if "input" in row]


def options_of(row):
    given = row.get("options", {})
    return Options(bytes.fromhex(given["title"]) if "title" in given else None, given.get("fcnt"))


def binary(text):
    return bytes.fromhex(re.sub("#.*", "", text))


def read(name, data, cuts=(), options=None):
    """Everything that a stream gives, which arrives cut at these positions."""
    data, reader = data.encode() if isinstance(data, str) else data, new_reader(name, options)
    cuts = sorted(cuts)
    pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
    return [item for piece in pieces for item in reader.feed(piece)] + reader.finish()


def records(items):
    return [item for item in items if isinstance(item, Record)]


def refusals(items):
    return [str(item) for item in items if isinstance(item, Refusal)]


def _length(data):
    size = len(data)
    return (bytes([size]) if size < 128 else bytes([0x81, size]) if size < 256 else b"\x82" + size.to_bytes(2)) + data


def dlms_record(payload, counter=1, title=TITLE):
    """With a made-up tag, which no reader looks at."""
    return Record(title.hex(), "dlms-aes-128", title + counter.to_bytes(4), b"\x30", payload, bytes(range(12)))


def apdu(record):
    return b"\xdb\x08" + record.nonce[:8] + _length(record.ad + record.nonce[8:] + record.payload + record.tag)


def _with_crc(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x8408 * (crc & 1)
    return data + (crc ^ 0xFFFF).to_bytes(2, "little")


def _parts(data, size):
    """(number from 0, whether it is the last, its bytes)."""
    starts = range(0, max(len(data), 1), size)
    return [(number, start == starts[-1], data[start : start + size]) for number, start in enumerate(starts)]


def hdlc_frame(information, last=True, addresses=b"\x03\x21"):
    size = 7 + len(addresses) + len(information)
    header = _with_crc((0xA000 | 0x800 * (not last) | size).to_bytes(2) + addresses + b"\x13")
    return b"\x7e" + _with_crc(header + information) + b"\x7e"


def hdlc(data, size=2000, addresses=b"\x03\x21"):
    return [hdlc_frame(part, last, addresses) for _, last, part in _parts(b"\xe6\xe7\x00" + data, size)]


def mbus_frame(body):
    return bytes([0x68, len(body) % 256, len(body) % 256, 0x68, *body, sum(body) % 256, 0x16])


def mbus(data, size=250):
    return [mbus_frame(bytes([0x53, 0xFF, n % 16 | 16 * last, 1, 0x67]) + part) for n, last, part in _parts(data, size)]


def blocks(data, size):
    return [
        bytes([0xE0, 0x80 * last]) + (number + 1).to_bytes(2) + bytes(2) + _length(part)
        for number, last, part in _parts(data, size)
    ]


def lorawan_frame(address, counter, payload=b"reading"):
    header = b"\x40" + address.to_bytes(4, "little") + b"\x80" + (counter % 65536).to_bytes(2, "little")
    return header + b"\x01" + payload + b"MIC!"


def event(server, counter=5, payload=b"reading", key=None, encrypted=True, time="2026-03-01T12:00:00.123456789Z"):
    """An uplink of device 26011bda, with the AppSKey in the clear if one is given."""
    data = base64.b64encode(payload).decode()
    if server == "chirpstack":
        marker = {"appSKey": {"aesKey": key} if key else {"kekLabel": "kek", "aesKey": "d3JhcHBlZA=="}}
        fields = {"devAddr": "26011bda", "fCnt": counter, "fPort": 2, "data": data}
        return {"time": time, **fields, "rxInfo": [{"rssi": -71}], "joinServerContext": marker if encrypted else None}
    marker = {"key": key} if key else {"kek_label": "kek", "encrypted_key": "d3JhcHBlZA=="}
    marker = marker if encrypted else None
    uplink = {"f_cnt": counter, "f_port": 2, "frm_payload": data, "rx_metadata": [{"rssi": -71}], "app_s_key": marker}
    return {"end_device_ids": {"dev_addr": "26011BDA"}, "received_at": time, "uplink_message": uplink}


def _leb128(size):
    return bytes([size]) if size < 128 else bytes([size % 128 + 128]) + _leb128(size // 128)


def compact_record(record):
    """From the layout in docs/how-to/compact.md. The device may be None."""
    number = NUMBERED.index(record.scheme) + 1 if record.scheme in NUMBERED else 0
    scheme = b"" if number else _leb128(len(record.scheme)) + record.scheme.encode()
    if record.device is None:
        device_form, device = 0, b""
    elif re.fullmatch("0|[1-9][0-9]*", record.device) and int(record.device) < 65536:
        device_form, device = 1, int(record.device).to_bytes(2)
    else:
        device_form, device = 2, _leb128(len(record.device.encode())) + record.device.encode()
    ad_form, size = {0: (0, b""), 4: (1, b"")}.get(len(record.ad), (2, _leb128(len(record.ad))))
    start = bytes([0x90 + 4 * device_form + ad_form, number + 128 * (not record.nonce)])
    return start + scheme + device + size + b"".join(record.data)
