"""Frames and mappings as columns of cells, so that they are read like a file."""

from collections.abc import Iterator, Mapping
from itertools import chain, compress, groupby, islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from harness.formats.objects import flattened, is_frame, items, parts_of, values_of
from harness.formats.readings.cells import cell_of
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_LISTS = {list, tuple, np.ndarray}
_ROWS = 1 << 14  # that are held at once

_Columns: TypeAlias = dict[Any, list[str]]  # equally long, by name


def _cells(column: "Series[Any]") -> list[str]:
    """Each distinct value is written once, unless the column may hold anything."""
    kind = column.dtype.name
    if not (column.dtype.kind in "biuf" or kind.startswith(("str", "category", "datetime64"))):
        return list(map(cell_of, values_of(column)))
    codes, distinct = column.array.factorize()
    if kind.startswith("datetime64"):
        moments = np.datetime_as_string(distinct.to_numpy("datetime64[s]")).tolist()
        offset = "" if column.dt.tz is None else "+00:00"
        texts = [moment.replace("T", " ") + offset for moment in moments]
    else:
        texts = list(map(cell_of, distinct if kind == "category" else distinct.to_numpy()))
    return list(map([*texts, ""].__getitem__, codes.tolist()))  # a missing value has the code -1


def _spread(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """With the entries of a list under `wave[0]`, `wave[1]` and so on."""
    if _LISTS.isdisjoint(map(type, row.values())):
        return row
    lists = {name: values for name, values in row.items() if type(values) in _LISTS and np.iterable(values)}
    spread = {f"{name}[{n}]": value for name, values in lists.items() for n, value in enumerate(values)}
    return {name: value for name, value in row.items() if name not in lists} | spread


def _columns(rows: list[Mapping[str, Any]]) -> _Columns:
    header = dict.fromkeys(name for row in rows for name in row)
    return {name: [cell_of(row.get(name)) for row in rows] for name in header}


def _frame_columns(frame: "DataFrame") -> _Columns:
    found: _Columns = {}
    for name, column in frame.items():
        if column.dtype == object and not _LISTS.isdisjoint(map(type, column)):
            found |= _columns([_spread({str(name): value}) for value in values_of(column)])
        else:
            found[name] = _cells(column)
    return found


def _blocks(source: object) -> Iterator[tuple[int, _Columns]]:
    """Some rows at a time, with their count."""
    for in_frames, parts in groupby(parts_of(source), is_frame):
        if in_frames:
            for frame in map(flattened, filter(is_frame, parts)):
                for first in range(0, len(frame) if len(frame.columns) else 0, _ROWS):
                    block = frame.iloc[first : first + _ROWS]
                    yield len(block), _frame_columns(block)
            continue
        mappings = (row._asdict() if isinstance(row, Record) else _spread(row) for row in items(parts))
        while rows := list(islice(mappings, _ROWS)):
            yield len(rows), _columns(rows)


def _table(blocks: list[tuple[int, _Columns]], first: int) -> tuple[list[str], Indices, list[list[str]]]:
    header = list(dict.fromkeys(name for _, block in blocks for name in block))
    columns = [list(chain(*(block.get(name) or [""] * count for count, block in blocks))) for name in header]
    filled = list(map(any, zip(*columns, strict=True)))
    return list(map(str, header)), first + np.flatnonzero(filled), [list(compress(each, filled)) for each in columns]


def tables(source: object) -> Iterator[tuple[list[str], Indices, list[list[str]]]]:
    """A header, the numbers of rows and columns of cells, a piece at a time. Empty rows are left out, as in a file."""
    blocks: list[tuple[int, _Columns]] = []
    first = end = 0
    for count, block in _blocks(source):
        blocks.append((count, block))
        if (end := end + count) - first >= _ROWS:
            yield _table(blocks, first)
            blocks, first = [], end
    if blocks:
        yield _table(blocks, first)
