"""Byte strings of any lengths, one per record, and how they are cut into lanes.

Lengths are always public. They decide index lists and masks, which are run-time inputs, and not the gates.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import xor
from typing import cast

import numpy as np

from mpc_programs.circuit.ir.bits import Bits
from mpc_programs.circuit.ir.packing import NO_LANE, ByteMatrix, Flags, Indices


class Text(ABC):
    lengths: Indices

    @abstractmethod
    def window(self, records: Indices, offsets: Indices, size: int) -> Bits:
        """One lane per entry: `size` bytes of a record from an offset. Bytes outside the string read as zero."""

    @abstractmethod
    def strings(self) -> Sequence[bytes]:
        """The strings as bytes, which requires that they are public."""

    def collected(self) -> Strings:
        """The same in one buffer."""
        return Strings(self.strings())

    def head(self, size: int) -> Bits:
        """The first bytes of every record."""
        return self.window(np.arange(len(self.lengths)), np.zeros(len(self.lengths), np.int64), size)

    def __add__(self, other: Text) -> Text:
        """Concatenation, record by record."""
        return _Joined(self, other)


@dataclass(frozen=True)
class Pieces:
    """Lanes that each stand for one piece of one record's string."""

    width: int  # bytes in a whole piece
    record: Indices
    number: Indices  # position within its record, from 0
    size: Indices  # bytes of the string in it
    last: Flags

    @staticmethod
    def cut(lengths: Indices, width: int, counts: Indices | None = None) -> Pieces:
        """Pieces in order. By default just enough to cover each string; `counts` may ask for empty ones too."""
        counts = -(-lengths // width) if counts is None else counts
        record = np.repeat(np.arange(len(lengths)), counts)
        number = np.arange(len(record)) - (np.cumsum(counts) - counts)[record]
        size = np.clip(lengths[record] - number * width, 0, width)
        return Pieces(width, record, number, size, number == counts[record] - 1)

    def __len__(self) -> int:
        return len(self.record)

    def __getitem__(self, lanes: Flags | Indices) -> Pieces:
        return Pieces(self.width, self.record[lanes], self.number[lanes], self.size[lanes], self.last[lanes])

    @property
    def short(self) -> Indices:
        """1 for a piece that is not whole, else 0."""
        return (self.size < self.width).astype(np.int64)

    def read(self, text: Text) -> Bits:
        return text.window(self.record, self.number * self.width, self.width)

    def pad(self, blocks: Bits, marker: int = 0x80) -> Bits:
        """Put the marker byte after the end of each short piece, whose remaining bytes must be zero."""
        ends = np.arange(self.width) == self.size[:, None]
        return blocks ^ Bits.from_bytes(ends * np.uint8(marker))

    def trim(self, blocks: Bits) -> Bits:
        """Zero the bytes after the end of each short piece."""
        return blocks.where(Bits.from_flags(np.arange(self.width)[:, None] < self.size))


class Strings(Text):
    """Public strings, held end to end in one buffer."""

    def __init__(self, strings: Sequence[bytes]) -> None:
        self.data = b"".join(strings)
        self.lengths = np.fromiter(map(len, strings), np.int64, len(strings))

    @staticmethod
    def packed(data: bytes, lengths: Indices) -> Strings:
        strings = Strings(())
        strings.data, strings.lengths = data, lengths
        return strings

    @staticmethod
    def of_rows(matrix: ByteMatrix) -> Strings:
        return Strings.packed(matrix.tobytes(), np.full(len(matrix), matrix.shape[1], np.int64))

    @staticmethod
    def chained(parts: Sequence[Strings]) -> Strings:
        """The strings of one part after those of another."""
        lengths = np.concatenate([np.empty(0, np.int64), *(part.lengths for part in parts)])
        return Strings.packed(b"".join(part.data for part in parts), lengths)

    @staticmethod
    def side_by_side(columns: Sequence[Strings]) -> list[bytes]:
        """The first string of each column as one string, then the second of each, and so on."""
        if all(column.matrix is not None for column in columns):
            return Strings.of_rows(np.hstack([cast(ByteMatrix, column.matrix) for column in columns])).strings()
        return list(map(b"".join, zip(*(column.strings() for column in columns), strict=True)))

    @cached_property
    def _bounds(self) -> Indices:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def matrix(self) -> ByteMatrix | None:
        """A row for each string, if there are any and all are equally long."""
        if not len(self.lengths) or np.ptp(self.lengths):
            return None
        return np.frombuffer(self.data, np.uint8).reshape(len(self.lengths), self.lengths[0])

    def at(self, position: int) -> bytes:
        return self.data[self._bounds[position] : self._bounds[position + 1]]

    def select(self, positions: Indices | slice) -> Strings:
        """A slice has no step."""
        if isinstance(positions, slice):
            start, stop, _ = positions.indices(len(self.lengths))
            return Strings.packed(self.data[self._bounds[start] : self._bounds[stop]], self.lengths[positions])
        if self.matrix is not None:
            return Strings.packed(self.matrix.take(positions, axis=0).tobytes(), self.lengths[positions])
        spans = zip(self._bounds[positions].tolist(), self._bounds[positions + 1].tolist(), strict=True)
        return Strings([self.data[start:end] for start, end in spans])

    def collected(self) -> Strings:
        return self

    def strings(self) -> list[bytes]:
        if self.matrix is not None and self.data:
            return cast(list[bytes], np.frombuffer(self.data, f"V{self.matrix.shape[1]}").tolist())
        return [self.data[start:end] for start, end in pairwise(self._bounds.tolist())]

    def hex(self) -> list[str]:
        if self.matrix is not None and self.data:
            return self.data.hex(" ", self.matrix.shape[1]).split(" ")
        digits = self.data.hex()
        return [digits[start:end] for start, end in pairwise((2 * self._bounds).tolist())]

    def rows(self, records: Indices, offsets: Indices, size: int) -> ByteMatrix:
        """A `window` as one row of bytes for each entry."""
        if not size:
            return np.zeros((len(records), 0), np.uint8)
        if self.matrix is not None and len(offsets) and 0 <= offsets[0] == offsets.min() == offsets.max():
            part = self.matrix[:, offsets[0] : offsets[0] + size]
            if len(part) <= 2 * len(records):  # all windows at once, since most are wanted
                return np.pad(part, ((0, 0), (0, size - part.shape[1]))).take(records, axis=0)
        lengths = self.lengths[records]
        offsets = np.minimum(np.maximum(offsets, -size), lengths)
        data = bytes(size) + self.data + bytes(size)
        windows = np.ndarray(len(data) - size + 1, f"V{size}", data, strides=(1,))  # one starts at every byte
        matrix: ByteMatrix = windows[self._bounds[records] + offsets + size].view(np.uint8).reshape(-1, size)
        partial = np.flatnonzero((offsets < 0) | (offsets + size > lengths))
        positions = offsets[partial, None] + np.arange(size)
        matrix[partial] *= (positions >= 0) & (positions < lengths[partial, None])
        return matrix

    def window(self, records: Indices, offsets: Indices, size: int) -> Bits:
        return Bits.from_bytes(self.rows(records, offsets, size))


class SlicedText(Text):
    """Strings, secret or not, held as blocks of one width. Bytes after the end of a string must be zero."""

    def __init__(self, lengths: Indices, parts: Sequence[tuple[Pieces, Bits]]) -> None:
        self.lengths = lengths
        self.parts = [(pieces, blocks) for pieces, blocks in parts if len(pieces)]

    @staticmethod
    def whole(bits: Bits) -> SlicedText:
        """One string per lane, all equally long."""
        lengths = np.full(bits.lanes, len(bits) // 8, np.int64)
        return SlicedText(lengths, [(Pieces.cut(lengths, len(bits) // 8), bits)] if len(bits) else [])

    @cached_property
    def _layout(self) -> tuple[int, Indices, Indices]:
        """The block width, each record's number of blocks, and the position of its first among all blocks."""
        width = self.parts[0][0].width
        counts = -(-self.lengths // width)
        return width, counts, np.cumsum(counts) - counts

    @cached_property
    def _homes(self) -> tuple[Indices, Indices]:
        """By position among all blocks: the part that holds it, and its lane there."""
        _, counts, firsts = self._layout
        part, lane = np.full((2, counts.sum() + 1), NO_LANE, np.int64)
        for number, (pieces, _) in enumerate(self.parts):
            lanes = np.flatnonzero(pieces.size)
            positions = firsts[pieces.record[lanes]] + pieces.number[lanes]
            part[positions], lane[positions] = number, lanes
        return part, lane

    def _blocks(self, records: Indices, numbers: Indices) -> Bits:
        width, counts, firsts = self._layout
        positions = np.where((numbers >= 0) & (numbers < counts[records]), firsts[records] + numbers, NO_LANE)
        part, lane = (column[positions] for column in self._homes)
        found = (
            self.parts[n][1].take(np.where(part == n, lane, NO_LANE)) for n in np.flatnonzero(np.bincount(part + 1)[1:])
        )
        return reduce(xor, found, Bits.zeros(8 * width, len(records)))

    def window(self, records: Indices, offsets: Indices, size: int) -> Bits:
        if not self.parts or not len(records):
            return Bits.zeros(8 * size, len(records))
        width = self._layout[0]
        numbers, shifts = np.divmod(offsets, width)
        span = -(-(size + int(shifts.max())) // width)
        result = Bits.join(self._blocks(records, numbers + step) for step in range(span))
        # A barrel shifter under public control: it needs no AND, and its gates do not depend on the shifts.
        for stage in reversed(range(int(shifts.max()).bit_length())):
            rows = min(len(result), 8 * (size + (1 << stage) - 1))
            shifted = result.bytes(1 << stage).fit(rows)
            result = result[:rows] ^ (result[:rows] ^ shifted).where(Bits.from_flags((shifts >> stage) & 1 == 1))
        return result[: 8 * size]

    def collected(self) -> Strings:
        if not self.parts:
            return Strings.packed(b"", self.lengths)
        width, counts, firsts = self._layout
        table = np.zeros(counts.sum() + 1, f"V{width}")  # empty pieces go to the last entry
        for pieces, blocks in self.parts:
            places = np.where(pieces.size > 0, firsts[pieces.record] + pieces.number, NO_LANE)
            table[places] = blocks.to_bytes().view(table.dtype)[:, 0]
        data = table[:-1].view(np.uint8)
        if (spare := counts * width - self.lengths).any():
            runs = np.column_stack([self.lengths, spare]).ravel()
            data = data[np.tile([True, False], len(spare)).repeat(runs)]
        return Strings.packed(data.tobytes(), self.lengths)

    def strings(self) -> list[bytes]:
        return self.collected().strings()


class _Joined(Text):
    def __init__(self, left: Text, right: Text) -> None:
        self.lengths = left.lengths + right.lengths
        self._left, self._right = left, right

    def strings(self) -> Sequence[bytes]:
        return [left + right for left, right in zip(self._left.strings(), self._right.strings(), strict=True)]

    def window(self, records: Indices, offsets: Indices, size: int) -> Bits:
        later = offsets - self._left.lengths[records]
        return self._left.window(records, offsets, size) ^ self._right.window(records, later, size)
