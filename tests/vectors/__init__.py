"""Loads the project's own vectors, and the published ones where they are present."""

import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path

OWN = Path(__file__).parent
PUBLISHED = Path(os.environ.get("TRANSCIPHER_PUBLISHED_VECTORS", OWN.parents[2] / "shared" / "vectors"))

# The rows of the table whose vectors are those of tests/protocols. They have no C.
DEPLOYED = ("aes-256-gcm", "dlms-aes-128", "dlms-aes-256", "dlms-aes-128-ctr", "lorawan-1.0", "lorawan-payload")


@dataclass(frozen=True)
class Vector:
    key: bytes
    nonce: bytes
    ad: bytes
    message: bytes
    ciphertext: bytes
    tag: bytes
    valid: bool
    origin: str


@functools.cache
def _rows():
    files = [*OWN.glob("*.jsonl"), *PUBLISHED.glob("published/*.jsonl"), *PUBLISHED.glob("macs/published-*.jsonl")]
    return [
        {**json.loads(line), "origin": f"{path.parent.name}.{path.name}:{number}"}
        for path in sorted(files)
        for number, line in enumerate(path.read_text().splitlines(), 1)
    ]


def for_scheme(name, file=""):
    """Every vector of an AEAD or a MAC, or those of one file, without the limit cases."""
    fields = ("key", "nonce", "ad", "message", "ciphertext", "tag")
    return [
        Vector(*(bytes.fromhex(row.get(field, "")) for field in fields), row.get("valid", True), row["origin"])
        for row in _rows()
        if name in (row.get("scheme"), row.get("also")) and "message_length" not in row and file in row["origin"]
    ]


def for_cipher(name):
    """Single cipher calls, as dictionaries of bytes."""
    fields = ("key", "tweak", "tweakey", "input", "output", "leg0", "leg1")
    return [
        {field: bytes.fromhex(row[field]) for field in fields if field in row}
        for row in _rows()
        if row.get("cipher") == name
    ]


def limit_cases():
    """The longest inputs, as in limits.jsonl. `pattern` gives their data."""
    return [row for row in _rows() if "message_length" in row]


def pattern(length):
    return (bytes(range(251)) * (length // 251 + 1))[:length]
