"""`frames`: the records in what unmodified devices send."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from transcipher.cli.app import app


@app.command()
def frames(
    capture: Annotated[Path, typer.Argument(metavar="FILE", help="A capture, a serial port, or - for a pipe.")],
    source: Annotated[
        str, typer.Option("--from", metavar="FORMAT", help="dlms, lorawan, chirpstack, tts, bthome or compact.")
    ],
    title: Annotated[
        str | None, typer.Option(metavar="HEX", help="dlms: the sender's system title, for APDUs that have none.")
    ] = None,
    fcnt: Annotated[
        int | None, typer.Option(metavar="N", help="lorawan: about where the frame counters start, if not at 0.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="ID", help="compact: the device, for records that name none.")
    ] = None,
    stamp: Annotated[bool, typer.Option("--stamp", help="Give the present time to records that have none.")] = False,
) -> None:
    """Turn devices' frames into records, without any key. On a pipe, each is printed as it arrives."""
    from harness.formats.frames import Refusal
    from harness.formats.jsonl import dump
    from harness.formats.records import record_fields
    from harness.formats.text import display_name
    from harness.workflows.frames import convert
    from transcipher.cli.console import say

    records = refusals = 0
    for items in convert(capture, source, title, fcnt, device, stamp):
        for item in items:
            if isinstance(item, Refusal):
                refusals += 1
                say(f"{display_name(capture)}, {item.place}: refused: {item.reason}")
            else:
                records += 1
                sys.stdout.write(dump(record_fields(item)))
        sys.stdout.flush()
    say(f"{records} read, {refusals} refused")
    raise typer.Exit(1 if refusals else 0)
