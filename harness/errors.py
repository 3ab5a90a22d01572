"""The failures that a user is meant to see: one line that names the cause and, where there is one, the remedy."""

import importlib.util


class UserError(Exception):
    """Unusable arguments or files."""

    exit_status = 2


class EngineError(Exception):
    """An engine, a device or the network failed. Nothing that the run produced may be used."""

    exit_status = 3


def require_extra(extra: str, *modules: str) -> None:
    """Refuse to go on unless the modules of an optional dependency group are installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise UserError(f"this needs the package {module}; install it with: pip install 'transcipher[{extra}]'")
