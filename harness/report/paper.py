"""Table 2 and Figures 4, 5, 7 and 8 of the Eevee paper, with its figures in the first column and ours beside them."""

from collections.abc import Mapping

from harness.report import plots
from harness.report.data import Frame, Results, like_the_paper, paper_device, records, value, where
from harness.report.document import Document, escaped, extent, number
from harness.report.setting import engines_of

SKINNY = [
    "jolteon-forkskinny-64-192",
    "jolteon-forkskinny-128-256",
    "umbreon-forkskinny-64-192",
    "umbreon-forkskinny-128-256",
    "espeon-forkskinny-128-384",
    "ctr-htmac-skinny-128-256",
    "ctr-pmac-skinny-128-256",
]
AES = ["jolteon-aes-128", "espeon-aes-128", "aes-128-gcm", "aes-128-gcm-siv"]
_MIMC = ["ctr-htmac-mimc-128", "ctr-ppmac-mimc-128"]

_UNITS = {
    "online_ms": "online ms per record",
    "online_kb": "online kB per record",
    "offline_ms": "offline ms per record",
    "offline_mb": "offline MB per record",
}
_OUTLINES = {"linestyle": "", "markersize": 9, "markerfacecolor": "none", "markeredgewidth": 1.6}  # points may coincide
_CASE = ["scheme", "message_bytes", "parties", "set_rtt_ms"]


def _caption(source: str, rows: Frame) -> str:
    name = "The paper" if source == "paper" else f"Ours, {source}"
    return f"{name}: batch {extent(rows['batch'])}" if len(rows) else f"{name}: not measured"


def _table_2(results: Results, document: Document) -> None:
    rows = results.of("table2")
    document.heading("Table 2: one call of each primitive", 3, "Counted on the circuits that the engines run.")
    document.table(
        ["Primitive", "Multiplications: paper", "cells", "bits", "Rounds: paper", "cells", "bits"],
        (
            [name]
            + [
                value(rows, prefix + column, primitive=name, representation=representation)
                for column in ("and_gates", "depth")
                for prefix, representation in (("paper_", "cells"), ("", "cells"), ("", "bits"))
            ]
            for name in dict.fromkeys(rows["primitive"])
        ),
    )


def _comparable(sources: Mapping[str, Frame], schemes: list[str]) -> dict[str, Frame]:
    """Times per record fall with the batch, so other configurations only fill gaps, at the same batch size."""
    chosen = {}
    for source, frame in sources.items():
        rows = where(frame, scheme=schemes)
        if source != "paper" and len(rows):
            own = rows["config"] == rows["config"].mode()[0]
            rows = rows.assign(own=own)[own | (rows["batch"] == rows[own]["batch"].mode()[0])]
            rows = rows.sort_values(["own", "batch"], kind="stable").drop_duplicates(_CASE, keep="last")
        chosen[source] = rows
    return chosen if any(rows["scheme"].nunique() > 1 for source, rows in chosen.items() if source != "paper") else {}


def _trade_off(
    results: Results, document: Document, name: str, sources: Mapping[str, Frame], schemes: list[str], title: str
) -> None:
    """Figures 4 and 5: encryption against decryption, with a row of panels for each length."""
    ours = results.device()
    measured = {length for source, rows in sources.items() if source != "paper" for length in rows["message_bytes"]}
    if not (lengths := sorted(measured & set(where(ours, scheme=schemes)["message_bytes"]) - {0})[-3:]):
        return
    figure, panels = plots.grid(len(lengths), 3)
    for row, length in zip(panels, lengths, strict=True):
        for axes, (source, rows) in zip(row, sources.items(), strict=True):
            rows, device = where(rows, message_bytes=length), paper_device() if source == "paper" else ours
            cycles = [value(device, "cycles_with_setup", scheme=each, message_bytes=length) for each in rows["scheme"]]
            rows = rows.assign(per_byte=[each / length for each in cycles])
            plots.lines(axes, rows, "per_byte", "online_ms", "scheme", schemes, **_OUTLINES)
            kind = "cycles" if source == "paper" else "modelled cycles"
            axes.set(title=f"{number(length)} B. {_caption(source, rows)}", xlabel=f"encryption, {kind} per byte")
            for limit, column in (("xlim", "per_byte"), ("ylim", "online_ms")):
                axes.set(**{limit: (0, 1.12 * max(rows[column].dropna(), default=1))})
        row[0].set_ylabel(f"decryption, {_UNITS['online_ms']}")
    document.figure(name, figure, title)


def _costs(document: Document, name: str, sources: Mapping[str, Frame], x: str, label: str, title: str) -> None:
    """Figure 8: a row of panels for each cost, on one scale."""
    figure, panels = plots.grid(len(_UNITS), 3, height=2.1, sharey="row", sharex=True)
    for row, (column, unit) in zip(panels, _UNITS.items(), strict=True):
        for axes, rows in zip(row, sources.values(), strict=True):
            plots.lines(axes, rows, x, column, "scheme", SKINNY)
        plots.logarithmic(row[0], "y")
        row[0].set_ylabel(unit)
    for top, bottom, (source, rows) in zip(panels[0], panels[-1], sources.items(), strict=True):
        top.set_title(_caption(source, rows))
        bottom.set_xlabel(label)
    ticks = sorted({tick for rows in sources.values() for tick in rows[x]})
    if x == "message_bytes":
        plots.logarithmic(panels[0][0], "x", ticks)
    else:
        panels[0][0].set_xticks(ticks)
    document.figure(name, figure, title)


def _at_one_batch(rows: Frame, each: str, across: str) -> Frame:
    """For each value of one column, the rows whose batch size covers the most values of another."""
    cover = rows.groupby([each, "batch"])[across].transform("nunique")
    return rows[cover == cover.groupby([rows[each], rows[across]]).transform("max")]


def _on_a_lan(sources: Mapping[str, Frame], schemes: list[str], parties: int) -> dict[str, Frame]:
    """A scheme that also ran at a larger batch than its rivals would look quicker there than it is."""
    runs = {name: where(rows, scheme=schemes, parties=parties, set_rtt_ms=0) for name, rows in sources.items()}
    return _comparable({name: _at_one_batch(rows, "message_bytes", "scheme") for name, rows in runs.items()}, schemes)


def _varied(sources: Mapping[str, Frame], key: str, plain: float, **fixed: object) -> tuple[dict[str, Frame], float]:
    """The runs at the length for which we varied a key most often."""
    rows = [row for source in ("cells", "bits") for row in records(where(sources[source], scheme=SKINNY, **fixed))]
    if not (lengths := [row["message_bytes"] for row in rows if row[key] != plain]):
        return {}, 0
    length = max(sorted(lengths, reverse=True), key=lengths.count)
    runs = {name: where(rows, message_bytes=length, **fixed) for name, rows in sources.items()}
    chosen = _comparable({name: _at_one_batch(rows, "scheme", key) for name, rows in runs.items()}, SKINNY)
    varied = {name: where(rows, scheme=list(rows[rows[key] != plain]["scheme"])) for name, rows in chosen.items()}
    return varied, length


def _families(results: Results) -> dict[str, list[str]]:
    """The parts of Figure 7 for which there is something to draw, by their letters in the paper."""
    parts = {"a": SKINNY, "b": AES + _MIMC}
    return {
        letter: names
        for letter, names in parts.items()
        if where(results.device(), scheme=names)["scheme"].nunique() > 1
    }


def _figure_7(results: Results, document: Document) -> None:
    ours = results.device()
    for letter, schemes in _families(results).items():
        figure, (panels,) = plots.grid(1, 2, height=3.2, sharex=True, sharey=True)
        for axes, frame, name in zip(
            panels, (paper_device(), ours), ("The paper: board", "Ours: modelled"), strict=True
        ):
            rows = frame[frame["message_bytes"].isin(set(paper_device()["message_bytes"]))]
            rows = rows.assign(per_byte=rows["cycles_with_setup"] / rows["message_bytes"])
            plots.lines(axes, rows, "message_bytes", "per_byte", "scheme", schemes)
            axes.set(title=name, xlabel="message bytes")
        plots.logarithmic(panels[0], "x", [8, 32, 128, 500, 1500])
        plots.logarithmic(panels[0], "y")
        panels[0].set_ylabel("cycles per byte, with key set-up")
        document.figure(
            f"figure-7{letter}", figure, f"Figure 7{letter}: encryption on a Cortex-M4 (ours: fast profile)"
        )


def _numbers(sources: Mapping[str, Frame], document: Document) -> None:
    cases = {tuple(row[key] for key in _CASE) for name in ("cells", "bits") for row in records(sources[name])}
    rows = []
    for case in sorted(cases & set(map(tuple, sources["paper"][_CASE].to_numpy()))):
        wanted = dict(zip(_CASE, case, strict=True))
        found = [where(frame, **wanted).sort_values("batch", kind="stable") for frame in sources.values()]
        rows.append([*case, *(value(frame, column) for column in ("batch", *_UNITS) for frame in found)])
    names = ["Batch", *(unit.removesuffix(" per record").capitalize() for unit in _UNITS.values())]
    columns = [
        part for name in names for part in (f"{name.replace('kb', 'kB').replace('mb', 'MB')}: paper", "cells", "bits")
    ]
    document.table(["Scheme", "Bytes", "Parties", "RTT ms", *columns], rows, "The paper's runs and ours, per record")


def section(results: Results, document: Document) -> None:
    sources = like_the_paper(results)
    engine = engines_of(results, records(sources["cells"]) + records(sources["bits"]))
    document.heading("The Eevee paper's table and figures")
    _table_2(results, document)
    if not _comparable(sources, SKINNY + AES):
        document.heading("Figures", 3)
        _figure_7(results, document)
        return
    document.heading(
        "Figures",
        3,
        f"Ours ran on {escaped(engine)}, and the paper's on a machine for each party. Data can be compared across "
        "panels, and time only within one.",
    )

    def title(text: str, parties: str) -> str:
        return f"{text}. MASCOT, {parties}, all but one malicious; ours on {engine}"

    if chosen := _on_a_lan(sources, AES, parties=3):
        _trade_off(results, document, "figure-4", chosen, AES, title("Figure 4: the AES modes, LAN", "3 parties"))
    if lan := _on_a_lan(sources, SKINNY, parties=2):
        _trade_off(results, document, "figure-5", lan, SKINNY, title("Figure 5: the SKINNY modes, LAN", "2 parties"))
    _figure_7(results, document)
    if lan:
        _costs(document, "figure-8a", lan, "message_bytes", "message bytes", title("Figure 8a: LAN", "2 parties"))
    chosen, length = _varied(sources, "parties", 2, set_rtt_ms=0)
    if chosen:
        text = title(f"Figure 8b: {number(length)}-byte messages, LAN", "2 to 5 parties")
        _costs(document, "figure-8b", chosen, "parties", "parties", text)
    chosen, length = _varied(sources, "set_rtt_ms", 0, parties=2)
    if chosen:
        text = title(f"Figure 8c: {number(length)}-byte messages, with delay", "2 parties")
        _costs(document, "figure-8c", chosen, "set_rtt_ms", "round trip, ms", text)
    _numbers(sources, document)
