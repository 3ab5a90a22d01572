"""The tables of the three MAC papers beside ours.

Published figures: Tables 2 and 3 of Sonikku (Bhati, Andreeva, Müller and Vizár), Table 3 of ZMAC (Iwata, Minematsu,
Peyrin and Seurin) and Tables 1 and 2 of MT06 (Minematsu and Tsunoo).
"""

import math

from harness.bench.points import OPENSSL_CMAC
from harness.report.data import Frame, Results, ratio, records, value, where
from harness.report.document import Document, escaped, listed, times

_LONG = 65536

_TOLERANCE = 0.2
_SONIKKU_LENGTHS = (16, 95, 4096, _LONG)
_SONIKKU_2 = {  # ZMAC's cycles over the Sonic's
    ("babysonic-forkskinny-128-256", "zmac-skinny-128-256"): (4.36, 2.11, 1.02, 0.98),
    ("darksonic-forkskinny-64-192", "zmac-skinny-64-192"): (2.49, 2.26, 1.66, 1.64),
    ("darksonic-forkskinny-128-256", "zmac-skinny-128-256"): (2.19, 2.39, 1.56, 1.52),
    ("supersonic-forkskinny-64-192", "zmac-skinny-64-192"): (2.76, 1.93, 1.60, 1.58),
    ("supersonic-forkskinny-128-256", "zmac-skinny-128-256"): (2.66, 2.15, 1.51, 1.48),
}
_SONIKKU_3 = {  # ZAE's cipher rounds over SonicAE's
    ("sonicae-forkskinny-64-192", "zae-skinny-64-192"): (2.41, 1.56, 1.33, 1.32),
    ("sonicae-forkskinny-128-256", "zae-skinny-128-256"): (1.94, 1.73, 1.35, 1.34),
}
_ZMAC_3 = {  # cycles per byte, by scheme and bytes of associated data
    ("pmac1-deoxys-bc-256", 0): 0.87,
    ("zmac-deoxys-bc-256", 0): 0.61,
    ("zae-deoxys-bc-256", 0): 1.48,
    ("zae-deoxys-bc-256", _LONG): 1.04,
    ("zmac-deoxys-bc-384", 0): 0.59,
    ("zae-deoxys-bc-384", 0): 1.58,
    ("zae-deoxys-bc-384", _LONG): 1.09,
    ("zmac-skinny-128-256", 0): 2.88,
    ("zae-skinny-128-256", 0): 7.0,
    ("zae-skinny-128-256", _LONG): 4.53,
    (OPENSSL_CMAC, 0): 2.68,
}
_CMAC, _AES_ROUNDS, _MT06_LENGTHS = "cmac-aes-128", 10, (304, 592)
_MT06 = {  # rounds per block, set-up calls, cycles per byte, set-up cycles
    _CMAC: (10, 1, 25.1, 821),
    "pc-mac-aes-128-d1": (7, 3, 18.5, 1651),
    "pc-mac-aes-128-d5": (5, 19, 14.4, 8311),
    "pc-mac-aes-128-d17": (4.33, 67, 13.1, 28444),
    "mt-mac-aes-128": (4, 129, 12.5, 53777),
}
_ACCOUNTING = ["Set-up counted for the baseline only", "Off by", "For neither", "For both"]

Published = dict[tuple[str, str], tuple[float, float, float, float]]


def _sonikku_rows(frame: Frame, published: Published, work: str, setup: str) -> list[list[object]]:
    rows: list[list[object]] = []
    for (sonic, baseline), figures in published.items():
        for length, figure in zip(_SONIKKU_LENGTHS, figures, strict=True):
            (ours, our_setup), (theirs, their_setup) = (
                [value(frame, column, scheme=scheme, message_bytes=length) for column in (work, setup)]
                for scheme in (sonic, baseline)
            )
            if not math.isnan(as_published := ratio(theirs + their_setup, ours)):
                fair = ratio(theirs, ours), ratio(theirs + their_setup, ours + our_setup)
                off = f"{round(100 * (as_published / figure - 1)):+}%"
                rows.append([sonic, length, times(figure), times(as_published), off, *map(times, fair)])
    return rows


def _agreement(rows: list[list[object]]) -> str:
    close = sum(abs(int(str(row[4]).removesuffix("%"))) <= 100 * _TOLERANCE for row in rows)
    return f"{close} of {len(rows)} ratios are within {_TOLERANCE:.0%} of the paper's."


def _sonikku(results: Results, document: Document) -> None:
    for profile in ("small", "fast"):
        if rows := _sonikku_rows(results.device(profile), _SONIKKU_2, "cycles", "setup_cycles"):
            title = f"Sonikku Table 2: ZMAC's cycles over the Sonic's, profile {profile}"
            document.heading(title, 3, f"Ours are modelled Cortex-M4 cycles. {_agreement(rows)}")
            document.table(["Scheme", "Bytes", "Paper", *_ACCOUNTING], rows)
    if rows := _sonikku_rows(_costs(results), _SONIKKU_3, "work_gates", "setup_gates"):
        caption = f"The paper counts cipher rounds, and we count ANDs. {_agreement(rows)}"
        document.heading("Sonikku Table 3: ZAE's work over SonicAE's", 3, caption)
        document.table(["Scheme", "Bytes", "Paper", *_ACCOUNTING], rows)


def _costs(results: Results) -> Frame:
    rows = results.of("cost", representation="bits", optimize="gates", ad_bytes=0)
    return rows.assign(work_gates=rows["and_gates"] - rows["setup_gates"])


def _zmac(results: Results, document: Document) -> None:
    host = results.of("host", message_bytes=_LONG)
    base = "pmac1-deoxys-bc-256"
    table = []
    for (scheme, ad_bytes), published in _ZMAC_3.items():
        for row in records(where(host, scheme=scheme, ad_bytes=ad_bytes))[-1:]:
            per_byte = row["seconds_call"] / (_LONG + ad_bytes)
            gain = value(host, "seconds_call", scheme=base, ad_bytes=0) / _LONG / per_byte
            name = scheme + ", as much AD as message" * bool(ad_bytes)
            table.append([name, published, 1e9 * per_byte, times(_ZMAC_3[base, 0] / published), times(gain)])
    if table:
        document.heading("ZMAC Table 3: 64 KiB messages on a server", 3)
        document.text(f"Key set-up is left out. Code paths: {escaped(listed(host['backend']))}.")
        document.table(["Scheme", "Paper, cycles/B", "Ours, ns/B", "Speed over PMAC1: paper", "ours"], table)


def _per_byte(frame: Frame, column: str, scheme: str) -> float:
    short, long = (value(frame, column, scheme=scheme, message_bytes=length) for length in _MT06_LENGTHS)
    return (long - short) / (_MT06_LENGTHS[1] - _MT06_LENGTHS[0])


def _mt06(results: Results, document: Document) -> None:
    costs, device, host = _costs(results), results.device(), results.of("host", message_bytes=_LONG, ad_bytes=0)
    one_call, counted, timed = 16 * _per_byte(costs, "work_gates", _CMAC), [], []
    key_schedule = value(costs, "setup_gates", scheme=_CMAC, message_bytes=_MT06_LENGTHS[1]) - one_call
    for scheme, (rounds, calls, per_byte, setup) in _MT06.items():
        ours = _AES_ROUNDS * ratio(16 * _per_byte(costs, "work_gates", scheme), one_call)
        our_calls = (
            value(costs, "setup_gates", scheme=scheme, message_bytes=_MT06_LENGTHS[1]) - key_schedule
        ) / one_call
        if not math.isnan(ours):
            counted.append(
                [scheme, rounds, ours, times(_AES_ROUNDS / rounds), times(_AES_ROUNDS / ours), calls, our_calls]
            )
        cycles = _per_byte(device, "cycles", scheme)
        native = ratio(*(value(host, "seconds_call", scheme=name) for name in (OPENSSL_CMAC, scheme)))
        if not (math.isnan(cycles) and math.isnan(native)):
            gains = _MT06[_CMAC][2] / per_byte, ratio(_per_byte(device, "cycles", _CMAC), cycles), native
            timed.append(
                [scheme, per_byte, cycles, setup, value(device, "setup_cycles", scheme=scheme), *map(times, gains)]
            )
    between = f"between messages of {listed(_MT06_LENGTHS)} bytes"
    if counted:
        document.heading("MT06 Table 1: AES rounds per block", 3)
        document.text(f"Ours is the difference in ANDs {between}, in units of an AES round.")
        document.table(["MAC", "Rounds: paper", "ours", "Gain: paper", "ours", "Set-up calls: paper", "ours"], counted)
    if timed:
        document.heading("MT06 Table 2: speed on long messages", 3)
        document.text(
            f"Our cycles per byte are the difference {between} on the modelled Cortex-M4. The last column is AES-NI at "
            "64 KiB against OpenSSL's CMAC."
        )
        header = ["MAC", "Cycles/B: paper", "M4", "Set-up cycles: paper", "M4", "Gain: paper", "M4", "AES-NI"]
        document.table(header, timed)


def section(results: Results, document: Document) -> None:
    document.heading("The MAC papers' tables")
    for part in (_sonikku, _zmac, _mt06):
        part(results, document)
