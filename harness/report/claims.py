"""The Eevee paper's claims, each a ratio of two schemes' costs, against its own logs and against our measurements."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.report.data import Frame, Results, like_the_paper, paper_device, ratio, value, where
from harness.report.document import MISSING, times

TOLERANCE = 0.2
SETTLED = 0.05  # a gain that a larger batch moves by less is not waiting for one
OUTCOMES = REPRODUCES, SMALLER, NO_GAIN, UNDECIDED, UNMEASURED = (
    "reproduces",
    "a smaller gain",
    "no gain",
    "undecided",
    "not measured",
)

JOLTEON, HTMAC, PMAC = "jolteon-forkskinny-64-192", "ctr-htmac-skinny-128-256", "ctr-pmac-skinny-128-256"
COSTS = {"online_ms": "online time", "online_kb": "online data", "offline_ms": "offline time"}


class Claim(NamedTuple):
    scheme: str
    baseline: str
    message_bytes: int
    stated: float  # how many times cheaper the scheme is; NaN where the paper shows it in a figure only
    parties: int = 2
    rtt_ms: int = 0
    time_only: bool = False  # the number was not stated for data


_DECRYPTION = [
    Claim(JOLTEON, HTMAC, 8, 3),
    Claim(JOLTEON, PMAC, 8, 4.5),
    Claim(JOLTEON, HTMAC, 500, 1.23),
    Claim(JOLTEON, PMAC, 128, 2.42),
    Claim("umbreon-forkskinny-64-192", PMAC, 128, math.nan),
    Claim("umbreon-forkskinny-128-256", PMAC, 128, math.nan),
    Claim("espeon-forkskinny-128-384", PMAC, 128, math.nan),
    Claim("jolteon-aes-128", "aes-128-gcm", 100, 1.39, parties=3, time_only=True),
    Claim("espeon-aes-128", "aes-128-gcm-siv", 100, 1.77, parties=3, time_only=True),
    Claim(JOLTEON, HTMAC, 8, math.nan, parties=5),
    Claim(JOLTEON, PMAC, 128, math.nan, rtt_ms=40),
]
_ENCRYPTION = [
    Claim(JOLTEON, HTMAC, 8, 1.85),
    Claim(JOLTEON, PMAC, 8, 3.64),
    Claim(JOLTEON, PMAC, 500, math.nan),
    Claim("jolteon-aes-128", "aes-128-gcm", 100, 1.10),
]


class Finding(NamedTuple):
    outcome: str
    gain: float = math.nan
    batch: float = math.nan  # ours, or the smaller of two
    projected: float = math.nan  # the gain at the paper's batch

    def __str__(self) -> str:
        return MISSING if self.outcome == UNMEASURED else f"{times(self.gain)}, {self.outcome}"


def _outcome(claimed: float, gain: float) -> str:
    if math.isnan(gain):
        return UNMEASURED
    enough = max((1 - TOLERANCE) * claimed, (1 + claimed) / 2)  # or any gain at all would pass for a small claim
    return NO_GAIN if gain <= 1 else REPRODUCES if gain >= enough else SMALLER


def runs_of(frame: Frame, claim: Claim, rtt_ms: int) -> list[Frame]:
    """Those of the scheme, and those of the baseline."""
    rows = where(frame, message_bytes=claim.message_bytes, parties=claim.parties, set_rtt_ms=rtt_ms)
    return [where(rows, scheme=name) for name in (claim.scheme, claim.baseline)]


def gain_in(runs: Sequence[Frame], column: str, batches: Sequence[float]) -> float:
    ours, theirs = (value(rows, column, batch=batch) for rows, batch in zip(runs, batches, strict=True))
    return ratio(theirs, ours)


def common_batches(runs: Sequence[Frame]) -> list[float]:
    return sorted(set(runs[0]["batch"]) & set(runs[1]["batch"]))


def _further_ms(runs: Frame) -> float:
    """The online time that one more record adds, if time is so much for each round and so much for each record.

    It comes from the smallest batch and the largest, and is NaN unless the records took half of the latter's time.
    Below that, the noise in the rounds would pass for the cost of records.
    """
    few, many = batches = runs["batch"].min(), runs["batch"].max()
    short, long = (batch * value(runs, "online_ms", batch=batch) for batch in batches)
    rounds = ratio(value(runs, "rounds_online", batch=many), value(runs, "rounds_online", batch=few))
    further = ratio(long - rounds * short, many - rounds * few)
    return further if further * many >= long / 2 else math.nan


def _projected(frame: Frame, claim: Claim, batch: float, wanted: Sequence[float]) -> float:
    """The gain in online time at larger batches. A further record adds no round, so delay does not change its cost."""
    ours, theirs = (
        (batch * value(runs, "online_ms", batch=batch) + (size - batch) * _further_ms(direct)) / size
        for runs, direct, size in zip(
            runs_of(frame, claim, claim.rtt_ms), runs_of(frame, claim, 0), wanted, strict=True
        )
    )
    return ratio(theirs, ours)


def _finding(frame: Frame, claim: Claim, column: str, claimed: float, wanted: Sequence[float]) -> Finding:
    """At the paper's batches, which may differ between the two schemes, or else at the largest that both have."""
    runs = runs_of(frame, claim, claim.rtt_ms)
    if not math.isnan(gain := gain_in(runs, column, wanted)):
        return Finding(_outcome(claimed, gain), gain, min(wanted))
    batch = max(common_batches(runs), default=math.nan)
    outcome = _outcome(claimed, gain := gain_in(runs, column, (batch, batch)))
    if column != "online_ms" or outcome == UNMEASURED or batch >= max(wanted):
        return Finding(outcome, gain, batch)
    projected = _projected(frame, claim, batch, wanted)
    decided = _outcome(claimed, projected) == outcome or abs(projected / gain - 1) < SETTLED
    return Finding(outcome if decided else UNDECIDED, gain, batch, projected)


class Judged(NamedTuple):
    claim: Claim
    stated: float
    logged: float
    findings: dict[str, Finding]  # by our representation or profile
    batch: float = math.nan  # the paper's


def _decryption(sources: Mapping[str, Frame], claim: Claim, column: str) -> Judged:
    published = runs_of(sources["paper"], claim, claim.rtt_ms)
    wanted = [value(runs, "batch") for runs in published]
    logged = gain_in(published, column, wanted)
    stated = math.nan if column == "offline_ms" or (claim.time_only and column != "online_ms") else claim.stated
    claimed = logged if math.isnan(stated) else stated
    findings = {name: _finding(sources[name], claim, column, claimed, wanted) for name in ("cells", "bits")}
    return Judged(claim, stated, logged, findings, min(wanted))


def _encryption(results: Results, claim: Claim) -> Judged:
    def gain(frame: Frame) -> float:
        rows = where(frame, message_bytes=claim.message_bytes)
        return ratio(*(value(rows, "cycles_with_setup", scheme=name) for name in (claim.baseline, claim.scheme)))

    logged, gains = gain(paper_device()), {name: gain(results.device(name)) for name in ("small", "fast")}
    claimed = logged if math.isnan(claim.stated) else claim.stated
    return Judged(claim, claim.stated, logged, {name: Finding(_outcome(claimed, x), x) for name, x in gains.items()})


def judged(results: Results) -> dict[str, list[Judged]]:
    """Every claim, by the cost that it is about."""
    sources = like_the_paper(results)
    found = {name: [_decryption(sources, claim, column) for claim in _DECRYPTION] for column, name in COSTS.items()}
    return found | {"encryption": [_encryption(results, claim) for claim in _ENCRYPTION]}
