"""The Eevee paper's claims, each a ratio of two schemes' costs, against its own logs and against our measurements."""

import math
from typing import NamedTuple

from harness.bench.published import paper_batch
from harness.report.data import Frame, Results, like_the_paper, paper_device, ratio, side_by_side, value, where
from harness.report.document import MISSING, Document, escaped, extent, number, times
from harness.report.overview import engines_of

TOLERANCE = 0.2
_SMALLEST_BATCH = 4000  # bytes of messages; the paper's SKINNY runs have at least as many

JOLTEON, HTMAC, PMAC = "jolteon-forkskinny-64-192", "ctr-htmac-skinny-128-256", "ctr-pmac-skinny-128-256"
_COSTS = {"online_ms": "online time", "online_kb": "online data", "offline_ms": "offline time"}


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


def verdict(claimed: float, measured: float) -> str:
    if math.isnan(measured):
        return MISSING
    if measured <= 1:
        return f"{times(measured)}, does not reproduce"
    return f"{times(measured)}, {'reproduces' if measured >= (1 - TOLERANCE) * claimed else 'a smaller gain'}"


def _gain(frame: Frame, claim: Claim, column: str) -> float:
    """The paper's batches differ between schemes, so ours may too where they are the paper's."""
    rows = where(frame, message_bytes=claim.message_bytes)
    if column in _COSTS:
        rows = where(rows, parties=claim.parties, set_rtt_ms=claim.rtt_ms)
        pair = claim.scheme, claim.baseline
        wanted = [paper_batch(name, claim.message_bytes, claim.parties, claim.rtt_ms) for name in pair]
        ours, theirs = (value(rows, column, scheme=name, batch=n) for name, n in zip(pair, wanted, strict=True))
        if math.isnan(gain := ratio(theirs, ours)):
            return side_by_side(rows, column, "scheme", claim.baseline, claim.scheme)
        return gain
    return ratio(value(rows, column, scheme=claim.baseline), value(rows, column, scheme=claim.scheme))


def _judged(frame: Frame, claim: Claim, column: str, claimed: float) -> str:
    gain = _gain(frame, claim, column)
    if column == "online_ms" and not math.isnan(gain):
        rows = where(frame, message_bytes=claim.message_bytes, parties=claim.parties, set_rtt_ms=claim.rtt_ms)
        batch = min(where(rows, scheme=name)["batch"].max() for name in (claim.scheme, claim.baseline))
        if batch * claim.message_bytes < _SMALLEST_BATCH:
            return f"{times(gain)}, undecided at batch {number(batch)}"
    return verdict(claimed, gain)


def _row(claim: Claim, column: str, paper: Frame, ours: list[Frame]) -> list[object] | None:
    logged = _gain(paper, claim, column)
    stated = math.nan if column == "offline_ms" or (claim.time_only and column != "online_ms") else claim.stated
    verdicts = [_judged(frame, claim, column, logged if math.isnan(stated) else stated) for frame in ours]
    if set(verdicts) == {MISSING}:
        return None
    case = f"{claim.message_bytes} B" + f", {claim.parties} parties" * (claim.parties > 2)
    case += f", {claim.rtt_ms} ms" * bool(claim.rtt_ms) + (f", {_COSTS[column]}" if column in _COSTS else "")
    return [claim.scheme, claim.baseline, case, times(stated), times(logged), *verdicts]


def _tally(rows: list[list[object]], names: tuple[str, str]) -> str:
    """Of the last two columns."""
    sentences = []
    for name, column in zip(names, (-2, -1), strict=True):
        counts = [sum(str(row[column]).endswith(end) for row in rows) for end in ("reproduces", "gain", "reproduce")]
        if sum(counts):
            sentences.append(
                f"With `{name}`, {counts[0]} of {sum(counts)} reproduce; a smaller gain: {counts[1]}; "
                f"no gain: {counts[2]}."
            )
    return " ".join(sentences)


def section(results: Results, document: Document) -> None:
    mpc, profiles = like_the_paper(results), [results.device("small"), results.device("fast")]
    ours = [mpc["cells"], mpc["bits"]]
    found = [_row(claim, column, mpc["paper"], ours) for claim in _DECRYPTION for column in _COSTS]
    decryption = [row for row in found if row]
    found = [_row(claim, "cycles_with_setup", paper_device(), profiles) for claim in _ENCRYPTION]
    encryption = [row for row in found if row]
    if not (decryption or encryption):
        return
    document.heading("Which of the Eevee paper's claims reproduce")
    document.text(
        "Each figure says how many times cheaper the scheme is than the baseline. A claim reproduces if we find at "
        f"least {1 - TOLERANCE:.0%} of the gain in the paper's text, or in its logs where the text gives no number."
    )
    header = ["Scheme", "Baseline", "Case", "Paper's text", "Paper's logs"]
    if decryption:
        batches = extent(batch for frame in ours for batch in frame["batch"])
        engines = engines_of(results, [row for frame in ours for row in frame.to_dict("records")])
        document.heading("Decryption", 3)
        document.text(
            f"MASCOT, all parties but one malicious, on {escaped(engines)}. Our batches have {batches} "
            f"records and the paper's {extent(mpc['paper']['batch'])}. Data per record hardly depends on the batch. "
            "Online time does: in a small batch it follows the rounds more than the multiplications, so below "
            f"{_SMALLEST_BATCH:,} bytes of messages it decides no claim. "
            f"{_tally(decryption, ('cells', 'bits'))}"
        )
        document.table([*header, "Ours, cells", "Ours, bits"], decryption)
    if encryption:
        document.heading("Encryption", 3)
        document.text(
            "Cortex-M4 cycles with key set-up; ours are modelled. The paper's CTR-HtMAC firmware omits the final "
            f"cipher call. {_tally(encryption, ('small', 'fast'))}"
        )
        document.table([*header, "Ours, small", "Ours, fast"], encryption)
