"""The section on the Eevee paper's claims: the count of outcomes, each verdict, and the effect of the batch size."""

from collections import Counter
from collections.abc import Mapping

from harness.report import plots
from harness.report.claims import (
    COSTS,
    OUTCOMES,
    SETTLED,
    TOLERANCE,
    UNMEASURED,
    Claim,
    Judged,
    common_batches,
    gain_in,
    judged,
    runs_of,
)
from harness.report.data import Frame, Results, like_the_paper, records, value
from harness.report.document import Document, escaped, number, times
from harness.report.setting import engines_of


def _case(claim: Claim) -> str:
    parties = f", {claim.parties} parties" * (claim.parties > 2)
    return f"{claim.message_bytes} B{parties}" + f", {claim.rtt_ms} ms" * bool(claim.rtt_ms)


def _measured(claims: list[Judged]) -> list[Judged]:
    return [each for each in claims if any(found.outcome != UNMEASURED for found in each.findings.values())]


def _tally(by_cost: Mapping[str, list[Judged]], document: Document) -> None:
    rows = []
    for cost, claims in by_cost.items():
        for name in claims[0].findings:
            counts = Counter(each.findings[name].outcome for each in claims)
            rows.append([cost.capitalize(), name, len(claims), *(counts[outcome] for outcome in OUTCOMES)])
    totals = [sum(column) for column in zip(*(row[2:] for row in rows), strict=True)]
    document.table(["Cost", "Ours", "Claims", *map(str.capitalize, OUTCOMES)], [*rows, ["All", "", *totals]])


def _table(claims: list[Judged], document: Document) -> None:
    document.table(
        ["Scheme", "Baseline", "Case", "Paper's text", "Paper's logs", *(f"Ours, {x}" for x in claims[0].findings)],
        (
            [claim.scheme, claim.baseline, _case(claim), times(stated), times(logged), *findings.values()]
            for claim, stated, logged, findings, _ in _measured(claims)
        ),
    )


def _by_batch(sources: Mapping[str, Frame], claims: list[Judged], document: Document) -> None:
    """For the claim that ran at the most batch sizes."""
    ours = {name: sources[name] for name in ("cells", "bits")}
    chosen = max(
        claims, key=lambda x: sum(len(common_batches(runs_of(f, x.claim, x.claim.rtt_ms))) for f in ours.values())
    )
    claim, (figure, ((costs, gains),)) = chosen.claim, plots.grid(1, 2, height=3.2, sharex=True)
    runs = {name: runs_of(frame, claim, claim.rtt_ms) for name, frame in ours.items()}
    if max(len(common_batches(pair)) for pair in runs.values()) < 2:
        return
    for place, (name, pair) in enumerate(runs.items()):
        if batches := common_batches(pair):
            for rows, scheme, dashes in zip(pair, (claim.scheme, claim.baseline), ("-", "--"), strict=True):
                each = [value(rows, "online_ms", batch=batch) for batch in batches]
                costs.plot(batches, each, label=f"{scheme}, {name}", linestyle=dashes, **plots.style(place))
            gains.plot(batches, [gain_in(pair, "online_ms", (batch, batch)) for batch in batches], **plots.style(place))
    gains.plot(chosen.batch, chosen.logged, label="the paper's logs", linestyle="", **plots.style(6))
    costs.set(xlabel="records in the batch", ylabel="online ms per record")
    gains.set(xlabel="records in the batch", ylabel="the baseline's time over the scheme's")
    gains.set_ylim(0, 1.1 * gains.get_ylim()[1])
    plots.logarithmic(gains, "x")
    plots.logarithmic(costs, "y")
    document.figure("batch", figure, f"How online time and the gain depend on the batch, at {_case(claim)}")


def _batches(sources: Mapping[str, Frame], claims: list[Judged], document: Document) -> None:
    document.heading(
        "Were the batches large enough?",
        3,
        "Where our batch is smaller than the paper's, online time is extended to the paper's batch by what each "
        "further record added between our smallest and largest batch. That gain is modelled, and only tests the "
        "measured one. A claim is undecided if the modelled gain has another outcome and differs by "
        f"{SETTLED:.0%} or more. It is also undecided, with no modelled gain, if only one batch was run or the "
        "rounds took most of the time.",
    )
    _by_batch(sources, claims, document)
    document.table(
        ["Scheme", "Baseline", "Case", "Paper's batch"]
        + [column for name in claims[0].findings for column in (f"Batch, {name}", "Gain", "Modelled")],
        (
            [claim.scheme, claim.baseline, _case(claim), batch]
            + [cell for x in findings.values() for cell in (number(x.batch), times(x.gain), times(x.projected))]
            for claim, _, _, findings, batch in _measured(claims)
        ),
    )


def section(results: Results, document: Document) -> None:
    by_cost, sources = judged(results), like_the_paper(results)
    if not any(map(_measured, by_cost.values())):
        return
    document.heading("The Eevee paper's claims")
    document.text(
        "A claim says how many times cheaper a scheme is than a baseline. That factor is the one in the paper's text, "
        "or in its logs where the text gives no number. The claim reproduces if we measure at least "
        f"{1 - TOLERANCE:.0%} of the factor, and get at least halfway to it from 1."
    )
    _tally(by_cost, document)
    engines = engines_of(results, records(sources["cells"]) + records(sources["bits"]))
    setting = f"Decryption under MASCOT, with all parties but one malicious, on {escaped(engines)}."
    for cost, claims in by_cost.items():
        caption = (
            "Cortex-M4 cycles with key set-up, by profile. Ours are modelled." if cost == "encryption" else setting
        )
        document.heading(cost.capitalize(), 3, caption)
        _table(claims, document)
    _batches(sources, by_cost[COSTS["online_ms"]], document)
