"""The commands of `deploy` that change keys and logins while the parties run."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.support.errors import UserError, refusing, require_extra
from transcipher.cli.app import KeyFiles, KeySchemeOption
from transcipher.cli.console import say
from transcipher.cli.deployment import Names, commands

if TYPE_CHECKING:
    from harness.deployment.enrolment import EnrolConfig

ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The enrol.yaml from `deploy init`.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for an answer.")]


def _load(path: Path) -> "EnrolConfig":
    from harness.deployment.enrolment import EnrolConfig
    from harness.service.config import load_anchored

    if (config := load_anchored(path, EnrolConfig)).broker:
        require_extra("service", "paho")
    return config


def _deliver(config: "EnrolConfig", orders: list[bytes], timeout: float, done: str) -> None:
    from harness.deployment.enrolment import deliver

    if config.broker:
        deliver(config.broker, orders, len(config.certificates), timeout)
        say(f"{done} at all {len(config.certificates)} parties")
    else:
        typer.echo(b"\n".join(orders))
        say("put this order into a party's spool, as a file named *.jsonl; its log will say `keys_changed`")


@commands.command()
def enrol(
    key_files: KeyFiles,
    config: ConfigFile,
    replace: Annotated[bool, typer.Option("--replace", help="A name may have another key, which then ends.")] = False,
    scheme: KeySchemeOption = None,
    timeout: Timeout = 120,
) -> None:
    """Give running parties their shares of new keys."""
    from harness.deployment.enrolment import enrolling
    from harness.formats.keys import read_keys

    settings, keys = _load(config), read_keys(*key_files, scheme=scheme)
    _deliver(settings, enrolling(settings, keys, replace=replace), timeout, f"{len(keys.keys)} enrolled")


@commands.command()
def revoke(names: Names, config: ConfigFile, timeout: Timeout = 120) -> None:
    """Make running parties refuse the keys of these devices or owners."""
    from harness.deployment.enrolment import revoking

    settings = _load(config)
    _deliver(settings, revoking(settings, names), timeout, f"{len(set(names))} revoked")


@commands.command()
def send(
    records: Annotated[Path, typer.Argument(metavar="RECORDS")], config: ConfigFile, timeout: Timeout = 120
) -> None:
    """Publish a file of records to the broker."""
    from harness.deployment.enrolment import send_records

    if not (broker := _load(config).broker):
        raise UserError(f"{config} names no broker; put the file into a party's spool")
    say(f"{send_records(broker, records, timeout)} sent")


@commands.command()
def signer(key_file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Print a signing key's public half, for `signers`. FILE is made if it does not exist."""
    from harness.deployment.enrolment import public_key_in

    typer.echo(public_key_in(key_file))


@commands.command()
def login(
    broker: Annotated[Path, typer.Argument(metavar="DIR", help="The broker's directory.")],
    name: Annotated[str, typer.Argument(metavar="NAME")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the login away.")] = False,
) -> None:
    """Print a new broker login for an enrolled device."""
    from harness.deployment.broker import change_login
    from harness.formats.fields import device_name

    with refusing():
        name = device_name(name)
    user, password = change_login(broker, name, remove=remove)
    if not remove:
        typer.echo(json.dumps({"device": name, "username": user, "password": password}))
    say("Mosquitto reads its logins again on SIGHUP")
