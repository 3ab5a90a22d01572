"""The Typer application and the options that several commands share.

Command modules import little at the top, and the rest inside their commands, which keeps --help quick.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness import __version__
from harness.support import limits

app = typer.Typer(
    name="transcipher",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 all records accepted, 1 some rejected, 2 unusable arguments or files, "
    "3 an engine or network failure. A file named - is standard input.",
)


class Representation(StrEnum):
    bits = "bits"
    cells = "cells"
    tables = "tables"


class Optimize(StrEnum):
    gates = "gates"
    rounds = "rounds"


KeysOption = Annotated[Path, typer.Option("--keys", metavar="FILE", help="The key file.")]
KeyFiles = Annotated[list[Path], typer.Argument(metavar="KEYS...", help="Key files, or a vendor's CSV.")]
KeySchemeOption = Annotated[
    str | None,
    typer.Option("--scheme", metavar="NAME", help="For keys that name none. By default their columns decide."),
]
SharesOption = Annotated[Path, typer.Option("--shares", metavar="DIR", help="The directory that `share` wrote.")]
ProtocolOption = Annotated[
    str, typer.Option("--protocol", metavar="P", help="embedded, or an MP-SPDZ protocol from `mp-spdz check`.")
]
RepresentationOption = Annotated[
    Representation,
    typer.Option("--representation", help="For mascot only: cells is the Eevee paper's, tables is fastest online."),
]
OptimizeOption = Annotated[Optimize, typer.Option("--optimize", help="rounds suits networks with a long delay.")]
StatsOption = Annotated[
    Path | None, typer.Option("--stats", metavar="FILE", help="Write gates, rounds, bytes and times.")
]
TimeoutOption = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", min=0.1, max=1e6, help="Give up when no round ends for so long."),
]
JobsOption = Annotated[
    int, typer.Option("--jobs", metavar="N", min=1, max=limits.JOBS, help="Runs side by side. The order is kept.")
]
AllowInsecure = Annotated[
    bool, typer.Option("--allow-insecure", help="Accept forgeable schemes: -artifact, or untagged.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"transcipher {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Decrypt and analyse sensor records in MPC, under keys that no single server holds."""
