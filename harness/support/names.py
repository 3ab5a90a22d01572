"""Look-up by a name that a user typed."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

from harness.support.errors import UserError

T = TypeVar("T")


def quoted(text: object) -> str:
    """Text from an input, made safe and short enough for a message."""
    shown = repr(text)
    return shown if len(shown) <= 80 else f"{shown[:77]}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """A question about the nearest known name, to append to a message; empty if none is near."""
    nearest = get_close_matches(name[:100].lower(), list(known), n=1)
    return f" (did you mean {nearest[0]}?)" if nearest else ""


def look_up(what: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise UserError(f"unknown {what} {quoted(name)}{suggestion(name, table)}; choose from {', '.join(table)}")
    return table[name]
