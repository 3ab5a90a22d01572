"""What a benchmark configuration may say, and where the shipped ones are."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from harness.engines.protocols import protocol_named
from harness.formats.config import Config, read_yaml, validate
from harness.formats.text import display_name
from harness.network import PRESETS, Link
from harness.support.errors import UserError
from harness.support.names import look_up, quoted, suggestion
from mpc_programs.circuit.ir.graph import Optimization, Representation

T = TypeVar("T")

MOST_POINTS = 5000
MOST_LENGTHS = 2048  # in one range
MOST_BATCH_BYTES = 1 << 30

Measure: TypeAlias = Literal["mpc", "command", "help", "device", "host", "cost", "table2", "compare"]
Task: TypeAlias = Literal["decrypt", "analyze", "bills", "encrypt", "engine"]
Peer: TypeAlias = Literal["baseline", "maestro"]
Figure: TypeAlias = Literal[
    "records_per_second",
    "blocks_per_second",
    "seconds_latency",
    "seconds_online",
    "seconds_total",
    "bytes_online",
    "bytes_total",
    "peak_memory",
]

_RECORDS = ("scheme", "message_bytes", "ad_bytes")
_ENGINE = ("batch", "devices", "protocol", "parties", "representation", "optimize", "repetitions")
KEYS: dict[Measure, tuple[str, ...]] = {
    "mpc": (*_RECORDS, *_ENGINE, "network"),
    "command": (*_RECORDS, *_ENGINE, "lengths", "cache"),
    "help": ("repetitions",),
    "device": (*_RECORDS, "profile", "encrypt_only"),
    "host": (*_RECORDS, "repetitions"),
    "cost": (*_RECORDS, "representation", "optimize"),
    "table2": (),
    "compare": (*_RECORDS, "task", "batch", "devices", "repetitions"),
}
_COMMON_KEYS = ("name", "measure", "timeout", "skip_unsupported", "full")


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _with_ranges(value: object) -> list[object]:
    """`1..128` stands for every number from 1 to 128."""
    found: list[object] = []
    for item in _listed(value):
        if isinstance(item, str) and (ends := re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", item)):
            numbers = range(int(ends[1]), int(ends[2]) + 1)
            if not 0 < len(numbers) <= MOST_LENGTHS - len(found):
                raise ValueError(f"a range must rise, and ranges may hold {MOST_LENGTHS} numbers in all")
            found += numbers
        else:
            found.append(item)
    return found


def _batch(value: object) -> object:
    if value != "paper" and not (type(value) is int and 1 <= value <= 10**7):
        raise ValueError(f"{quoted(value)} is not accepted; choose a number from 1 to 10000000, or 'paper'")
    return value


def _protocol(name: str) -> str:
    try:
        return protocol_named(name).name
    except UserError as error:
        raise ValueError(str(error)) from None


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be printable text on one line")
    return text


def _destination(text: str) -> str:
    if not re.fullmatch(r"\w[\w.:@-]*", text):
        raise ValueError(f"{quoted(text)} is not a host name or an address")
    return text


Axis: TypeAlias = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
Size: TypeAlias = Annotated[int, Field(ge=0, le=1 << 20, strict=True)]
Sizes: TypeAlias = Annotated[list[Size], BeforeValidator(_with_ranges), Field(min_length=1)]
Count: TypeAlias = Annotated[int, Field(ge=1, le=10**7, strict=True)]
Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=80), AfterValidator(_printable)]
Text: TypeAlias = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_printable)]
Destination: TypeAlias = Annotated[Text, AfterValidator(_destination)]
Party: TypeAlias = Annotated[int, Field(ge=0, le=4)]


class Shape(Config):
    rtt_ms: float = Field(0, ge=0, le=10_000)
    jitter_ms: float = Field(0, ge=0, le=5_000)
    mbit_per_s: float | None = Field(None, ge=0.01, le=1e6)

    def link(self) -> Link:
        return Link(self.rtt_ms, self.jitter_ms, self.mbit_per_s)


class PairShape(Shape):
    between: tuple[Party, Party]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.between[0] == self.between[1]:
            raise ValueError("`between` must name two different parties")
        return self


class NetworkConfig(Shape):
    links: list[PairShape] = Field(default_factory=list)


class HostConfig(Config):
    ssh: Destination
    address: Destination  # at which the other parties reach it
    port: int | None = Field(None, ge=1, le=65535)
    identity_file: Text | None = None
    known_hosts: Text | None = None
    python: Text = "python3"
    mp_spdz_home: Text | None = None


class Hosts(Config):
    hosts: list[HostConfig] = Field(min_length=2, max_length=5)


class SideConfig(Config):
    peer: Peer | None = None  # without one, the side is this code
    protocol: Name = "embedded"  # for MAESTRO, one of its own
    representation: Representation = "bits"
    optimize: Optimization = "gates"
    blocks: Count | None = None
    flags: list[Text] = Field(default_factory=list)

    @model_validator(mode="after")
    def _keys_suit_the_peer(self) -> Self:
        if self.peer != "maestro":
            _protocol(self.protocol)
            if self.blocks:
                raise ValueError("`blocks` applies to `peer: maestro` only")
        elif "protocol" not in self.model_fields_set or self.model_fields_set & {"representation", "optimize"}:
            raise ValueError("`peer: maestro` needs `protocol`, such as gf4-circuit, and also takes blocks and flags")
        return self


class TargetConfig(Config):
    """A side's figure, or its ratio to the best of some other sides'. Without a bound it is only reported."""

    figure: Figure
    of: Name
    over: Annotated[list[Name], BeforeValidator(_listed)] = Field(default_factory=list)
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _one_bound(self) -> Self:
        if None not in (self.at_least, self.at_most):
            raise ValueError("give `at_least` or `at_most`, not both")
        return self


class Sweep(Config):
    name: Name
    measure: Measure = "mpc"
    scheme: Axis[Name] = Field(["jolteon-forkskinny-64-192"])
    message_bytes: Sizes = Field([128])
    ad_bytes: Sizes = Field([0])
    batch: Axis[Annotated[int | Literal["paper"], BeforeValidator(_batch)]] = Field([1])
    devices: Axis[Count] = Field([100])
    protocol: Axis[Annotated[str, AfterValidator(_protocol)]] = Field(["embedded"])
    parties: Axis[Annotated[int, Field(ge=2, le=5)]] | None = None
    representation: Axis[Representation] = Field(["bits"])
    optimize: Axis[Optimization] = Field(["gates"])
    network: Axis[Name] = Field(["direct"])
    lengths: Axis[Count] = Field([1])
    cache: Axis[Literal["warm", "empty", "similar"]] = Field(["warm"])
    profile: Axis[Literal["fast", "small"]] = Field(["fast"])
    encrypt_only: Axis[bool] = Field([False])
    task: Axis[Task] = Field(["decrypt"])
    sides: dict[Name, SideConfig] = Field(default_factory=dict, max_length=10)
    targets: list[TargetConfig] = Field(default_factory=list)
    repetitions: int = Field(3, ge=1, le=100)
    timeout: float = Field(600, ge=0.01, le=1e6)
    skip_unsupported: bool = False
    full: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _only_keys_that_apply(self) -> Self:
        accepted = (*_COMMON_KEYS, *KEYS[self.measure], *("sides", "targets") * (self.measure == "compare"))
        if extra := sorted(self.model_fields_set - set(accepted)):
            raise ValueError(f"{extra[0]} does not apply to `measure: {self.measure}`; use {', '.join(accepted)}")
        return self

    @model_validator(mode="after")
    def _targets_name_sides(self) -> Self:
        if self.measure == "compare" and (not self.sides or "paper" in self.batch):
            raise ValueError("`measure: compare` needs `sides`, and a number as its `batch`")
        for name in (name for target in self.targets for name in (target.of, *target.over)):
            if name not in self.sides:
                raise ValueError(f"targets: there is no side {quoted(name)}{suggestion(name, self.sides)}")
        return self


class BenchConfig(Config):
    name: Name
    description: Text | None = None
    networks: dict[Name, NetworkConfig] = Field(default_factory=dict)
    hosts: list[HostConfig] = Field(default_factory=list, max_length=5)
    sweeps: list[Sweep] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        names = [sweep.name for sweep in self.sweeps]
        if len(set(names)) < len(names):
            raise ValueError(f"sweeps: two are named {quoted(max(names, key=names.count))}")
        if taken := sorted(self.networks.keys() & PRESETS.keys()):
            raise ValueError(f"networks: {taken[0]} is a preset; choose another name")
        return self


def _setting(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, not {quoted(text)}")
    look_up("key for --set", key, dict.fromkeys([*(key for keys in KEYS.values() for key in keys), "timeout"]))
    try:
        return key, [yaml.safe_load(part) for part in value.split(",")] if "," in value else yaml.safe_load(value)
    except (yaml.YAMLError, ValueError, RecursionError):
        raise UserError(f"--set {key}: {quoted(value)} is not a value or a list of them with commas") from None


def load(path: Path, *, full: bool = False, settings: Sequence[str] = (), hosts: Path | None = None) -> BenchConfig:
    """With each sweep's `full` applied if asked for, and then the settings wherever their keys apply."""
    source = display_name(path)
    config = validate(read_yaml(path), BenchConfig, source)
    data, changes = config.model_dump(exclude_unset=True), dict(map(_setting, settings))
    larger = [sweep | sweep.get("full", {}) for sweep in data["sweeps"]]
    validate(data | {"sweeps": larger}, BenchConfig, f"{source}, under `full`")
    data["sweeps"] = [
        sweep | {key: value for key, value in changes.items() if key in (*KEYS[parsed.measure], "timeout")}
        for sweep, parsed in zip(larger if full else data["sweeps"], config.sweeps, strict=True)
    ]
    if hosts:
        data |= validate(read_yaml(hosts), Hosts, display_name(hosts)).model_dump(exclude_unset=True)
    return validate(data, BenchConfig, f"{source}, with --set")
