"""Analyses on shares, in one run and in several, against exact arithmetic on the plaintext."""

import random

import pytest

import transcipher as tc
from harness.formats.analysis import Analysis
from mpc_programs.analysis.evaluation import Values
from mpc_programs.analysis.terms import Source
from mpc_programs.circuit import Strings
from tests.analysis import drawing, exact
from tests.analysis.support import DEVICE_SCHEME, METERS, runs_of, took_several_runs
from tests.support import on

KEYS = tc.Keys.generate(DEVICE_SCHEME, METERS, "owner")
FIXED = {
    "layout": [{"name": "watts", "type": "u8", "order": "big", "clamp": [0, 200]}, {"name": "temp", "type": "i8"}],
    "parameters": [{"name": "p", "type": "i16", "scale": 0.01}],
    "derive": {"cost": "watts * (0.32 if 7 <= hour < 23 else 0.18)"},
    "where": "temp < 100 or watts > p",
    "outputs": ["count", "sum(cost)", "increase(watts)", "regression(watts, temp)"],
    "group_by": [{"window": "1y"}],
    "timezone": "Europe/Berlin",
    "min_devices": 3,
    "max_per_device": 4,
}
ORDERED = {
    "layout": [{"name": "x", "type": "f32", "scale": 0.1, "clamp": [-100, 100]}],
    "outputs": ["median(x)", "percentile(x, 90)", "stddev(x)"],
    "group_by": ["device"],
    "min_devices": 1,
}


@pytest.fixture(scope="module")
def parties():
    with tc.Parties(KEYS.share(3)) as started:
        yield started


def compare(parties, spec, rng, count, per_run=None, excess=1):
    analysis = tc.Analysis(**spec)
    records, readings = drawing.random_records(rng, analysis, KEYS.file, METERS, count)
    values = {"p": rng.randint(-32768, 32767) / 100}
    parameters = tc.encrypt_parameters(values, KEYS, analysis) if analysis.parameters else None
    with runs_of(per_run, analysis, excess):
        sealed = parties.analyze(records, analysis, "owner", parameters=parameters)
    assert took_several_runs(sealed) == bool(per_run)
    wanted = exact.expected(spec, readings, analysis.secrets.pack(values))
    assert sealed.open(KEYS).groups == wanted, spec
    assert sum(outcome.valid and not outcome.repeated for outcome in sealed.outcomes) == len(readings)
    return wanted


@pytest.mark.parametrize("seed", range(5))
def test_random_analyses(parties, seed):
    rng = random.Random(seed)
    spec = drawing.random_spec(rng)
    ordered = any("median" in text or "percentile" in text for text in spec["outputs"])
    compare(parties, spec, rng, 60, None if ordered or seed % 2 else 25)


def test_groups_with_percentiles_go_whole_into_runs(parties):
    assert compare(parties, ORDERED, random.Random(2), 16, 4, excess=2)


@pytest.mark.parametrize("protocol", [on("replicated-ring"), on("mascot")])
def test_a_fixed_set(protocol):
    with tc.Parties(KEYS.share(2 if protocol == "mascot" else 3), protocol) as started:
        assert compare(started, FIXED, random.Random(1), 24, 12)
        assert compare(started, ORDERED, random.Random(2), 16)


@pytest.mark.parametrize("seed", range(60))
def test_random_expressions_in_the_clear(seed):
    rng = random.Random(seed)
    spec = {"layout": drawing.random_spec(rng)["layout"], "message_bytes": 21}
    text = drawing.expression(rng, ["x", "y", "wave[0]", "(x * wave[1])"], 3)
    text = text.replace("hour", "5").replace("weekday", "wave[2]")
    analysis = Analysis.model_validate(spec | {"outputs": [f"sum({text})"]})
    (output,), messages = analysis.parsed.values(), [drawing.message(rng, analysis) for _ in range(100)]
    term, values = output.quantities[0].term, Values({Source.MESSAGE: Strings(messages).head(21)})
    found = zip(messages, values[term].fit(264).to_bytes(), values[analysis.plan.where].fit(8).to_bytes(), strict=True)
    for message, data, usable in found:
        names, stored = exact.unpacked(spec["layout"], message), int.from_bytes(bytes(data), "little")
        assert bool(usable[0]) == (names is not None)
        if names:
            stored -= (term.signed and stored >> term.bits - 1) << term.bits
            assert stored * output.steps[0] == exact.evaluate(text, names), text
            assert term.lowest <= stored <= term.highest
