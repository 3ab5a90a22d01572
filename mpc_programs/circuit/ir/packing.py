"""Bit planes: one row per bit position and 64 lanes per word, lane 0 in the lowest bit.

Row 8 i + j is bit j of byte i, so the rows of a little-endian integer are in order of significance.
Bits beyond the last lane of a row are unspecified.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Planes: TypeAlias = NDArray[np.uint64]  # [rows, words]
ByteMatrix: TypeAlias = NDArray[np.uint8]  # [lanes, bytes]
Indices: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

WORD = 64
ALL_ONES = np.uint64(2**64 - 1)
NO_LANE = -1  # as an index: read zeros, or write nowhere

_SWAPS = [(gap, np.uint64(gap), ALL_ONES // np.uint64(2**gap + 1)) for gap in (4, 2, 1)]  # 0x0f.., 0x33.., 0x55..
_STRETCH_BYTES = 1 << 17  # that are transposed at a time, to stay in the cache


def words_for(lanes: int) -> int:
    return -(-lanes // WORD)


def _transpose_octets(rows: Planes) -> None:
    """In each eight rows, in place: bit j of a byte of row k changes places with bit k of that byte of row j."""
    for gap, shift, mask in _SWAPS:
        pairs = rows.reshape(len(rows) // (2 * gap), 2, gap * rows.shape[1])
        low, high = pairs[:, 0], pairs[:, 1]
        moved = low >> shift
        moved ^= high
        moved &= mask
        high ^= moved
        moved <<= shift
        low ^= moved


def _stretches(size: int, words: int) -> Iterator[tuple[int, int]]:
    step = max(8, _STRETCH_BYTES // (WORD * size or 1))
    return ((start, min(words, start + step)) for start in range(0, words, step))


def pack(matrix: ByteMatrix) -> Planes:
    lanes, size = matrix.shape
    planes = np.empty((8 * size, words_for(lanes)), np.uint64)
    for start, end in _stretches(size, planes.shape[1]):
        part, words = matrix[WORD * start : WORD * end], end - start
        if len(part) % WORD:
            part = np.concatenate([part, np.zeros((-lanes % WORD, size), np.uint8)])
        rows = part.reshape(8 * words, 8, size).T.copy().reshape(8 * size, 8 * words).view(np.uint64)
        _transpose_octets(rows)
        planes[:, start:end] = rows
    return planes


def unpack(planes: Planes, lanes: int) -> ByteMatrix:
    """The inverse of `pack`. Missing rows of the last byte read as zero."""
    size = -(-len(planes) // 8)
    matrix = np.empty((8 * planes.shape[1], 8, size), np.uint8)
    for start, end in _stretches(size, planes.shape[1]):
        rows = np.zeros((8 * size, end - start), np.uint64)
        rows[: len(planes)] = planes[:, start:end]
        _transpose_octets(rows)
        octets = rows.view(np.uint8).reshape(size, 8, 8 * (end - start))
        matrix[8 * start : 8 * end] = octets.T
    return matrix.reshape(WORD * planes.shape[1], size)[:lanes]


def pack_flags(flags: Flags) -> Planes:
    """Planes from booleans of shape [rows, lanes]."""
    rows, lanes = flags.shape
    octets = np.zeros((rows, 8 * words_for(lanes)), np.uint8)
    octets[:, : -(-lanes // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return octets.view(np.uint64)


def unpack_flags(planes: Planes, lanes: int) -> Flags:
    octets = np.ascontiguousarray(planes).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=lanes, bitorder="little").view(np.bool_)


def take(planes: Planes, lanes: int, index: Indices) -> Planes:
    """Lane i of the result is lane index[i]."""
    matrix = unpack(planes, lanes)
    table = np.concatenate([matrix, np.zeros((1, matrix.shape[1]), np.uint8)])  # NO_LANE finds the last entry
    return pack(table.take(index, axis=0))[: len(planes)]


def fold(planes: Planes, index: Indices, lanes: int) -> Planes:
    """Lane i of the result is the XOR of all lanes j with index[j] = i."""
    matrix = unpack(planes, len(index))
    table = np.zeros((lanes + 1, matrix.shape[1]), np.uint8)
    if len(index):
        order = np.argsort(index, kind="stable")
        targets = index[order]
        starts = np.flatnonzero(np.concatenate([[True], targets[1:] != targets[:-1]]))
        unit = np.uint8 if matrix.shape[1] % 8 else np.uint64
        sums = np.bitwise_xor.reduceat(matrix.take(order, axis=0).view(unit), starts)
        table[targets[starts]] = sums.view(np.uint8)
    return pack(table[:lanes])[: len(planes)]
