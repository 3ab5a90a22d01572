"""Draws an opened result: one panel for each output."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from harness.formats.outputs import edges_of
from harness.support.errors import UserError, require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Format = Literal["svg", "png"]

WINDOW = re.compile(r"(?:(.*) )?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-][\d:]+))", re.DOTALL)
_MOST_PANELS, _MOST_LABELS, _MOST_IN_LEGEND = 24, 30, 10


def _text(name: str) -> str:
    """A name is data, so it must not be read as a formula."""
    shown = "".join(character if character.isprintable() else "?" for character in name)
    return (shown if len(shown) <= 60 else f"{shown[:57]}...").replace("$", r"\$")


def _histogram(axes: "Axes", output: str, counts: list[list[int]]) -> None:
    totals = [sum(column) for column in zip(*counts, strict=True)]
    edges = edges_of(output)[1]
    axes.bar(range(len(totals)), totals, width=1, align="edge", edgecolor="white")
    step = 1 + len(edges) // 12
    axes.set_xticks(range(0, len(edges), step), list(map(_text, edges[::step])))


def _over_time(axes: "Axes", values: Mapping[str, float]) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

    series = defaultdict(list)
    for label, value in values.items():
        window = WINDOW.fullmatch(label)
        assert window
        series[window[1] or ""].append((date2num(datetime.fromisoformat(window[2])), value))  # type: ignore[no-untyped-call]
    lines = [axes.plot(*zip(*sorted(points), strict=True), marker=".")[0] for points in series.values()]
    axes.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_xlabel("UTC")
    if any(series) and len(series) <= _MOST_IN_LEGEND:
        axes.legend(lines, list(map(_text, series)), fontsize="small")


def _by_name(axes: "Axes", values: Mapping[str, float]) -> None:
    if len(values) > _MOST_LABELS:
        axes.plot(list(values.values()), ".")
        axes.set_xlabel(f"{len(values)} groups in order of name")
        return
    bars = axes.bar(range(len(values)), list(values.values()))
    axes.set_xticks(range(len(values)), list(map(_text, values)), rotation=45, ha="right")
    if len(values) <= 5:
        axes.bar_label(bars, fmt="%.6g", label_type="center", color="white")


def render_chart(result: Mapping[str, Any], format: Format = "svg", title: str = "") -> bytes:
    """For what `open_sealed` returns, or for the groups of several results in one mapping. Histograms are added up."""
    require_extra("report", "matplotlib")
    from matplotlib.figure import Figure

    groups = result if all(isinstance(value, Mapping) for value in result.values()) else {"": result}
    panels: dict[str, dict[str, Any]] = defaultdict(dict)
    for label, group in groups.items():
        for output, value in group.items():
            if isinstance(value, Mapping):  # a regression
                for part, number in value.items():
                    panels[f"{output} {part}"][label] = number
            elif value is not None:
                panels[output][label] = value
    shown = list(panels.items())[:_MOST_PANELS]
    columns, rows = (2, math.ceil(len(shown) / 2)) if len(shown) > 1 else (1, 1)
    figure = Figure(figsize=(6 * columns, 2.8 * rows + 0.4), layout="constrained")
    figure.suptitle(_text(title))
    if not shown:
        figure.text(0.5, 0.5, "nothing has been released", ha="center")
    for number, (output, values) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number, title=_text(output))
        axes.spines[["top", "right"]].set_visible(False)
        if re.match(r"\s*histogram\s*\(", output):
            _histogram(axes, output, list(values.values()))
        elif any(isinstance(value, list) for value in values.values()):  # the vectors of a program
            for vector in values.values():
                axes.plot(vector, ".")
        elif all(map(WINDOW.fullmatch, values)):
            _over_time(axes, values)
        else:
            _by_name(axes, {label: float(value) for label, value in values.items()})
    image = io.BytesIO()
    figure.savefig(image, format=format, metadata={"Date": None} if format == "svg" else None)
    return image.getvalue()


def format_of(path: Path) -> Format:
    match path.suffix.lower():
        case ".svg":
            return "svg"
        case ".png":
            return "png"
    raise UserError(f"the name of a chart ends in .svg or .png, unlike {path}")


def write_chart(result: Mapping[str, Any], path: Path, title: str = "") -> None:
    path.write_bytes(render_chart(result, format_of(path), title))
