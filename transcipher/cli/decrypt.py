"""`decrypt` and `verify`: the parties' side. With whole keys, `decrypt` works in the clear."""

import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.engines import DEFAULT_TIMEOUT
from harness.support.errors import UserError
from harness.support.names import quoted
from transcipher.cli.app import (
    AllowInsecure,
    JobsOption,
    KeySchemeOption,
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
from transcipher.cli.console import count_lines, progress, say
from transcipher.cli.parties import local_parties
from transcipher.cli.tally import Tally

if TYPE_CHECKING:
    from transcipher import Outcome, Scheme


def _print_outcomes(
    check: Callable[..., Iterable["Outcome"]],
    path: Path,
    verb: str,
    schemes: Mapping[str, "Scheme"],
    text_of: Callable[["Outcome"], str] | None = None,
) -> Tally:
    tally = Tally(path, schemes)
    with progress(verb, count_lines(path)) as advance:
        for outcome in check(path, progress=advance):
            sys.stdout.write(text_of(outcome) if text_of else outcome.dumps())
            tally.count(outcome)
    return tally


def _inspector(dump: bool, find: str | None) -> Callable[["Outcome"], str]:
    from harness.formats import jsonl, offsets

    value, earlier = None if find is None else offsets.value_in(find), dict[str | None, bytes]()

    def text_of(outcome: "Outcome") -> str:
        if (message := outcome.message) is None:
            return "" if dump else outcome.dumps()
        found = None if value is None else offsets.places_of(value, message)
        if not dump:
            return jsonl.dump(outcome.fields() | {"found": found})
        table, earlier[outcome.device] = offsets.hex_table(message, earlier.get(outcome.device)), message
        unsure = "" if outcome.authenticated else ", not authenticated"
        title = f"line {outcome.position}: {quoted(outcome.device)}, {len(message)} bytes{unsure}\n"
        return title + table + "".join(f"found: {jsonl.dump(place)}" for place in found or ())

    return text_of


def _in_the_clear(
    records: Path, key_file: Path, scheme: str | None, allow_insecure: bool, text_of: Callable[["Outcome"], str] | None
) -> Tally:
    from harness.formats.keys import schemes_of
    from transcipher import Keys, iter_decrypt

    keys = Keys.load(key_file, scheme=scheme)
    check = partial(iter_decrypt, keys=keys, allow_insecure=allow_insecure)
    say("decrypting in the clear, with whole keys and without MPC")
    return _print_outcomes(check, records, "decrypting", schemes_of(keys.file.holders), text_of)


@app.command()
def decrypt(
    records: Annotated[Path, typer.Argument(metavar="RECORDS")],
    shares: Annotated[Path | None, typer.Option(metavar="DIR", help="The directory that `share` wrote.")] = None,
    protocol: ProtocolOption = "embedded",
    reveal: Annotated[bool, typer.Option("--reveal", help="Print the plaintexts, for testing.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Leave each party its shares of them.")] = None,
    representation: RepresentationOption = Representation.bits,
    optimize: OptimizeOption = Optimize.gates,
    stats: StatsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    allow_insecure: AllowInsecure = False,
    jobs: JobsOption = 1,
    keys: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of --shares: decrypt in the clear, with whole keys.")
    ] = None,
    scheme: KeySchemeOption = None,
    dump: Annotated[bool, typer.Option("--dump", help="Print each message as a table with offsets.")] = False,
    find: Annotated[str | None, typer.Option(metavar="NUMBER", help="Say where the messages hold this value.")] = None,
) -> None:
    """Decrypt records in MPC, and print a verdict for each. There is one process per share.

    With --keys there is no MPC, and the messages are printed. That is for looking at the data of your own devices.
    """
    text_of = _inspector(dump, find) if dump or find is not None else None
    if keys and not shares:
        if out or stats or protocol != "embedded":
            raise UserError("--out, --stats and --protocol are for MPC, so they need --shares in place of --keys")
        _in_the_clear(records, keys, scheme, allow_insecure, text_of).finish("accepted")
    if keys or not shares:
        raise UserError("pass either --shares DIR, to decrypt in MPC, or --keys FILE, to decrypt in the clear")
    if reveal == (out is not None):
        raise UserError("pass either --reveal or --out DIR")
    if scheme or (text_of and out):
        raise UserError("--scheme needs --keys, and --dump and --find need --keys or --reveal")
    target = {"representation": representation.value, "optimize": optimize.value}
    with local_parties(shares, protocol, timeout, allow_insecure, stats, jobs=jobs, **target) as parties:
        tally = _print_outcomes(partial(parties.iter_decrypt, out=out), records, "decrypting", parties.schemes, text_of)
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
        tally = _print_outcomes(parties.iter_verify, tagged, "checking", parties.schemes)
    tally.finish("accepted")
