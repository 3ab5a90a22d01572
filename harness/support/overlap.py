"""Keeps the parties busy while the launcher reads the next run's records and prints the last run's."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def overlapped(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    width: int = 1,
    settle: Callable[[Result], object] = lambda result: None,
) -> Iterator[Result]:
    """Like `map`, with the same order of results and errors, but `work` runs in threads, on `width` items at a time.
    With a width of 0 nothing overlaps.

    `settle` sees each result in turn, before work starts on the item that is `width` places later. A caller that stops
    early, as on Ctrl-C, is not held up by the work in progress, and must end that itself.
    """
    if not width:
        for result in map(work, items):
            settle(result)
            yield result
        return
    pool, remaining = ThreadPoolExecutor(width), iter(items)
    running = deque[Future[Result]]()

    def oldest() -> Result:
        settle(result := running.popleft().result())
        return result

    try:
        while True:
            try:
                item = next(remaining)
            except Exception as end:
                while running:
                    yield oldest()
                if isinstance(end, StopIteration):
                    return
                raise
            finished = [oldest()] if len(running) == width else []
            running.append(pool.submit(work, item))
            yield from finished
    finally:
        pool.shutdown(wait=False)
