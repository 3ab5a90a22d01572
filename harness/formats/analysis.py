"""An analysis, as its YAML file gives it."""

import json
import re
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from harness.formats.config import Config, read_yaml, validate
from harness.formats.layout import Packing
from harness.formats.outputs import Output, parse_output
from harness.formats.shipped import ANALYSES, locate
from harness.formats.text import display_name
from harness.support.names import quoted
from harness.support.paths import FileName, as_path
from mpc_programs.analysis.quantities import Quantity
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.records import Batch, Record, ranks

TIME_BYTES = 4  # at the start of the associated data: Unix seconds, big-endian
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
MOST_QUANTITIES = 1024

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_GROUPINGS = "write `device`, `{window: 1h}` or `[device, {window: 1h}]`"


class Grouping(Config):
    device: bool = False
    window: int | None = Field(default=None, gt=0, lt=1 << 8 * TIME_BYTES)  # seconds

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, written: Any) -> Any:
        if isinstance(written, Grouping):
            return written
        merged: dict[str, Any] = {}
        for part in [] if written is None else written if isinstance(written, list) else [written]:
            if part != "device" and not isinstance(part, dict):
                raise ValueError(_GROUPINGS)
            merged |= {"device": True} if part == "device" else part
        return merged

    @field_validator("window", mode="before")
    @classmethod
    def _duration(cls, written: Any) -> int | None:
        if written is None:
            return None
        found = re.fullmatch(r"([0-9]{1,12}) *([a-z]*)", str(written).strip())
        if not found or found[2] not in _SECONDS:
            raise ValueError("a window is a whole number of seconds, or one such as 30s, 15m, 1h or 7d")
        return int(found[1]) * _SECONDS[found[2]]


class Analysis(Packing):
    outputs: tuple[str, ...] = Field(min_length=1, max_length=MOST_QUANTITIES)
    group_by: Grouping = Grouping()
    min_group_size: int = Field(default=1, ge=1, le=1 << 32)

    @model_validator(mode="after")
    def _outputs_make_sense(self) -> Self:
        if len(self.quantities) > MOST_QUANTITIES:
            raise ValueError(f"outputs: there are more than {MOST_QUANTITIES}, counting each bin of a histogram")
        return self

    @cached_property
    def parsed(self) -> dict[str, Output]:
        """By the outputs as written."""
        parsed = {}
        for text in self.outputs:
            try:
                parsed[text] = parse_output(text, self)
            except ValueError as error:
                raise ValueError(f"outputs: {quoted(text)}: {error}") from None
        return parsed

    @cached_property
    def quantities(self) -> list[Quantity]:
        return list(dict.fromkeys(quantity for output in self.parsed.values() for quantity in output.quantities))

    @property
    def grouped(self) -> bool:
        return self.group_by.device or self.group_by.window is not None

    @property
    def needs_time(self) -> bool:
        return self.group_by.window is not None

    def canonical(self) -> bytes:
        """JSON that is the same however the file was laid out, and that validates to an equal analysis."""
        return json.dumps(self.model_dump(mode="json"), sort_keys=True, separators=(",", ":")).encode()

    def check(self, record: Record) -> None:
        super().check(record)
        if self.needs_time and len(record.ad) < TIME_BYTES:
            raise ValueError(f"windows need a time in the first {TIME_BYTES} bytes of the associated data")

    def group_of(self, record: Record) -> tuple[str, int]:
        """The device and the start of the window, as far as they matter."""
        window = self.group_by.window
        start = int.from_bytes(record.ad[:TIME_BYTES], "big") // window * window if window else 0
        return record.device if self.group_by.device else "", start

    def groups_of(self, batch: Batch) -> tuple[list[tuple[str, int]], Indices]:
        """Each `group_of` that occurs, sorted, and the place of each record's among them."""
        zeros, window = np.zeros(len(batch), np.int64), self.group_by.window
        times = batch.ad.rows(np.arange(len(batch)), zeros, TIME_BYTES).view(f">u{TIME_BYTES}")[:, 0].astype(np.int64)
        names, devices = batch.device_numbers if self.group_by.device else ([""], zeros)
        in_sorted = np.argsort(sorted(range(len(names)), key=names.__getitem__))
        places = ranks([in_sorted[devices], times // window if window else zeros])
        return [self.group_of(batch[at]) for at in np.unique(places, return_index=True)[1].tolist()], places

    def label(self, device: str, start: int) -> str:
        """The key of a group in an opened result."""
        if not self.group_by.window:
            return device
        time = datetime.fromtimestamp(start, UTC).strftime(TIME_FORMAT)
        return f"{device} {time}" if device else time

    def parts_of(self, label: str) -> dict[str, str | datetime]:
        """The `device` and the start of the `window` in a label, as far as it has them."""
        device, _, time = label.rpartition(" ") if self.group_by.window else (label, "", "")
        parts: dict[str, str | datetime] = {"device": device} if self.group_by.device else {}
        return parts | ({"window": datetime.fromisoformat(time)} if time else {})


def load_layout(source: Packing | FileName) -> Packing:
    """From an analysis, or from a file that has only its `layout`."""
    if isinstance(source, Packing):
        return source
    data = read_yaml(path := locate(as_path(source), ANALYSES))
    alone = isinstance(data, dict) and list(data) == ["layout"]
    return validate(data, Packing if alone else Analysis, display_name(path))
