"""The protocols on one workload, and the lengths at which Ascon and Eevee change places."""

from itertools import pairwise

from harness.engines.protocols import PROTOCOLS
from harness.report import plots
from harness.report.data import Frame, Results, largest, records, value, where
from harness.report.document import Document, escaped, listed, number, spread
from harness.report.overview import engines_of

ASCON = "ascon-aead128"


def section(results: Results, document: Document) -> None:
    rows = results.of("mpc", representation="bits", optimize="gates", network="direct", ad_bytes=0)
    rows = rows[rows["protocol"].isin(PROTOCOLS)]
    if rows["protocol"].nunique() < 2:
        return
    keys = ["config", "scheme", "message_bytes"]
    rows = max((group for _, group in rows.groupby(keys)), key=lambda group: group["protocol"].nunique())
    if rows["protocol"].nunique() < 2:
        return
    table = records(largest(rows, "protocol", "parties"))
    table.sort(
        key=lambda row: (not PROTOCOLS[row["protocol"]].honest_majority, row["threat_model"][::-1], row["total_ms"])
    )
    workload = f"{number(table[0]['message_bytes'])}-byte {table[0]['scheme']} records"
    engines = engines_of(results, table)
    document.heading("Protocols")
    document.text(
        f"{escaped(workload)}, no added delay, on {escaped(engines)}. Figures are per record. Only rows with the same "
        "threat model are rivals. The binary-only machines do not tell their phases apart."
    )
    figure, (panels,) = plots.grid(1, 2, height=0.26 * len(table), sharey=True)
    figure.set_figwidth(9)
    labels = [f"{row['protocol']}, batch {number(row['batch'])}" for row in table]
    models = [row["threat_model"] for row in table]
    units = {"total_ms": "ms per record, offline and online", "total_kb": "kB per record, offline and online"}
    for axes, (column, unit) in zip(panels, units.items(), strict=True):
        plots.dots(axes, labels, [row[column] for row in table], models, list(dict.fromkeys(models)))
        axes.set_xlabel(unit)
    document.figure("protocols", figure, f"{workload}, by threat model, on {engines}")
    header = ["Protocol", "Threat model", "Batch", "Offline ms", "Online ms", "Total ms", "Online kB", "Total kB"]
    document.table(
        [*header, "Online rounds", "Memory MB"],
        (
            [
                *(row["protocol"], row["threat_model"], row["batch"]),
                *(spread(row, f"seconds_{phase}", 1e3 / row["batch"]) for phase in ("offline", "online", "total")),
                *(row["online_kb"], row["total_kb"], row["rounds_online"], row["peak_memory"] / 1e6),
            ]
            for row in table
        ),
    )


def lead(costs: Frame, column: str, rival: str) -> str:
    """The lengths at which Ascon costs less than a rival."""
    lengths = sorted(
        set(where(costs, scheme=ASCON)["message_bytes"]) & set(where(costs, scheme=rival)["message_bytes"])
    )
    ahead = {
        length: value(costs, column, scheme=ASCON, message_bytes=length)
        < value(costs, column, scheme=rival, message_bytes=length)
        for length in lengths
    }
    if len(set(ahead.values())) < 2:
        return "at every length counted" if any(ahead.values()) else "at no length counted"
    starts = [lengths[0], *(later for earlier, later in pairwise(lengths) if ahead[earlier] != ahead[later])]
    ends = [*(earlier for earlier, later in pairwise(lengths) if ahead[earlier] != ahead[later]), lengths[-1]]
    spans = [dict.fromkeys(map(number, span)) for span in zip(starts, ends, strict=True) if ahead[span[0]]]
    return f"at {listed(' to '.join(span) for span in spans)} B"


def crossover(results: Results, document: Document) -> None:
    costs = results.of("cost", representation="bits", optimize="gates", ad_bytes=0)
    costs = where(costs, config=list(where(costs, scheme=ASCON)["config"]))
    schemes = list(dict.fromkeys(costs["scheme"]))
    if len(schemes) < 2:
        return
    document.heading("Ascon against the others")
    document.text(
        "Ascon takes its blocks one after another, so its rounds grow with the length. ANDs decide the cost on a fast "
        "network, and rounds the latency on a slow one. Both are counted on the circuits, for one record, at "
        f"{listed(sorted(where(costs, scheme=ASCON)['message_bytes']))} bytes."
    )
    document.table(
        ["Against", "Ascon has fewer ANDs", "Ascon has fewer rounds"],
        ([rival, lead(costs, "and_gates", rival), lead(costs, "depth", rival)] for rival in schemes if rival != ASCON),
    )
    figure, (panels,) = plots.grid(1, 2)
    costs = costs.assign(thousands=costs["and_gates"] / 1e3)
    for axes, (column, unit) in zip(panels, {"thousands": "thousands of ANDs", "depth": "rounds"}.items(), strict=True):
        plots.lines(axes, costs, "message_bytes", column, "scheme", schemes)
        axes.set(xlabel="message bytes", ylabel=unit, xlim=(0, None), ylim=(0, None))
    document.figure("crossover", figure, "The circuit for one record, which is the same under every threat model")
