"""The look of all figures. Colours are Okabe and Ito's, and each series also has a marker of its own."""

import math
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from harness.report.data import Frame

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#888888")
_MARKERS = "osD^vP*Xh<>"

mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e3e3e3",
        "legend.frameon": False,
        "lines.linewidth": 1.3,
        "lines.markersize": 5,
        "text.parse_math": False,  # names come from configurations
        "svg.fonttype": "none",
        "svg.hashsalt": "transcipher",  # the same results give the same files
    }
)


def grid(rows: int, columns: int, height: float = 2.7, **sharing: Any) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure(figsize=(max(7.5, 3.3 * columns), height * rows + 1.3), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing).tolist()


def style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def logarithmic(axes: Axes, which: str, ticks: Sequence[float] = ()) -> None:
    """Call it after plotting. Labels are plain numbers."""
    axis = getattr(axes, f"{which}axis")
    least, most = axis.get_data_interval()
    if not 0 < most < math.inf:
        return
    axes.set(**{f"{which}scale": "log"})
    least, most = axis.get_view_interval()
    steps = (1,) if most > 200 * least else (1, 2, 5) if most > 4 * least else (1, 1.5, 2, 3, 4, 5, 7)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_minor_formatter(NullFormatter())
    if 0 < len(ticks) <= 8:
        axis.set_ticks(list(ticks))
        axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda amount, _: f"{amount:,.10g}"))


def lines(axes: Axes, frame: Frame, x: str, y: str, by: str, order: Sequence[str], **options: Any) -> None:
    """One line for each value of `by`, styled by its place in `order`."""
    for number, name in enumerate(order):
        rows = frame[(frame[by] == name) & (frame[y] > 0)].sort_values(x)
        if len(rows):
            axes.plot(rows[x], rows[y], label=name, markevery=max(1, len(rows) // 12), **style(number), **options)


def dots(axes: Axes, labels: Sequence[str], amounts: Sequence[float], groups: Sequence[str]) -> None:
    """A row for each label, on a logarithmic scale, where a bar's length would mean nothing."""
    order = list(dict.fromkeys(groups))
    for place, (amount, group) in enumerate(zip(amounts, groups, strict=True)):
        if amount > 0:
            axes.plot(amount, place, label=group, linestyle="", markersize=7, **style(order.index(group)))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    logarithmic(axes, "x")


def save(figure: Figure, title: str, stem: Path) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    width = figure.get_figwidth()
    if entries:
        columns = max(1, int(13 * width / (max(map(len, entries)) + 8)))
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)
    figure.suptitle(textwrap.fill(title, int(12 * width)), fontsize=10.5)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # or each file would be laid out anew
        figure.savefig(stem.with_suffix(".png"), dpi=110, metadata={"Software": None})
        figure.savefig(stem.with_suffix(".svg"), metadata={"Date": None, "Creator": None})
