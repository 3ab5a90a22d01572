"""What a party's own configuration allows: the analysis, the owner, the keys, and so the records that it admits."""

import json
from collections.abc import Sequence
from pathlib import Path

from harness.engines.protocols import MP_SPDZ, protocol_named
from harness.engines.registry import engine_for
from harness.formats.analysis import Analysis
from harness.formats.config import load_config
from harness.formats.jsonl import device_field, read_strictly, text_field
from harness.formats.keys import refuse_insecure
from harness.formats.lines import OVERHEAD_BYTES
from harness.formats.records import parse_record, record_fields
from harness.formats.sealed import COUNTER_BYTES
from harness.formats.shares import read_shares
from harness.service.config import PartyConfig
from harness.service.entries import EXCERPT_BYTES, KEY_TAG_BYTES, Batch, Entry, Kind, Refusal, digest_of
from harness.service.sizing import most_offered
from harness.support.errors import UserError
from harness.support.names import quoted
from mpc_programs import plugins
from mpc_programs.analysis.quantities import slot_bytes
from mpc_programs.analysis.sealing import PART_BYTES
from mpc_programs.pipeline.fingerprint import fingerprint
from mpc_programs.schemes import SCHEMES

_RESULT_BYTES = 4 << 20  # if every record of the largest batch is a group of its own


def read_key_ids(path: Path) -> dict[str, str]:
    """A public name for each key, which changes when the key does."""
    return dict(read_strictly(path, lambda fields: (device_field(fields), text_field(fields, "id"))))


class Terms:
    def __init__(self, config: PartyConfig, allow_insecure: bool = False) -> None:
        self.config = config
        self.protocol = protocol_named(config.protocol)
        self.engine = engine_for(self.protocol)
        self.analysis = load_config(config.analysis, Analysis)
        if self.analysis.parameters:
            raise UserError(f"{config.analysis} has `parameters`, which only `analyze` and `run` take")
        self.minimum = self.analysis.plan.min_records, self.analysis.plan.min_devices
        self.shares = shares = read_shares(config.shares)
        self.party, self._holders, parties = shares.party, shares.sharing.holders, shares.sharing.parties
        if parties != len(config.parties):
            raise UserError(f"{config.shares} is one of {parties} shares, but `parties` lists {len(config.parties)}")
        if (owner := self._holders.get(config.owner)) is None or owner.role != "owner":
            raise UserError(f"{config.shares} has no owner {quoted(config.owner)}")
        self.owner = owner
        self._check_engine(allow_insecure)

        ids = read_key_ids(config.key_ids) if config.key_ids else {}
        self._key_tags = {
            name: digest_of(name.encode(), holder.scheme.encode(), ids.get(name, "").encode())[:KEY_TAG_BYTES]
            for name, holder in self._holders.items()
        }
        chunk = self.protocol.chunk_for(SCHEMES[holder.scheme] for holder in self._holders.values())
        per_run = chunk // (OVERHEAD_BYTES + self.analysis.message_bytes)
        sealable = PART_BYTES << 8 * (SCHEMES[owner.scheme].nonce_bytes - COUNTER_BYTES)
        per_result = min(_RESULT_BYTES, sealable) // (parties * slot_bytes(self.analysis.quantities, 20))
        most = max(1, min(config.batch.records, per_run, per_result))
        if self.protocol.engine == MP_SPDZ:
            ad_bytes = min(config.limits.ad_bytes, config.limits.record_bytes // 2)
            most = most_offered(self.engine, shares.sharing, config.owner, self.analysis, ad_bytes, most)
        self.batching = config.batch.model_copy(update={"records": most})
        self.settings = {  # the parties work together only if these are equal
            "ledger": config.ledger,
            "protocol": self.protocol.name,
            "sharing": shares.sharing.identifier,
            "list of keys": digest_of(*sorted(self._key_tags.values())).hex(),
            "owner": owner.device,
            "analysis": digest_of(self.analysis.canonical()).hex(),
            "limit": f"{most} records of {config.limits.record_bytes} bytes, {config.limits.ad_bytes} of them AD",
        }
        for name in sorted({holder.scheme for holder in self._holders.values()} & plugins.ORIGINS.keys()):
            self.settings[f"definition of the plug-in scheme {name}"] = fingerprint(
                SCHEMES[name], self.analysis.message_bytes, self.protocol.target()
            )

    def _check_engine(self, allow_insecure: bool) -> None:
        self.protocol.check_parties(len(self.config.parties))
        schemes = {holder.scheme for holder in self._holders.values()}
        refuse_insecure(schemes, allow_insecure)
        for name in sorted(schemes):
            self.protocol.check_scheme(SCHEMES[name], "bits")
        self.engine.check()

    def admit(self, message: bytes) -> Entry | Refusal:
        """Checks everything that is public. Admitting an entry's body gives the same entry."""
        limits = self.config.limits
        kind: Kind = "oversized"
        try:
            if len(message) > limits.record_bytes:
                raise ValueError(f"it has {len(message)} bytes, and the limit is {limits.record_bytes}")
            kind = "malformed"
            try:
                fields = json.loads(message)
            except (ValueError, RecursionError):
                raise ValueError("not JSON") from None
            if not isinstance(fields, dict):
                raise ValueError("not a JSON object")
            if device_field(fields) not in self._holders:
                kind = "unknown_device"
            record = parse_record(fields, self._holders)
            kind, record = "misfit", record if self.analysis.time == "received" else record._replace(time=None)
            self.analysis.check(record)
            kind, body = "oversized", json.dumps(record_fields(record), separators=(",", ":")).encode()
            if len(body) > limits.record_bytes:
                raise ValueError(f"written out it has {len(body)} bytes, and the limit is {limits.record_bytes}")
            if len(record.ad) > limits.ad_bytes:
                raise ValueError(f"its associated data has {len(record.ad)} bytes, and the limit is {limits.ad_bytes}")
        except ValueError as error:
            return Refusal(kind, str(error), message[:EXCERPT_BYTES])
        return Entry(body, self._key_tags[record.device] + record.nonce, ascii(self.analysis.group_of(record)))

    def batch(self, number: int, previous: bytes, entries: Sequence[Entry]) -> Batch:
        """Its digest covers all that its result depends on. The sharing and the protocol are no part of that."""
        terms = self.config.ledger.encode(), self.analysis.canonical(), self._key_tags[self.owner.device]
        content = digest_of(*(entry.slot + entry.body for entry in entries))
        return Batch(number, digest_of(*terms, number.to_bytes(8), previous, content), entries)
