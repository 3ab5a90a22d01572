"""Comparisons side by side: each ratio beside the target that its configuration set, and the figures behind it."""

import math
from collections.abc import Iterator

from harness.bench.config import Figure, Sweep, TargetConfig
from harness.bench.store import MANIFEST, NO_FAILURE
from harness.formats.config import validate
from harness.report.data import Frame, Record, Results, ratio, records, value, where
from harness.report.document import MISSING, Document, escaped, listed, number, spread
from harness.report.overview import build_name, hardware, remarks, variant, workload
from harness.report.targets import Target

# Each figure's name, and what to divide it by when it stands alone.
_FIGURES: dict[Figure, tuple[str, float, str]] = {
    "records_per_second": ("records/s", 1, ""),
    "blocks_per_second": ("AES blocks/s", 1, ""),
    "seconds_latency": ("time", 1, " s"),
    "seconds_online": ("online time", 1, " s"),
    "seconds_total": ("total time", 1, " s"),
    "bytes_online": ("online bytes", 1e3, " kB"),
    "bytes_total": ("total bytes", 1e6, " MB"),
    "peak_memory": ("memory", 1e6, " MB"),
}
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


def _judged(target: TargetConfig, rows: Frame) -> list[str]:
    """What it is, its bound, the figure reached, and the verdict."""
    name, scale, unit = _FIGURES[target.figure]
    what, reached = f"{name}: {target.of}", value(rows, target.figure, side=target.of)
    sides = where(rows, side=[target.of, *target.over, ""])  # a point that failed as a whole names no side
    if target.over:
        others = where(rows, side=target.over)[target.figure]
        best = others.max(skipna=False) if target.figure.endswith("_per_second") else others.min(skipna=False)
        what += f" over {'the best of ' * (len(target.over) > 1)}{listed(target.over)}"
        what += ", under another threat model" * (sides["threat_model"].nunique() > 1)
        reached, scale, unit = ratio(reached, float(best)), 1, "x"
    wanted = target.at_most if target.at_least is None else target.at_least
    bound, verdict = MISSING, "no target"
    if wanted is not None:
        goal = Target(what, "at most" if target.at_least is None else "at least", wanted, reached)
        bound, verdict = f"{goal.bound} {wanted / scale:,g}{unit}", "met" if goal.met else "MISSED"
    if not sides["status"].isin(NO_FAILURE).all():
        verdict = "FAILED"
    elif math.isnan(reached):
        verdict = "skipped" if "skipped" in set(sides["status"]) else "not measured"
    return [what, bound, number(reached / scale, unit), verdict]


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
    yield "The sides of a comparison ran in turns on one machine. Times are medians, and memory is the most of any run."
    manifests = [results.manifests[place] for place in dict.fromkeys(rows["config"])]
    machines = [run["machine"] for manifest in manifests for run in manifest["runs"]]
    yield escaped(f"Hardware: {listed(map(hardware, machines))}.")
    builds = listed(build_name(machine["mp_spdz"]) for machine in machines if machine["mp_spdz"])
    if builds and set(rows["protocol"]) - {"", "embedded"}:
        yield escaped(f"Engine: {builds}.")
    yield from (escaped(remark) for manifest in manifests for remark in remarks(manifest))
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
    document.text("\n".join(f"- {note}" for note in dict.fromkeys(_setting(results, rows))))
    document.table(
        ["Comparison", "Records", "What", "Target", "Reached", "Verdict"],
        (
            [first["sweep"], first["batch"], *_judged(target, where(rows, config=place, point=first["point"]))]
            for first in records(rows.drop_duplicates(["config", "point"]))
            for place in [first["config"]]
            for target in _targets(results, place, first["sweep"])
        ),
    )
    header = ["Comparison", "Side", "Work", "Protocol", "Threat model", "Runs", "Seconds", "Records/s", "AES blocks/s"]
    header += ["Online s", "Online kB", "Total MB", "Memory MB"]
    document.table(header, map(_figures, records(where(rows, status="ok"))))
