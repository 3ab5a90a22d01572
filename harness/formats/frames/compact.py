"""The compact record that the C library writes. docs/how-to/compact.md defines it byte by byte."""

import re
from functools import partial

from harness.formats.fields import device_name
from harness.formats.frames.events import EventReader, Uplink
from harness.formats.frames.reader import Item, Options, Reader
from harness.formats.frames.text import Decoder, LineReader, from_hex_or_base64, split_time
from harness.support import limits
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

VERSION = 1
NUMBERED = (  # from 1, for good, as in device_firmware/src/compact.c: only append
    "umbreon-forkskinny-64-192",
    "umbreon-forkskinny-128-256",
    "umbreon-aes-128",
    "jolteon-forkskinny-64-192",
    "jolteon-forkskinny-128-256",
    "jolteon-aes-128",
    "espeon-forkskinny-128-256",
    "espeon-forkskinny-128-384",
    "espeon-aes-128",
    "ctr-pmac-skinny-128-256",
    "ctr-htmac-skinny-128-256",
    "ctr-ppmac-mimc-128",
    "ctr-htmac-mimc-128",
    "aes-128-gcm",
    "aes-128-gcm-siv",
    "ascon-aead128",
    "zae-skinny-64-192",
    "zae-skinny-128-256",
    "zae-skinny-128-384",
    "zae-deoxys-bc-256",
    "zae-deoxys-bc-384",
    "sonicae-forkskinny-64-192",
    "sonicae-forkskinny-128-256",
)

_DEVICE_ABSENT, _DEVICE_NUMBER, _DEVICE_NAME = range(3)
_AD_ABSENT, _AD_TIME, _AD_SIZED = range(3)
_RESERVED = 3
_NO_NONCE = 0x80
_TIME_BYTES = 4
_LENGTH_BYTES = 5

_CLUE_BYTES = 4096
_LEAST_BYTES = 12  # a line with fewer could be a word or a number
_COMMENT = re.compile(r"^[^\S\n]*#.*", re.MULTILINE)
_OBJECT = re.compile(r'\{\s*"')


class _Fields:
    """Takes a record apart from its front."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def take(self, size: int, what: str) -> bytes:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise ValueError(f"the compact record is cut: its {len(self._data)} bytes end within the {what}")
        return self._data[start : self._at]

    def length(self, what: str) -> int:
        value = 0
        for place in range(_LENGTH_BYTES):
            (byte,) = self.take(1, f"length of the {what}")
            value |= (byte & 0x7F) << 7 * place
            if byte == 0:
                break
            if byte < 0x80:
                return value
        raise ValueError(f"the length of the {what} is malformed")

    def text(self, what: str) -> str:
        try:
            return self.take(self.length(what), what).decode()
        except UnicodeDecodeError:
            raise ValueError(f"the {what} is not UTF-8") from None

    def all_but(self, size: int) -> bytes:
        return self.take(max(0, len(self._data) - self._at - size), "ciphertext")


def _forms(first: int) -> tuple[int, int]:
    """Of the device and of the associated data."""
    if first >> 6 != 0b10:
        raise ValueError(f"this is not a compact record: none starts with the byte {first:02x}")
    if (version := first >> 4 & 3) != VERSION:
        raise ValueError(f"the compact record has version {version}, and this release reads version {VERSION}")
    forms = first >> 2 & 3, first & 3
    if _RESERVED in forms:
        raise ValueError(f"the compact record's first byte, {first:02x}, names a form that is reserved")
    return forms


def _scheme(number: int, fields: _Fields) -> Scheme:
    if number > len(NUMBERED):
        raise ValueError(f"no scheme has the number {number} in this release")
    name = NUMBERED[number - 1] if number else fields.text("scheme's name")
    if name not in SCHEMES or SCHEMES[name].kind != "aead":
        raise ValueError("the compact record names a scheme that is unknown, or that does not encrypt")
    return SCHEMES[name]


def _device(form: int, fields: _Fields, sender: str | None) -> str:
    if form == _DEVICE_NUMBER:
        return str(int.from_bytes(fields.take(2, "device's number")))
    if form == _DEVICE_NAME:
        return device_name(fields.text("device's name"))
    if sender is None:
        raise ValueError("the compact record does not name its device, and neither a DevEUI nor --device does")
    return device_name(sender)


def read(data: bytes, sender: str | None = None) -> Record:
    """`sender` is the device, unless the record names one. Raises ValueError with the reason for a bad record."""
    fields = _Fields(data)
    device_form, ad_form = _forms(*fields.take(1, "header"))
    (second,) = fields.take(1, "header")
    scheme = _scheme(second & ~_NO_NONCE, fields)
    device = _device(device_form, fields, sender)
    ad_size = fields.length("associated data") if ad_form == _AD_SIZED else _TIME_BYTES * (ad_form == _AD_TIME)
    nonce = fields.take(0 if second & _NO_NONCE else scheme.nonce_bytes, "nonce")
    ad = fields.take(ad_size, "associated data")
    ciphertext, tag = fields.all_but(scheme.tag_bytes), fields.take(scheme.tag_bytes, "tag")
    scheme.check_record(nonce, ad, ciphertext, tag)
    # An optional nonce is authenticated as the front of the associated data, so a header could call it that.
    if not nonce and 0 < scheme.nonce_bytes <= ad_size:
        raise ValueError(f"without a nonce, {scheme.name} has under {scheme.nonce_bytes} bytes of associated data")
    return Record(device, scheme.name, nonce, ad, ciphertext, tag)


def _in_uplink(uplink: Uplink, sender: str | None) -> Record:
    if uplink.encrypted:
        raise ValueError("the payload is still under the AppSKey; for a compact record, the server must decrypt it")
    return read(uplink.payload, uplink.eui or sender)


def _holds_bytes(line: str) -> bool:
    try:
        return len(line) > _LEAST_BYTES and len(from_hex_or_base64(split_time(line)[1].strip())) >= _LEAST_BYTES
    except ValueError:
        return False


class CompactReader(Reader):
    """Records on lines or as binary messages, or else uplink events: whichever comes first."""

    def __init__(self, options: Options) -> None:
        self._lines = LineReader.of_bytes(partial(read, sender=options.device), limits.COMPACT_LINE_CHARACTERS)
        self._events = EventReader(None, partial(_in_uplink, sender=options.device))
        self._start = b""
        self._chosen: Reader | None = None

    def _choice(self, start: bytes) -> Reader | None:
        text = _COMMENT.sub("", Decoder().decode(start[:_CLUE_BYTES]))
        before, *objects = _OBJECT.split(text, maxsplit=1)
        if any(map(_holds_bytes, before.split("\n")[:-1])):
            return self._lines
        return self._events if objects else self._lines if len(start) >= _CLUE_BYTES else None

    def feed(self, piece: bytes) -> list[Item]:
        if self._chosen is None:
            piece = self._start + piece
            self._chosen = self._choice(piece)
            self._start = b"" if self._chosen else piece
        return self._chosen.feed(piece) if self._chosen else []

    def finish(self) -> list[Item]:
        reader, start = self._chosen or self._lines, self._start
        self._chosen, self._start = None, b""
        return reader.feed(start) + reader.finish()

    def _message(self, data: bytes) -> list[Item]:
        is_binary = b"\x80" <= data[:1] < b"\xc0"  # no text starts like that
        return (self._lines if is_binary else self._choice(data) or self._lines).message(data)
