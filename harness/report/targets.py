"""The project's speed targets, each with the figure reached."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from harness.bench.points import OPENSSL_CMAC
from harness.report.claims import HTMAC, JOLTEON, PMAC
from harness.report.data import Frame, Results, paper_device, ratio, records, side_by_side, value, where
from harness.report.device import with_speedups
from harness.report.document import Document, escaped, number
from harness.report.macs import LONG
from harness.report.overview import engines_of

_FAST_ENGINES = ("embedded", "replicated-ring")
_MASCOT_BATCH = 100
_DEVICE_LENGTHS = (8, 128, 500)
_DEVICE_SPEEDUPS = {
    JOLTEON: (5.5, 9.5, 12.5),
    "umbreon-forkskinny-64-192": (4, 4, 4),
    "jolteon-forkskinny-128-256": (3, 3.5, 4.5),
    "umbreon-forkskinny-128-256": (3, 3.5, 3.5),
    "espeon-forkskinny-128-256": (3, 2, 2),
    "espeon-forkskinny-128-384": (3, 2, 2),
    PMAC: (3, 5, 5),
    HTMAC: (None, 5, 5),
}
_ASCON_DESIGNERS_CYCLES = (1793, 6946, 22096)  # their Cortex-M4 code, under the same cycle model


class Target(NamedTuple):
    what: str
    bound: Literal["at least", "at most"]
    wanted: float
    reached: float
    unit: str = ""

    @property
    def met(self) -> bool:
        return self.reached >= self.wanted if self.bound == "at least" else self.reached <= self.wanted


def _usual(results: Results, measure: str, **wanted: object) -> Frame:
    return results.of(measure, scheme=JOLTEON, message_bytes=128, ad_bytes=0, **wanted)


def _mascot(results: Results) -> Iterator[Target]:
    rows = _usual(results, "mpc", protocol="mascot", parties=2, optimize="gates", network="direct")
    bits = where(rows, representation="bits")
    batch = max(set(bits["batch"]) & set(where(rows, representation="cells")["batch"]), default=math.nan)
    size = f"batch {number(batch)}" + f" in place of {_MASCOT_BATCH}" * (batch != _MASCOT_BATCH)
    factors = {"seconds_online": 10, "bytes_online": 60, "bytes_total": 5, "seconds_total": 4}
    for column, factor in factors.items():
        gain = side_by_side(rows, column, "representation", "cells", "bits")
        name = " ".join(reversed(column.replace("seconds", "time").split("_")))
        yield Target(f"mascot, cells over bits, {size}: {name}", "at least", factor, gain, "x")
    yield Target("mascot: online kB per record", "at most", 15, value(bits.sort_values("batch"), "online_kb"))


def _rounds(results: Results) -> Iterator[Target]:
    rows = results.of("mpc", optimize="rounds", message_bytes=128, ad_bytes=0, batch=1)
    for scheme, most in ((JOLTEON, 60), ("jolteon-forkskinny-128-256", 125)):
        for protocol, column in zip(_FAST_ENGINES, ("rounds_total", "rounds_online"), strict=True):
            rounds, kind = value(rows, column, scheme=scheme, protocol=protocol), column.removeprefix("rounds_")
            yield Target(f"{protocol}, --optimize rounds, {scheme}: {kind} rounds", "at most", most, rounds)
    slow = _usual(results, "mpc", set_rtt_ms=40, batch=1, parties=2, protocol="mascot")
    cells = value(slow, "seconds_online", representation="cells")
    gain = ratio(cells, value(slow, "seconds_online", representation="bits", optimize="rounds"))
    yield Target("mascot at 40 ms, one record: online time, cells over --optimize rounds", "at least", 2.3, gain, "x")


def _throughput(results: Results) -> Iterator[Target]:
    commands = _usual(results, "command", optimize="gates", representation="bits")
    uniform, mixed = where(commands, lengths=1, cache="warm"), where(commands, lengths=100, batch=10_000)
    bare = _usual(results, "mpc", optimize="gates", network="direct", batch=10_000)

    def rate(protocol: str, batch: int) -> float:
        return value(uniform, "records_per_second", protocol=protocol, batch=batch)

    for name in _FAST_ENGINES:
        yield Target(f"{name}, 10,000 records: records/s of the whole command", "at least", 2000, rate(name, 10_000))
        memory = where(uniform, protocol=name)["peak_memory"].max() / 1e6
        yield Target(f"{name}, any batch: MB in the largest process", "at most", 1000, memory)
        sent = ratio(8 * value(bare, "bytes_online_busiest", protocol=name), value(bare, "and_gates", protocol=name))
        yield Target(f"{name}: bits that a party sends for each AND", "at most", 1.1, sent)
        slowdown = ratio(rate(name, 10_000), value(mixed, "records_per_second", protocol=name, cache="warm"))
        yield Target(f"{name}, 10,000 records: time for 100 lengths over time for one", "at most", 3, slowdown, "x")
        drift = 100 * abs(ratio(rate(name, 100_000), rate(name, 1_000_000)) - 1)
        yield Target(f"{name}: time per record, 1,000,000 records against 100,000", "at most", 20, drift, "%")
    name = "replicated-ring"
    yield Target(f"{name}, 50,000 records: records/s of the whole command", "at least", 7000, rate(name, 50_000))
    share = rate(name, 50_000) * value(bare, "online_ms", protocol=name) / 1e3
    yield Target(f"{name}, 50,000 records: the command's rate over the bare circuit's", "at least", 0.5, share, "x")
    lead = ratio(rate("embedded", 50_000), rate(name, 50_000))
    yield Target(f"50,000 records: the rate of embedded over {name}", "at least", 1, lead, "x")
    for cache, most, when in (("empty", 8, "from an empty cache"), ("similar", 0, "after a similar batch")):
        yield Target(f"100 lengths: compilations {when}", "at most", most, value(mixed, "compilations", cache=cache))
    compiled = results.everything[results.everything["scheme"] == JOLTEON]
    longest = where(compiled, message_bytes=128, representation="bits", batch=10_000)["seconds_compile"].max()
    yield Target("10,000 records: seconds of the longest first compilation", "at most", 20, longest)
    one = value(uniform, "seconds_latency", protocol="embedded", batch=1)
    yield Target("embedded, one record: seconds of the whole command", "at most", 1, one)
    yield Target("--help: seconds", "at most", 0.3, value(results.of("help"), "seconds_latency"))


def _worst_short_speedup(ours: Frame) -> float:
    """The paper's cycles are interpolated by the number of 8-byte blocks."""
    rows, paper = where(ours, message_bytes=list(range(1, 129))), where(paper_device(), scheme=JOLTEON)
    if rows["message_bytes"].nunique() < 128:
        return math.nan
    blocks = [np.ceil(frame["message_bytes"] / 8) for frame in (rows, paper)]
    return float((np.interp(blocks[0], blocks[1], paper["cycles_with_setup"]) / rows["cycles"]).min())


def _device(results: Results) -> Iterator[Target]:
    rows = where(with_speedups(results), ad_bytes=0)
    fast = where(rows, profile="fast", encrypt_only="False")
    for scheme, factors in _DEVICE_SPEEDUPS.items():
        for length, factor in zip(_DEVICE_LENGTHS, factors, strict=True):
            if factor:
                reached = value(fast, "speedup", scheme=scheme, message_bytes=length)
                yield Target(f"M4, {scheme}, {length} B: modelled speed-up", "at least", factor, reached, "x")
    worst = _worst_short_speedup(where(fast, scheme=JOLTEON))
    yield Target(f"M4, {JOLTEON}, worst length from 1 to 128 B: modelled speed-up", "at least", 3, worst, "x")
    small = where(rows, scheme=JOLTEON, profile="small", encrypt_only="True")
    what = f"M4, small {JOLTEON} encryption"
    yield Target(f"{what}: bytes of flash", "at most", 3072, value(small, "flash_bytes"))
    yield Target(f"{what}: bytes of RAM and stack", "at most", 400, (small["ram_bytes"] + small["stack_bytes"]).max())
    yield Target(f"{what}: modelled speed-up with set-up", "at least", 1, small["speedup_with_setup"].min(), "x")
    gcm = value(fast, "cycles", scheme="aes-128-gcm", message_bytes=500) / 500
    yield Target("M4, aes-128-gcm, 500 B: modelled cycles per byte", "at most", 250, gcm)
    for length, theirs in zip(_DEVICE_LENGTHS, _ASCON_DESIGNERS_CYCLES, strict=True):
        ours = value(fast, "cycles", scheme="ascon-aead128", message_bytes=length)
        yield Target(
            f"M4, ascon-aead128, {length} B: cycles over its designers' code", "at most", 1.25, ours / theirs, "x"
        )


def _host(results: Results) -> Iterator[Target]:
    rows = results.of("host", message_bytes=LONG, ad_bytes=0)
    rows = rows[(rows["backend"] == "aes-ni") | (rows["scheme"] == OPENSSL_CMAC)]
    pairs = ("zmac-deoxys-bc-256", "pmac1-deoxys-bc-256", 1.2), ("pc-mac-aes-128-d5", OPENSSL_CMAC, 1.5)
    for scheme, baseline, factor in pairs:
        gain = ratio(*(value(rows, "seconds_call", scheme=name) for name in (baseline, scheme)))
        yield Target(f"AES-NI, 64 KiB: speed of {scheme} over {baseline}", "at least", factor, gain, "x")


def targets(results: Results) -> list[Target]:
    return [target for group in (_mascot, _rounds, _throughput, _device, _host) for target in group(results)]


def _latencies(results: Results, document: Document) -> None:
    rows = _usual(results, "mpc", set_rtt_ms=40, batch=1)
    if len(rows):
        document.text("One record at a round trip of 40 ms. The threat models differ.")
        columns = ["protocol", "threat_model", "representation", "optimize", "rounds_online", "seconds_online"]
        header = ["Protocol", "Threat model", "Representation", "Optimize", "Online rounds", "Online s", "Total s"]
        document.table(header, rows[[*columns, "seconds_total"]].to_numpy().tolist())


def section(results: Results, document: Document) -> None:
    measured = [target for target in targets(results) if not math.isnan(target.reached)]
    if not measured:
        return
    engines = engines_of(results, records(results.of("mpc", scheme=JOLTEON, message_bytes=128)))
    document.heading("Speed targets")
    document.text(
        f"{sum(target.met for target in measured)} of the {len(measured)} targets that these results measure are met. "
        + f"MPC figures are for 128-byte {JOLTEON} records unless stated, on {escaped(engines)}. " * bool(engines)
        + "Speed-ups on the M4 are over the Eevee paper's board, with our key set-up cached."
    )
    document.table(
        ["What", "Target", "Reached", "Verdict"],
        (
            [what, f"{bound} {wanted:,g}{unit}", number(reached, unit), "met" if target.met else "MISSED"]
            for target in measured
            for what, bound, wanted, reached, unit in [target]
        ),
    )
    _latencies(results, document)
