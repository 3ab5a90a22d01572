"""Emulated networks: delay, jitter and bandwidth for each link. This package needs only the standard library."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    """Each direction has half the round trip, and the whole bandwidth."""

    rtt_ms: float = 0.0
    jitter_ms: float = 0.0  # each one-way delay is uniform within this much of its mean
    mbit_per_s: float | None = None  # None for no limit


DIRECT = Link()

PRESETS = {
    "direct": DIRECT,
    "lan": Link(0.2, mbit_per_s=1000),  # the Eevee paper's: under 1 ms
    "wan-40": Link(40, mbit_per_s=1000),  # the Eevee paper's WAN
    "wan-100": Link(100, mbit_per_s=50),
}
