"""`parameters`, which encrypts the owner's secrets, and `analyze`, which computes on decrypted shares."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.engines import DEFAULT_TIMEOUT
from transcipher.cli.app import (
    AllowInsecure,
    KeysOption,
    Optimize,
    OptimizeOption,
    ProtocolOption,
    SharesOption,
    StatsOption,
    TimeoutOption,
    app,
)
from transcipher.cli.console import count_lines, progress, say
from transcipher.cli.parties import local_parties
from transcipher.cli.tally import Tally

if TYPE_CHECKING:
    from transcipher import Outcome, Parties

Records = Annotated[Path, typer.Argument(metavar="RECORDS")]
AnySize = Annotated[bool, typer.Option("--any-size", help="Do it in one run, however much memory that takes.")]
Parameters = Annotated[
    Path | None, typer.Option("--parameters", metavar="FILE", help="The owner's, from `transcipher parameters`.")
]


def finish(path: Path, outcomes: Iterable["Outcome"], parties: "Parties") -> None:
    tally = Tally(path, parties.schemes)
    tally.count_all(outcomes)
    tally.finish("counted")


@app.command("parameters")
def encrypt_parameters(
    values: Annotated[
        Path, typer.Argument(metavar="VALUES", help="YAML or JSON with a number for each; - reads input.")
    ],
    keys: KeysOption,
    analysis: Annotated[Path, typer.Option("--analysis", "--layout", metavar="FILE", help="YAML with `parameters`.")],
    owner: Annotated[str | None, typer.Option("--for", metavar="OWNER", help="Needed among several owners.")] = None,
) -> None:
    """Encrypt the owner's secret parameters. The record is printed."""
    import transcipher
    from harness.formats.jsonl import dump
    from harness.formats.records import record_fields
    from harness.workflows.sealing import batch_identifier

    record = transcipher.encrypt_parameters(values, transcipher.Keys.load(keys), analysis, owner)
    sys.stdout.write(dump(record_fields(record)))
    say(f"`open` will name these parameters {batch_identifier([record])}")


@app.command()
def analyze(
    records: Records,
    shares: SharesOption,
    analysis_file: Annotated[Path, typer.Option("--analysis", metavar="FILE", help="Layout and outputs, in YAML.")],
    owner: Annotated[str, typer.Option("--for", metavar="OWNER", help="Whose key will open the result.")],
    protocol: ProtocolOption = "embedded",
    parameters: Parameters = None,
    optimize: OptimizeOption = Optimize.gates,
    any_size: AnySize = False,
    stats: StatsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Compute statistics in MPC, and seal them for an owner. The sealed result is printed."""
    from transcipher import Analysis

    analysis = Analysis.load(analysis_file)
    with (
        local_parties(shares, protocol, timeout, allow_insecure, stats, optimize=optimize.value) as parties,
        progress("analysing", count_lines(records)) as advance,
    ):
        sealed = parties.analyze(records, analysis, owner, parameters=parameters, any_size=any_size, progress=advance)
    sys.stdout.write(sealed.data.decode())
    finish(records, sealed.iter_outcomes(), parties)
