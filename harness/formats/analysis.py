"""An analysis, as its YAML file gives it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, field_serializer, field_validator, model_validator

from harness.formats.clock import Clock, zone_named
from harness.formats.config import optional, read_yaml, validate
from harness.formats.expressions import Scope
from harness.formats.grouping import Grouping, Key
from harness.formats.layout import Packing
from harness.formats.outputs import Output, Value, parse_output
from harness.formats.shipped import ANALYSES, locate
from harness.formats.text import display_name
from harness.support import limits
from harness.support.names import quoted
from harness.support.paths import FileName, as_path
from mpc_programs.analysis import terms
from mpc_programs.analysis.quantities import Plan, Quantity
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.records import Batch, Record, ranks
from mpc_programs.schemes import SCHEMES

TIME_BYTES = 4  # at the start of the associated data: Unix seconds, big-endian
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def time_in_ad(record: Record) -> int | None:
    """A protocol's own associated data is never a time."""
    timed = len(record.ad) >= TIME_BYTES and not SCHEMES[record.scheme].own_ad
    return int.from_bytes(record.ad[:TIME_BYTES]) if timed else None


def time_of(record: Record, packing: Packing) -> int | None:
    return record.time if packing.time == "received" else time_in_ad(record)


class Analysis(Packing):
    derive: dict[str, str] = optional({}, max_length=limits.DERIVED_VALUES)
    where: str | None = optional(None)
    outputs: tuple[str, ...] = Field(min_length=1, max_length=limits.QUANTITIES)
    group_by: Grouping = Grouping()
    timezone: str = optional("UTC")
    min_group_size: int = Field(default=1, ge=1, le=1 << 32)
    min_devices: int | None = optional(None, ge=1, le=1 << 32)
    max_per_device: int | None = optional(None, ge=1, le=1 << 32)

    def __hash__(self) -> int:
        return hash(self.canonical())

    @field_validator("derive", mode="before")
    @classmethod
    def _from_pairs(cls, written: Any) -> Any:
        if isinstance(written, list) and all(isinstance(each, dict) for each in written):
            merged = {name: text for each in written for name, text in each.items()}
            if len(merged) < sum(map(len, written)):
                raise ValueError("a name appears twice")
            return merged
        return {} if written is None else written

    @field_validator("derive", "where")
    @classmethod
    def _single_spaces(cls, written: dict[str, str] | str | None) -> dict[str, str] | str | None:
        if isinstance(written, dict):
            return {name: " ".join(text.split()) for name, text in written.items()}
        return written and " ".join(written.split())

    @field_validator("min_devices", "max_per_device", mode="before")
    @classmethod
    def _no_switch(cls, written: Any) -> Any:
        if isinstance(written, bool):
            raise ValueError("write a number")
        return written

    @field_serializer("derive")
    def _in_order(self, derive: dict[str, str]) -> list[dict[str, str]]:
        """A value may use those before it, so their order must survive the sorting of keys."""
        return [{name: text} for name, text in derive.items()]

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        with _at("timezone"):
            if self.timezone == "localtime":  # which differs from host to host
                raise ValueError("unknown time zone 'localtime'; write one such as Europe/Berlin")
            zone_named(self.timezone)
        if len(self.quantities) > limits.QUANTITIES:
            raise ValueError(f"outputs: there are more than {limits.QUANTITIES}, counting each bin of a histogram")
        if sum(quantity.kind == "quantile" for quantity in self.quantities) > limits.QUANTILES:
            raise ValueError(f"outputs: there are more than {limits.QUANTILES} medians and percentiles")
        with _at("outputs"):
            pairs = [each for each in self.quantities if each.kind == "spread"]
            self._scope.spend(sum(each.term.bits * each.other.bits for each in pairs if each.term != each.other))
        self.plan  # noqa: B018 - reading it parses `where`
        return self

    @cached_property
    def _scope(self) -> Scope:
        with _at("layout"):
            scope = Scope(self)
        for name, text in self.derive.items():
            with _at(f"derive.{quoted(name)[1:-1]}: {quoted(text)}"):
                scope.define(name, text)
        return scope

    @cached_property
    def parsed(self) -> dict[str, Output]:
        """By the outputs as written."""
        parsed, scope = {}, self._scope
        for text in self.outputs:
            with _at(f"outputs: {quoted(text)}"):
                parsed[text] = parse_output(text, scope)
        return parsed

    @cached_property
    def quantities(self) -> list[Quantity]:
        return list(dict.fromkeys(quantity for output in self.parsed.values() for quantity in output.quantities))

    @cached_property
    def plan(self) -> Plan:
        scope = self._scope
        with _at(f"where: {quoted(self.where)}"):
            where = terms.ONE if self.where is None else scope.value(self.where).truth
        where = terms.both(where, terms.both(self.message.usable, self.secrets.usable))
        return Plan(tuple(self.quantities), where, self.min_group_size, self.min_devices or 1)

    @cached_property
    def clock(self) -> Clock:
        return Clock(zone_named(self.timezone))

    @property
    def grouped(self) -> bool:
        return bool(self.group_by.names)

    @cached_property
    def reads_clock(self) -> bool:
        return not set(terms.CLOCK.values()).isdisjoint(terms.in_order(self.plan.terms))

    @cached_property
    def needs_time(self) -> bool:
        return self.group_by.needs_time or self.reads_clock or self.plan.has("increase")

    @property
    def warnings(self) -> list[str]:
        found = [
            f"{quoted(text)} is below the first percentile; they go from 0 to 100"
            for text, output in self.parsed.items()
            if output.function == "percentile" and 0 < output.bounds[0] < 1
        ]
        if self.group_by.device and self.plan.min_devices > 1:
            found.append("each group has one device, so `min_devices` above 1 withholds every group")
        if not (self.group_by.device or self.min_devices):
            found.append(
                "this analysis has no `min_devices`, so a group may hold one device's readings alone, or with those "
                "of a device that works with the owner; set it, to 1 if you accept that"
            )
        return found

    def values(self, known: Mapping[Quantity, int]) -> dict[str, Value]:
        """Of the outputs, from what is released of a group."""
        return {text: output.value(known) for text, output in self.parsed.items()}

    def canonical(self) -> bytes:
        """JSON that is the same however the file was laid out, and that validates to an equal analysis."""
        return json.dumps(self.model_dump(mode="json"), sort_keys=True, separators=(",", ":")).encode()

    def check(self, record: Record) -> None:
        super().check(record)
        if self.needs_time and self.time == "received" and record.time is None:
            raise ValueError("the analysis says `time: received`, so records need a `time` field")
        if self.needs_time and self.time == "ad" and time_in_ad(record) is None:
            cause = f"records of this analysis need a time in the first {TIME_BYTES} bytes of the associated data"
            if SCHEMES[record.scheme].own_ad:
                cause = f"the analysis needs times, and the associated data of {record.scheme} holds none"
            raise ValueError(f"{cause}; to use the time of reception, write `time: received` in the analysis")

    def times_of(self, batch: Batch) -> Indices:
        """Each `time_of`, or 0 for a record without a time."""
        zeros = np.zeros(len(batch), np.int64)
        if self.time == "received":
            return np.array([time or 0 for time in batch.times], np.int64) if batch.times else zeros
        times = batch.ad.rows(np.arange(len(batch)), zeros, TIME_BYTES).view(f">u{TIME_BYTES}")[:, 0]
        names, scheme = batch.scheme_numbers
        own_ad = np.array([SCHEMES[name].own_ad for name in names], np.bool_)[scheme]
        return np.where(own_ad | (batch.ad.lengths < TIME_BYTES), zeros, times)

    def group_of(self, record: Record) -> Key:
        columns = self.group_by.of_times(np.array([time_of(record, self) or 0], np.int64), self.clock)
        return record.device if self.group_by.device else "", *(int(column[0]) for column in columns)

    def groups_of(self, batch: Batch) -> tuple[list[Key], Indices]:
        """Each `group_of` that occurs, sorted, and the place of each record's among them."""
        names, devices = batch.device_numbers if self.group_by.device else ([""], np.zeros(len(batch), np.int64))
        columns = self.group_by.of_times(self.times_of(batch), self.clock)
        places = ranks([np.argsort(sorted(range(len(names)), key=names.__getitem__))[devices], *columns])
        first = np.unique(places, return_index=True)[1]
        rows = np.column_stack([devices, *columns])[first].tolist()
        return [(names[device], *rest) for device, *rest in rows], places

    def label(self, device: str, *times: int) -> str:
        """The name of a group in an opened result, from its key."""
        return self.group_by.label((device, *times), self.clock)

    def parts_of(self, label: str) -> dict[str, str | datetime | int]:
        """By what `group_by` names, with the window in the analysis's time zone."""
        parts = self.group_by.parts_of(label).items()
        return {name: part.astimezone(self.clock.zone) if isinstance(part, datetime) else part for name, part in parts}


def load_layout(source: Packing | FileName) -> Packing:
    """From an analysis, or from a file that only says where the inputs are."""
    if isinstance(source, Packing):
        return source
    data = read_yaml(path := locate(as_path(source), ANALYSES))
    alone = isinstance(data, dict) and data.keys() <= {
        field.alias or name for name, field in Packing.model_fields.items()
    }
    return validate(data, Packing if alone else Analysis, display_name(path))
