"""The points of a configuration. Whatever can be refused is refused here, before anything runs."""

import hashlib
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from harness.bench.config import (
    KEYS,
    MOST_BATCH_BYTES,
    MOST_POINTS,
    BenchConfig,
    HostConfig,
    Measure,
    Peer,
    Sweep,
    Task,
)
from harness.bench.published import paper_batch
from harness.device.sources import firmware_scheme, firmware_schemes
from harness.engines.protocols import PROTOCOLS
from harness.formats.keys import refuse_insecure, scheme_named
from harness.formats.lines import OVERHEAD_BYTES
from harness.formats.records import check_mpc_size
from harness.network import DIRECT, PRESETS, Link
from harness.support.errors import UserError
from harness.support.names import look_up
from mpc_programs import plugins
from mpc_programs.circuit import Target
from mpc_programs.circuit.ir.graph import Optimization, Representation
from mpc_programs.schemes import SCHEMES

Row: TypeAlias = dict[str, Any]
Emulator: TypeAlias = Literal["relay", "netem"]

OPENSSL_CMAC = "openssl-cmac-aes-128"  # a baseline for `measure: host`
AES_GCM = "aes-128-gcm"  # the scheme whose cipher MAESTRO computes
PLUGIN_FACTS = ("kind", "security_bits", "insecure")  # fields of a scheme, and columns of the results

# Values of these keys share one point, and give a row each.
_WITHIN_A_POINT = {"device": "message_bytes", "cost": "message_bytes", "host": "scheme"}
_READING_BYTES = {"analyze": 4, "bills": 2, "encrypt": 4}  # in the tasks that bring their own layout


def _plugin_facts(name: str) -> Row:
    """What a report needs to know of a plug-in's scheme, which may be gone by then. A file's directory is left out."""
    if name not in plugins.ORIGINS:
        return {}
    facts = {key: getattr(SCHEMES[name], key) for key in PLUGIN_FACTS}
    return {"plugin": Path(plugins.ORIGINS[name]).name} | facts


@dataclass(frozen=True)
class Network:
    name: str = "direct"
    default: Link = DIRECT
    pairs: tuple[tuple[int, int, Link], ...] = ()
    emulator: Emulator = "relay"

    def link(self, one: int, other: int) -> Link:
        return next((link for *ends, link in self.pairs if set(ends) == {one, other}), self.default)

    @property
    def emulated(self) -> bool:
        return self.default != DIRECT or bool(self.pairs)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Point:
    sweep: str = field(repr=False)  # with the timeout, no part of what makes two points the same
    timeout: float = field(repr=False)
    measure: Measure
    scheme: str = ""
    message_bytes: int = 0
    ad_bytes: int = 0
    batch: int = 1
    devices: int = 1
    protocol: str = "embedded"
    parties: int = 3
    representation: Representation = "bits"
    optimize: Optimization = "gates"
    network: Network = field(default_factory=Network)
    lengths: int = 1
    cache: str = "warm"
    profile: str = "fast"
    encrypt_only: bool = False
    repetitions: int = 1
    series: tuple[Any, ...] = ()  # the values that share the point
    hosts: tuple[HostConfig, ...] = ()

    @property
    def identifier(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]

    @property
    def uses_engine(self) -> bool:
        return "protocol" in KEYS[self.measure]

    @property
    def parts(self) -> Sequence["Point"]:
        """The points whose engines and tools it needs."""
        return [self]

    @property
    def target(self) -> Target:
        if self.uses_engine:
            return PROTOCOLS[self.protocol].target(self.representation, self.optimize)
        return Target(self.representation, self.optimize)

    @property
    def message_lengths(self) -> Sequence[int]:
        """A batch of several lengths has them side by side, around `message_bytes`."""
        if _WITHIN_A_POINT.get(self.measure) == "message_bytes":
            return self.series
        shortest = self.message_bytes - self.lengths // 2
        return range(shortest, shortest + self.lengths)

    def parameters(self) -> Row:
        row: Row = {"point": self.identifier, "sweep": self.sweep, "measure": self.measure}
        row |= {key: getattr(self, key) for key in KEYS[self.measure] if key != _WITHIN_A_POINT.get(self.measure)}
        row |= _plugin_facts(self.scheme)
        if self.uses_engine:
            row["threat_model"] = PROTOCOLS[self.protocol].threat_model(self.parties)
        if self.measure == "mpc":
            link = self.network.link(0, 1)
            row |= {"network": self.network.name, "hosts": len(self.hosts) or None}
            row |= {"emulator": self.network.emulator if self.network.emulated else None}
            row |= {"set_rtt_ms": link.rtt_ms, "set_jitter_ms": link.jitter_ms, "set_mbit_per_s": link.mbit_per_s}
        return row

    def __str__(self) -> str:
        words = [self.scheme or (f"{len(self.series)} schemes" if self.series else "")]
        if self.measure in ("device", "cost"):
            lengths = ", ".join(map(str, self.series))
            words.append(f"{lengths} B" if len(self.series) <= 8 else f"{len(self.series)} lengths")
        elif "message_bytes" in KEYS[self.measure]:
            words.append(f"{self.message_bytes} B")
        words.append(f"AD {self.ad_bytes} B" if self.ad_bytes else "")
        if self.uses_engine:
            words += [f"x{self.batch}", f"{self.protocol}/{self.parties}"]
        plain = Point("", 0, self.measure)
        for key in ("representation", "optimize", "network", "lengths", "cache", "profile", "encrypt_only"):
            if (value := getattr(self, key)) != getattr(plain, key):
                words.append(f"{key}={value}")
        return " ".join([f"{self.sweep}:", self.measure, *filter(None, words)])


@dataclass(frozen=True)
class Side:
    name: str
    point: Point  # its work, and unless it is MAESTRO its engine
    peer: Peer | None
    flags: tuple[str, ...]
    maestro_protocol: str | None = None
    blocks: int | None = None  # AES calls in a run, if the scheme is AES-GCM


@dataclass(frozen=True)
class Comparison(Point):
    """Several sides do one task in turns, and give a row each."""

    task: Task = "decrypt"
    sides: tuple[Side, ...] = ()

    @property
    def parts(self) -> Sequence[Point]:
        return [side.point for side in self.sides if side.peer != "maestro"]

    def __str__(self) -> str:
        names = ", ".join(side.name for side in self.sides)
        return f"{self.sweep}: {self.task} {self.scheme} {self.message_bytes} B x{self.batch} by {names}"


class _Refused(Exception):
    """The key at fault, and why."""


def _refusing(key: str, check: Any, *arguments: object) -> Any:
    try:
        return check(*arguments)
    except (UserError, ValueError) as error:
        raise _Refused(key, str(error)) from None


def _schemes(sweep: Sweep, allow_insecure: bool) -> list[str]:
    names = []
    for name in sweep.scheme:
        if name == "all":
            names += [scheme.name for scheme in plugins.load().values() if not (scheme.insecure or scheme.own_ad)]
        elif name == OPENSSL_CMAC and sweep.measure == "host":
            names.append(name)
        else:
            names.append(_refusing("scheme", scheme_named, name).name)
            _refusing("scheme", refuse_insecure, names[-1:], allow_insecure)
    if "all" in sweep.scheme and sweep.measure in ("device", "host"):
        names = [name for name in names if name in firmware_schemes() or name in sweep.scheme]
    return names


def _networks(config: BenchConfig, emulator: Emulator) -> dict[str, Network]:
    found = {name: Network(name, link) for name, link in PRESETS.items()}
    for name, own in config.networks.items():
        found[name] = Network(name, own.link(), tuple((*pair.between, pair.link()) for pair in own.links))
    return {name: replace(known, emulator=emulator) if known.emulated else known for name, known in found.items()}


def _check_engine(point: Point) -> None:
    protocol = PROTOCOLS[point.protocol]
    if point.parties not in protocol.parties:
        raise _Refused("parties", f"{protocol.name} takes {protocol.party_range} parties, not {point.parties}")
    _refusing("representation", protocol.target, point.representation)
    _refusing("scheme", protocol.check_scheme, SCHEMES[point.scheme], point.representation)
    if point.batch * (OVERHEAD_BYTES + point.message_bytes + point.ad_bytes) > MOST_BATCH_BYTES:
        raise _Refused("batch", f"a batch may hold {MOST_BATCH_BYTES} bytes at most")
    if point.hosts and len(point.hosts) < point.parties:
        raise _Refused("parties", f"{point.parties} parties need as many hosts, and there are {len(point.hosts)}")
    if point.network.emulator == "netem" and (point.hosts or point.network.pairs):
        raise _Refused("network", "netem shapes all links alike, on one machine; use --emulator relay")


def _check(point: Point) -> None:
    if point.uses_engine:
        _check_engine(point)
    if min(point.message_lengths) < 0:
        raise _Refused("lengths", f"at most {2 * point.message_bytes + 1} lengths fit around {point.message_bytes}")
    for name in filter(None, point.series if point.measure == "host" else [point.scheme]):
        scheme = SCHEMES["cmac-aes-128" if name == OPENSSL_CMAC else name]
        if point.measure in ("device", "host"):
            _refusing("scheme", firmware_scheme, scheme.name)
        else:
            _refusing("representation", scheme.check_representation, point.representation)
            _refusing("message_bytes", check_mpc_size, scheme, point.ad_bytes + max(point.message_lengths))
        key = "ad_bytes" if point.ad_bytes > scheme.max_ad else "message_bytes"
        for length in point.message_lengths:
            _refusing(key, scheme.check_lengths, scheme.nonce_bytes, point.ad_bytes, length)


def _with_sides(point: Comparison, sweep: Sweep) -> Comparison:
    point = replace(point, devices=min(point.devices, point.batch))
    if SCHEMES[point.scheme].kind != "aead":
        raise _Refused("scheme", f"{point.scheme} is a MAC, and comparisons are of AEADs")
    if point.task in _READING_BYTES:
        point = replace(point, message_bytes=_READING_BYTES[point.task], ad_bytes=4)  # a reading and its time
    work = {key: getattr(point, key) for key in KEYS["compare"] if key != "task"}
    plain = Point(point.sweep, point.timeout, "mpc" if point.task == "engine" else "command", **work)
    calls = math.ceil(point.message_bytes / 16) + 1  # one of them masks the tag
    blocks = point.batch * calls if point.scheme == AES_GCM else None
    sides = []
    for name, side in sweep.sides.items():
        if side.peer == "maestro":
            if not blocks:
                raise _Refused("sides", f"MAESTRO computes AES, so it is compared with {AES_GCM} only")
            most = min(blocks, side.blocks or blocks)
            sides.append(Side(name, plain, side.peer, tuple(side.flags), side.protocol, most))
            continue
        if point.task == "engine" and (side.peer or side.flags):
            raise _Refused("sides", "`task: engine` runs no command, so it takes no baseline and no flags")
        if point.task in _READING_BYTES and side.representation != "bits":
            raise _Refused("sides", f"`{point.task}` takes no representation")
        engine = side.model_dump(include={"protocol", "representation", "optimize"})
        own = replace(plain, parties=PROTOCOLS[side.protocol].parties[0], **engine)
        sides.append(Side(name, own, side.peer, tuple(side.flags), blocks=blocks))
    return replace(point, sides=tuple(sides))


def _expand(config: BenchConfig, sweep: Sweep, emulator: Emulator, allow_insecure: bool, room: int) -> Iterator[Point]:
    axes: dict[str, Sequence[Any]] = {key: getattr(sweep, key) for key in KEYS[sweep.measure]}
    networks = _networks(config, emulator)
    resolved: dict[str, Sequence[Any]] = {
        "scheme": _schemes(sweep, allow_insecure),
        "network": [_refusing("network", look_up, "network", name, networks) for name in sweep.network],
        "parties": sweep.parties or [0],
        "repetitions": [sweep.repetitions],
    }
    axes = {key: list(dict.fromkeys(resolved.get(key, values))) for key, values in axes.items()}
    series = tuple(axes.pop(_WITHIN_A_POINT.get(sweep.measure, ""), ()))
    if (count := math.prod(map(len, axes.values()))) > room:
        raise _Refused("", f"it has {count} points, and a configuration may have {MOST_POINTS} in all; split it")
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        wanted_batch = chosen.pop("batch", 1)
        kind = Comparison if sweep.measure == "compare" else Point
        point = kind(sweep.name, sweep.timeout, sweep.measure, series=series, **chosen)
        if point.uses_engine:
            parties = point.parties or PROTOCOLS[point.protocol].parties[0]
            like = point.scheme, point.message_bytes, parties, point.network.default.rtt_ms
            batch = paper_batch(*like) if wanted_batch == "paper" else wanted_batch
            hosts = tuple(config.hosts[:parties]) if point.measure == "mpc" else ()
            point = replace(point, parties=parties, batch=batch, devices=min(point.devices, batch), hosts=hosts)
        try:
            if isinstance(point, Comparison):
                point = _with_sides(replace(point, batch=wanted_batch), sweep)
            for part in point.parts:
                _check(part)
        except _Refused:
            if not sweep.skip_unsupported:
                raise
        else:
            yield point


def expand(
    config: BenchConfig,
    source: str,
    *,
    only: Sequence[str] = (),
    emulator: Emulator = "relay",
    allow_insecure: bool = False,
) -> list[Point]:
    """The points in order. One that several sweeps share belongs to the first."""
    for name in only:
        look_up("sweep", name, {sweep.name: sweep for sweep in config.sweeps})
    points: dict[str, Point] = {}
    for number, sweep in enumerate(config.sweeps):
        if only and sweep.name not in only:
            continue
        try:
            found = list(_expand(config, sweep, emulator, allow_insecure, MOST_POINTS - len(points)))
            if not found:
                raise _Refused("", "none of its points is supported; leave out `skip_unsupported` to see why")
        except _Refused as refusal:
            key, reason = refusal.args
            raise UserError(f"{source}: sweeps[{number}]{key and '.'}{key}: {reason}") from None
        for point in found:
            points.setdefault(point.identifier, point)
    return list(points.values())
