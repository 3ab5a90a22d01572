"""How an analysis sorts records into groups, and what the groups are called."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeAlias

from pydantic import Field, field_validator, model_validator

from harness.formats.clock import Clock
from harness.formats.config import Config, optional
from harness.support.names import suggestion
from mpc_programs.circuit.ir.packing import Indices

Key: TypeAlias = tuple[str, *tuple[int, ...]]  # the device or "", the window's start or 0, and any day and hour

SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_CALENDAR = "w", "mo", "y"
_NAMES = "device", "day_of_week", "hour_of_day"
_DAYS = "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"
_READERS: dict[str, Callable[[str], str | datetime | int]] = {
    "device": str,
    "window": datetime.fromisoformat,
    "day_of_week": _DAYS.index,
    "hour_of_day": lambda word: int(word[:2]),
}


class Grouping(Config):
    device: bool = False
    window: int | str | None = Field(default=None)  # seconds, or a text such as 1mo
    day_of_week: bool = optional(False)
    hour_of_day: bool = optional(False)

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, written: Any) -> Any:
        if isinstance(written, Grouping):
            return written
        merged: dict[str, Any] = {}
        for part in [] if written is None else written if isinstance(written, list) else [written]:
            if not isinstance(part, dict) and part not in _NAMES:
                forms = "write `device`, `{window: 1h}`, `day_of_week`, `hour_of_day`, or a list of these"
                raise ValueError(forms + suggestion(str(part), _NAMES))
            if isinstance(part, dict) and "window" in part and "window" in merged:
                raise ValueError("there can be only one window")
            merged |= part if isinstance(part, dict) else {part: True}
        return merged

    @field_validator("window", mode="before")
    @classmethod
    def _duration(cls, written: Any) -> int | str | None:
        if written is None:
            return None
        found = re.fullmatch(r"([0-9]{1,12}) *([a-z]*)", str(written).strip())
        if not found or found[2] not in (*SECONDS, *_CALENDAR):
            raise ValueError("a window is a whole number of seconds, or one such as 30s, 15m, 1h, 1d, 1w, 1mo or 1y")
        count, unit = int(found[1]) * SECONDS.get(found[2], 1), found[2] if found[2] in _CALENDAR else ""
        if count not in range(1, end := 1000 if unit else 1 << 32):
            raise ValueError(f"a window is greater than 0 and less than {end}{unit or ' seconds'}")
        return f"{count}{unit}" if unit else count

    @property
    def names(self) -> list[str]:
        """What tells groups apart, in the order of a label."""
        return [name for name, used in self if used]

    @property
    def needs_time(self) -> bool:
        return self.names not in ([], ["device"])

    def of_times(self, times: Indices, clock: Clock) -> list[Indices]:
        """The parts of each key after the device."""
        columns = [clock.starts(times, self.window) if self.window else 0 * times]
        cycles = ["weekday"] * self.day_of_week + ["hour"] * self.hour_of_day
        return columns + [clock.parts(times)[name] for name in cycles]

    def label(self, key: Key, clock: Clock) -> str:
        device, (start, *cycles) = key[0], key[1:]
        words = [device] if device else []
        if self.window:
            words.append(clock.moment(start).isoformat().replace("+00:00", "Z"))
        if self.day_of_week:
            words.append(_DAYS[cycles[0]])
        if self.hour_of_day:
            words.append(f"{cycles[-1]:02}h")
        return " ".join(words)

    def parts_of(self, label: str) -> dict[str, str | datetime | int]:
        """By `names`. A window has the offset from UTC that held at its start. Monday is day 0."""
        words = label.rsplit(" ", len(self.names) - 1)
        return {name: _READERS[name](word) for name, word in zip(self.names, words, strict=False)}
