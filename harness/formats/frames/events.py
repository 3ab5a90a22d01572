"""The uplink events of LoRaWAN network servers. An event may hold a key, so nothing of it is ever quoted."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec

from harness.formats.frames import lorawan
from harness.formats.frames.objects import Objects
from harness.formats.frames.reader import Item, Notice, Place, Reader, Refusal, attempt
from harness.formats.frames.text import Decoder, from_base64
from harness.formats.jsonl import Fields
from harness.formats.records import unix_time
from mpc_programs.pipeline.records import Record

_KEY_SEEN = Notice(
    "an event holds a device's AppSKey in the clear, so the network server, and whoever has these events, "
    "can read that device's data; the key was not copied"
)


class Server(NamedTuple):
    """Where its events have each field, with dots between the names on the way."""

    address: str
    eui: str
    counter: str
    port: str
    payload: str
    time: str
    marker: str  # an object, if the payload is still encrypted
    key: str
    key_label: str | None = None  # of the key that wraps that one, if any does


CHIRPSTACK = Server(
    address="devAddr",
    eui="deviceInfo.devEui",
    counter="fCnt",
    port="fPort",
    payload="data",
    time="time",
    marker="joinServerContext",
    key="joinServerContext.appSKey.aesKey",
    key_label="joinServerContext.appSKey.kekLabel",
)
TTS = Server(
    address="end_device_ids.dev_addr",
    eui="end_device_ids.dev_eui",
    counter="uplink_message.f_cnt",
    port="uplink_message.f_port",
    payload="uplink_message.frm_payload",
    time="received_at",
    marker="uplink_message.app_s_key",
    key="uplink_message.app_s_key.key",
)


class Uplink(NamedTuple):
    address: str | None  # DevAddr, in lower-case hexadecimal
    eui: str | None  # DevEUI, likewise
    counter: int
    port: int
    payload: bytes
    encrypted: bool  # whether the payload is still under the AppSKey


def _field(event: object, path: str) -> object:
    for name in path.split("."):
        event = event.get(name) if isinstance(event, dict) else None
    return event


def _identifier(event: Fields, path: str, digits: int) -> str | None:
    value = _field(event, path)
    return value.lower() if isinstance(value, str) and re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", value) else None


def _number(event: Fields, path: str, lowest: int, highest: int) -> int:
    """Protobuf's JSON leaves out a zero, and allows a number in quotes."""
    value = _field(event, path)
    with suppress(msgspec.ValidationError):
        if lowest <= (number := 0 if value is None else msgspec.convert(value, int, strict=False)) <= highest:
            return number
    raise ValueError(f"{path} must be a whole number from {lowest} to {highest}")


def _uplink(event: Fields, server: Server) -> Uplink:
    if not (written := _field(event, server.payload)):
        raise ValueError(f"not an uplink with a payload, or from another kind of server: it has no {server.payload}")
    try:
        payload = from_base64(written) if isinstance(written, str) else b""
    except ValueError:
        payload = b""
    if not 0 < len(payload) <= lorawan.LONGEST:
        raise ValueError(f"{server.payload} must be 1 to {lorawan.LONGEST} bytes in base64")
    names = _identifier(event, server.address, 8), _identifier(event, server.eui, 16)
    numbers = _number(event, server.counter, 0, (1 << 32) - 1), _number(event, server.port, 1, 255)
    return Uplink(*names, *numbers, payload, isinstance(_field(event, server.marker), dict))


def _holds_the_key(event: Fields, server: Server) -> bool:
    return bool(_field(event, server.key)) and not (server.key_label and _field(event, server.key_label))


def payload_record(uplink: Uplink) -> Record:
    """The payload as LoRaWAN itself encrypted it. The server has checked and dropped the tag."""
    if not uplink.encrypted:
        raise ValueError(
            "the server has already decrypted the payload; make it skip payload crypto, or read the gateways' frames"
        )
    if uplink.address is None:
        raise ValueError("the event has no DevAddr of 8 hexadecimal digits")
    nonce = lorawan.nonce(lorawan.UP, int(uplink.address, 16), uplink.counter)
    return Record(uplink.address, "lorawan-payload", nonce, b"", uplink.payload)


class EventReader(Reader):
    """`convert` makes the record of an uplink, or raises ValueError. The event's time is added to it.

    Without a `server`, each event's own fields tell which sent it.
    """

    def __init__(self, server: Server | None, convert: Callable[[Uplink], Record] = payload_record) -> None:
        self._server, self._convert = server, convert
        self._decoder, self._objects = Decoder(), Objects()
        self._key_seen = False

    def _record(self, event: Fields, server: Server) -> Record:
        return self._convert(_uplink(event, server))

    def _read(self, piece: bytes, final: bool) -> list[Item]:
        items: list[Item] = []
        for line, event in self._objects.feed(self._decoder.decode(piece, final), final):
            if isinstance(event, str):
                item: Item = Refusal(Place(line), event)
            else:
                server = self._server or (TTS if "end_device_ids" in event else CHIRPSTACK)
                if not self._key_seen and _holds_the_key(event, server):
                    self._key_seen = True
                    items.append(_KEY_SEEN)
                item = attempt(Place(line), partial(self._record, event, server), unix_time(_field(event, server.time)))
            if isinstance(item, Record) or not self._objects.in_a_broken_one:
                items.append(item)
        return items

    def feed(self, piece: bytes) -> list[Item]:
        return self._read(piece, final=False)

    def finish(self) -> list[Item]:
        items = self._read(b"", final=True)
        self._decoder, self._objects = Decoder(), Objects()
        return items
