"""The `transcipher` command. Each module of this package adds its commands to `app`."""

import importlib
import os
import pkgutil
import sys

from harness.cli.app import app
from harness.errors import EngineError, UserError
from harness.stopping import stop_on_signals


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy starts faster, and nothing here uses BLAS
    stop_on_signals()
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    try:
        app(prog_name="transcipher")
    except (UserError, EngineError) as error:
        print(f"transcipher: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(
            f"transcipher: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", file=sys.stderr
        )
        sys.exit(UserError.exit_status)
