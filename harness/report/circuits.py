"""What was counted on the circuits, and where the schemes that are not built in came from."""

from itertools import groupby

from harness.report import plots
from harness.report.data import Frame, Results, records
from harness.report.document import Document, escaped, extent, message

_FORM = ["ad_bytes", "representation", "optimize"]


def _plug_ins(results: Results, document: Document) -> None:
    theirs = results.everything[results.everything["plugin"] != ""]
    document.heading("Schemes from plug-ins", introduction="The bits of security are a plug-in's own claim; 0 is none.")
    document.table(
        ["Scheme", "Plug-in", "Kind", "Bits of security"],
        (
            [row["scheme"], row["plugin"], row["kind"].upper(), row["security_bits"]]
            for row in records(theirs.drop_duplicates(["scheme", "plugin", "security_bits"]))
        ),
    )


def _fewest(costs: Frame, column: str) -> str:
    """The scheme with the least at each length, with runs of lengths joined."""
    best = records(costs.sort_values(column).drop_duplicates("message_bytes").sort_values("message_bytes"))
    runs = groupby(best, lambda row: row["scheme"])
    return "; ".join(f"{escaped(name)} at {extent(row['message_bytes'] for row in run)} B" for name, run in runs)


def _by_length(costs: Frame, document: Document) -> None:
    """For the sweep with the most lengths, if it has several of them and few enough schemes to tell apart."""
    sweeps = [rows for _, rows in costs.groupby(["config", "sweep", *_FORM]) if rows["scheme"].nunique() <= 8]
    rows = max(sweeps, key=lambda rows: rows["message_bytes"].nunique(), default=costs[:0])
    if rows["message_bytes"].nunique() < 2:
        return
    schemes = list(dict.fromkeys(rows["scheme"]))
    if len(schemes) > 1:
        document.bullets([f"Fewest ANDs: {_fewest(rows, 'and_gates')}.", f"Fewest rounds: {_fewest(rows, 'depth')}."])
    figure, (panels,) = plots.grid(1, 2)
    rows = rows.assign(thousands=rows["and_gates"] / 1e3)
    for axes, (column, unit) in zip(panels, {"thousands": "thousands of ANDs", "depth": "rounds"}.items(), strict=True):
        plots.lines(axes, rows, "message_bytes", column, "scheme", schemes)
        axes.set(xlabel="message bytes", ylabel=unit, xlim=(0, None), ylim=(0, None))
    document.figure("circuits", figure, "The circuit for one record")


def section(results: Results, document: Document) -> None:
    _plug_ins(results, document)
    costs = results.of("cost")
    document.heading(
        "Circuits",
        introduction="These are counts for one record. Set-up is the part of the ANDs that a batch pays once for each "
        "device.",
    )
    _by_length(costs, document)
    rows = costs.drop_duplicates(["scheme", "message_bytes", *_FORM]).sort_values(
        ["message_bytes", *_FORM, "and_gates"]
    )
    figures = ("representation", "optimize", "and_gates", "setup_gates", "depth")
    document.table(
        ["Scheme", "Message", "Representation", "Optimised for", "ANDs", "Set-up", "Rounds"],
        ([row["scheme"], message(row), *(row[name] for name in figures)] for row in records(rows)),
    )
