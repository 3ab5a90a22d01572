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


def _protect(kind: str, messages: Path, key_file: Path, **options: Any) -> None:
    from harness.formats.writing import dump_records
    from harness.workflows.encryption import protect
    from transcipher import Keys, Outcome
    from transcipher.cli.console import Tally, count_lines, progress, say

    keys, tally, verb = Keys.load(key_file), Tally(messages), "encrypted" if kind == "aead" else "tagged"
    chunks = protect(messages, keys, kind, tally.report, introduce=say, **options)
    with progress(verb, count_lines(messages)) as advance, closing(chunks):
        for lines, figures in chunks:
            for line in lines.rejected:
                tally.count(Outcome.of(line))
            tally.accepted += len(lines.batch)
            sys.stdout.write(dump_records(lines.batch, figures))
            advance(len(lines))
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
    decimal: Annotated[DecimalMark | None, typer.Option(help="CSV: the decimal mark, if it is ambiguous.")] = None,
    dates: Annotated[Dates | None, typer.Option(help="CSV: the order of day and month, if it is ambiguous.")] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="CSV: the zone of times without an offset, if not UTC.")
    ] = None,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Encrypt messages or readings, and print the records. Each is under its device's key."""
    conventions = {"device": device, "decimal": decimal, "dates": dates, "timezone": timezone}
    _protect("aead", messages, keys, on=on, allow_insecure=allow_insecure, analysis=analysis, **conventions)


@app.command()
def tag(messages: Messages, keys: KeysOption, on: On = "host", allow_insecure: AllowInsecure = False) -> None:
    """Authenticate messages under a MAC. They are not encrypted."""
    _protect("mac", messages, keys, on=on, allow_insecure=allow_insecure)
