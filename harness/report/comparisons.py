"""Comparisons side by side: the ratios that their configuration asks for, and the figures behind them."""

import math
from collections.abc import Iterator

from harness.bench.config import Sweep, TargetConfig
from harness.bench.store import MANIFEST
from harness.bench.targets import reached
from harness.formats.config import validate
from harness.report.data import Frame, Record, Results, records, where
from harness.report.document import Document, escaped, listed, number, spread, variant, workload
from harness.report.setting import engines_of

_COMMANDS = (
    "A command is timed from its start to its exit, from file to file, and every run's output is checked. Its memory "
    "is that of its largest process."
)
_METHODS = {
    "engine": "`engine` is the engine's own time at party 0, with preprocessing and without compiling, and every "
    "run's plaintexts are checked. Its memory is that of the largest party with its machine.",
    "maestro": "MAESTRO's time is its slowest party's preprocessing, online phase and final checks for bare AES-128 "
    "on shares. It leaves out starting, connecting, the key schedule, input and output, and has no output that could "
    "be checked. Our blocks are the AES calls of AES-GCM, one for each 16 bytes and one for the tag, and our time "
    "includes all of those steps and GHASH.",
}


def _targets(results: Results, place: str, sweep: str) -> list[TargetConfig]:
    stored = results.manifests[place].get("config", {}).get("sweeps", [])
    found = (validate(one, Sweep, f"{place}/{MANIFEST}") for one in stored if one.get("name") == sweep)
    return [target for one in found for target in one.targets]


def _ratios(results: Results, rows: Frame) -> Iterator[list[object]]:
    for _, point in rows.groupby(["config", "point"], sort=False):
        sides = records(point)
        for target in _targets(results, sides[0]["config"], sides[0]["sweep"]):
            if target.over:  # a figure that stands alone is in the other table
                what, amount, _, unit, gap = reached(target, sides)
                yield [sides[0]["sweep"], sides[0]["batch"], what, gap or number(amount, unit)]


def _figures(row: Record) -> list[object]:
    if row["maestro_protocol"]:
        work, how = f"{number(row['blocks'])} blocks", row["maestro_protocol"]
    else:
        work, how = f"{row['task']}, {workload(row)}, {row['scheme']}", variant(row)
    how = ", ".join(filter(None, [f"{how} {row['flags']}".strip(), row["kernel"] and f"kernel {row['kernel']}"]))
    seconds = spread(row, "seconds_latency" if math.isnan(row["seconds_total"]) else "seconds_total")
    return [
        *(row["sweep"], row["side"], work, how, row["threat_model"], row["repetitions"], seconds),
        *(row["records_per_second"], row["blocks_per_second"], spread(row, "seconds_online")),
        *(row["bytes_online"] / 1e3, row["bytes_total"] / 1e6, row["peak_memory"] / 1e6),
    ]


def _setting(results: Results, rows: Frame) -> Iterator[str]:
    engines = engines_of(results, [row for row in records(rows) if row["protocol"]])
    yield (
        f"The sides of a comparison ran in turns on one machine{f', on {escaped(engines)}' * bool(engines)}. Times are "
        "medians, and memory is the most of any run."
    )
    ran = where(rows, status="ok")
    if set(ran["task"]) - {"engine"}:
        yield _COMMANDS
    yield from (text for kind, text in _METHODS.items() if kind in {*ran["task"], *ran["peer"]})
    for reason, skipped in where(rows, status="skipped").groupby("error"):
        yield escaped(f"Skipped, because {reason}: {listed(skipped['side'] + ' in ' + skipped['sweep'])}.")


def section(results: Results, document: Document) -> None:
    rows = where(results.everything, measure="compare")
    if not len(rows):
        return
    document.heading("Side by side")
    document.bullets(_setting(results, rows))
    document.table(["Comparison", "Records", "What", "Ratio"], _ratios(results, rows), "Ratios side by side")
    header = ["Comparison", "Side", "Work", "Protocol", "Threat model", "Runs", "Seconds", "Records/s", "AES blocks/s"]
    header += ["Online s", "Online kB", "Total MB", "Memory MB"]
    document.table(header, map(_figures, records(where(rows, status="ok"))), "Figures side by side")
