"""`measure: mpc`: the parties decrypt a batch, and the engine's own figures are recorded phase by phase."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from harness.bench import orders, workload
from harness.bench.points import Point, Row
from harness.bench.samples import Context, Sampler, summarise
from harness.bench.testbed import Testbed, testbed
from harness.engines.mpspdz.log import preprocessing
from harness.support.errors import EngineError
from harness.workflows.parties import Parties
from mpc_programs.pipeline.records import Record


def _sample(
    point: Point, bed: Testbed, parties: Parties, records: list[Record], expected: list[bytes | None], log: Context
) -> Row:
    check = parties.decrypt if workload.release(point) == "plaintext" else parties.verify
    bed.seconds_separating, bed.jobs, started = 0.0, [], time.perf_counter()
    outcomes = check(records)
    latency, stats = time.perf_counter() - started - bed.seconds_separating, parties.stats
    for party, (figures, text) in enumerate(zip(stats.parties, stats.logs, strict=True)):
        log.log(f"== party {party}: {json.dumps(asdict(figures))}\n{text}")
    stats.warn_of_gaps()
    results = zip(outcomes, expected, strict=True)
    if wrong := sum(not outcome.valid or outcome.message != message for outcome, message in results):
        raise EngineError(f"{wrong} of {point.batch} records were rejected or gave the wrong plaintext")

    own = bed.ask_all(orders.peak_memory)
    engine = [figures.peak_memory for figures in stats.parties]
    peaks = [a + b for a, b in zip(own, engine, strict=True) if a is not None and b is not None]
    online = [figures.bytes_online for figures in stats.parties if figures.bytes_online is not None]
    return {
        "and_gates": stats.and_gates,
        "depth": sum(job.program.rounds for job in bed.jobs),
        "triples": preprocessing(stats.logs[0]).get("Triples") if len(bed.jobs) == 1 else None,
        **asdict(stats.parties[0]),
        "peak_memory": max(peaks, default=None),
        "bytes_online_busiest": max(online, default=None),
        **{f"bytes_party_{party}": figures.bytes_total for party, figures in enumerate(stats.parties)},
        "seconds_latency": latency - stats.compile_seconds,
    }


@contextmanager
def prepared(point: Point, context: Context) -> Iterator[tuple[Sampler, Testbed, float | None]]:
    """With the parties started, and the seconds that compiling took."""
    keys, compiler = workload.fresh_keys(point.scheme, point.devices), workload.Precompiler(point)
    records = []
    for run in workload.runs(point, keys):
        compiler.add(run)
        records += run
    revealed = workload.release(point) == "plaintext"
    expected = [message.payload if revealed else None for message in workload.messages(point)]
    with (
        testbed(point, keys, context.scratch) as bed,
        # A point with an insecure scheme exists only if the user allowed that.
        Parties(
            bed, representation=point.representation, optimize=point.optimize, allow_insecure=True, measure=True
        ) as parties,
    ):
        yield partial(_sample, point, bed, parties, records, expected, context), bed, compiler.seconds


def measure(point: Point, context: Context) -> list[Row]:
    with prepared(point, context) as (sample, bed, seconds_compile):
        context.wait_for_turn()
        observed = bed.probe()
        row = summarise([sample() for _ in range(point.repetitions)])
    row |= {"records_per_second": point.batch / row["seconds_latency"], "seconds_compile": seconds_compile}
    return [row | observed._asdict()]
