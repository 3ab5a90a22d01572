"""Unix seconds on the wall clock and the calendar of a time zone."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from harness.support.names import quoted
from mpc_programs.circuit.ir.packing import Indices

_HOUR, _DAY = 3600, 86400
_EPOCH_WEEKDAY = 3  # 1970 began on a Thursday
_QUANTUM = 30  # seconds; since 1970, clocks have changed only at multiples of it
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def zone_named(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"unknown time zone {quoted(name)}; write one such as Europe/Berlin") from None


def _mapped(function: Callable[[int], float], values: Indices) -> Indices:
    distinct, places = np.unique(values, return_inverse=True)
    return np.array(list(map(function, distinct.tolist())), np.int64)[places]


def _months(wall: Indices) -> Indices:
    return wall.astype("M8[s]").astype("M8[M]").astype(np.int64)


def _start_of(months: Indices) -> Indices:
    return months.astype("M8[M]").astype("M8[s]").astype(np.int64)


@dataclass(frozen=True)
class Clock:
    zone: tzinfo

    def moment(self, time: int) -> datetime:
        return (_EPOCH + timedelta(seconds=time)).astimezone(self.zone)

    def _wall(self, times: Indices) -> Indices:
        """The seconds at which a clock in UTC shows what this one shows at these times."""
        if self.zone is UTC:
            return times
        return times + _mapped(
            lambda time: (self.moment(time).utcoffset() or timedelta()).total_seconds(), times - times % _QUANTUM
        )

    def parts(self, times: Indices) -> dict[str, Indices]:
        wall = self._wall(times)
        months = _months(wall)
        return {
            "hour": wall % _DAY // _HOUR,
            "weekday": (wall // _DAY + _EPOCH_WEEKDAY) % 7,
            "day": (wall - _start_of(months)) // _DAY + 1,
            "month": months % 12 + 1,
        }

    def starts(self, times: Indices, window: int | str) -> Indices:
        """When each time's window began. A window is a number of seconds, or a text such as 2w, 3mo or 1y.

        One of up to an hour keeps its length when the clocks change, and a longer one follows the wall clock.
        """
        wall = self._wall(times)
        if isinstance(window, int):
            if window <= _HOUR:
                return times - wall % window
            start = wall - wall % window
        elif window.endswith("w"):
            start = wall - (wall + _EPOCH_WEEKDAY * _DAY) % (int(window[:-1]) * 7 * _DAY)
        else:
            count = 12 * int(window[:-1]) if window.endswith("y") else int(window[:-2])
            start = _start_of(_months(wall) // count * count)
        if self.zone is UTC:
            return start
        return _mapped(lambda shown: (_EPOCH + timedelta(seconds=shown)).replace(tzinfo=self.zone).timestamp(), start)

    def end(self, start: int, window: int | str) -> int:
        """When the window that began at `start` is over."""
        longest = window if isinstance(window, int) else int(window.rstrip("wmoy")) * 366 * _DAY
        times = range(start, start + longest + _DAY)
        return start + bisect_right(times, start, key=lambda time: self.starts(np.array([time]), window)[0])
