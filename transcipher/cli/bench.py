"""`bench` and `report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.support.errors import EngineError, UserError, require_extra
from transcipher.cli.app import AllowInsecure, app
from transcipher.cli.console import say


class Emulator(StrEnum):
    relay = "relay"
    netem = "netem"


@app.command()
def bench(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML file, or a shipped one such as quick.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Points that it already holds are kept.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the points, and estimate time and memory.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="SWEEP", help="Run this sweep alone; repeatable.")] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Use the sweeps' `full` sizes, which take hours to days.")
    ] = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a key in all sweeps; repeatable.")
    ] = None,
    hosts: Annotated[Path | None, typer.Option(metavar="FILE", help="Run the parties there, over SSH.")] = None,
    emulator: Annotated[Emulator, typer.Option(help="What slows the network down.")] = Emulator.relay,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Run failed points again.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Run the points again, and replace their results.")] = False,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="A remark on the set-up, for the report.")] = None,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Run or resume a benchmark sweep. It writes results.csv, logs and a manifest."""
    from harness.bench.config import load
    from harness.bench.estimate import listing, summary
    from harness.bench.points import expand
    from harness.bench.sweep import sweep
    from harness.formats.shipped import BENCHMARKS, locate
    from harness.formats.text import display_name

    def keep(status: str) -> bool:
        return not again and (status == "ok" or not retry_failed)

    path = locate(config, BENCHMARKS)
    loaded = load(path, full=full, settings=settings or (), hosts=hosts)
    points = expand(loaded, display_name(path), only=only or (), emulator=emulator.value, allow_insecure=allow_insecure)
    if dry_run:
        for line in listing(points):
            print(line, flush=True)
        say(summary(points))
    elif out is None:
        raise UserError("pass --out DIR, or --dry-run")
    elif failed := sweep(loaded, points, out, keep, say, note):
        raise EngineError(f"{failed} of {len(points)} points failed; see {out}, and --retry-failed to run them again")


@app.command()
def report(directory: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write report.md and its figures. They come from the results in DIR and its subdirectories."""
    require_extra("report", "pandas", "matplotlib")
    from harness.report import write_report

    print(write_report(directory))
