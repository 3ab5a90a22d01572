"""`keygen`, `share` and `import-vectors`: the commands that make key files."""

import os
import stat
import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.support.errors import UserError
from transcipher.cli.app import AllowInsecure, KeyFiles, KeySchemeOption, app


@app.command()
def keygen(
    scheme: Annotated[str, typer.Option(metavar="NAME", help="One of `transcipher schemes`.")],
    device: Annotated[list[str], typer.Option(metavar="ID...", help="The devices' names.")],
    more_devices: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    owner: Annotated[bool, typer.Option("--owner", help="Keys that receive results, not devices.")] = False,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Print a fresh key for each device. A file that receives them gets mode 0600."""
    from transcipher import Keys

    keys = Keys()
    for name in [*device, *(more_devices or [])]:
        keys.add(name, scheme, owner=owner, allow_insecure=allow_insecure)
    if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fchmod(sys.stdout.fileno(), 0o600)
    sys.stdout.write(keys.file.dumps())


@app.command()
def share(
    key_files: KeyFiles,
    parties: Annotated[int, typer.Option(metavar="N", help="3 for the embedded engine, 4 for rep4-ring.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets one file per party.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the shares that DIR holds.")] = False,
    scheme: KeySchemeOption = None,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Split every key into authenticated shares. All of them are needed to use it."""
    from transcipher import Keys
    from transcipher.cli.console import say

    keys = Keys.load(*key_files, scheme=scheme)
    keys.share(parties, allow_insecure=allow_insecure).save(out, force=force)
    say(f"{len(keys.file.keys)} keys shared among {parties} parties in {out}")


@app.command()
def import_vectors(
    vector_file: Annotated[Path, typer.Argument(metavar="FILE")],
    scheme: Annotated[str, typer.Option(metavar="NAME", help="The file does not say which it is.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets keys.jsonl, messages.jsonl and records.jsonl.")],
    allow_insecure: AllowInsecure = False,
) -> None:
    """Convert a five-column vector file of the Eevee authors."""
    from harness.formats.jsonl import dump
    from harness.formats.keys import Holder, KeyFile, refuse_insecure, scheme_named
    from harness.formats.records import record_fields
    from harness.formats.vectors import read_vectors
    from harness.support.secret_files import replacing
    from transcipher.cli.console import say

    refuse_insecure([scheme_named(scheme).name], allow_insecure)
    keys, messages, records = KeyFile(), [], []
    for key, message, record in read_vectors(vector_file, scheme_named(scheme)):
        keys.add(Holder(record.device, scheme), key)
        messages.append(dump({"device": record.device, "nonce": record.nonce.hex(), "message": message.hex()}))
        records.append(dump(record_fields(record)))
    files = {"keys.jsonl": keys.dumps(), "messages.jsonl": "".join(messages), "records.jsonl": "".join(records)}
    if taken := next((out / name for name in files if (out / name).exists()), None):
        raise UserError(f"{taken} already exists; choose another directory")
    out.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        with replacing(out / name) as file:
            file.write(text.encode())
    say(f"{len(records)} vectors written to {out}")
