"""The hour that comes twice when the clocks go back. Only the order of a device's rows tells its passes apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mpc_programs.circuit.ir.packing import Indices

_DAY = 86400


class _Row(NamedTuple):
    number: int
    earlier: int  # its time in the first pass
    later: int


def _placed(rows: list[_Row]) -> dict[int, int]:
    """By their numbers, the times of those rows that leave no doubt. They come oldest first."""
    steps = [second.earlier - first.earlier for first, second in pairwise(rows)]
    back = [at for at, step in enumerate(steps) if step <= 0]
    if len(back) == 1 and steps[back[0]] < 0:  # one pass after the other
        return {row.number: row.earlier if at <= back[0] else row.later for at, row in enumerate(rows)}
    alike = defaultdict(list)
    for row in rows:
        alike[row.earlier].append(row)
    pairs = (each for each in alike.values() if len(each) == 2)
    return {row.number: time for pair in pairs for row, time in zip(pair, pair[0][1:], strict=True)}


class Autumn:
    def __init__(self) -> None:
        self._rows: defaultdict[tuple[str, int], list[_Row]] = defaultdict(list)  # by device and night
        self._trend = Counter[str]()  # by device, its steps forwards less those backwards
        self._latest: dict[str, int] = {}  # by device, the time in its last row

    def follow(self, devices: Sequence[str], device: Indices, times: Indices) -> None:
        """Notes which way the rows of each device run."""
        order = np.argsort(device, kind="stable")
        device, times = device[order], times[order]
        firsts = np.flatnonzero(np.diff(device.astype(np.int64), prepend=-1))
        names = [devices[each] for each in device[firsts].tolist()]
        before = np.roll(times, 1)
        before[firsts] = list(map(self._latest.setdefault, names, times[firsts].tolist()))
        self._trend.update(dict(zip(names, np.add.reduceat(np.sign(times - before), firsts).tolist(), strict=True)))
        self._latest.update(zip(names, times[np.roll(firsts, -1) - 1].tolist(), strict=True))

    def add(self, device: str, number: int, earlier: int, later: int) -> None:
        self._rows[device, earlier // _DAY].append(_Row(number, earlier, later))

    @property
    def goes_on(self) -> bool:
        """Whether the last row of some device is in such an hour."""
        return any(self._latest[device] == rows[-1].earlier for (device, _), rows in self._rows.items())

    def times(self) -> dict[int, int]:
        """By the numbers of the rows, as far as those added so far decide."""
        found, overall = dict[int, int](), self._trend.total()
        for (device, _), rows in self._rows.items():
            found |= _placed(rows[::-1] if (self._trend[device] or overall) < 0 else rows)
        return found
