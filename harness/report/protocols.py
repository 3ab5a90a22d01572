"""The protocols on one workload."""

from harness.engines.protocols import PROTOCOLS
from harness.report import plots
from harness.report.data import Results, largest, records
from harness.report.document import Document, escaped, number, spread
from harness.report.setting import engines_of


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
    document.heading(
        "Protocols",
        introduction=f"{escaped(workload)}, with no added delay, on {escaped(engines)}. Figures are per record. Only "
        "rows with the same threat model are rivals.",
    )
    figure, (panels,) = plots.grid(1, 2, height=0.26 * len(table), sharey=True)
    figure.set_figwidth(9)
    labels = [f"{row['protocol']}, batch {number(row['batch'])}" for row in table]
    models = [row["threat_model"] for row in table]
    units = {"total_ms": "ms per record, offline and online", "total_kb": "kB per record, offline and online"}
    for axes, (column, unit) in zip(panels, units.items(), strict=True):
        plots.dots(axes, labels, [row[column] for row in table], models)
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
