"""`encrypt` and `tag`: the device's side."""

import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from transcipher.cli.app import AllowInsecure, KeysOption, app

Messages = Annotated[Path, typer.Argument(metavar="MESSAGES")]
On = Annotated[str, typer.Option(metavar="host|m4|qemu|serial:PORT", help="m4 is the firmware in an emulator.")]


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


class Dates(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


class Missing(StrEnum):
    reject = "reject"
    skip = "skip"


def _protect(kind: str, messages: Path, key_file: Path, **options: Any) -> None:
    from harness.formats.writing import dump_records
    from harness.workflows.encryption import protect
    from transcipher import Keys, Outcome
    from transcipher.cli.console import count_lines, progress, say
    from transcipher.cli.tally import Tally

    keys, tally, verb = Keys.load(key_file), Tally(messages), "encrypted" if kind == "aead" else "tagged"
    summaries: list[object] = []
    chunks = protect(messages, keys, kind, tally.report, introduce=say, report=summaries.append, **options)
    with progress(verb, count_lines(messages)) as advance, closing(chunks):
        for lines, figures in chunks:
            for line in lines.rejected:
                tally.count(Outcome.of(line))
            tally.accepted += len(lines.batch)
            sys.stdout.write(dump_records(lines.batch, figures))
            advance(len(lines))
    sys.stdout.flush()  # a failure to write comes first
    for summary in summaries:
        say(str(summary))
    tally.finish(verb)


@app.command()
def encrypt(
    messages: Messages,
    keys: KeysOption,
    on: On = "host",
    analysis: Annotated[
        Path | None, typer.Option(metavar="FILE", help="MESSAGES is a CSV of readings, to be packed by this layout.")
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="ID", help="CSV: the device, if no column names it.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=HEADER", help="CSV: the column of device, time or a field. time=A+B joins two."),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="HEADER=VALUE", help="CSV: read only such rows. A|B is either value.")
    ] = None,
    missing: Annotated[
        Missing | None, typer.Option(help="CSV: what becomes of rows that lack a value. They are rejected by default.")
    ] = None,
    missing_value: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="CSV: a further marker of a missing value, such as -999.")
    ] = None,
    rounding: Annotated[bool, typer.Option("--round", help="CSV: round values to their scale, half to even.")] = False,
    decimal: Annotated[DecimalMark | None, typer.Option(help="CSV: the decimal mark, if it is ambiguous.")] = None,
    dates: Annotated[Dates | None, typer.Option(help="CSV: the order of day and month, if it is ambiguous.")] = None,
    time_format: Annotated[
        str | None, typer.Option(metavar="STRFTIME", help="CSV: the format of the time, such as %Y%m%d%H.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="CSV: the zone of times without an offset, if not UTC.")
    ] = None,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Encrypt messages or readings, and print the records. Each is under its device's key."""
    rows = {"device": device, "column": column, "where": where, "missing": missing, "missing_value": missing_value}
    cells = {"round": rounding, "decimal": decimal, "dates": dates, "time_format": time_format, "timezone": timezone}
    _protect("aead", messages, keys, on=on, allow_insecure=allow_insecure, analysis=analysis, **rows, **cells)


@app.command()
def tag(messages: Messages, keys: KeysOption, on: On = "host", allow_insecure: AllowInsecure = False) -> None:
    """Authenticate messages under a MAC. They are not encrypted."""
    _protect("mac", messages, keys, on=on, allow_insecure=allow_insecure)
