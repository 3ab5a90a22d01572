"""Key files, and the public part of a key line, which share files repeat."""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias, cast

from harness.formats import vendor_keys
from harness.formats.fields import device_field, hex_field, minding_fields, text_field
from harness.formats.jsonl import Entry, Fields, dump, read_strictly
from harness.formats.text import Origin, display_name
from harness.support.errors import UserError, of_type, refusing
from harness.support.names import quoted, suggestion
from mpc_programs import plugins
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

Role: TypeAlias = Literal["device", "owner"]
OWNER_SCHEME = "umbreon-forkskinny-128-256"  # where none is chosen
_FIELDS = ("device", "scheme", "key", "role", "retired")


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
        scheme, role = _scheme_in(fields), fields.get("role") or "device"
        if role not in ("device", "owner"):
            raise ValueError("`role` must be `device` or `owner`")
        if role == "owner":
            check_owner_scheme(scheme)
        return Holder(vendor_keys.as_in_frames(device_field(fields), scheme), scheme.name, cast(Role, role))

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
    key_like = re.search("(?:[0-9a-fA-F]{2}[ :,-]?){8}|[A-Za-z0-9+/]{22}", name)
    shown = "that may be a misplaced key" if key_like else quoted(name)
    for family in SCHEMES.families:
        if re.fullmatch(rf"{family.stem}(-[nt]?(\d+|[nt]))*", name, re.IGNORECASE) and name.lower() not in SCHEMES:
            example = family.member(13, 8).name
            return f"unknown scheme {shown}; in {family.name}, {family.rule}, in bytes, as in {example}"
    known = [name.lower()] if name.lower() in SCHEMES else [*SCHEMES, *(family.name for family in SCHEMES.families)]
    return f"unknown scheme {shown}{suggestion(name, known)}; {'; '.join(plugins.FAULTS) or remedy}"


def _scheme_in(fields: Fields) -> Scheme:
    if (name := text_field(fields, "scheme")) not in plugins.load():
        raise ValueError(_unknown(name))
    return SCHEMES[name]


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


class _Reader:
    """Of one key file."""

    def __init__(self, path: Path, scheme: str | None) -> None:
        self._scheme, self._in_a_sheet = scheme, False
        self._mind = minding_fields(lambda fields: None, _FIELDS, Origin(path))

    def rows(self, text: str) -> Iterator[Entry]:
        from harness.formats.key_sheets import sheet_entries  # which is slow to import

        self._in_a_sheet = True
        return sheet_entries(text)

    def _from_a_vendor(self, fields: Fields) -> tuple[Fields, bytes]:
        fields, unknown = vendor_keys.recognised(fields)
        self._mind(unknown)
        if "scheme" not in fields:
            fields["scheme"] = self._scheme or vendor_keys.implied_scheme(fields)
        scheme = _scheme_in(fields)
        key = vendor_keys.whole_key(fields, scheme)
        fields["device"] = vendor_keys.device_of(fields, scheme, in_a_sheet=self._in_a_sheet)
        if self._in_a_sheet:
            fields["retired"] = vendor_keys.is_retired(fields.get("retired", ""))
        return fields, key

    def line(self, fields: Fields) -> tuple[Holder, bytes, bool]:
        """And whether it is retired. A line in our own form, of a scheme with one key, has no other fields."""
        ours = not self._in_a_sheet and all(fields.get(name) is not None for name in ("device", "scheme", "key"))
        if ours and not _scheme_in(fields).mode.key_parts:
            self._mind(fields)
            key = hex_field(fields, "key")
        else:
            fields, key = self._from_a_vendor(fields)
        return Holder.parse(fields), key, fields.get("retired") is True


def read_keys(*paths: Path, superseding: bool = False, scheme: str | None = None) -> KeyFile:
    """From JSON Lines or CSV. `scheme` is that of the keys that name none.

    A name has one key that is not marked as retired, unless each line is `superseding` the earlier ones.
    """
    result, scheme = KeyFile(), scheme and scheme_named(scheme).name

    def take(reader: _Reader, fields: Fields) -> bool:
        holder, key, retired = reader.line(fields)
        if retired:
            SCHEMES[holder.scheme].check_key(key)
            result.retired.append((holder, key))
        else:
            (result.supersede if superseding else result.add)(holder, key)
        return not retired

    for path in paths:
        reader = _Reader(path, scheme)
        if not sum(read_strictly(path, partial(take, reader), reader.rows)):
            raise UserError(f"{display_name(path)} has no keys; make some with `transcipher keygen`")
    return result


def schemes_of(holders: Mapping[str, Holder]) -> dict[str, Scheme]:
    return {name: SCHEMES[holder.scheme] for name, holder in holders.items()}


def name_among(holders: Mapping[str, Holder], device: str) -> str:
    """The name under which a device has its key: an address may be spelt in other ways than in frames."""
    if device not in holders:
        with suppress(KeyError, ValueError):
            holder = holders[hex_field({"device": device}, "device").hex()]
            return vendor_keys.as_in_frames(device, SCHEMES[holder.scheme])
    return device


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
