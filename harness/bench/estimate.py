"""`bench --dry-run`: each point's size, and a model of the time and the memory that it takes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.bench.counts import record_cost
from harness.bench.points import Point
from harness.engines.protocols import PROTOCOLS
from harness.formats.lines import OVERHEAD_BYTES
from harness.support.limits import MP_SPDZ_PARTY_BYTES
from mpc_programs.pipeline.cost import FieldCost
from mpc_programs.schemes import SCHEMES


class _Rates(NamedTuple):
    """For one AND or multiplication, with the protocol's fewest parties on two cores."""

    nanoseconds: float
    sent: float  # bytes, to each peer
    memory: float  # bytes, in a party
    rounds: float = 0  # of preprocessing


# Fitted to results/, against which a test checks them.
_BITS = {
    "embedded": _Rates(1.2, 0.125, 0.15),
    "replicated-ring": _Rates(2, 0.14, 0.8),
    "replicated-bin": _Rates(4, 0.17, 1),
    "shamir": _Rates(200, 1, 10),
    "rep4-ring": _Rates(5, 0.2, 1.5),
    "malicious-rep-ring": _Rates(40, 1.6, 15),
    "malicious-rep-bin": _Rates(60, 2, 15),
    **dict.fromkeys(("semi", "semi2k", "semi-bin"), _Rates(80, 18, 4, 4e-5)),
    "yao": _Rates(120, 32, 50),
    **dict.fromkeys(("mascot", "spdz2k", "tinier"), _Rates(9e3, 800, 1200, 1e-3)),
}
_FIELD, _TABLES = _Rates(9e4, 4750, 200, 0.03), _Rates(2.3e5, 20_000, 2000, 0.1)
_START_SECONDS, _RUN_SECONDS, _RECORD_SECONDS = 3.0, 0.2, 15e-6  # the first includes compiling
_PARTY_BYTES, _PEER_BYTES = 100e6, 130e6  # at rest, and for authenticated preprocessing with each peer


class Estimate(NamedTuple):
    gates: int  # the batch size times those of one record, which counts its key set-up
    depth: int
    run_seconds: float  # of one repetition
    party_bytes: float


def estimate(point: Point) -> Estimate:
    protocol, link, peers = PROTOCOLS[point.protocol], point.network.default, point.parties - 1
    one = record_cost(point.scheme, point.message_bytes, point.ad_bytes, point.target)
    in_field = one.multiplications if isinstance(one, FieldCost) else 0
    field = _TABLES if point.representation == "tables" else _FIELD
    kinds = (one.and_gates - in_field, _BITS[protocol.name]), (in_field, field)
    nanoseconds, sent, memory, rounds = (
        point.batch * sum(count * rates[column] for count, rates in kinds) for column in range(len(_Rates._fields))
    )
    chunk = protocol.chunk_for([SCHEMES[point.scheme]], point.representation, point.optimize)
    runs = math.ceil(point.batch * (OVERHEAD_BYTES + point.message_bytes + point.ad_bytes) / chunk)
    pairs = math.comb(point.parties, 2) / math.comb(protocol.parties[0], 2)
    rounds += runs * one.rounds * (protocol.domain != "garbled") + 10
    seconds = runs * _RUN_SECONDS + point.batch * _RECORD_SECONDS + 1e-9 * nanoseconds * pairs
    seconds += rounds * link.rtt_ms / 2000 + 8e-6 * sent / (link.mbit_per_s or math.inf)
    held = _PARTY_BYTES + memory / runs + _PEER_BYTES * peers * (protocol.malicious and not protocol.honest_majority)
    return Estimate(point.batch * one.and_gates, one.rounds, seconds, min(held, MP_SPDZ_PARTY_BYTES))


def _duration(seconds: float) -> str:
    unit, name = next(each for each in ((86400, "d"), (3600, "h"), (60, "min"), (0, "s")) if seconds >= 2 * each[0])
    return f"{seconds / (unit or 1):,.0f} {name}"


def _seconds(point: Point) -> float:
    parts = [part for part in point.parts if part.uses_engine]
    return sum(_START_SECONDS + part.repetitions * estimate(part).run_seconds for part in parts)


def _memory(point: Point) -> float:
    return max((part.parties * estimate(part).party_bytes for part in point.parts if part.uses_engine), default=0)


def listing(points: Sequence[Point]) -> Iterator[str]:
    """A line for each point. Its memory is that of all parties together."""
    yield f"{'ANDs':>15} {'depth':>6} {'runs':>4} {'time':>7} {'memory':>7}  point"
    for point in points:
        gates = depth = time = memory = ""
        if point.uses_engine:
            gates, depth = f"{estimate(point).gates:,}", str(estimate(point).depth)
        if seconds := _seconds(point):
            time, memory = _duration(seconds), f"{_memory(point) / 1e9:.1f} GB"
        yield f"{gates:>15} {depth:>6} {point.repetitions:>4} {time:>7} {memory:>7}  {point}"


def summary(points: Sequence[Point]) -> str:
    if not (seconds := sum(map(_seconds, points))):
        return f"{len(points)} points"
    others = sum(not _seconds(point) for point in points)
    return (
        f"{len(points)} points: about {_duration(seconds)} and {max(map(_memory, points)) / 1e9:.1f} GB, "
        "modelled for two cores" + f", without the {others} that run no parties" * bool(others)
    )
