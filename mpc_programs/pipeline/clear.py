"""Every scheme evaluated on the host, with whole keys. This is not constant-time; the C library is."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Strings
from mpc_programs.pipeline.records import Batch, Group, Record, grouped
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES


def _keys(group: Group, keys: Mapping[str, bytes]) -> Keys:
    devices, index = group.device_numbers
    for device in devices:
        group.scheme.check_key(keys[device])
    return Keys([Strings([keys[device] for device in devices]).head(group.scheme.key_bytes)], index)


def _check_message(message: Record) -> None:
    SCHEMES[message.scheme].check_message(message.nonce, message.ad, len(message.payload))


def protect_batch(messages: Batch, keys: Mapping[str, bytes]) -> Batch:
    """Encrypt or tag messages, whose keys are given by device. Raises ValueError if a scheme refuses one."""
    if reasons := messages.refusals(_check_message):
        raise ValueError(reasons[min(reasons)])
    positions, payloads, tags = [np.empty(0, np.int64)], [], []
    for group in grouped(messages):
        ciphertext, tag = group.protect(_keys(group, keys))
        positions.append(group.positions)
        payloads.append((ciphertext or group.payload).collected())
        tags.append(Strings.of_rows(tag.to_bytes()))
    order = np.argsort(np.concatenate(positions), kind="stable")
    return replace(messages, payload=Strings.chained(payloads).select(order), tag=Strings.chained(tags).select(order))


def protect(messages: Sequence[Record], keys: Mapping[str, bytes]) -> list[Record]:
    """`protect_batch`, for a list."""
    return list(protect_batch(Batch.of(messages), keys))


def check(records: Sequence[Record], keys: Mapping[str, bytes]) -> list[bytes | None]:
    """Each record's message, or None if its tag is wrong. Raises ValueError if one is malformed."""
    for record in records:
        SCHEMES[record.scheme].check_record(*record.data)
    results: list[bytes | None] = [None] * len(records)
    for group in grouped(records):
        message, verdict = group.check(_keys(group, keys))
        outcomes = zip(
            group.positions.tolist(), (message or group.payload).strings(), verdict.to_flags()[0], strict=True
        )
        for position, text, valid in outcomes:
            results[position] = text if valid else None
    return results


def sample_key(scheme: Scheme) -> bytes:
    """A fixed, public key that the scheme accepts, for made-up records."""
    keys = (hashlib.shake_128(b"%d" % attempt).digest(scheme.key_bytes) for attempt in count())
    return next(filter(scheme.mode.accepts_key, keys))
