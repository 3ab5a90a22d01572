"""`run`, for a user's own MP-SPDZ program."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.engines import DEFAULT_TIMEOUT
from transcipher.cli.analysis import AnySize, Parameters, Records, finish
from transcipher.cli.app import AllowInsecure, SharesOption, StatsOption, TimeoutOption, app
from transcipher.cli.console import say
from transcipher.cli.parties import local_parties


@app.command()
def run(
    program: Annotated[Path, typer.Argument(metavar="PROGRAM")],
    records: Records,
    shares: SharesOption,
    layout: Annotated[Path, typer.Option("--layout", "--analysis", metavar="FILE", help="YAML with a layout.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARGUMENT]...")] = None,
    owner: Annotated[
        str | None, typer.Option("--for", metavar="OWNER", help="Whose key will open what the program seals.")
    ] = None,
    parameters: Parameters = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the files that it writes, by party.")] = None,
    protocol: Annotated[str, typer.Option(metavar="P", help="An arithmetic protocol of MP-SPDZ.")] = "replicated-ring",
    compiler_options: Annotated[
        list[str] | None, typer.Option("--compile", metavar="OPTION", help="For MP-SPDZ's compiler; may be repeated.")
    ] = None,
    any_size: AnySize = False,
    stats: StatsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Run your own MP-SPDZ program on decrypted shares. What it prints is printed.

    With --for, the sealed result is printed, and what the program prints goes to standard error.
    """
    from harness.engines.protocols import protocol_named
    from harness.formats.analysis import load_layout
    from harness.workflows.programs import UserProgram, check_arithmetic

    check_arithmetic(protocol_named(protocol))  # all this before any party starts
    packing, own = load_layout(layout), UserProgram.read(program, arguments or (), compiler_options or ())
    with local_parties(shares, protocol, timeout, allow_insecure, stats) as parties:
        printed = parties.run(own, records, packing, owner=owner, parameters=parameters, out=out, any_size=any_size)
    if printed.sealed and printed.output:
        say(printed.output.decode(errors="replace").removesuffix("\n"))
    sys.stdout.buffer.write(printed.sealed.data if printed.sealed else printed.output)
    finish(records, printed.outcomes, parties)
