"""What `schemes --check` tests. It finds a definition that disagrees with itself, and cannot find a weak one."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from harness.engines.protocols import Protocol
from harness.engines.registry import engine_for
from harness.support.errors import EngineError, UserError
from harness.workflows.keys import Keys
from harness.workflows.parties import Parties
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme

_MESSAGE_LENGTHS = (0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 65)  # around blocks of 8, 16 and 32 bytes
_AD_LENGTHS = (0, 1, 16, 33)
_DEVICES = ("one", "two")
_PARTS = {"nonce": "nonce", "ad": "associated data", "payload": "data", "tag": "tag"}


class Finding(NamedTuple):
    claim: str
    fault: str | None


class _Fault(Exception):
    pass


def _sizes(record: Record) -> str:
    return f"{len(record.payload)} bytes with {len(record.ad)} of associated data and a nonce of {len(record.nonce)}"


def _flipped(record: Record, part: str, bit: int) -> Record:
    data = getattr(record, part)
    changed: dict[str, Any] = {part: (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")}
    return record._replace(**changed)


class _Checker:
    def __init__(self, scheme: Scheme, protocol: Protocol) -> None:
        self._scheme, self._protocol, self._draw = scheme, protocol, random.Random(0)
        self._keys = Keys.generate(scheme, _DEVICES, allow_insecure=True)
        lengths = sorted({*_MESSAGE_LENGTHS, min(scheme.max_message, _MESSAGE_LENGTHS[-1])})
        ad_lengths = sorted({*_AD_LENGTHS, min(scheme.max_ad, _AD_LENGTHS[-1]), scheme.mode.usual_ad_bytes})
        self._shapes = []
        for shape in product(scheme.nonce_sizes, ad_lengths, lengths):
            with suppress(ValueError):
                scheme.check_lengths(*shape)
                self._shapes.append(shape)
        if not self._shapes:
            raise UserError(f"{scheme.name} accepts none of the lengths that are checked, up to {lengths[-1]} bytes")

    def _messages(self, fill: Callable[[int], bytes] | None = None) -> list[Record]:
        drawn = (map(fill or self._draw.randbytes, shape) for shape in self._shapes)
        return [
            Record(_DEVICES[number % 2], self._scheme.name, *self._scheme.as_header(nonce, ad), message)
            for number, (nonce, ad, message) in enumerate(drawn)
        ]

    def _protect(self, messages: Sequence[Record]) -> list[Record]:
        return clear.protect(messages, self._keys.file.keys)

    def _open(self, records: Sequence[Record]) -> list[bytes | None]:
        """A malformed record is rejected too."""
        sound = []
        for record in records:
            with suppress(ValueError):
                self._scheme.check_record(*record.data)
                sound.append(record)
        opened = dict(zip(sound, clear.check(sound, self._keys.file.keys), strict=True))
        return [opened.get(record) for record in records]

    def round_trips(self) -> None:
        records = self._protect(messages := self._messages())
        for message, opened in zip(messages, self._open(records), strict=True):
            if opened != message.payload:
                raise _Fault(f"a message of {_sizes(message)} {'is rejected' if opened is None else 'is changed'}")
        for message, record in list(zip(messages, records, strict=True))[::-7]:
            if self._protect([message]) != [record]:
                raise _Fault(f"a message of {_sizes(message)} gives another record alone than in a batch")

    def flipped_bits(self) -> None:
        """Every bit of the longest record of each nonce size, and one bit of each part of every other record."""
        if self._scheme.untagged:
            raise _Fault("the scheme has no tag, so they are all accepted")
        records, forged = self._protect(self._messages()), {}
        longest = {len(record.nonce): record for record in records}.values()
        for record in records:
            for part, name in _PARTS.items():
                bits = range(8 * len(getattr(record, part)))
                for bit in bits if record in longest else self._draw.sample(bits, min(1, len(bits))):
                    forged[_flipped(record, part, bit)] = f"bit {bit} of the {name} flipped, in {_sizes(record)}"
            forged[record._replace(payload=record.payload + b"\0")] = f"a zero byte after {_sizes(record)}"
            forged[record._replace(device=_DEVICES[record.device == _DEVICES[0]])] = "the key of another device"
        for change, opened in zip(forged.values(), self._open(list(forged)), strict=True):
            if opened is not None:
                raise _Fault(f"a record is accepted with {change}")

    def gates(self) -> None:
        fills = [bytes, lambda size: b"\xff" * size, None]
        batches = (self._protect(self._messages(fill)) for fill in fills)
        if len({build_decryption(batch, self._protocol.target(), "plaintext")[0].digest for batch in batches}) > 1:
            raise _Fault("records of equal lengths give different circuits; let only lengths decide the gates")

    def mpc(self) -> None:
        """Two batches, because the second runs on the program that was built for the first."""
        shares, aead = self._keys.share(self._protocol.parties[0], allow_insecure=True), self._scheme.kind == "aead"
        with Parties(shares, self._protocol.name, allow_insecure=True) as parties:
            for first in range(2):
                records = self._protect(self._messages())
                if not self._scheme.untagged:
                    records[first::3] = [_flipped(record, "tag", 0) for record in records[first::3]]
                outcomes = parties.decrypt(records) if aead else parties.verify(records)
                for record, outcome, opened in zip(records, outcomes, self._open(records), strict=True):
                    if (outcome.valid, outcome.message) != (opened is not None, opened if aead else None):
                        raise _Fault(f"the parties and the clear code disagree on a record of {_sizes(record)}")


def check_scheme(scheme: Scheme, protocol: Protocol) -> Iterator[Finding]:
    """An exception in the scheme's own code is a fault like any other. One of the engine is raised."""
    protocol.check_scheme(scheme)
    engine_for(protocol).check()
    checker = _Checker(scheme, protocol)
    checks = {
        "records of edge lengths round-trip": checker.round_trips,
        "flipped bits are rejected": checker.flipped_bits,
        "the gates are independent of values": checker.gates,
        f"MPC on {protocol.name} equals the clear code": checker.mpc,
    }
    for claim, check in checks.items():
        try:
            check()
        except EngineError:
            raise
        except Exception as error:
            yield Finding(claim, str(error) if isinstance(error, _Fault) else f"{type(error).__name__}: {error}")
        else:
            yield Finding(claim, None)
