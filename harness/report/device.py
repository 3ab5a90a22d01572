"""The device table, in the report and as device.csv."""

import math

from harness.bench.store import as_cell, write_cells
from harness.report.data import Frame, Results, paper_device, records, value, where
from harness.report.document import Document, escaped, listed, number, times

TABLE = "device.csv"

_CASE = ["scheme", "profile", "encrypt_only", "ad_bytes", "message_bytes"]
_USUAL_LENGTHS = (8, 128, 500)
_CAPTION = (
    "Modelled Cortex-M4 cycles to encrypt or tag one message, under a key that is already set up. Speed-ups are over "
    "the cycles of the Eevee paper's board, which include key set-up. Sizes are in bytes."
)
_COLUMNS = {
    **{name: name for name in (*_CASE, "compiler")},
    "cycles": "modelled_cycles",
    "setup_cycles": "modelled_setup_cycles",
    "cycles_with_setup": "modelled_cycles_with_setup",
    **{name: name for name in ("paper_cycles", "speedup", "speedup_with_setup")},
    **{name: name for name in ("flash_bytes", "ram_bytes", "stack_bytes")},
}


def with_speedups(results: Results) -> Frame:
    rows = results.of("device").drop_duplicates(_CASE, keep="last")
    paper = paper_device().rename(columns={"cycles_with_setup": "paper_cycles"}).assign(ad_bytes=0.0)
    rows = rows.merge(paper.astype({"message_bytes": float}), how="left", on=["scheme", "message_bytes", "ad_bytes"])
    return rows.assign(
        speedup=rows["paper_cycles"] / rows["cycles"],
        speedup_with_setup=rows["paper_cycles"] / rows["cycles_with_setup"],
    )


def _cell(content: object) -> str:
    if isinstance(content, float):
        return "" if math.isnan(content) else str(int(content)) if content.is_integer() else f"{content:.2f}"
    return as_cell(content)


def _table(rows: Frame, lengths: list[float], document: Document) -> None:
    table = []
    for (scheme, encrypt_only, ad_bytes), group in rows.groupby(["scheme", "encrypt_only", "ad_bytes"], sort=False):
        name = f"{scheme}{', encryption only' * (encrypt_only == 'True')}" + f", {ad_bytes:g} B of AD" * bool(ad_bytes)
        cells: list[object] = [name, *(value(group, "cycles", message_bytes=length) for length in lengths)]
        cells.append(value(group, "setup_cycles"))
        for column in ("speedup", "speedup_with_setup"):
            factors = [value(group, column, message_bytes=length) for length in lengths]
            cells.append(" / ".join(map(times, factors)) if not all(map(math.isnan, factors)) else "")
        table.append([*cells, *(float(group[size].max()) for size in ("flash_bytes", "ram_bytes", "stack_bytes"))])
    header = ["Scheme", *(f"{number(length)} B" for length in lengths), "Key set-up", "Speed-up", "With set-up"]
    document.table([*header, "Flash", "RAM", "Stack"], table)


def section(results: Results, document: Document) -> None:
    rows = with_speedups(results)
    if not len(rows):
        return
    cells = [{new: _cell(row[old]) for old, new in _COLUMNS.items()} for row in records(rows.sort_values(_CASE))]
    write_cells(document.directory / TABLE, cells)
    present = sorted(set(rows["message_bytes"]))
    lengths: list[float] = [length for length in _USUAL_LENGTHS if length in present] or present[:3]
    document.heading("The device")
    document.text(
        f"The firmware was built with {escaped(listed(rows['compiler']))}. [{TABLE}]({TABLE}) has every length."
    )
    for profile in sorted(set(where(rows, message_bytes=lengths)["profile"])):
        chosen = where(rows, profile=profile, message_bytes=lengths)
        document.heading(f"Profile {profile}", 3, _CAPTION)
        _table(chosen.sort_values(["paper_cycles"], key=lambda c: c.isna(), kind="stable"), lengths, document)
