"""`decrypt` and `verify`: the parties' side."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.engines import DEFAULT_TIMEOUT
from harness.support.errors import UserError
from transcipher.cli.app import (
    AllowInsecure,
    JobsOption,
    Optimize,
    OptimizeOption,
    ProtocolOption,
    Representation,
    RepresentationOption,
    SharesOption,
    StatsOption,
    TimeoutOption,
    app,
)
from transcipher.cli.console import Tally, count_lines, progress
from transcipher.cli.parties import local_parties

if TYPE_CHECKING:
    from transcipher import Outcome


def _print_outcomes(check: Callable[..., Iterable["Outcome"]], path: Path, verb: str) -> Tally:
    tally = Tally(path)
    with progress(verb, count_lines(path)) as advance:
        for outcome in check(path, progress=advance):
            sys.stdout.write(outcome.dumps())
            tally.count(outcome)
    return tally


@app.command()
def decrypt(
    records: Annotated[Path, typer.Argument(metavar="RECORDS")],
    shares: SharesOption,
    protocol: ProtocolOption = "embedded",
    reveal: Annotated[bool, typer.Option("--reveal", help="Print the plaintexts, for testing.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Leave each party its shares of them.")] = None,
    representation: RepresentationOption = Representation.bits,
    optimize: OptimizeOption = Optimize.gates,
    stats: StatsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    allow_insecure: AllowInsecure = False,
    jobs: JobsOption = 1,
) -> None:
    """Decrypt records in MPC, and print a verdict for each. There is one process per share."""
    if reveal == (out is not None):
        raise UserError("pass either --reveal or --out DIR")
    target = {"representation": representation.value, "optimize": optimize.value}
    with local_parties(shares, protocol, timeout, allow_insecure, stats, jobs=jobs, **target) as parties:
        tally = _print_outcomes(partial(parties.iter_decrypt, out=out), records, "decrypting")
    tally.finish("accepted")


@app.command()
def verify(
    tagged: Annotated[Path, typer.Argument(metavar="TAGGED")],
    shares: SharesOption,
    protocol: ProtocolOption = "embedded",
    optimize: OptimizeOption = Optimize.gates,
    stats: StatsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    allow_insecure: AllowInsecure = False,
    jobs: JobsOption = 1,
) -> None:
    """Check the tags of messages in MPC. Only the verdicts are opened."""
    with local_parties(shares, protocol, timeout, allow_insecure, stats, optimize=optimize.value, jobs=jobs) as parties:
        tally = _print_outcomes(parties.iter_verify, tagged, "checking")
    tally.finish("accepted")
