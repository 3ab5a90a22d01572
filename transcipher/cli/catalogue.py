"""`schemes` and `cost`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from harness.support.errors import UserError
from transcipher.cli.app import (
    AllowInsecure,
    JsonOption,
    Optimize,
    OptimizeOption,
    Representation,
    RepresentationOption,
    app,
)

if TYPE_CHECKING:
    from mpc_programs.scheme import Scheme
    from mpc_programs.table import Family

_COLUMNS = ("name", "kind", "key_bytes", "nonce_bytes", "tag_bytes", "max_message", "max_ad", "security_bits")
_NOTES = {
    "misuse_resistant": "misuse-resistant",
    "short_tag": "short tag",
    "untagged": "not authenticated",
    "insecure": "needs --allow-insecure",
}


def _row(scheme: "Scheme") -> dict[str, Any]:
    return {key: getattr(scheme, key) for key in (*_COLUMNS, *_NOTES)}


def _family_row(family: "Family") -> dict[str, Any]:
    """With the highest limits and strength that a member has."""
    open_ended = dict.fromkeys(("nonce_bytes", "tag_bytes", "short_tag"))
    best = family.member(family.nonce_sizes[0], family.tag_sizes[-1])
    return _row(best) | open_ended | {"name": family.name, "family": family.rule}


def _check(name: str, protocol: str, as_json: bool) -> NoReturn:
    from harness.engines.protocols import protocol_named
    from harness.formats.keys import scheme_named
    from harness.workflows.scheme_check import check_scheme

    failed = False
    for finding in check_scheme(scheme_named(name), protocol_named(protocol)):
        failed |= finding.fault is not None
        line = f"ok: {finding.claim}" if finding.fault is None else f"FAILED: {finding.claim}: {finding.fault}"
        typer.echo(json.dumps(finding._asdict()) if as_json else line)
    raise typer.Exit(failed)


@app.command()
def schemes(
    as_json: JsonOption = False,
    check: Annotated[
        str | None, typer.Option(metavar="NAME", help="Test this one instead. Exits with 1 if it fails.")
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="P", help="The protocol that --check runs.")] = "embedded",
) -> None:
    """List the schemes, with their sizes and limits in bytes."""
    if check is not None:
        _check(check, protocol, as_json)
    from mpc_programs import plugins

    table = plugins.load()
    rows = [*map(_row, table.values()), *map(_family_row, table.families)]
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    row = "{:40}{:5}{:>4}{:>6}{:>4}{:>12}{:>12}{:>9}  {}"
    typer.echo(row.format("scheme", "kind", "key", "nonce", "tag", "max message", "max AD", "strength", "notes"))
    for fields in rows:
        shown = fields | ({"nonce_bytes": "N", "tag_bytes": "T"} if "family" in fields else {})
        notes = (
            [fields["family"], "limits and strength at best"]
            if "family" in fields
            else [note for key, note in _NOTES.items() if fields[key]]
        )
        typer.echo(row.format(*map(shown.get, _COLUMNS), "; ".join(notes)).rstrip())


@app.command()
def cost(
    name: Annotated[str, typer.Argument(metavar="SCHEME")],
    size: Annotated[int, typer.Option("--bytes", min=0, metavar="N", help="Length of the message.")],
    ad_size: Annotated[
        int | None,
        typer.Option(
            "--ad-bytes", min=0, metavar="N", help="Length of the associated data: 0, or a protocol's header."
        ),
    ] = None,
    representation: RepresentationOption = Representation.bits,
    optimize: OptimizeOption = Optimize.gates,
    bristol: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the circuit in Bristol Fashion.")
    ] = None,
    as_json: JsonOption = False,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Count the AND gates and rounds for one record. They cover decrypting or verifying it."""
    from dataclasses import asdict

    from harness.formats.keys import refuse_insecure, scheme_named
    from harness.formats.records import check_mpc_size
    from harness.support import limits
    from mpc_programs.circuit import Target
    from mpc_programs.pipeline import cost as circuits
    from mpc_programs.pipeline.export import export

    scheme = scheme_named(name)
    refuse_insecure([name], allow_insecure)
    ad_size = scheme.mode.usual_ad_bytes if ad_size is None else ad_size
    target = Target(representation.value, optimize.value)
    try:
        scheme.check_lengths(scheme.nonce_bytes, ad_size, size)
        check_mpc_size(scheme, size + ad_size)
        if bristol and size + ad_size > limits.EXPORT_BYTES:
            raise ValueError(f"a circuit is exported for at most {limits.EXPORT_BYTES} bytes")
        result = circuits.cost(scheme, size, ad_size, target)
        lines = export(scheme, size, ad_size, target) if bristol else None
    except ValueError as error:
        raise UserError(str(error)) from None
    if bristol and lines:
        with bristol.open("w") as file:
            file.writelines(f"{line}\n" for line in lines)
    typer.echo(json.dumps(asdict(result)) if as_json else result)
