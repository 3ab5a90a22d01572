"""JSON Lines written from columns, byte for byte as `jsonl.dump` writes each row."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import mul
from typing import NamedTuple, TypeAlias

from mpc_programs.circuit import Strings
from mpc_programs.pipeline.records import Batch
from mpc_programs.schemes import SCHEMES

Value: TypeAlias = str | int | None
# A value for all rows, or one for each. Strings are written in hexadecimal. No list has both booleans and numbers.
Column: TypeAlias = Value | Sequence[Value] | Strings


class Only(NamedTuple):
    """A field that only some rows have. Its column has a value for the others too, and it is not the first."""

    rows: Sequence[bool]
    column: Column


def _texts(label: str, column: Column | Only, count: int) -> list[Iterable[str]]:
    """The pieces of a field, each with a text for every row."""
    if isinstance(column, Only):
        if not any(column.rows):
            return []
        pieces = _texts(label, column.column, count)
        return pieces if all(column.rows) else [map(mul, piece, column.rows) for piece in pieces]
    if isinstance(column, Strings):
        return [repeat(f'{label}"', count), column.hex(), repeat('"', count)]
    if isinstance(column, Value):
        return [repeat(label + json.dumps(column), count)]
    written = {value: label + json.dumps(value) for value in set(column)}
    return [map(written.__getitem__, column)]


def json_lines(count: int, fields: Mapping[str, Column | Only]) -> Iterator[str]:
    """A line for each of `count` rows."""
    pieces: list[Iterable[str]] = []
    for name, column in fields.items():
        pieces += _texts(f"{', ' if pieces else '{'}{json.dumps(name)}: ", column, count)
    return map("".join, zip(*pieces, repeat("}\n", count), strict=True))


def dump_records(batch: Batch, more: Mapping[str, Column | Only] = {}) -> str:
    """Lines with the `record_fields` of each record, and then `more`."""
    is_aead = {name: SCHEMES[name].kind == "aead" for name in set(batch.schemes)}
    encrypted = list(map(is_aead.__getitem__, batch.schemes))
    fields: dict[str, Column | Only] = {
        "device": batch.devices,
        "scheme": batch.schemes,
        "nonce": batch.nonce,
        "ad": Only(encrypted, batch.ad),
        "ciphertext": Only(encrypted, batch.payload),
        "message": Only([not each for each in encrypted], batch.payload),
        "tag": batch.tag,
        "time": Only([time is not None for time in batch.times or ()], batch.times),
    }
    return "".join(json_lines(len(batch), {**fields, **more}))
