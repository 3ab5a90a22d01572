"""An analysis on a cluster that this process has started: in one run if the records fit one, and else in several."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from harness.engines.cluster import Cluster
from harness.engines.protocols import MP_SPDZ
from harness.formats.layout import Packing
from harness.formats.lines import Lines, recut
from harness.support.errors import UserError
from harness.workflows.computation import Computation
from harness.workflows.decryption import device_schemes
from harness.workflows.outcomes import Outcome, outcomes_of
from harness.workflows.runner import Runner
from harness.workflows.sealing import Order
from harness.workflows.spanning import Spanning
from mpc_programs.circuit import Program
from mpc_programs.schemes import SCHEMES

CHUNKS_IN_A_RUN = 4  # for a file or a group that is better not cut, or cannot be
_SPLIT = "split the file by device or time"
_SHARE_AGAIN = "these shares have no key to carry totals between runs, so make new ones with `transcipher share`"


def _too_many(cluster: Cluster, most: str, remedy: str) -> UserError:
    return UserError(
        f"one run of {cluster.protocol.name} takes {most} records like these; "
        f"{remedy}, or pass --any-size if the parties have the memory"
    )


def check_fit(cluster: Cluster, program: Program, records: int, remedy: str = _SPLIT) -> None:
    """Some schemes and analyses fill a party's memory with fewer records than `one_run` allows."""
    if records > 1 and (load := cluster.fit(program).load) > 1:
        raise _too_many(cluster, f"about {max(1, int(records / load)):,}", remedy)


def _checked(cluster: Cluster, stretches: Iterable[Lines], packing: Packing) -> Iterator[Lines]:
    for lines in stretches:
        lines = lines.checked(packing.check)
        for name in sorted(lines.batch.scheme_numbers[0]):
            cluster.protocol.check_scheme(SCHEMES[name])
        yield lines


def one_run(
    cluster: Cluster, stretches: Iterable[Lines], packing: Packing, *, any_size: bool = False, remedy: str = _SPLIT
) -> Lines:
    """All lines, with an error on those that cannot take part. Raises UserError if they are too many for one run."""
    limit = CHUNKS_IN_A_RUN * cluster.protocol.chunk_for(device_schemes(cluster))
    runs = recut(_checked(cluster, stretches, packing), sys.maxsize if any_size else limit)
    lines = next(runs, Lines.of([]))
    if next(runs, None):
        raise _too_many(cluster, f"{len(lines):,}", remedy)
    return lines


def _at_once(runner: Runner, lines: Lines, computation: Computation) -> tuple[bytes, Iterable[Outcome]]:
    finished = computation.finish(runner.outputs(computation, len(lines)))
    return finished.sealed, outcomes_of(lines, finished.valid, counted=finished.counted)


def analyse(
    runner: Runner, stretches: Iterable[Lines], order: Order, *, any_size: bool = False
) -> tuple[bytes, Iterable[Outcome]]:
    """The sealed result, and what became of each entry. With `any_size`, it is one run whatever that takes."""
    cluster, analysis = runner.cluster, order.analysis
    if any_size or not cluster.sharing.carries:
        lines = one_run(cluster, stretches, analysis, any_size=any_size, remedy=_SHARE_AGAIN)
        computation = Computation(lines.batch, order, runner.target)
        if not any_size and cluster.protocol.engine == MP_SPDZ:
            check_fit(cluster, computation.program, len(lines.batch), _SHARE_AGAIN)
        return _at_once(runner, lines, computation)
    chunk = cluster.protocol.chunk_for(device_schemes(cluster))
    rest = recut(_checked(cluster, stretches, analysis), chunk)
    first = deque(islice(rest, CHUNKS_IN_A_RUN + 1))
    if len(first) <= CHUNKS_IN_A_RUN:
        first = deque([lines := Lines.chained(list(first))])
        computation = Computation(lines.batch, order, runner.target)
        if len(lines.batch) < 2 or cluster.fit(computation.program).load <= 1:
            return _at_once(runner, lines, computation)
        del lines, computation
    again = chain((first.popleft() for _ in range(len(first))), rest)  # so that none is kept once it has been read
    spanning = Spanning(runner, order, again, chunk, CHUNKS_IN_A_RUN)
    return spanning.sealed(), spanning.spool
