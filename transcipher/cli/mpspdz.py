"""`mp-spdz check` and `mp-spdz install`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.support.errors import EngineError, UserError
from transcipher.cli.app import app
from transcipher.cli.console import progress, say

if TYPE_CHECKING:
    from harness.engines.protocols import Protocol

_TRIED_AFTER_INSTALLING = "mascot"  # the paper's protocol, and the one that needs the most of an installation

commands = typer.Typer(no_args_is_help=True, help="Install or inspect MP-SPDZ.")
app.add_typer(commands, name="mp-spdz")


def _describe(protocols: "Sequence[Protocol]") -> "list[Protocol]":
    """Prints what the installation has, and returns those of the protocols that it may run."""
    from harness.engines.mpspdz.installation import Installation

    installation = Installation.find()
    present, warnings = [], installation.warnings()
    typer.echo(f"MP-SPDZ {installation.version or 'of unknown version'} at {installation.root}")
    for protocol in protocols:
        if not installation.find_machine(protocol.name):
            state = "missing"
        elif refusal := installation.refusal(protocol.name):
            state = "refused"
            warnings.append(refusal)
        else:
            state = "available"
            present.append(protocol)
            warnings += installation.protocol_warnings(protocol)
        threat = protocol.threat_model(protocol.parties[0])
        typer.echo(f"{protocol.name:20}{state:11}{protocol.party_range + ' parties':16}tolerates {threat}")
    for warning in warnings:
        say(f"warning: {warning}")
    return present


def _try(protocols: "Sequence[Protocol]") -> None:
    from harness.workflows.trial import try_protocol

    if not protocols:
        raise UserError("this installation has no machine to run")
    failed = []
    for protocol in protocols:
        try:
            seconds = try_protocol(protocol)
            typer.echo(f"{protocol.name:20}{'works':11}genuine record decrypted, forged one rejected, {seconds:.1f} s")
        except EngineError as error:
            typer.echo(f"{protocol.name:20}{'FAILED':11}{error}")
            failed.append(protocol.name)
    if failed:
        raise EngineError(f"this installation of MP-SPDZ does not work under {', '.join(failed)}")


@commands.command()
def check(
    run: Annotated[bool, typer.Option("--run", help="Decrypt a genuine and a forged record under each.")] = False,
    protocol: Annotated[str | None, typer.Option(metavar="P", help="Run this protocol alone.")] = None,
) -> None:
    """Report the version and the protocols, and try them. Exits with 3 if one fails."""
    from harness.engines.mpspdz.installation import Installation
    from harness.engines.protocols import MP_SPDZ_PROTOCOLS
    from harness.support.names import look_up

    if protocol:
        chosen = look_up("protocol of MP-SPDZ", protocol, MP_SPDZ_PROTOCOLS)
        Installation.find().machine(chosen.name)
        _try(_describe([chosen]))
    elif run:
        _try(_describe(list(MP_SPDZ_PROTOCOLS.values())))
    else:
        _describe(list(MP_SPDZ_PROTOCOLS.values()))
        say("available means that the machine is there; --run shows whether it works")


@commands.command()
def install(
    archive: Annotated[Path | None, typer.Option(metavar="FILE", help="A release that you already have.")] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="A mirror to download from.")] = None,
    sha256: Annotated[str | None, typer.Option(metavar="H", help="By default, that of release 0.4.4.")] = None,
) -> None:
    """Download, verify, unpack and try the makers' release. It goes to MP_SPDZ_HOME if that is set."""
    from harness.engines.mpspdz import install as release
    from harness.engines.mpspdz.installation import home
    from harness.engines.protocols import MP_SPDZ_PROTOCOLS

    if archive and url:
        raise UserError("pass --archive or --url, not both")
    if not (archive or url):
        release.check_platform()
    with progress("installing", unit="bytes") as advance:
        release.install(archive or url or release.RELEASE_URL, sha256 or release.RELEASE_SHA256, home(), advance)
    present = _describe(list(MP_SPDZ_PROTOCOLS.values()))
    _try([protocol for protocol in present if protocol.name == _TRIED_AFTER_INSTALLING] or present[:1])
