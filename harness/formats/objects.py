"""Python's own objects as input: pandas frames, mappings and records. Only the caller ever imports pandas."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

from harness.formats.jsonl import Entry, Fields
from harness.formats.records import record_fields
from harness.support.errors import UserError
from mpc_programs.pipeline.records import Record

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_BYTES = bytes, bytearray, memoryview


def is_frame(thing: object) -> TypeGuard["DataFrame"]:
    return "pandas" in sys.modules and isinstance(thing, sys.modules["pandas"].DataFrame)


def flattened(frame: "DataFrame") -> "DataFrame":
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


def values_of(column: "Series[Any]") -> Iterator[Any]:
    """A missing value is None."""
    return (None if missing else value for value, missing in zip(column.array, column.isna(), strict=True))


def parts_of(source: object) -> Iterator["Record | Mapping[str, Any] | DataFrame"]:
    if isinstance(source, Record | Mapping) or is_frame(source) or not isinstance(source, Iterable):
        source = [source]
    for part in source:
        if not (isinstance(part, Record | Mapping) or is_frame(part)):
            raise UserError(f"expected a file's name, or frames, dicts or records, but found {type(part).__name__}")
        yield part


def items(source: object) -> Iterator[Record | Mapping[str, Any]]:
    """One for each record, mapping, or row of a frame."""
    for part in parts_of(source):
        if isinstance(part, Record | Mapping):
            yield part
        else:
            columns = {str(name): values_of(column) for name, column in flattened(part).items()}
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
