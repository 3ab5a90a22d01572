"""Writes each role's directory, with that role's secrets and no others.

Shares, keys and devices' logins come from the dealer. All else can also be rewritten once there is none.
"""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from harness.deployment.broker import ADDED, CERTIFICATE_DAYS, write_broker, write_topics
from harness.deployment.dealer import Dealer
from harness.deployment.spec import Spec
from harness.device.storage import provision as write_flash
from harness.engines.tls import new_identity, party_name
from harness.formats.analysis import Analysis
from harness.formats.jsonl import dump
from harness.formats.keys import KeyFile, read_keys
from harness.formats.shares import deal
from harness.service.config import split_address
from harness.service.signed import public_key_of
from harness.support.errors import UserError
from harness.support.names import quoted
from harness.support.secret_files import write_secret
from harness.workflows.programs import UserProgram

DATABASE = "state/party.sqlite"


def _write_yaml(path: Path, value: object) -> None:
    plain = json.loads(value.canonical()) if isinstance(value, Analysis) else value
    write_secret(path, yaml.safe_dump(plain, sort_keys=False))


def _interface(host: str) -> str:
    return host if host.startswith("127.") else "127.0.0.1" if host == "localhost" else "0.0.0.0"


def _endpoints(host: str, port: int) -> dict[str, str]:
    return {"control": f"{host}:{port}", "engine": f"{host}:{port + 1}"}


def _only(keys: KeyFile, names: Sequence[str]) -> KeyFile:
    return KeyFile({name: keys.holders[name] for name in names}, {name: keys.keys[name] for name in names})


def owner_directory(spec: Spec, owner: str) -> str:
    """It is also the owner's login."""
    if owner == spec.owner:
        return "owner"
    return (
        f"owner-{owner if re.fullmatch('[a-z0-9_-]{1,15}', owner) else hashlib.sha256(owner.encode()).hexdigest()[:16]}"
    )


class Roles:
    def __init__(self, root: Path, spec: Spec, ledger: str, dealer: Dealer | None) -> None:
        self._root, self._spec, self._ledger, self._dealer = root, spec, ledger, dealer
        self._parties = [root / f"party-{party}" for party in range(len(spec.parties))]
        self._logins = {name: f"device-{dealer.key_id(name)}" for name in dealer.named("device")} if dealer else {}
        self._passwords: dict[str, str] = {}
        self._clients: set[Path] = set()  # the directories that need the broker's certificate
        self._signers = [signer.model_dump() for signer in spec.signers]

    def write(self) -> None:
        """party-0/party.yaml comes last, and so shows that all is there."""
        self._certificates()
        if self._dealer:
            self._shares(self._dealer)
            self._devices(self._dealer)
        _write_yaml(self._root / "devices" / "analysis.yaml", self._spec.first_analysis)
        for number, owner in enumerate(self._spec.owners):
            self._owner(number, owner)
        directory = self._root / "enroller"
        if os.access(directory, os.W_OK) or not directory.exists():  # an older Compose file has no volume for it
            self._signer(directory, "enroller", "", {"devices": ["*"]}, {})
            _write_yaml(directory / "analysis.yaml", self._spec.first_analysis)
        configs = [self._party(party) for party in range(len(self._parties))]
        self._broker()
        for directory, config in reversed(list(zip(self._parties, configs, strict=True))):
            _write_yaml(directory / "party.yaml", config)

    def _secret(self, path: Path, size: int, *purpose: str) -> str:
        """In hexadecimal, and in a file. Without a dealer, one that is there stays."""
        if self._dealer or not path.exists():
            write_secret(
                path, f"{self._dealer.derive(*purpose, size=size) if self._dealer else secrets.token_hex(size)}\n"
            )
        return path.read_text().strip()

    def _login(self, path: Path, user: str, key_id: str = "") -> dict[str, Any]:
        """An owner's login has a fixed name, so its password follows the owner's key."""
        if not self._spec.broker:
            return {}
        self._passwords[user] = self._secret(path, 16, "password", f"{user} {key_id}".strip())
        self._clients.add(path.parent)
        files = {"certificate": "broker.pem", "password_file": path.name}
        return {
            "broker": {"address": self._spec.broker, "mqtt_version": self._spec.mqtt_version, "username": user} | files
        }

    def _broker(self) -> None:
        if self._spec.broker:
            host, port = split_address(self._spec.broker)
            kept = ADDED if self._dealer else "device-"
            write_topics(
                directory := self._root / "broker", [feed.topic for feed in self._spec.topics if not feed.server]
            )
            certificate = write_broker(
                directory, host, _interface(host), port, self._passwords, lambda user: user.startswith(kept)
            )
            for directory in self._clients | {self._root / "devices"}:
                write_secret(directory / "broker.pem", certificate)

    def _shares(self, dealer: Dealer) -> None:
        """Dealt afresh when a key has changed. Shares of different sharings do not combine."""
        ids = "".join(dump({"device": name, "id": dealer.key_id(name)}) for name in dealer.keys.holders)
        fingerprint = dealer.derive("keys", ids, dealer.carry)
        if fingerprint != dealer.shared or not all((path / "shares.jsonl").exists() for path in self._parties):
            dealer.shared = ""
            dealer.save()
            files = deal(dealer.keys, len(self._parties), bytes.fromhex(dealer.carry))
            for directory, shares in zip(self._parties, files, strict=True):
                write_secret(directory / "shares.jsonl", shares.dumps())
                write_secret(directory / "key-ids.jsonl", ids)
            dealer.shared = fingerprint

    def _certificates(self) -> None:
        for party, directory in enumerate(self._parties):
            own = directory / "certificates" / f"party-{party}.pem"
            if not (own.exists() and (directory / "party.key").exists()):
                identity = new_identity(party_name(party), CERTIFICATE_DAYS)
                write_secret(directory / "party.key", identity.private_key)
                write_secret(own, identity.certificate)
        for directory in self._parties:
            self._copy_certificates(directory)

    def _copy_certificates(self, directory: Path) -> list[str]:
        names = [f"certificates/{party.name}.pem" for party in self._parties]
        for party, name in zip(self._parties, names, strict=True):
            write_secret(directory / name, (party / name).read_bytes())
        return names

    def _analyses(self, directory: Path) -> dict[str, Any]:
        spec, allowed = self._spec, {}
        if spec.analysis:
            _write_yaml(directory / "analysis.yaml", spec.analysis)
        for name, asked in spec.analyses.items():
            _write_yaml(directory / (file := f"analyses/{name}.yaml"), asked.analysis)
            allowed[name] = entry = {"analysis": file} | asked.model_dump(include={"owner", "devices"})
            if asked.program is not None:
                write_secret(
                    directory / (file := f"analyses/{name}.mpc"), asked.program.encode(errors="surrogateescape")
                )
                digest = UserProgram.read(directory / file).sha256
                entry["program"] = {"file": file, "sha256": digest, "arguments": asked.arguments}
        first = {"analysis": "analysis.yaml", "owner": spec.owner} if spec.analysis else {}
        return first | ({"analyses": allowed} if allowed else {})

    def _party(self, party: int) -> dict[str, Any]:
        spec, directory = self._spec, self._parties[party]
        host, port = split_address(spec.parties[party])
        if not spec.broker:
            (directory / "spool" / "records").mkdir(parents=True, exist_ok=True)
        spool = {"spool": {"records": "spool/records", "results": "spool/results"}}
        if (source := self._login(directory / "broker.password", directory.name)) and spec.topics:
            source["broker"] |= spec.model_dump(mode="json", include={"topics"}, exclude_defaults=True)
        return {
            "ledger": self._ledger,
            "protocol": spec.protocol,
            **self._analyses(directory),
            "shares": "shares.jsonl",
            "key_ids": "key-ids.jsonl",
            "signers": self._signers,
            "private_key": "party.key",
            "database": DATABASE,
            "listen": _endpoints(_interface(host), port),
            "status": f"{host if host.startswith('127.') else '127.0.0.1'}:{port + 2}",
            "parties": [
                _endpoints(*split_address(address)) | {"certificate": f"certificates/party-{peer}.pem"}
                for peer, address in enumerate(spec.via or spec.parties)
            ],
            **(source or spool),
            **spec.model_dump(include={"expire_after", "batch", "limits", "timeouts"}, exclude_none=True),
        }

    def _signer(self, directory: Path, user: str, key_id: str, rights: dict[str, Any], more: dict[str, str]) -> None:
        key = self._secret(path := directory / "signing.key", 32, "signing", user, key_id)
        self._signers.append({"public_key": public_key_of(bytes.fromhex(key))} | rights)
        config = {"ledger": self._ledger, "signing_key": path.name, "certificates": self._copy_certificates(directory)}
        _write_yaml(directory / "enrol.yaml", config | more | self._login(directory / "enrol.password", user, key_id))

    def _owner_keys(self, dealer: Dealer, path: Path, owner: str) -> None:
        """Keys that the owner has enrolled exist nowhere else, so they stay."""
        found, keys = read_keys(path, superseding=True) if path.exists() else KeyFile(), KeyFile()
        dealt = {name: dealer.keys.ever_of(name) + dealer.retired.ever_of(name) for name in {owner, *found.holders}}
        for name in found.holders.keys() - {owner}:
            if not set(found.ever_of(name)) <= set(dealt[name]):
                raise UserError(f"{path} has a key of {quoted(name)} that the dealer lacks; move it away first")
        enrolled = [key for key in found.ever_of(owner) if key not in dealt[owner]]
        for holder, key in reversed(enrolled + dealt[owner]):
            keys.supersede(holder, key)
        write_secret(path, keys.dumps())

    def _owner(self, number: int, owner: str) -> None:
        directory = self._root / (user := owner_directory(self._spec, owner))
        key_id = self._dealer.key_id(owner) if self._dealer else ""
        if self._dealer:
            self._owner_keys(self._dealer, directory / "keys.jsonl", owner)
        self._signer(directory, f"enroller-{user}", key_id, {"owners": [owner]}, {"keys": "keys.jsonl"})
        if self._spec.broker:
            host, port = split_address(self._spec.viewer)
            config = {"keys": "keys.jsonl", "results": "results", "listen": f"{host}:{port + number}"}
            config |= {"ledger": self._ledger, "signing_key": "signing.key"}
            _write_yaml(directory / "owner.yaml", config | self._login(directory / "broker.password", user, key_id))

    def _devices(self, dealer: Dealer) -> None:
        directory, keys = self._root / "devices", dealer.keys
        write_secret(directory / "keys.jsonl", _only(keys, list(self._logins)).dumps())
        if not self._spec.broker:
            return
        self._passwords |= {user: dealer.derive("password", user) for user in self._logins.values()}
        logins = (
            {"device": name, "username": user, "password": self._passwords[user]} for name, user in self._logins.items()
        )
        write_secret(directory / "logins.jsonl", "".join(map(dump, logins)))
        files = {"certificate": "broker.pem", "logins": "logins.jsonl", "analysis": "analysis.yaml", "flash": "flash"}
        _write_yaml(directory / "meters.yaml", {"broker": self._spec.broker} | files)
        for name, user in self._logins.items():
            if self._spec.emulate and user not in dealer.flashed:
                (directory / "flash").mkdir(mode=0o700, exist_ok=True)
                if not (flash := directory / "flash" / f"{user}.bin").exists():
                    write_flash(flash, name, keys.holders[name].scheme, keys.keys[name])
                dealer.flashed.append(user)
