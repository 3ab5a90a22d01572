"""A whole sweep: the checks before it, the points that remain, and the record of each."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from harness.bench import manifest, peers, runner, ssh
from harness.bench.config import BenchConfig
from harness.bench.points import Comparison, Point
from harness.bench.store import NO_FAILURE, open_store
from harness.bench.targets import verdict
from harness.device import require_emulator
from harness.engines.engine import Engine
from harness.engines.protocols import PROTOCOLS
from harness.engines.registry import engine_for
from harness.network.netem import require_netem
from harness.support.toolchain import cross_compiler, host_compiler


def _engine(protocol: str) -> Engine:
    return engine_for(PROTOCOLS[protocol])


def _require_tools(points: Sequence[Point]) -> None:
    for protocol in sorted({part.protocol for point in points for part in point.parts}):
        _engine(protocol).check()
    for peer in {side.peer for point in points if isinstance(point, Comparison) for side in point.sides if side.peer}:
        peers.check(peer)
    if any(point.measure == "device" for point in points):
        require_emulator()
        cross_compiler()
    if any(point.measure == "host" for point in points):
        host_compiler()
    if any(point.network.emulator == "netem" for point in points):
        require_netem()


def sweep(
    config: BenchConfig,
    points: Sequence[Point],
    out: Path,
    keep: Callable[[str], bool],
    say: Callable[[str], None],
    note: str | None = None,
) -> int:
    """Runs the points that `out` lacks, or whose status is not one to keep. Returns how many of all have failed."""
    _require_tools(points)
    with open_store(out, config.name) as store:
        statuses = store.statuses()
        todo = [p for p in points if p.identifier not in statuses or not keep(statuses[p.identifier])]
        if len(todo) < len(points):
            say(f"{len(points) - len(todo)} of {len(points)} points are already in {out}")
        if todo:
            parts = [part for point in todo for part in point.parts]
            for protocol, parties in dict.fromkeys((p.protocol, p.parties) for p in parts if p.uses_engine):
                say(_engine(protocol).describe(parties))
            for warning in dict.fromkeys(text for part in parts for text in _engine(part.protocol).check()):
                say(f"warning: {warning}")
            hosts = [ssh.describe(host) for host in dict.fromkeys(host for point in todo for host in point.hosts)]
            run = {"started": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", "machine": manifest.machine(), "hosts": hosts}
            run["sweeps"] = list(dict.fromkeys(part.sweep for part in parts if part.uses_engine))
            run |= {"note": note} if note else {}
            private = {"hosts": True, "sweeps": {"__all__": {"full"}}}
            store.begin(config.model_dump(mode="json", exclude_unset=True, exclude=private), run)  # type: ignore[arg-type]
        started, numbers = time.monotonic(), iter(range(len(points) - len(todo) + 1, len(points) + 1))

        def record(outcome: runner.Outcome) -> None:
            store.add(outcome)
            faults = [f"{row['side']} {row['status']} ({row['error']})" for row in outcome.rows if "error" in row]
            ending = "; ".join(faults) or outcome.status + (f" ({outcome.error})" if outcome.error else "")
            say(f"[{next(numbers)}/{len(points)}, {time.monotonic() - started:.0f} s] {outcome.point}: {ending}")
            for warning in outcome.warnings:
                say(f"warning: {warning}")

        runner.run(todo, record)
        statuses, targets = store.statuses(), {sweep.name: sweep.targets for sweep in config.sweeps}
        for point in points:
            for target in targets[point.sweep]:
                say(f"{point.sweep} x{point.batch}, {verdict(target, store.rows_of(point.identifier))}")
    return sum(statuses[point.identifier] not in NO_FAILURE for point in points)
