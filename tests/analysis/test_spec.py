from decimal import Decimal
from pathlib import Path

import pytest

from harness.formats.analysis import Analysis, load_layout
from harness.formats.config import load_config
from harness.support.errors import UserError
from mpc_programs.pipeline.records import Record
from tests.analysis.support import LAYOUT, analysis_of

HEAD = "layout: [{name: watts, type: u16}]\n"


def load(tmp_path, text):
    (tmp_path / "analysis.yaml").write_text(text)
    return load_config(tmp_path / "analysis.yaml", Analysis)


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("configs/analyses/*")), ids=lambda p: p.name)
def test_the_canonical_form_gives_the_analysis_back(path):
    analysis = load_config(path, Analysis)
    assert Analysis.model_validate_json(analysis.canonical()) == analysis


def test_the_canonical_form_does_not_depend_on_spelling():
    first = analysis_of({"x": ("u8", 0.1)}, ["count"], group_by=["device", {"window": "1h"}])
    second = analysis_of({"x": ("u8", "1.00e-1")}, ["count"], group_by={"window": 3600, "device": True})
    assert first.canonical() == second.canonical() != analysis_of({"x": ("u8", 0.1)}, ["count"]).canonical()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (HEAD + "outputs: [sum(wats)]", "did you mean watts"),
        (HEAD + "outputs: [mode(watts)]", "unknown function"),
        (HEAD + "outputs: [count(watts)]", "write it as count"),
        (HEAD + "outputs: [sum]", r"write it as sum\(FIELD\)"),
        (HEAD + "outputs: [count_above(watts, 5)]", "in quotes"),
        (HEAD + "outputs: ['count_above(watts, 1e999999999)']", "more than 40 digits"),
        (HEAD + "outputs: ['count_above(watts, nan)']", "not a number"),
        (HEAD + "outputs: ['histogram(watts, 5)']", "write it as histogram"),
        (HEAD + "outputs: ['histogram(watts, 5, 5)']", "must rise"),
        (HEAD + f"outputs: ['histogram(watts, {list(range(2000))})']", "more than 1024"),
        (HEAD + "outputs: []", "outputs"),
        (HEAD + "outputs: [count]\ngroup_by: hour", "write `device`"),
        (HEAD + "outputs: [count]\ngroup_by: {window: 1q}", "such as 30s"),
        (HEAD + "outputs: [count]\ngroup_by: {window: 0}", "greater than 0"),
        (HEAD + "outputs: [count]\nmin_group: 3", "did you mean min_group_size"),
        (HEAD + "outputs: [count]\nmin_group_size: 0", "min_group_size"),
        ("layout: [{name: x, type: f16}]\noutputs: [count]", "choose 'u8'"),
        ("layout: [{name: x, type: u8, scale: 0}]\noutputs: [count]", "scale"),
        ("layout: [{name: a b, type: u8}]\noutputs: [count]", "letters, digits"),
        ("layout: [{name: x, type: u8}, {name: X, type: u8}]\noutputs: [count]", "two fields"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(tmp_path, text, reason):
    with pytest.raises(UserError, match=reason):
        load(tmp_path, text)


def test_a_layout_may_stand_alone(tmp_path):
    (tmp_path / "layout.yaml").write_text(HEAD)
    assert load_layout(tmp_path / "layout.yaml").message_bytes == 2


def test_values_are_packed_little_endian():
    assert analysis_of(LAYOUT, ["count"]).pack({"watts": 513, "temp": -0.3}) == bytes.fromhex("0102fdff")


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"watts": 65536, "temp": 0}, "0 to 65535"),
        ({"watts": -1, "temp": 0}, "outside"),
        ({"watts": 1, "temp": Decimal("3276.8")}, "-3276.8 to 3276.7"),
        ({"watts": 1, "temp": 0.25}, "not a multiple"),
        ({"watts": float("inf"), "temp": 0}, "not a number"),
        ({"watts": 1}, "temp is missing"),
    ],
)
def test_a_value_is_never_wrapped_or_rounded(values, reason):
    with pytest.raises(ValueError, match=reason):
        analysis_of(LAYOUT, ["count"]).pack(values)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"payload": bytes(5)}, "5 bytes, but the layout has 4"),
        ({"ad": bytes(3)}, "need a time"),
        ({"nonce": b""}, "needs 12 bytes"),
        ({"scheme": "cmac-aes-128"}, "is a MAC"),
    ],
)
def test_records_that_cannot_take_part(change, reason):
    analysis = analysis_of(LAYOUT, ["count"], group_by={"window": "1d"})
    record = Record("a", "zae-skinny-64-192", bytes(12), bytes(4), bytes(4), bytes(16))
    analysis.check(record)
    with pytest.raises(ValueError, match=reason):
        analysis.check(record._replace(**change))
