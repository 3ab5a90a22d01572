"""SKINNY's S-boxes with one AND per bit. Each function maps bit planes, least significant first.

They are written on complemented bits (n for NOT), which turns every NOR of the definition into a plain AND.
"""

from collections.abc import Callable
from typing import TypeAlias

from mpc_programs.circuit import Bits

Sbox: TypeAlias = Callable[..., list[Bits]]


def s4(nx0: Bits, nx1: Bits, nx2: Bits, nx3: Bits) -> list[Bits]:
    ny3 = nx0 ^ nx3 & nx2
    ny2 = nx3 ^ nx2 & nx1
    ny1 = nx2 ^ nx1 & ny3
    ny0 = nx1 ^ ny3 & ny2
    return [ny0, ny1, ny2, ny3]


def s4_inverse(ny0: Bits, ny1: Bits, ny2: Bits, ny3: Bits) -> list[Bits]:
    """Depth 2. Undoing the four steps one by one takes as many ANDs, in depth 4."""
    nx1 = ny0 ^ ny3 & ny2
    nx2 = ny1 ^ ny3 & (ny0 ^ ny2)
    nx3 = ny2 ^ nx2 & nx1
    nx0 = ny3 ^ nx2 & (ny2 ^ nx1)
    return [nx0, nx1, nx2, nx3]


def s8(nx0: Bits, nx1: Bits, nx2: Bits, nx3: Bits, nx4: Bits, nx5: Bits, nx6: Bits, nx7: Bits) -> list[Bits]:
    ny6 = nx4 ^ nx7 & nx6
    ny5 = nx0 ^ nx3 & nx2
    ny2 = nx6 ^ nx2 & nx1
    ny7 = nx5 ^ ny6 & ny5
    ny3 = nx1 ^ ny5 & nx3
    ny1 = nx7 ^ ny2 & ny7
    ny4 = nx3 ^ ny7 & ny6
    ny0 = nx2 ^ ny3 & ny1
    return [ny0, ny1, ny2, ny3, ny4, ny5, ny6, ny7]


def s8_inverse(ny0: Bits, ny1: Bits, ny2: Bits, ny3: Bits, ny4: Bits, ny5: Bits, ny6: Bits, ny7: Bits) -> list[Bits]:
    nx3 = ny4 ^ ny7 & ny6
    nx2 = ny0 ^ ny3 & ny1
    nx7 = ny1 ^ ny2 & ny7
    nx5 = ny7 ^ ny6 & ny5
    nx1 = ny3 ^ ny5 & nx3
    nx0 = ny5 ^ nx3 & nx2
    nx6 = ny2 ^ nx2 & nx1
    nx4 = ny6 ^ nx7 & nx6
    return [nx0, nx1, nx2, nx3, nx4, nx5, nx6, nx7]


def substitute(state: Bits, inverse: bool) -> Bits:
    """The S-box layer on a state of 4 or 8 planes of 16 cells."""
    cell_bits = len(state) // 16
    sboxes: dict[int, tuple[Sbox, Sbox]] = {4: (s4, s4_inverse), 8: (s8, s8_inverse)}
    return ~Bits.join(sboxes[cell_bits][inverse](*(~state).settled().split(cell_bits)))
