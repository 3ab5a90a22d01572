"""Tells two definitions of a scheme apart that have the same name."""

import hashlib
from contextlib import suppress

from mpc_programs.circuit import Target
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme


def fingerprint(scheme: Scheme, message_bytes: int, target: Target) -> str:
    """A hash of its table row, of some records and of the gates that check them. It holds no secret."""
    messages = []
    for ad in (b"", b"time"):
        with suppress(ValueError):
            scheme.check_lengths(scheme.nonce_bytes, len(ad), message_bytes)
            messages.append(Record("", scheme.name, bytes(range(scheme.nonce_bytes)), ad, b"m" * message_bytes))
    records = clear.protect(messages, {"": clear.sample_key(scheme)})
    row = {name: value for name, value in vars(scheme).items() if name != "mode"}
    gates = build_decryption(records, target, "plaintext")[0].digest if records else b""
    return hashlib.sha256(repr((row, records, gates)).encode()).hexdigest()
