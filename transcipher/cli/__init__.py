"""The `transcipher` command. The modules that `_COMMANDS` names add their commands to `app`."""

import importlib
import os
import sys

from typer.models import CommandInfo

from harness.support.errors import Error, as_errors
from harness.support.stopping import stop_on_signals
from transcipher.cli.app import app
from transcipher.cli.console import checked_output, exit_status, plain_warnings, say

# Each command's module, in the order of --help and of docs/reference/commands.md. Typer lists groups of commands last.
_COMMANDS = {
    "demo": "demo",
    "schemes": "catalogue",
    "cost": "catalogue",
    "keygen": "keys",
    "share": "keys",
    "import-vectors": "keys",
    "encrypt": "encrypt",
    "frames": "frames",
    "decrypt": "decrypt",
    "tag": "encrypt",
    "verify": "decrypt",
    "parameters": "analysis",
    "analyze": "analysis",
    "open": "opening",
    "run": "programs",
    "bench": "bench",
    "report": "bench",
    "party": "party",
    "deploy": "enrolment",
    "mp-spdz": "mpspdz",
}


def _position(command: CommandInfo) -> int:
    assert command.callback
    return list(_COMMANDS).index(command.name or command.callback.__name__.replace("_", "-"))


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy starts faster, and nothing here uses BLAS
    stop_on_signals()
    for module in _COMMANDS.values():
        importlib.import_module(f"{__name__}.{module}")
    app.registered_commands.sort(key=_position)
    try:
        with as_errors(), checked_output(), plain_warnings():
            app(prog_name="transcipher")
    except Error as error:
        say(f"transcipher: {error}")
        sys.exit(exit_status(type(error)))
