"""What becomes of an incoming message: an entry of the queue, or a refusal."""

import hashlib
import re
from typing import Annotated, Literal, NamedTuple, TypeAlias

import msgspec

from mpc_programs.pipeline.records import Record

Kind: TypeAlias = Literal[
    "malformed",
    "oversized",
    "unknown_device",
    "misfit",
    "ahead",
    "expired",
    "wrong_tag",
    "guessing",
    "nonce_used",
    "order",
]

KEY_TAG_BYTES = 12  # at the start of a slot
EXCERPT_BYTES, REASON_CHARACTERS = 4096, 500
UNREAD, ORDER = b"", b"order"  # the slots of entries that are not yet looked at, and of orders

_KEY_LIKE = re.compile(rb"[\w+/\\-]{22,}|(?:(?:0x)?[0-9a-f]{1,2}[ :,]+){15}\w+", re.IGNORECASE)


class Entry(NamedTuple):
    """A record that passed every check on public data."""

    body: bytes  # one line of JSON, in the one spelling that all parties give this record
    slot: bytes  # stands for its device's key and its nonce; a slot is counted once
    mark: bytes  # a hash of the slot and of all that the tag covers
    time: int | None = None  # in its associated data


class Refusal(NamedTuple):
    kind: Kind
    reason: str
    excerpt: bytes


def digest_of(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(len(part).to_bytes(8) + part for part in parts)).digest()


def mark_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def as_it_is(message: bytes, slot: bytes) -> Entry:
    """An order, or a message that is not yet read. Neither can have the mark of the other, or of a record."""
    return Entry(message, slot, mark_of(b"(%s)%s" % (slot, message)))


def order_mark(body: bytes) -> bytes:
    return as_it_is(body, ORDER).mark


class _Body(msgspec.Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    device: str
    scheme: str
    nonce: str
    ad: str
    ciphertext: str
    tag: str
    time: Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)] | None = None


_decode = msgspec.json.Decoder(_Body).decode


def body_of(record: Record) -> bytes:
    device, scheme, nonce, ad, payload, tag, time = record
    return msgspec.json.encode(_Body(device, scheme, nonce.hex(), ad.hex(), payload.hex(), tag.hex(), time))


def record_of(body: bytes) -> Record:
    line, unhex = _decode(body), bytes.fromhex
    return Record(
        line.device, line.scheme, unhex(line.nonce), unhex(line.ad), unhex(line.ciphertext), unhex(line.tag), line.time
    )


def excerpt_of(message: bytes) -> bytes:
    """A message that is no record may be a key file or a network server's event that went astray."""
    try:
        record_of(excerpt := message[:EXCERPT_BYTES])
    except (msgspec.DecodeError, ValueError):
        return _KEY_LIKE.sub(b"...", excerpt)
    return excerpt
