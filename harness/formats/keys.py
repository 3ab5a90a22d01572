"""Key files, and the public part of a key line, which share files repeat."""

import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias, cast

from harness.formats.jsonl import Fields, device_field, dump, hex_field, minding_fields, read_strictly, text_field
from harness.formats.text import Origin, display_name
from harness.support.errors import UserError, of_type, refusing
from harness.support.names import quoted, suggestion
from mpc_programs import plugins
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

Role: TypeAlias = Literal["device", "owner"]
OWNER_SCHEME = "umbreon-forkskinny-128-256"  # where none is chosen


@dataclass(frozen=True)
class Holder:
    """Whose key it is and what for."""

    device: str
    scheme: str
    role: Role = "device"

    def __post_init__(self) -> None:
        """A scheme may have several names, and only its own is bound to a key."""
        if (scheme := SCHEMES.get(self.scheme)) and scheme.name != self.scheme:
            object.__setattr__(self, "scheme", scheme.name)

    @staticmethod
    def parse(fields: Fields) -> "Holder":
        name, role = text_field(fields, "scheme"), fields.get("role") or "device"
        if (scheme := plugins.load().get(name)) is None:
            raise ValueError(_unknown(name))
        if role not in ("device", "owner"):
            raise ValueError("`role` must be `device` or `owner`")
        if role == "owner":
            check_owner_scheme(scheme)
        return Holder(device_field(fields), name, cast(Role, role))

    def fields(self) -> Fields:
        return {"device": self.device, "scheme": self.scheme} | ({"role": "owner"} if self.role == "owner" else {})


@dataclass(frozen=True)
class KeyFile:
    holders: dict[str, Holder] = field(default_factory=dict)
    keys: dict[str, bytes] = field(default_factory=dict, repr=False)
    retired: list[tuple[Holder, bytes]] = field(default_factory=list, repr=False)  # they only open earlier results

    def add(self, holder: Holder, key: bytes) -> None:
        SCHEMES[holder.scheme].check_key(key)
        if (self.holders.setdefault(holder.device, holder), self.keys.setdefault(holder.device, key)) != (holder, key):
            raise ValueError(f"device {quoted(holder.device)} already has another key")

    def generate(self, holder: Holder) -> None:
        scheme = SCHEMES[holder.scheme]
        while not scheme.mode.accepts_key(key := secrets.token_bytes(scheme.key_bytes)):
            pass
        self.add(holder, key)

    def supersede(self, holder: Holder, key: bytes) -> None:
        """Like `add`, but another key of that name is retired."""
        name = holder.device
        if name in self.keys and (self.holders[name], self.keys[name]) != (holder, key):
            self.retired.append((self.holders.pop(name), self.keys.pop(name)))
        self.add(holder, key)

    def ever_of(self, name: str) -> list[tuple[Holder, bytes]]:
        """The newest first."""
        present = [(self.holders[name], self.keys[name])] if name in self.keys else []
        return present + [(holder, key) for holder, key in reversed(self.retired) if holder.device == name]

    def dumps(self) -> str:
        lines = [holder.fields() | {"key": self.keys[name].hex()} for name, holder in self.holders.items()]
        lines += (holder.fields() | {"key": key.hex(), "retired": True} for holder, key in self.retired)
        return "".join(map(dump, lines))


def _unknown(name: str) -> str:
    remedy = f"`transcipher schemes` lists them; a plug-in must be installed, or named in {plugins.VARIABLE}"
    shown = "in hexadecimal, which may be a misplaced key" if re.search("[0-9a-fA-F]{16}", name) else quoted(name)
    for family in SCHEMES.families:
        if re.fullmatch(rf"{family.stem}(-[nt]?(\d+|[nt]))*", name, re.IGNORECASE) and name.lower() not in SCHEMES:
            example = family.member(13, 8).name
            return f"unknown scheme {shown}; in {family.name}, {family.rule}, in bytes, as in {example}"
    known = [name.lower()] if name.lower() in SCHEMES else [*SCHEMES, *(family.name for family in SCHEMES.families)]
    return f"unknown scheme {shown}{suggestion(name, known)}; {'; '.join(plugins.FAULTS) or remedy}"


def scheme_named(name: str | Scheme) -> Scheme:
    """A Scheme itself joins the table."""
    if isinstance(name, Scheme):
        with refusing():
            plugins.add(name)
        return name
    if of_type(name, str, "the name of a scheme") not in plugins.load():
        raise UserError(_unknown(name))
    return SCHEMES[name]


def suits_an_owner(scheme: Scheme) -> bool:
    return scheme.kind == "aead" and scheme.misuse_resistant


def check_owner_scheme(scheme: Scheme) -> None:
    if not suits_an_owner(scheme):
        raise ValueError(f"an owner needs a misuse-resistant AEAD such as {OWNER_SCHEME}, not {scheme.name}")


def read_keys(path: Path, *, superseding: bool = False) -> KeyFile:
    """A name has one key that is not marked as retired, unless each line is `superseding` the earlier ones."""
    result = KeyFile()

    def parse(fields: Fields) -> None:
        holder, key = Holder.parse(fields), hex_field(fields, "key")
        if fields.get("retired") is True:
            SCHEMES[holder.scheme].check_key(key)
            result.retired.append((holder, key))
        else:
            (result.supersede if superseding else result.add)(holder, key)

    for _ in read_strictly(path, minding_fields(parse, ("device", "scheme", "key", "role", "retired"), Origin(path))):
        pass
    if not result.keys:
        raise UserError(f"{display_name(path)} has no keys; make some with `transcipher keygen`")
    return result


def refuse_insecure(schemes: Iterable[str], allowed: bool) -> None:
    for name in sorted(set(schemes)):
        if (scheme := scheme_named(name)).insecure and not allowed:
            raise UserError(f"{scheme.weakness}; pass --allow-insecure to use it")


def device_scheme(holders: Mapping[str, Holder], device: str, kind: str) -> Scheme:
    """The scheme of a device that may send data of this kind, "aead" or "mac". Raises ValueError otherwise."""
    holder = holders.get(device)
    if holder is None:
        raise ValueError(f"unknown device {quoted(device)}")
    if holder.role != "device":
        raise ValueError(f"{quoted(device)} is an owner, not a device")
    scheme = SCHEMES[holder.scheme]
    if scheme.kind != kind:
        found, commands = ("a MAC", "`tag` and `verify`") if kind == "aead" else ("an AEAD", "`encrypt` and `decrypt`")
        raise ValueError(f"{scheme.name} is {found}; use {commands} for it")
    return scheme
