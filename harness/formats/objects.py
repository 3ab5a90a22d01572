"""Python's own objects as input: pandas frames, mappings and records. Only the caller ever imports pandas."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress, groupby, islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np

from harness.formats.jsonl import Entry, Fields
from harness.formats.readings.cells import cell_of
from harness.formats.records import record_fields
from harness.support.errors import UserError
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_BYTES = bytes, bytearray, memoryview
_LISTS = {list, tuple, np.ndarray}
_ROWS = 1 << 14  # that are held at once

_Columns: TypeAlias = dict[Any, list[str]]  # equally long, by name


def _is_frame(thing: object) -> TypeGuard["DataFrame"]:
    return "pandas" in sys.modules and isinstance(thing, sys.modules["pandas"].DataFrame)


def _flat(frame: "DataFrame") -> "DataFrame":
    """With texts as the names of its columns. An index counts as columns if it has names, or holds the only times."""
    if frame.index.inferred_type in ("datetime64", "datetime", "date", "period"):
        from harness.formats.readings.header import TIME_NAMES, column_keys

        if set(column_keys(list(map(str, frame.columns)))).isdisjoint(TIME_NAMES):
            frame = frame.rename_axis("time")
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    names = list(map(str, frame.columns))
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"the frame has two columns called {twice[0]}")
    return frame.set_axis(names, axis=1)


def _values(column: "Series[Any]") -> Iterator[Any]:
    """A missing value is None."""
    return (None if missing else value for value, missing in zip(column.array, column.isna(), strict=True))


def _parts(source: object) -> Iterator["Record | Mapping[str, Any] | DataFrame"]:
    if isinstance(source, Record | Mapping) or _is_frame(source) or not isinstance(source, Iterable):
        source = [source]
    for part in source:
        if not (isinstance(part, Record | Mapping) or _is_frame(part)):
            raise UserError(f"expected a file's name, or frames, dicts or records, but found {type(part).__name__}")
        yield part


def items(source: object) -> Iterator[Record | Mapping[str, Any]]:
    """One for each record, mapping, or row of a frame."""
    for part in _parts(source):
        if isinstance(part, Record | Mapping):
            yield part
        else:
            columns = {str(name): _values(column) for name, column in _flat(part).items()}
            yield from (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _as_in_json(item: Record | Mapping[str, Any]) -> Fields | ValueError:
    if not isinstance(item, Record):
        return {str(name): value.hex() if isinstance(value, _BYTES) else value for name, value in item.items()}
    try:
        return record_fields(item)
    except (KeyError, AttributeError):
        return ValueError("a Record has the name of a known scheme, and its data as bytes")


def entries(source: object) -> Iterator[Entry]:
    """As if they had been read from JSON Lines, so that they meet the same checks."""
    return enumerate(map(_as_in_json, items(source)))


def _cells(column: "Series[Any]") -> list[str]:
    """Each distinct value is written once, unless the column may hold anything."""
    kind = column.dtype.name
    if not (column.dtype.kind in "biuf" or kind.startswith(("str", "category", "datetime64"))):
        return list(map(cell_of, _values(column)))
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
            found |= _columns([_spread({str(name): value}) for value in _values(column)])
        else:
            found[name] = _cells(column)
    return found


def _blocks(source: object) -> Iterator[tuple[int, _Columns]]:
    """Some rows at a time, with their count."""
    for in_frames, parts in groupby(_parts(source), _is_frame):
        if in_frames:
            for frame in map(_flat, filter(_is_frame, parts)):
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
