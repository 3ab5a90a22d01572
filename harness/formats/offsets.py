"""Helps to write a layout for messages whose format is not documented."""

import re
import struct
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

from harness.support.errors import UserError
from harness.support.names import quoted

_ROW = 10  # bytes, so that an offset is a row's number plus a column's
_ORDERS: tuple[Literal["big", "little"], ...] = ("big", "little")
_DECIMALS = 3  # a device may count in steps this many digits finer than its display


def hex_table(message: bytes, earlier: bytes | None) -> str:
    """With decimal offsets, as a layout has them. A star follows each byte that differs from an earlier message."""
    marks = ["*" if earlier and earlier[at : at + 1] != message[at : at + 1] else " " for at in range(len(message))]
    cells = [f"{byte:02x}{mark}" for byte, mark in zip(message, marks, strict=True)]
    lines = [" " * 8 + " ".join(f"+{column} " for column in range(_ROW))]
    lines += (f"{start:6}  {' '.join(cells[start : start + _ROW])}" for start in range(0, len(cells), _ROW))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def value_in(text: str) -> Decimal:
    if not re.fullmatch(r"[-+]?[0-9]{1,20}(\.[0-9]{1,6})?", text):
        raise UserError(f"--find takes a number such as 12345 or -21.5, not {quoted(text)}")
    return Decimal(text)


def _encodings(value: Decimal) -> list[tuple[bytes, dict[str, Any]]]:
    """The widest first."""
    found: list[tuple[bytes, dict[str, Any]]] = []
    least = max(0, -int(value.normalize().as_tuple().exponent))
    for size in (8, 4, 3, 2, 1):
        for digits in range(least, least + _DECIMALS + 1):
            kind = {"type": f"{'i' if value < 0 else 'u'}{8 * size}"}
            scale = {"scale": float(Decimal(1).scaleb(-digits))} if digits else {}
            for order in _ORDERS:
                with suppress(OverflowError):
                    stored = int(value.scaleb(digits)).to_bytes(size, order, signed=value < 0)
                    found.append((stored, kind | ({"order": order} if size > 1 else {}) | scale))
    for order in _ORDERS:
        stored = struct.pack(">f" if order == "big" else "<f", value)
        found.append((stored, {"type": "f32", "order": order, "scale": float(Decimal(1).scaleb(-least))}))
    return found


def places_of(value: Decimal, message: bytes) -> list[dict[str, Any]]:
    """The fields of a layout that would read this value, but for those that lie within a wider one."""
    spans: list[range] = []
    found = []
    for stored, field in _encodings(value):
        at = -1
        while (at := message.find(stored, at + 1)) >= 0:
            if not any(at in span and at + len(stored) - 1 in span for span in spans):
                spans.append(range(at, at + len(stored)))
                found.append({"offset": at} | field)
    return found
