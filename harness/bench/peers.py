"""Where the programs are that this code is compared with. The user installs them, and names each in a variable."""

import os
from pathlib import Path

from harness.bench.config import Peer
from harness.support.errors import UserError

VARIABLES: dict[Peer, str] = {"baseline": "TRANSCIPHER_BASELINE", "maestro": "TRANSCIPHER_MAESTRO"}


def location(peer: Peer) -> Path | None:
    named = os.environ.get(VARIABLES[peer])
    return Path(named).absolute() if named else None


def check(peer: Peer) -> None:
    """From a directory that is no checkout, Python would go on to this code, and compare it with itself."""
    if not (path := location(peer)):
        return
    if peer == "baseline" and not (path / "harness" / "__main__.py").is_file():
        raise UserError(f"{VARIABLES[peer]}: {path} is not a checkout of transcipher; correct or unset the variable")
    if peer == "maestro" and not (path.is_file() and os.access(path, os.X_OK)):
        raise UserError(f"{VARIABLES[peer]}: {path} is not a program; correct or unset the variable")
