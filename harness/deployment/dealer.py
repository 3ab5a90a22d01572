"""The dealer's directory, which holds every key. The rest of a deployment is made from it and never reads it."""

import hmac
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from harness.deployment.spec import Spec
from harness.formats.config import validate
from harness.formats.keys import Holder, KeyFile, Role, read_keys, scheme_named
from harness.service.signed import key_id
from harness.support.errors import UserError
from harness.support.names import quoted, suggestion
from harness.support.secret_files import write_secret
from mpc_programs.analysis import carry_key

FORMAT, VERSION = "transcipher-deployment", 1


def _state_path(root: Path) -> Path:
    return root / "dealer" / "deployment.json"


@dataclass
class Dealer:
    root: Path
    spec: Spec
    keys: KeyFile = field(default_factory=KeyFile)
    ledger: str = field(default_factory=lambda: secrets.token_hex(16))
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)
    shared: str = ""  # the fingerprint of the keys that the parties' share files hold
    flashed: list[str] = field(default_factory=list)  # logins whose flash was written; it never is again
    retired: KeyFile = field(default_factory=KeyFile)  # old records and results need them
    carry: str = field(default_factory=lambda: secrets.token_hex(carry_key.SCHEME.key_bytes), repr=False)
    id_secret: str = field(default="", repr=False)  # release 0.1.0 named keys under `secret`
    kept: bool = True  # if not, it never reaches a disk

    @staticmethod
    def exists(root: Path) -> bool:
        return _state_path(root).exists()

    @staticmethod
    def load(root: Path) -> "Dealer":
        path = _state_path(root)
        if not path.exists():
            raise UserError(f"{root} has no dealer's directory; without one, keys change by `transcipher deploy enrol`")
        try:
            state = json.loads(path.read_bytes())
            if (state["format"], state["version"]) != (FORMAT, VERSION):
                raise UserError(f"{path} is of an unknown format or version; a newer transcipher may read it")
            spec, keys = validate(state["spec"], Spec, str(path)), read_keys(path.with_name("keys.jsonl"))
            dealer = Dealer(root, spec, keys, state["ledger"], state["secret"], state["shared"], state["flashed"])
            dealer.carry, dealer.id_secret = state.get("carry", dealer.carry), state.get("id_secret", dealer.secret)
            if (retired := path.with_name("retired.jsonl")).exists():
                dealer.retired = read_keys(retired, superseding=True)
            return dealer
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged; restore it") from None

    def save(self) -> None:
        if not self.kept:
            return
        path, names = _state_path(self.root), ("ledger", "secret", "id_secret", "carry", "shared", "flashed")
        state = {"format": FORMAT, "version": VERSION} | {name: getattr(self, name) for name in names}
        if self.retired.keys:
            write_secret(path.with_name("retired.jsonl"), self.retired.dumps())
        write_secret(path.with_name("keys.jsonl"), self.keys.dumps())
        spec = self.spec.model_dump(mode="json", exclude={"devices"})
        write_secret(path, json.dumps(state | {"spec": spec}, indent=1) + "\n")

    def derive(self, *purpose: str, size: int = 16) -> str:
        """Bytes that say nothing about their inputs to anyone but the dealer."""
        return hmac.digest(self.secret.encode(), json.dumps(purpose).encode(), "sha256")[:size].hex()

    def key_id(self, name: str) -> str:
        return key_id(name, self.keys.keys[name], self.id_secret)

    def named(self, role: Role) -> list[str]:
        return [name for name, holder in self.keys.holders.items() if holder.role == role]

    def add(self, names: Iterable[str], scheme: str, role: Role = "device") -> None:
        if scheme_named(scheme).kind != "aead" or scheme_named(scheme).insecure:
            raise UserError(f"a deployment needs a secure encryption scheme, which {scheme} is not")
        for name in names:
            try:
                holder = Holder.parse({"device": name, "scheme": scheme, "role": role})
            except ValueError as error:
                raise UserError(str(error)) from None
            if holder.device in self.keys.holders:
                raise UserError(f"{quoted(name)} already has a key; `transcipher deploy rotate` replaces it")
            self.keys.generate(holder)

    def rotate(self, names: Iterable[str]) -> None:
        for name in dict.fromkeys(names):
            if name not in self.keys.holders:
                raise UserError(f"{quoted(name)} has no key here{suggestion(name, self.keys.holders)}")
            self.retired.supersede(holder := self.keys.holders.pop(name), self.keys.keys.pop(name))
            self.keys.generate(holder)
