"""Cuts a stream, which may never end, into lists that fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def by_size(items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Consecutive items, until together they reach `size`. No item is read before it is needed."""
    held, room = [], size
    for item in items:
        held.append(item)
        if (room := room - size_of(item)) <= 0:
            yield held
            held, room = [], size
    if held:
        yield held
