"""Batches with known plaintexts, and what pandas makes of them."""

import math
import random
from contextlib import contextmanager
from fractions import Fraction

import pandas as pd
import pytest

from harness.engines.protocols import Protocol
from harness.formats.analysis import Analysis
from harness.formats.keys import Holder, KeyFile
from harness.formats.lines import OVERHEAD_BYTES
from harness.workflows.computation import Computation
from harness.workflows.sealing import Order, SealingNonce
from harness.workflows.spool import Spool
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

DEVICE_SCHEME, OWNER_SCHEME = "jolteon-forkskinny-64-192", "umbreon-forkskinny-128-256"
MIDNIGHT = 1_767_225_600


def analysis_of(layout, outputs, **more):
    """The layout is given as {name: type} or {name: (type, scale)}."""
    specs = {name: (spec, 1) if isinstance(spec, str) else spec for name, spec in layout.items()}
    fields = [{"name": name, "type": kind, "scale": scale} for name, (kind, scale) in specs.items()]
    return Analysis.model_validate({"layout": fields, "outputs": outputs, **more})


def every_output(field, threshold, edges):
    simple = [f"{function}({field})" for function in ("sum", "mean", "variance", "min", "max")]
    return [*simple, f"count_above({field}, {threshold})", f"histogram({field}, {', '.join(map(str, edges))})"]


METERS = ["a", "b", "c", "Küche"]
LAYOUT = {"watts": "u16", "temp": ("i16", "0.1")}
OUTPUTS = [
    "count",
    *every_output("watts", 30000, [0, 1, 20000, 65535, 70000]),
    *every_output("temp", -12.35, [-5000, -3276.8, -0.05, 1000.1, 3276.7]),
]


def rows_of(values, device="a"):
    return [{"device": device, "time": MIDNIGHT, "x": value} for value in values]


def make_keys(devices, owners=None, seed=0):
    """For schemes by device, and by owner."""
    keys, draw = KeyFile(), random.Random(seed).randbytes
    for role, schemes in (("device", devices), ("owner", owners or {"owner": OWNER_SCHEME})):
        for name, scheme in schemes.items():
            keys.add(Holder(name, scheme, role), draw(SCHEMES[scheme].key_bytes - 1) + b"\0")
    return keys


def random_rows(analysis, devices, count, seed=0, seconds=4 * 3600):
    """Rows of device, time and values. A third of the values are at an end of their range."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        row = {"device": rng.choice(devices), "time": MIDNIGHT + rng.randrange(seconds)}
        for field in analysis.layout:
            ends = field.lowest, field.highest
            row[field.name] = field.scale * (rng.choice(ends) if rng.random() < 1 / 3 else rng.randint(*ends))
        rows.append(row)
    return rows


def encrypt(rows, analysis, keys):
    messages = []
    for number, row in enumerate(rows):
        scheme = SCHEMES[keys.holders[row["device"]].scheme]
        nonce = row.get("nonce", number).to_bytes(scheme.nonce_bytes, "big")
        messages.append(Record(row["device"], scheme.name, nonce, row["time"].to_bytes(4, "big"), analysis.pack(row)))
    return clear.protect(messages, keys.keys)


def forged(record):
    return record._replace(tag=bytes([record.tag[0] ^ 1]) + record.tag[1:])


@contextmanager
def runs_of(records, analysis, excess=1):
    """In this context a run takes about so many records, or as many as usual."""
    with pytest.MonkeyPatch.context() as patch:
        if records:
            patch.setattr(Protocol, "chunk_for", lambda *_: records * (OVERHEAD_BYTES + 4 + analysis.message_bytes))
            patch.setattr("harness.workflows.analysis.CHUNKS_IN_A_RUN", excess)
        yield


def took_several_runs(sealed):
    return isinstance(sealed._outcomes, Spool)


def order_of(analysis, owner, counter=0, salt=b""):
    return Order(analysis, owner, SealingNonce(counter, salt))


def compute(running, records, analysis, owner="owner", counter=0):
    computation = Computation(
        records, order_of(analysis, running.sharing.holders[owner], counter), running.protocol.target()
    )
    job = running.prepare(computation.program, computation.inputs, computation.context)
    return computation.finish(running.run(job)[0].outputs)


def _by_pandas(frame, text):
    function, _, arguments = text.removesuffix(")").partition("(")
    if function == "count":
        return len(frame)
    name, *bounds = arguments.split(", ")
    values, bounds = frame[name].astype(float), [float(Fraction(bound)) for bound in bounds]
    if function == "count_above":
        return int((values > bounds[0]).sum())
    if function == "histogram":
        return pd.cut(values, bounds, right=False).value_counts(sort=False).tolist()
    value = values.agg("var" if function == "variance" else function)
    return None if math.isnan(value) else pytest.approx(value, rel=1e-12, abs=1e-9)


def by_pandas(rows, analysis):
    """What `open_sealed` should give for the rows that count."""
    frame, grouping = pd.DataFrame(rows), analysis.group_by
    labels = [frame["device"]] if grouping.device else []
    if grouping.window:
        starts = pd.to_datetime(frame["time"], unit="s").dt.floor(f"{grouping.window}s")
        labels.append(starts.dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
    groups = {" ".join(key): group for key, group in frame.groupby(labels)} if labels else {"": frame}
    results = {
        label: {text: _by_pandas(group, text) for text in analysis.outputs}
        for label, group in groups.items()
        if len(group) >= analysis.min_group_size
    }
    return results if labels else results.get("", dict.fromkeys(analysis.outputs))
