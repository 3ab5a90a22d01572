"""Whole keys, and their shares."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.formats.keys import (
    OWNER_SCHEME,
    Holder,
    KeyFile,
    name_among,
    read_keys,
    refuse_insecure,
    scheme_named,
    suits_an_owner,
)
from harness.formats.shares import ShareFile, deal, party_paths, write_shares
from harness.support.errors import UserError, as_errors, of_type, refusing
from harness.support.names import look_up
from harness.support.paths import FileName, as_path
from harness.support.secret_files import replacing
from mpc_programs.scheme import Scheme


def _census(holders: Mapping[str, Holder]) -> str:
    counts = Counter((holder.role, holder.scheme) for holder in holders.values())
    return ", ".join(f"{n} {role}{'s' * (n > 1)} on {scheme}" for (role, scheme), n in counts.items()) or "none"


@dataclass(frozen=True, repr=False)
class Shares:
    """Every party's share of some keys, from `Keys.share`. Together they are as secret as the keys."""

    files: list[ShareFile]

    def __repr__(self) -> str:
        return f"<Shares among {len(self.files)} parties: {_census(self.files[0].sharing.holders)}>"

    @as_errors()
    def save(self, directory: FileName, *, force: bool = False) -> None:
        """Writes one private file for each party. Only `force` replaces shares that the directory holds."""
        if party_paths(path := as_path(directory)) and not force:
            raise UserError(f"{path} already holds shares; choose another directory, or pass --force to replace them")
        write_shares(self.files, path)


class Keys:
    """The keys of devices, which encrypt, and of owners, who open results. `Keys()` is an empty set."""

    def __init__(self) -> None:
        self.file = KeyFile()
        self.path: Path | None = None  # all who use a key file share a nonce counter beside it

    def __repr__(self) -> str:
        return f"<Keys: {_census(self.file.holders)}>"

    @classmethod
    def generate(
        cls, scheme: str | Scheme, devices: Iterable[str], owner: str | None = None, *, allow_insecure: bool = False
    ) -> Self:
        """A fresh key for each device, and for the owner if one is named.

        An owner needs a misuse-resistant AEAD. If `scheme` is not one, the owner gets umbreon-forkskinny-128-256.
        """
        keys, chosen = cls(), scheme_named(scheme)
        if not isinstance(devices, Iterable):
            raise UserError("`devices` is a list of their names")
        for name in [devices] if isinstance(devices, str) else devices:
            keys.add(name, chosen.name, allow_insecure=allow_insecure)
        if owner is not None:
            fits = suits_an_owner(chosen) and not chosen.insecure
            keys.add(owner, chosen.name if fits else OWNER_SCHEME, owner=True)
        return keys

    @classmethod
    @as_errors()
    def load(cls, path: FileName, *more: FileName, scheme: str | None = None) -> Self:
        """Reads files that `save` or `transcipher keygen` wrote, or a vendor's CSV.

        `scheme` is that of the keys that name none. Without it, the names of their columns decide.
        """
        keys = cls()
        keys.file, keys.path = read_keys(*map(as_path, (path, *more)), scheme=scheme), as_path(path).absolute()
        return keys

    def add(
        self,
        name: str,
        scheme: str | Scheme,
        key: bytes | None = None,
        *,
        owner: bool = False,
        allow_insecure: bool = False,
    ) -> None:
        """Adds a device or an owner, with this key or else a fresh one. A name cannot get a second key."""
        scheme = scheme_named(scheme).name
        refuse_insecure([scheme], allow_insecure)
        with refusing():
            holder = Holder.parse({"device": str(name), "scheme": scheme, "role": "owner" if owner else "device"})
            if key is None:
                self.file.generate(holder)
            else:
                self.file.add(holder, as_bytes(key, "a key"))

    def key_of(self, name: str) -> bytes:
        """The key itself, for example to put it on the device."""
        return look_up("device or owner", name_among(self.file.holders, str(name)), self.file.keys)

    @as_errors()
    def save(self, path: FileName, *, force: bool = False) -> None:
        """Writes a file that only this user can read. Only `force` replaces an existing one."""
        if (path := as_path(path)).exists() and not force:
            raise UserError(f"{path} already exists, and may hold other keys; pass force=True to replace it")
        with replacing(path) as file:
            file.write(self.file.dumps().encode())
        self.path = self.path or path.absolute()

    def share(self, parties: int, *, allow_insecure: bool = False) -> Shares:
        """Splits every key into fresh shares. All of them are needed to use it, and fewer say nothing about it."""
        if not self.file.keys:
            raise UserError("there are no keys to share")
        refuse_insecure((holder.scheme for holder in self.file.holders.values()), allow_insecure)
        return Shares(deal(self.file, parties))


def whole_keys(keys: Keys) -> KeyFile:
    return of_type(keys, Keys, "`keys`", "Keys.load reads a key file").file


def as_bytes(data: object, what: str) -> bytes:
    """`bytes(16)` would make a key of zeros from a number."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise UserError(f"{what} must be bytes, not {type(data).__name__}")
    return bytes(data)
