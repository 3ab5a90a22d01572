"""The vectors of deployed protocols: some of the project's own, and the full set where it is present."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mpc_programs.pipeline.records import Record
from tests.vectors import PUBLISHED
from transcipher import Keys


class Case(NamedTuple):
    key: bytes
    record: Record
    message: bytes | None  # if it is valid


@cache
def cases():
    """Each has a device of its own. A frame vector counts by the fields of its record."""
    found = []
    for path in [Path(__file__).with_name("generated.jsonl"), *sorted(PUBLISHED.glob("protocols/*.jsonl"))]:
        for number, row in enumerate(map(json.loads, path.read_text().splitlines()), 1):
            if "key" in row:
                key, message, *data = (
                    bytes.fromhex(row[name]) for name in ("key", "message", "nonce", "ad", "ciphertext", "tag")
                )
                record = Record(f"{path.name}:{number}", row["scheme"], *data)
                found.append(Case(key, record, message if row.get("valid", True) else None))
    return found


def keys_of(chosen):
    keys = Keys()
    for key, record, _ in chosen:
        keys.add(record.device, record.scheme, key, allow_insecure=True)
    return keys
