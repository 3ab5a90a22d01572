"""What a party's own configuration allows: the analyses, the keys, the signers, and so the messages that it admits."""

import json
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from harness.engines.protocols import protocol_named
from harness.engines.registry import engine_for
from harness.formats.analysis import time_in_ad
from harness.formats.fields import device_field
from harness.formats.jsonl import Fields
from harness.formats.keys import device_scheme, refuse_insecure
from harness.formats.records import check_lengths, parse_record
from harness.formats.shares import read_shares
from harness.service import signed
from harness.service.config import PartyConfig, Signer, matches
from harness.service.entries import (
    EXCERPT_BYTES,
    ORDER,
    REASON_CHARACTERS,
    Entry,
    Kind,
    Refusal,
    as_it_is,
    body_of,
    digest_of,
    mark_of,
    record_of,
)
from harness.service.keyring import Key, Keyring, read_key_ids
from harness.service.questions import Question
from harness.service.signed import Receipt, Signed
from harness.support.errors import UserError
from harness.support.names import quoted
from mpc_programs import plugins
from mpc_programs.pipeline.fingerprint import fingerprint
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES


class Terms:
    def __init__(self, config: PartyConfig, allow_insecure: bool = False) -> None:
        self.config, self._allow_insecure = config, allow_insecure
        self.protocol = protocol_named(config.protocol)
        self.engine = engine_for(self.protocol)
        self.questions = {
            name: Question.read(name, each, self.protocol) for name, each in sorted(config.allowed.items())
        }
        self.shares = shares = read_shares(config.shares)
        self.party, self.parties = shares.party, shares.sharing.parties
        if self.parties != len(config.parties):
            raise UserError(
                f"{config.shares} is one of {self.parties} shares, but `parties` lists {len(config.parties)}"
            )
        self.private_key = config.private_key.read_bytes()
        self.keys = Keyring(
            shares, read_key_ids(config.key_ids) if config.key_ids else {}, config.ledger, self.private_key
        )
        for question in self.questions.values():
            role = self.keys.roles.get(question.owner)
            if role == "device" or not (role or any(matches(question.owner, each.owners) for each in config.signers)):
                raise UserError(f"{config.shares} has no owner {quoted(question.owner)}, and no signer may enrol one")
        schemes = sorted({holder.scheme for holder in shares.sharing.holders.values()})
        self.protocol.check_parties(self.parties)
        self.check_schemes(schemes)
        self.engine.check()

        self.chunk_bytes = self.protocol.chunk_for(SCHEMES[name] for name in schemes)
        self.offer = min(config.batch.records, *(each.records_in(self.chunk_bytes) for each in self.questions.values()))
        self.timed = any(each.analysis.time == "received" for each in self.questions.values())
        self._covering = lru_cache(maxsize=None)(lambda name: [q for q in self.questions.values() if q.covers(name)])
        self.digest = digest_of(*(question.digest for question in self.questions.values()))
        self.settings = self._settings(schemes)

    def _settings(self, schemes: Iterable[str]) -> dict[str, str]:
        """The parties work together only if these are equal."""
        config, limits = self.config, self.config.limits
        signers = sorted(each.model_dump_json().encode() for each in config.signers)
        settings = {
            "ledger": config.ledger,
            "protocol": self.protocol.name,
            "sharing": self.shares.sharing.identifier,
            "list of keys": digest_of(*sorted(key.tag for key in self.keys.dealt)).hex(),
            "list of signers": digest_of(*signers).hex(),
            "list of analyses": " ".join(self.questions),
            "limit": f"{self.offer} records of {limits.record_bytes} bytes, {limits.ad_bytes} of them AD",
            "limit on wrong tags": str(limits.wrong_tags),
            "span of times": f"{config.expire_after} s back and {limits.ahead} s ahead",
        }
        for question in self.questions.values():
            settings |= {f"owner of {question.title}": question.owner, question.title: question.digest.hex()}
        size = max(each.analysis.message_bytes for each in self.questions.values())
        for name in sorted(plugins.ORIGINS.keys() & schemes):
            settings[f"definition of the plug-in scheme {name}"] = fingerprint(
                SCHEMES[name], size, self.protocol.target()
            )
        return settings

    def check_schemes(self, schemes: list[str]) -> None:
        refuse_insecure(schemes, self._allow_insecure)
        for name in schemes:
            self.protocol.check_scheme(SCHEMES[name], "bits")

    def owner_of(self, question: Question) -> Key | None:
        """None while it is not enrolled."""
        key = self.keys.present.get(question.owner)
        return key if key and key.holder.role == "owner" else None

    def folds(self, question: Question) -> bool:
        return question.adds_up and self.shares.sharing.carries

    def questions_for(self, record: Record) -> list[Question]:
        """Those that it takes part in. Raises ValueError if there is none."""
        fitting, misfits = [], []
        for question in self._covering(record.device):
            try:
                question.analysis.check(record)
                fitting.append(question)
            except ValueError as error:
                misfits.append(error)
        if not fitting:
            raise misfits[0] if misfits else ValueError(f"no analysis lists the device {quoted(record.device)}")
        return fitting

    def _read_quickly(self, message: bytes) -> Record | None:
        """A well-formed record in plain spelling. All else is for `parse_record` to read or to explain."""
        try:
            record = record_of(message)
            if device_scheme(self.keys.holders, record.device, "aead").name == record.scheme:
                check_lengths(record)
                return record
        except (msgspec.DecodeError, ValueError):
            pass
        return None

    def admit(self, message: bytes) -> Entry | Refusal | Signed:
        """Checks all that is public and does not depend on the time. Admitting an entry's body gives the same entry.

        An order becomes an entry too, and only a receipt is returned as it is.
        """
        limits = self.config.limits
        kind: Kind = "oversized"
        try:
            if len(message) > limits.record_bytes and not is_signed(message):
                raise ValueError(f"it has {len(message)} bytes, and the limit is {limits.record_bytes}")
            kind = "malformed"
            if not (record := self._read_quickly(message)):
                fields = _object_in(message)
                if fields.get("format") == signed.FORMAT:
                    kind = "order"
                    return self._admit_signed(fields)
                if device_field(fields) not in self.keys.holders:
                    kind = "unknown_device"
                record = parse_record(fields, self.keys.holders)
            kind, record = "misfit", record if self.timed or record.time is None else record._replace(time=None)
            self.questions_for(record)
            kind, body = "oversized", body_of(record)
            if len(body) > limits.record_bytes:
                raise ValueError(f"written out it has {len(body)} bytes, and the limit is {limits.record_bytes}")
            if len(record.ad) > limits.ad_bytes:
                raise ValueError(f"its associated data has {len(record.ad)} bytes, and the limit is {limits.ad_bytes}")
        except ValueError as error:
            return Refusal(kind, str(error)[:REASON_CHARACTERS], message[:EXCERPT_BYTES])
        slot = self.keys.present[record.device].tag + record.nonce
        lengths = b"%d %d " % (len(slot), len(record.ad))
        return Entry(body, slot, mark_of(lengths + slot + record.ad + record.payload + record.tag), time_in_ad(record))

    def rights_of(self, signer: str) -> Signer:
        listed = [each for each in self.config.signers if each.public_key == signer]
        if not listed:
            raise ValueError(f"`signers` does not list the key {quoted(signer)}")
        devices, owners = ([name for each in listed for name in getattr(each, key)] for key in ("devices", "owners"))
        return Signer(public_key=signer, devices=devices, owners=owners)

    def _admit_signed(self, fields: Fields) -> Entry | Signed:
        message = Signed.parse(fields)
        if message.ledger != self.config.ledger:
            raise ValueError("it is for another deployment")
        self.rights_of(message.signer)
        return message if isinstance(message.content, Receipt) else as_it_is(message.dumps(), ORDER)


def _object_in(message: bytes) -> Fields:
    try:
        fields = json.loads(message)
    except (ValueError, RecursionError):
        raise ValueError("not JSON") from None
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    return fields


def is_signed(message: bytes) -> bool:
    """Whether it may be, and so has the larger limit on its size."""
    return len(message) <= signed.MOST_BYTES and signed.FORMAT.encode() in message
