"""Whether the emulated networks gave what they were set to, and whether time follows rounds x delay."""

import math

from harness.network import Link
from harness.report import plots
from harness.report.data import Record, Results, records
from harness.report.document import Document, escaped, extent, number, variant, workload
from harness.report.setting import engines_of

_TOLERANCE = 0.1
_SLOW_MS = 10  # below this, the machine's own delays outweigh the setting
_SAME = ("scheme", "message_bytes", "ad_bytes", "batch", "protocol", "parties", "representation", "optimize")


def _predicted(direct: Record, phase: str, link: Link) -> float:
    """Seconds on a link, from a run without one. In a round all parties send at once, so it costs one one-way delay."""
    on_the_wire = 8e-6 * direct[f"bytes_{phase}"] / (link.mbit_per_s or math.inf)
    return float(direct[f"seconds_{phase}"] + direct[f"rounds_{phase}"] * link.rtt_ms / 2000 + on_the_wire)


def _accuracy(results: Results, document: Document) -> None:
    rows, table = results.of("mpc"), []
    for _, group in rows.groupby(["network", "emulator", "set_rtt_ms", "set_mbit_per_s"], dropna=False, sort=False):
        first = records(group)[0]
        errors = [(group[name] / group[f"set_{name}"] - 1).abs() for name in ("rtt_ms", "mbit_per_s")]
        good = int((~((errors[0] > _TOLERANCE) | (errors[1] > _TOLERANCE))).sum())
        cells: list[object] = [first["network"], first["emulator"] or "none"]
        for name in ("rtt_ms", "mbit_per_s"):
            cells += [first[f"set_{name}"], f"{number(group[name].median())} ({extent(group[name])})"]
        table.append([*cells, f"{good} of {len(group)}" if first["set_rtt_ms"] >= _SLOW_MS else ""])
    document.text("Before each point, parties 0 and 1 measured the link between them.")
    header = ["Network", "Emulator", "RTT set, ms", "RTT got", "Mbit/s set", "Mbit/s got"]
    document.table([*header, f"Points within {_TOLERANCE:.0%} on both"], table)


def compared(results: Results) -> list[Record]:
    """Each run on a slow network that has a twin without one, with the time predicted from that twin."""
    rows = [row for row in records(results.of("mpc")) if math.isnan(row["hosts"])]
    direct = {tuple(row[key] for key in _SAME): row for row in rows if row["network"] == "direct"}
    found = []
    for row in rows:
        if row["set_rtt_ms"] >= _SLOW_MS and (twin := direct.get(tuple(row[key] for key in _SAME))):
            link = Link(row["set_rtt_ms"], 0, row["set_mbit_per_s"] if row["set_mbit_per_s"] > 0 else None)
            found.append(row | {f"predicted_{phase}": _predicted(twin, phase, link) for phase in ("online", "total")})
    return found


def _prediction(results: Results, document: Document) -> None:
    if not (rows := compared(results)):
        return
    online = [row | {"off": row["seconds_online"] / row["predicted_online"] - 1} for row in rows]
    known = [abs(row["off"]) for row in online if math.isfinite(row["off"])]
    engines = engines_of(results, rows)
    document.heading(
        "Time against rounds x delay",
        3,
        "The prediction is a model: the time without delay, plus rounds x half the round trip, plus bytes over "
        f"bandwidth. Online time is within {_TOLERANCE:.0%} of it at {sum(off <= _TOLERANCE for off in known)} of "
        f"{len(known)} points, on {escaped(engines)}.",
    )
    if known:
        figure, ((axes,),) = plots.grid(1, 1, height=3.2)
        labels = [f"{row['protocol']} ({row['threat_model']}), {row['network']}" for row in online]
        for row, label in zip(online, labels, strict=True):
            if math.isfinite(row["off"]):
                look = plots.style(list(dict.fromkeys(labels)).index(label))
                axes.plot(row["predicted_online"], row["seconds_online"], label=label, linestyle="", **look)
        axes.axline((0, 0), slope=1, color="#888888", linewidth=0.8, label="as predicted", zorder=1)
        axes.set(xlabel="predicted online seconds", ylabel="measured online seconds", xlim=(0, None), ylim=(0, None))
        document.figure("network", figure, f"Online time of a batch on slow networks, on {engines}")
    header = ["Scheme", "Records", "Protocol", "Network", "Online rounds", "Online s", "predicted"]
    figures = ["network", "rounds_online", "seconds_online", "predicted_online", "seconds_total", "predicted_total"]
    document.table(
        [*header, "Total s", "predicted"],
        ([row["scheme"], workload(row), variant(row), *(row[name] for name in figures)] for row in rows),
    )


def section(results: Results, document: Document) -> None:
    rows = results.of("mpc")
    if (rows["emulator"] != "").any() or rows["hosts"].notna().any():
        document.heading("Networks")
        _accuracy(results, document)
        _prediction(results, document)
