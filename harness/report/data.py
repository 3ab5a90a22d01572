"""The results of one directory and its subdirectories as one frame, and the published figures in the same columns."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.bench.points import PLUGIN_FACTS
from harness.bench.published import EEVEE_DEVICE, EEVEE_MPC
from harness.bench.store import MANIFEST, RESULTS, from_cell, read_cells, read_manifest
from harness.support.errors import UserError
from mpc_programs import plugins
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES

Frame: TypeAlias = pd.DataFrame
Record: TypeAlias = dict[Any, Any]

_TEXTS = (
    "config point sweep measure scheme protocol threat_model representation optimize network emulator cache profile "
    "encrypt_only compiler backend primitive status error commit plugin kind insecure task side peer "
    "maestro_protocol flags kernel"
)
_TIMES = "seconds_online seconds_offline seconds_total seconds_latency seconds_compile seconds_call"
_NUMBERS = (
    "message_bytes ad_bytes batch devices parties lengths repetitions hosts set_rtt_ms set_jitter_ms set_mbit_per_s "
    "rtt_ms mbit_per_s and_gates setup_gates depth triples rounds_online rounds_offline rounds_total bytes_keys "
    "bytes_online bytes_offline bytes_total bytes_online_busiest peak_memory records_per_second compilations cycles "
    "setup_cycles flash_bytes ram_bytes stack_bytes paper_and_gates paper_depth security_bits blocks blocks_per_second"
)


def _matching(frame: Frame, wanted: dict[str, object]) -> NDArray[np.bool_]:
    chosen = np.ones(len(frame), np.bool_)
    for column, value in wanted.items():
        chosen &= frame[column].isin(value if isinstance(value, list) else [value]).to_numpy()
    return chosen


def where(frame: Frame, **wanted: object) -> Frame:
    """The rows that have these values; a list stands for any of its items."""
    return frame[_matching(frame, wanted)]


def records(frame: Frame) -> list[Record]:
    return frame.to_dict("records")


def value(frame: Frame, column: str, **wanted: object) -> float:
    """From the last matching row, and NaN without one. NaN carries through arithmetic, and prints as a dash."""
    found = frame[column].to_numpy()[_matching(frame, wanted)]
    return float(found[-1]) if len(found) else math.nan


def ratio(above: float, below: float) -> float:
    return above / below if below else math.nan


def largest(frame: Frame, *keys: str) -> Frame:
    """For each combination of the keys, the row with the largest batch."""
    return frame.sort_values("batch", kind="stable").drop_duplicates(list(keys), keep="last").sort_index()


@dataclass(frozen=True)
class Results:
    everything: Frame
    manifests: dict[str, dict[str, Any]]  # by the directory's relative path

    def of(self, measure: str, **wanted: object) -> Frame:
        return where(self.everything, measure=measure, status="ok", **wanted)

    def device(self, profile: str = "fast") -> Frame:
        """Without associated data, in the image that can also decrypt."""
        rows = self.of("device", profile=profile, ad_bytes=0, encrypt_only="False")
        return rows.drop_duplicates(["scheme", "message_bytes"], keep="last")


def built_in() -> dict[str, Scheme]:
    """A report takes what it says of a plug-in from the results, so it is the same whichever are installed."""
    return {name: scheme for name, scheme in SCHEMES.items() if name not in plugins.ORIGINS}


def _facts(name: str) -> dict[str, str]:
    """The columns that `bench` writes for a plug-in's scheme alone."""
    scheme = built_in().get(name)
    return {key: str(getattr(scheme, key)) for key in PLUGIN_FACTS} if scheme else {}


def _with_rates(frame: Frame) -> Frame:
    """Per record, in the units of the Eevee paper."""
    batch = frame["batch"]
    return frame.assign(
        online_ms=1e3 * frame["seconds_online"] / batch,
        offline_ms=1e3 * frame["seconds_offline"] / batch,
        total_ms=1e3 * frame["seconds_total"] / batch,
        online_kb=1e-3 * frame["bytes_online"] / batch,
        offline_mb=1e-6 * frame["bytes_offline"] / batch,
        total_kb=1e-3 * frame["bytes_total"] / batch,
        cycles_with_setup=frame["cycles"] + frame["setup_cycles"],
    )


def load(directory: Path) -> Results:
    if not directory.is_dir():
        raise UserError(f"{directory} is not a directory; pass the --out of `transcipher bench`")
    rows, manifests = [], {}
    for path in [*directory.glob(RESULTS), *sorted(directory.glob(f"*/{RESULTS}"))]:
        place = path.parent.relative_to(directory).as_posix()
        if not (path.parent / MANIFEST).is_file():
            raise UserError(f"{path} has no {MANIFEST} beside it; restore it, or measure again")
        manifests[place] = read_manifest(path.parent / MANIFEST)
        rows += [{name: from_cell(cell) for name, cell in row.items()} | {"config": place} for row in read_cells(path)]
    if not rows:
        raise UserError(f"{directory} holds no {RESULTS}; make one with `transcipher bench CONFIG --out {directory}`")
    facts = {name: _facts(name) for name in {row.get("scheme", "") for row in rows}}
    rows = [row if row.get("plugin") else row | facts[row.get("scheme", "")] for row in rows]
    table: dict[str, list[Any]] = {name: [row.get(name, "") for row in rows] for name in _TEXTS.split()}
    for name in [*_NUMBERS.split(), *(time + end for time in _TIMES.split() for end in ("", "_min", "_max"))]:
        try:
            table[name] = [float(row.get(name) or math.nan) for row in rows]
        except ValueError:
            raise UserError(f"{directory}: the column {name} of a {RESULTS} holds text in place of a number") from None
    frame = _with_rates(pd.DataFrame(table)).astype(dict.fromkeys(_TEXTS.split(), object))
    return Results(frame.copy(), manifests)  # the copy has a type's columns in one array, and is quicker to filter


@cache
def paper_mpc() -> Frame:
    return pd.read_csv(EEVEE_MPC).rename(columns={"rtt_ms": "set_rtt_ms"})


@cache
def paper_device() -> Frame:
    return pd.read_csv(EEVEE_DEVICE).rename(columns={"cycles": "cycles_with_setup"})


def like_the_paper(results: Results) -> dict[str, Frame]:
    """The paper's MASCOT runs and ours, by source. A round trip under 1 ms counts as 0, as it does there.

    The configuration with the most runs comes last. It thus wins where another repeats a point, perhaps on another
    machine, and both sides of a ratio are its own.
    """
    ours = results.of("mpc", protocol="mascot", optimize="gates", ad_bytes=0)
    ours = ours.assign(set_rtt_ms=ours["set_rtt_ms"].where(ours["set_rtt_ms"] >= 1, 0))
    ours = ours[(ours["set_rtt_ms"] > 0) | (ours["rtt_ms"] < 5) | ours["hosts"].isna()]
    ours = ours.sort_values("config", key=lambda names: names.map(names.value_counts()), kind="stable")
    return {"paper": paper_mpc(), **{name: where(ours, representation=name) for name in ("cells", "bits")}}
