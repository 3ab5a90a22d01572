"""The closing table: the quickest scheme and protocol by threat model, message size and network."""

import math

from harness.network import PRESETS
from harness.report.data import Record, Results, records
from harness.report.document import Document, escaped, listed, number, times
from harness.report.network import predicted
from harness.report.overview import engines_of, variant

_NETWORKS = ("direct", "wan-40", "wan-100")
_EEVEE = ("jolteon", "umbreon", "espeon")
_STANDARDS = ("ascon-aead128", "aes-128-gcm")
_CHOICE = ("scheme", "protocol", "optimize")


def _is_eevee(row: Record) -> bool:
    return not row["plugin"] and str(row["scheme"]).startswith(_EEVEE)


def _timed(rows: list[Record], network: str) -> list[Record]:
    """Each choice with its seconds on a network: measured if all were, and else all predicted, so that they compare."""
    direct = {tuple(row[key] for key in _CHOICE): row for row in rows if row["network"] == "direct"}
    measured = {tuple(row[key] for key in _CHOICE): row for row in rows if row["network"] == network}
    found: list[Record]
    if measured.keys() >= direct.keys():
        found = [row | {"seconds": row["seconds_total"], "basis": "measured"} for row in measured.values()]
    else:
        link = PRESETS[network]
        found = [row | {"seconds": predicted(row, "total", link), "basis": "predicted"} for row in direct.values()]
    return sorted((row for row in found if math.isfinite(row["seconds"])), key=lambda row: row["seconds"])


def rankings(results: Results) -> list[tuple[str, list[Record]]]:
    """By network, for each threat model and length, at the batch size that was measured with the most schemes."""
    rows = results.of("mpc", kind="aead", insecure="False", representation="bits", ad_bytes=0)
    found = []
    for _, case in rows[rows["hosts"].isna()].groupby(["threat_model", "message_bytes"]):
        batches = [records(group) for _, group in case.groupby("batch")]
        for network in _NETWORKS:
            options = [_timed(batch, network) for batch in batches]
            if ranked := max(options, key=lambda r: (len({row["scheme"] for row in r}), len(r)), default=None):
                found.append((network, ranked))
    return [(network, ranked) for network, ranked in found if len(ranked) > 1]


def _findings(found: list[tuple[str, list[Record]]]) -> str:
    lines = []
    for standard in _STANDARDS:
        contests, wins = 0, []
        for network, ranked in found:
            ours, theirs = (
                next(filter(_is_eevee, ranked), None),
                next((row for row in ranked if row["scheme"] == standard), None),
            )
            if ours and theirs:
                contests += 1
                if theirs["seconds"] < ours["seconds"]:
                    wins.append((theirs["message_bytes"], network, ours["seconds"] / theirs["seconds"]))
        if wins:
            lengths, networks, factors = zip(*wins, strict=True)
            lines.append(
                f"- {standard} beats the quickest Eevee scheme in {len(wins)} of {contests} cases, by up to "
                f"{times(max(factors))}. They are at {listed(sorted(lengths))} bytes, on {listed(networks)}."
            )
        elif contests:
            lines.append(f"- {standard} beats the quickest Eevee scheme in none of {contests} cases.")
    return "\n".join(lines)


def section(results: Results, document: Document) -> None:
    if not (found := rankings(results)):
        return
    engines = engines_of(results, [row for _, ranked in found for row in ranked])
    document.heading("Which scheme and protocol to choose")
    document.text(
        f"The quickest of the choices that were run, by offline and online time together, on {escaped(engines)}. "
        "Predicted rows add rounds x delay and bytes over bandwidth to the run without delay. Speed is not all: the "
        "schemes differ in their bits of security, in resisting nonce misuse, and in their cost on the device."
    )
    if findings := _findings(found):
        document.text(findings)
    table = []
    for network, ranked in found:
        first = ranked[0]
        second = next((row for row in ranked if row["scheme"] != first["scheme"]), ranked[1])
        table.append(
            [
                *(first["threat_model"], first["message_bytes"], network, first["scheme"]),
                *(first["security_bits"], variant(first), 1e3 * first["seconds"] / first["batch"]),
                f"{second['scheme']} on {variant(second)}, {times(second['seconds'] / first['seconds'])} the time",
                f"{first['basis']}, {len(ranked)} choices, batch {number(first['batch'])}",
            ]
        )
    header = ["Threat model", "Bytes", "Network", "Scheme", "Bits of security", "Protocol", "ms per record"]
    document.table([*header, "Next best", "Basis"], table)
