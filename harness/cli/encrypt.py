"""`encrypt` and `tag`: the device's side."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.app import AllowInsecure, KeysOption, app

Messages = Annotated[Path, typer.Argument(metavar="MESSAGES")]
On = Annotated[str, typer.Option(metavar="host|m4|qemu|serial:PORT", help="m4 is the firmware in an emulator.")]


def _protect(kind: str, messages: Path, key_file: Path, on: str, allow_insecure: bool) -> None:
    from harness.cli.console import Tally, count_lines, progress, say
    from harness.device import open_device
    from harness.encryption import protect
    from harness.formats.jsonl import dump
    from harness.formats.keys import read_keys, refuse_insecure
    from harness.formats.records import read_messages

    keys = read_keys(key_file)
    refuse_insecure((holder.scheme for holder in keys.holders.values()), allow_insecure)
    lines = read_messages(messages, keys.holders, kind)
    tally = Tally(messages)
    verb = "encrypted" if kind == "aead" else "tagged"
    with nullcontext() if on == "host" else open_device(on) as device, progress(verb, count_lines(messages)) as advance:
        if device:
            say(device.description)
        for chunk in protect(lines, keys, key_file, device, lambda line, warning: tally.report(line.number, warning)):
            for line, fields in chunk:
                if fields is None:
                    tally.reject(line.number, line.error)
                else:
                    tally.accepted += 1
            sys.stdout.write("".join(dump(fields) for _, fields in chunk if fields))
            advance(len(chunk))
    tally.finish(verb)


@app.command()
def encrypt(messages: Messages, keys: KeysOption, on: On = "host", allow_insecure: AllowInsecure = False) -> None:
    """Encrypt messages, each under its device's key, and print the records."""
    _protect("aead", messages, keys, on, allow_insecure)


@app.command()
def tag(messages: Messages, keys: KeysOption, on: On = "host", allow_insecure: AllowInsecure = False) -> None:
    """Authenticate messages under a MAC, without encrypting them."""
    _protect("mac", messages, keys, on, allow_insecure)
