"""`party`: one party of a deployment."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from harness.support.errors import EngineError, require_extra
from transcipher.cli.app import AllowInsecure, app
from transcipher.cli.console import exit_status, say


@app.command()
def party(
    config_file: Annotated[Path, typer.Option("--config", metavar="FILE", help="The party.yaml from `deploy init`.")],
    status: Annotated[
        bool, typer.Option("--status", help="Print the running party's health and counters; exit 3 if it is unwell.")
    ] = False,
    set_aside: Annotated[bool, typer.Option("--set-aside", help="Print the messages that were set aside.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Clear the halt that a failed check has caused.")] = False,
    trust_peers: Annotated[
        bool, typer.Option("--trust-peers", help="Copy a lost ledger from the peers, even if all of them may be lying.")
    ] = False,
    allow_insecure: AllowInsecure = False,
) -> None:
    """Run one party as a service. It takes records, agrees on batches with the others, and publishes results."""
    from harness.service.config import PartyConfig, load_anchored

    config = load_anchored(config_file, PartyConfig)
    if set_aside:
        from harness.service.store import read_set_aside

        for when, (kind, reason, excerpt) in read_set_aside(config.database):
            time = datetime.fromtimestamp(when, UTC).isoformat(timespec="seconds")
            message = excerpt.decode(errors="backslashreplace")
            typer.echo(json.dumps({"time": time, "kind": kind, "reason": reason, "message": message}))
    elif resume:
        from harness.service import store

        reason = store.resume(config.database)
        say(f"cleared; it had halted because {reason}" if reason else "this party has not halted")
    elif status:
        from harness.service.web import fetch

        health = fetch(config.status, "/health")
        typer.echo(json.dumps(health | fetch(config.status, "/status")))
        raise typer.Exit(0 if health["healthy"] else exit_status(EngineError))
    else:
        if config.broker:
            require_extra("service", "paho")
        from harness.service.party import run_party

        run_party(config, allow_insecure, trust_peers)
