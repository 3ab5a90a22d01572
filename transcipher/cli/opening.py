"""`open`, the owner's side of a result."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.support.errors import UserError
from harness.support.names import quoted
from transcipher.cli.app import KeysOption, app
from transcipher.cli.console import exit_status, say

if TYPE_CHECKING:
    from transcipher import Result


class Format(StrEnum):
    json = "json"
    csv = "csv"
    table = "table"


def _describe(opened: "Result") -> None:
    header = opened.header
    program = f", by the program {header.program['sha256']}" if header.program else ""
    say(
        f"genuine result of batch {header.batch}{program}"
        + f", with the parameters {header.parameters}" * bool(header.parameters)
    )
    if header.given_up:
        for label, records in header.given_up.items():
            say(f"{records} valid records{f' of the group {quoted(label)}' if label else ''} were given up")
    elif opened.analysis and not header.groups:
        say("the batch had no well-formed record")
    elif (analysis := opened.analysis) and opened.withheld:
        what = f"{opened.withheld} of {len(opened.header.groups)} groups" if analysis.grouped else "all values"
        devices = f", from {analysis.plan.min_devices} devices" if analysis.plan.min_devices > 1 else ""
        say(f"{what} withheld: the minimum group size is {analysis.min_group_size}{devices}")


@app.command("open")
def open_result(
    sealed: Annotated[list[Path], typer.Argument(metavar="SEALED...")],
    keys: KeysOption,
    format: Annotated[
        Format | None, typer.Option(help="One row for each group, with results added up where that is exact.")
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as .svg or .png.")] = None,
) -> None:
    """Check sealed results, and print each as a line of JSON. It needs the owner's key. Exits with 1 if altered."""
    from harness.formats import tables
    from harness.formats.chart import write_chart
    from harness.formats.keys import read_keys
    from harness.formats.merging import for_a_chart, merged
    from harness.formats.sealed import read_sealed
    from harness.formats.text import display_name
    from transcipher import Keys, Sealed

    found, key_file = [(path, *entry) for path in sealed for entry in read_sealed(path)], Keys()
    key_file.file = read_keys(keys, superseding=True)  # whichever of an owner's keys fits
    results, failures = [], []
    for path, line, data in found:
        try:
            results.append(Sealed(data).open(key_file))
        except UserError as error:
            if len(found) == 1:
                raise
            say(f"{display_name(path)}, line {line}: {error}")
            failures.append(exit_status(type(error)))
    rows = merged(results) if format or chart else []
    if chart and results:
        write_chart(for_a_chart(rows), chart)
    if format:
        {"json": tables.write_json, "csv": tables.write_csv, "table": tables.write_table}[format](rows, sys.stdout)
    for opened in results:
        if not format:
            print(json.dumps(opened.to_dict()))
        _describe(opened)
    if added := sum(len(row.sources) > 1 for row in rows):
        say(f"{added} of {len(rows)} rows add up several batches, which is right only if those share no record")
    raise typer.Exit(min(failures, default=0))  # an altered result matters more than an unusable line
