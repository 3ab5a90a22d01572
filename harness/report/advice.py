"""What to choose: the quickest scheme and protocol in each case that was run with more than one."""

from collections import Counter

from harness.report.data import Record, Results, records
from harness.report.document import Document, counted, escaped, listed, message, spread, times, variant
from harness.report.setting import engines_of

_CASE = ["kind", "threat_model", "hosts", "set_rtt_ms", "network", "message_bytes", "ad_bytes"]
_SETTING = ["config", "batch", "devices"]  # times compare only within one
_CHOICE = ["scheme", "protocol", "representation", "optimize"]

Ranking = list[Record]


def _schemes(ranking: Ranking) -> set[str]:
    return {row["scheme"] for row in ranking}


def _rankings(results: Results) -> list[Ranking]:
    """Each case in the setting that has the most schemes, and then the largest batch."""
    rows = results.of("mpc", insecure="False").dropna(subset="seconds_total").sort_values("seconds_total")
    found = []
    for _, case in rows.groupby(_CASE, dropna=False):
        settings = [records(group.drop_duplicates(_CHOICE)) for _, group in case.groupby(_SETTING, dropna=False)]
        if contests := [ranking for ranking in settings if len(ranking) > 1]:
            found.append(max(contests, key=lambda ranking: (len(_schemes(ranking)), ranking[0]["batch"])))
    return found


def _telling(rankings: list[Ranking]) -> list[Ranking]:
    """A case that lacks a frequent winner would recommend a scheme for want of rivals."""
    wins = Counter(ranking[0]["scheme"] for ranking in rankings if len(_schemes(ranking)) > 1)
    frequent = {scheme for scheme, count in wins.items() if count > 1}
    return [ranking for ranking in rankings if frequent <= _schemes(ranking)] or rankings


def _findings(rankings: list[Ranking]) -> list[str]:
    """For each winner: of its scheme where several ran, and else of its protocol."""
    won: dict[str, dict[str, list[float]]] = {}
    for first, *others in rankings:
        name = first["scheme"] if _schemes(others) - {first["scheme"]} else variant(first)
        won.setdefault(name, {}).setdefault(first["network"], []).append(first["message_bytes"])
    counts = Counter({name: sum(map(len, cases.values())) for name, cases in won.items()})
    return [
        f"**{escaped(name)}** is the quickest in {count} of {counted(len(rankings), 'case')}: "
        + "; ".join(f"at {listed(sorted(lengths))} B on {escaped(network)}" for network, lengths in won[name].items())
        + "."
        for name, count in counts.most_common()
    ]


def _case(row: Record) -> list[object]:
    return [row["threat_model"], row["network"], message(row), row["batch"]]


def _next_best(ranking: Ranking) -> Record:
    return next((row for row in ranking if row["scheme"] != ranking[0]["scheme"]), ranking[1])


def _is_close(ranking: Ranking) -> bool:
    return bool(_next_best(ranking)["seconds_total_min"] <= ranking[0]["seconds_total_max"])


def _summary(ranking: Ranking) -> list[object]:
    first, second = ranking[0], _next_best(ranking)
    name = second["scheme"] if second["scheme"] != first["scheme"] else variant(second)
    lead = f"{name}: {times(second['seconds_total'] / first['seconds_total'])} the time"
    choice = first["scheme"], first["security_bits"], variant(first), first["total_ms"]
    return [*_case(first), *choice, lead + ", within the spread" * _is_close(ranking)]


def section(results: Results, document: Document) -> None:
    rankings = _rankings(results)
    engines = engines_of(results, [row for ranking in rankings for row in ranking])
    document.heading(
        "What to choose",
        introduction="A case is a threat model, a network and a length of message. Within each, the choices that were "
        f"run are ranked by offline and online time together, on {escaped(engines)}.",
    )
    header = ["Threat model", "Network", "Message", "Batch", "Scheme", "Bits of security", "Protocol", "ms per record"]
    kinds = {kind: _telling([each for each in rankings if each[0]["kind"] == kind]) for kind in ("aead", "mac")}
    for kind, cases in kinds.items():
        if cases:
            close = sum(map(_is_close, cases))
            doubt = f"In {close} of these the lead is within the spread of the repetitions, so either may be quicker."
            document.bullets([*_findings(cases), *[doubt] * bool(close)])
            title = "The quickest way to decrypt" if kind == "aead" else "The quickest way to verify a MAC"
            document.table([*header, "Next best"], map(_summary, cases), title)
    if left_out := len(rankings) - sum(map(len, kinds.values())):
        document.text(f"The full ranking also has {counted(left_out, 'case')} in which a frequent winner did not run.")
    document.table(
        header,
        (
            [
                *_case(row),
                row["scheme"],
                row["security_bits"],
                variant(row),
                spread(row, "seconds_total", 1e3 / row["batch"]),
            ]
            for ranking in rankings
            for row in ranking
            if left_out or max(map(len, rankings)) > 2  # else the table above has said it all
        ),
        "Every choice, ranked",
    )
