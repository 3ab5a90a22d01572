"""Share files: a header, then one line per key with this party's XOR share of the key and its check code."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, cast

import msgspec
import numpy as np

from harness.formats.fields import convert, hex_field
from harness.formats.jsonl import Fields, dump, read_strictly
from harness.formats.keys import Holder, KeyFile, Role
from harness.support import limits
from harness.support.errors import UserError
from harness.support.names import quoted
from harness.support.secret_files import replacing
from mpc_programs.analysis import carry_key
from mpc_programs.circuit import Bits, Strings
from mpc_programs.circuit.ir.packing import ByteMatrix, Planes
from mpc_programs.pipeline import keycheck
from mpc_programs.schemes import SCHEMES

FORMAT, VERSION = "transcipher-key-shares", 1
_FILE_NAME = re.compile(r"party-(0|[1-9][0-9]*)\.jsonl")


@dataclass(frozen=True)
class Sharing:
    """What all share files of one sharing have in common. It is public."""

    identifier: str
    parties: int
    holders: dict[str, Holder] = field(default_factory=dict)
    carries: bool = False  # whether it has a key for partial aggregates, which release 0.1.0 did not deal


@dataclass(frozen=True)
class ShareFile:
    sharing: Sharing
    party: int
    shares: dict[str, bytes] = field(default_factory=dict, repr=False)

    def planes(self, devices: Sequence[str], rows: int) -> Planes:
        """The first rows of the shares of some devices, one lane each."""
        return Strings([self.shares[device] for device in devices]).head(rows // 8).planes()

    def dumps(self) -> str:
        header = {"format": FORMAT, "version": VERSION, "sharing": self.sharing.identifier}
        carry = {"carry": self.shares[carry_key.HOLDER].hex()} if self.sharing.carries else {}
        lines = [header | {"party": self.party, "parties": self.sharing.parties} | carry]
        lines += (holder.fields() | {"share": self.shares[name].hex()} for name, holder in self.sharing.holders.items())
        return "".join(map(dump, lines))


def party_path(directory: Path, party: int) -> Path:
    return directory / f"party-{party}.jsonl"


def party_paths(directory: Path) -> list[Path]:
    """The parties' files that a directory has, in order."""
    matches = (_FILE_NAME.fullmatch(path.name) for path in directory.glob("party-*.jsonl"))
    return [party_path(directory, party) for party in sorted(int(match[1]) for match in matches if match)]


def _random(lanes: int, size: int) -> ByteMatrix:
    return np.frombuffer(secrets.token_bytes(lanes * size), np.uint8).reshape(lanes, size)


def split(holders: Sequence[Holder], keys: Mapping[str, bytes], parties: int) -> list[dict[str, bytes]]:
    """Each party's fresh shares, by name. Those of any parties - 1 are independent of the keys."""
    shares = [dict[str, bytes]() for _ in range(parties)]
    alike = defaultdict(list)
    for holder in holders:
        alike[holder.scheme, holder.role].append(holder.device)
    for (scheme, role), devices in alike.items():
        key = Strings([keys[device] for device in devices]).head(SCHEMES[scheme].key_bytes)
        x = Bits.from_bytes(_random(len(devices), keycheck.ELEMENT_BYTES))
        rest = keycheck.encode(key, x, keycheck.context(devices, scheme, role)).to_bytes()
        for own in shares:
            share = rest if own is shares[-1] else _random(*rest.shape)
            own.update(zip(devices, map(bytes, share), strict=True))
            rest = rest ^ share
    return shares


def deal(keys: KeyFile, parties: int, carry: bytes | None = None) -> list[ShareFile]:
    """A fresh sharing, with a key for partial aggregates. Unless that is given, it is kept nowhere else."""
    if not 2 <= parties <= limits.PARTIES:
        raise UserError(f"keys are shared among 2 to {limits.PARTIES} parties, not {parties}")
    sharing = Sharing(secrets.token_hex(16), parties, dict(keys.holders), carries=True)
    holders = [Holder(carry_key.HOLDER, carry_key.SCHEME.name, cast(Role, carry_key.ROLE)), *keys.holders.values()]
    whole = keys.keys | {carry_key.HOLDER: carry or secrets.token_bytes(carry_key.SCHEME.key_bytes)}
    return [ShareFile(sharing, party, shares) for party, shares in enumerate(split(holders, whole, parties))]


def write_shares(files: Sequence[ShareFile], directory: Path) -> None:
    """Replaces any sharing that the directory holds."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    stale = set(party_paths(directory))
    for shares in files:
        with replacing(path := party_path(directory, shares.party)) as file:
            file.write(shares.dumps().encode())
        stale.discard(path)
    for path in stale:
        path.unlink()


class _Header(msgspec.Struct):
    sharing: str
    party: Annotated[int, msgspec.Meta(ge=0)]
    parties: Annotated[int, msgspec.Meta(ge=2, le=limits.PARTIES)]


def _share(fields: Fields, name: str, scheme: str) -> bytes:
    if len(share := hex_field(fields, name)) != (size := SCHEMES[scheme].key_bytes + keycheck.CODE_BYTES):
        raise ValueError(f"a share for {scheme} has {size} bytes, not {len(share)}")
    return share


def _parse_header(fields: Fields) -> ShareFile:
    if fields.get("format") != FORMAT:
        raise ValueError("not a file of key shares; make those with `transcipher share`")
    if fields.get("version") != VERSION:
        raise ValueError(f"format version {quoted(fields.get('version'))} is unknown; a newer transcipher may read it")
    header = convert(fields, _Header)
    if header.party >= header.parties:
        raise ValueError("`party` must be below `parties`")
    carry = {carry_key.HOLDER: _share(fields, "carry", carry_key.SCHEME.name)} if "carry" in fields else {}
    return ShareFile(Sharing(header.sharing, header.parties, carries=bool(carry)), header.party, carry)


def read_shares(path: Path) -> ShareFile:
    found: list[ShareFile] = []

    def parse(fields: Fields) -> None:
        if not found:
            found.append(_parse_header(fields))
            return
        holder = Holder.parse(fields)
        share = _share(fields, "share", holder.scheme)
        if holder.device in found[0].shares:
            raise ValueError(f"device {quoted(holder.device)} is listed twice")
        found[0].sharing.holders[holder.device] = holder
        found[0].shares[holder.device] = share

    for _ in read_strictly(path, parse):
        pass
    if not found:
        raise UserError(f"{path} is empty; make shares with `transcipher share`")
    return found[0]
