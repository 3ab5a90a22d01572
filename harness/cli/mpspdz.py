"""`mp-spdz check` and `mp-spdz install`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.app import app
from harness.cli.console import progress, say
from harness.errors import UserError

commands = typer.Typer(no_args_is_help=True, help="Install or inspect MP-SPDZ.")
app.add_typer(commands, name="mp-spdz")


@commands.command()
def check() -> None:
    """Report the version and the protocols that are available."""
    from harness.engines.mpspdz.installation import Installation
    from harness.engines.protocols import PROTOCOLS

    installation = Installation.find()
    typer.echo(f"MP-SPDZ {installation.version or 'of unknown version'} at {installation.root}")
    for protocol in PROTOCOLS.values():
        if not protocol.embedded:
            state = "available" if installation.find_machine(protocol.name) else "missing"
            threat = protocol.threat_model(protocol.parties[0])
            typer.echo(f"{protocol.name:20}{state:11}{protocol.party_range + ' parties':16}tolerates {threat}")
    for warning in installation.warnings():
        say(f"warning: {warning}")


@commands.command()
def install(
    archive: Annotated[Path | None, typer.Option(metavar="FILE", help="A release that you already have.")] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="A mirror to download from.")] = None,
    sha256: Annotated[str | None, typer.Option(metavar="H", help="By default, that of release 0.4.4.")] = None,
) -> None:
    """Download, verify and unpack the makers' prebuilt release, to MP_SPDZ_HOME if that is set."""
    from harness.engines.mpspdz import install as release
    from harness.engines.mpspdz.installation import home

    if archive and url:
        raise UserError("pass --archive or --url, not both")
    if not (archive or url):
        release.check_platform()
    with progress("installing", unit="bytes") as advance:
        release.install(archive or url or release.RELEASE_URL, sha256 or release.RELEASE_SHA256, home(), advance)
    check()
