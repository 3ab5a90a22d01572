"""Writes the captures and key lists of the meter tutorial, and prints the true consumption of each day.

    python make.py DIRECTORY

The meters, their readings and their keys are made up. The keys come from a fixed seed, so they protect nothing.
The frames are encrypted with pyca/cryptography, and not with the code that the tutorial decrypts them with.
"""

import base64
import json
import random
import struct
import sys
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.cmac import CMAC

START = datetime.fromisoformat("2026-03-02T00:00:00+01:00")
DAYS, METERS = 3, 6
SECONDS = 2, 12 * 3600, 24 * 3600 - 8  # of a day, at which the first meter is heard


def readings(generator, lowest, highest, unit):
    """(meter, number of its message, time, register), with a use from `lowest` to `highest` in half a day."""
    registers, used = [generator.randrange(100 * lowest, 900 * highest) for _ in range(METERS)], Counter()
    for number in range(DAYS * len(SECONDS)):
        day, turn = divmod(number, len(SECONDS))
        for meter in range(METERS):
            step = generator.randrange(lowest, highest) if turn else 0
            registers[meter] += step
            used[day] += step
            yield meter, number, START + timedelta(days=day, seconds=SECONDS[turn] + meter), registers[meter]
    for day, amount in used.items():
        print(f"{START + timedelta(days=day):%Y-%m-%d} {amount / 1000} {unit}")


def with_crc(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x8408 * (crc & 1)
    return data + struct.pack("<H", crc ^ 0xFFFF)


def push(title, keys, counter, time, energy, power):
    """A data notification with the meter's clock and two registers, ciphered, in one HDLC frame."""
    clock = struct.pack(">H7BhB", *time.timetuple()[:3], time.isoweekday(), *time.timetuple()[3:6], 0, -60, 0)
    message = b"\x0f" + counter.to_bytes(4) + b"\x0c" + clock + b"\x02\x04"
    for obis, value in (("0100010800ff", energy), ("0100010700ff", power)):
        message += bytes.fromhex(f"0906{obis}06") + value.to_bytes(4)
    sealed = AESGCM(keys[0]).encrypt(title + counter.to_bytes(4), message, b"\x30" + keys[1])[:-4]
    body = b"\x30" + counter.to_bytes(4) + sealed
    information = b"\xe6\xe7\x00\xdb\x08" + title + bytes([len(body)]) + body
    header = with_crc((0xA000 + 9 + len(information)).to_bytes(2) + b"\x41\x03\x13")
    return b"\x7e" + with_crc(header + information) + b"\x7e"


def electricity(generator):
    titles = [b"XMP" + (1001 + meter).to_bytes(5) for meter in range(METERS)]
    keys = [(generator.randbytes(16), generator.randbytes(16)) for _ in titles]
    capture = ["# Six made-up electricity meters, written by make.py"]
    for meter, number, time, energy in readings(generator, 2000, 7000, "kWh"):
        frame = push(titles[meter], keys[meter], 5000 + number, time, energy, generator.randrange(80, 2500))
        capture.append(f"{time.isoformat()} {frame.hex()}")
    rows = [",".join(part.hex().upper() for part in (title, *pair)) for title, pair in zip(titles, keys, strict=True)]
    return {"dlms.txt": capture, "dlms-keys.csv": ["device,encryption_key,authentication_key", *rows]}


def uplink(address, keys, counter, message):
    """An unconfirmed LoRaWAN 1.0 uplink on port 2."""
    nonce = struct.pack("<BII", 0, address, counter)
    stream = Cipher(algorithms.AES(keys[1]), modes.ECB()).encryptor().update(b"\x01\0\0\0\0" + nonce + b"\0\x01")
    frame = struct.pack("<BIBHB", 0x40, address, 0x80, counter, 2) + bytes(map(int.__xor__, message, stream))
    mac = CMAC(algorithms.AES(keys[0]))
    mac.update(b"\x49\0\0\0\0" + nonce + bytes([0, len(frame)]) + frame)
    return frame + mac.finalize()[:4]


def water(generator):
    addresses = [0x26010001 + meter for meter in range(METERS)]
    keys = [(generator.randbytes(16), generator.randbytes(16)) for _ in addresses]
    capture, events = ["# Six made-up water meters, written by make.py"], []
    for meter, number, time, litres in readings(generator, 60, 260, "m3"):
        frame = uplink(addresses[meter], keys[meter], 700 + number, struct.pack("<BIB", 1, litres, 97 - meter))
        capture.append(f"{time.isoformat()} {base64.b64encode(frame).decode()}")
        event = {"time": time.isoformat(), "devAddr": f"{addresses[meter]:08x}", "fCnt": 700 + number, "fPort": 2}
        event |= {"data": base64.b64encode(frame[9:-4]).decode(), "joinServerContext": {"sessionKeyId": f"{meter:02x}"}}
        events.append(json.dumps(event))
    rows = [f"{at:08x},{nwk.hex()},{app.hex()}".upper() for at, (nwk, app) in zip(addresses, keys, strict=True)]
    return {
        "lorawan.txt": capture,
        "lorawan-keys.csv": ["device,nwk_s_key,app_s_key", *rows],
        "chirpstack.jsonl": events,
    }


if __name__ == "__main__":
    for name, lines in (electricity(random.Random(1)) | water(random.Random(2))).items():
        Path(sys.argv[1], name).write_text("".join(f"{line}\n" for line in lines))
