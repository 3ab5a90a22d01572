"""What becomes of an incoming message, and the batches that records form."""

import hashlib
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["malformed", "oversized", "unknown_device", "misfit", "wrong_tag", "nonce_used"]

KEY_TAG_BYTES = 12  # at the start of a slot
EXCERPT_BYTES = 4096


class Entry(NamedTuple):
    """A record that passed every check on public data."""

    body: bytes  # one line of JSON, in the one spelling that all parties give this record
    slot: bytes  # stands for its device's key and its nonce; a slot is counted once
    group: str  # of the analysis


class Refusal(NamedTuple):
    kind: Kind
    reason: str
    excerpt: bytes


class Batch(NamedTuple):
    number: int  # from 1
    digest: bytes  # of the ledger, the batch before, the terms and the entries
    entries: Sequence[Entry]


def digest_of(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(len(part).to_bytes(8) + part for part in parts)).digest()
