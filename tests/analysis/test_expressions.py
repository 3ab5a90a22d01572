"""What an analysis file may say, and what it is told when it may not."""

import pytest

import transcipher as tc
from harness.formats.analysis import Analysis

LAYOUT = [{"name": "watts", "type": "u16"}, {"name": "wave", "type": "i64", "count": 200}]


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        (
            {"where": "watts > 0 and tmp"},
            r"where: .* character 15: unknown name 'tmp'; there are watts, wave\[0..199\], hour",
        ),
        ({"derive": {"a": "b", "b": "1"}}, r"derive.a: 'b': at character 1: unknown name"),
        ({"derive": {"größe": "1", "b": "größe + wats"}}, r"character 9: .*did you mean watts"),
        ({"derive": {"watts": "1"}}, "name is taken"),
        ({"derive": {"a b": "1"}}, "letters, digits"),
        ({"derive": {"1": "watts"}}, "read as a number"),
        ({"where": "1if watts else 0"}, "invalid decimal literal"),
        ({"outputs": ["sum(watts) + sum(watts)"]}, "cannot be combined"),
        ({"outputs": ["sum(watts)/count"]}, "cannot be combined"),
        ({"group_by": [{"window": "1h"}, {"window": "1d"}]}, "only one window"),
        ({"min_devices": True}, "min_devices: write a number"),
        ({"derive": "cost:\xa0watts"}, "no-break space"),
        ({"timezone": "localtime"}, "unknown time zone"),
        ({"layout": [{"name": "x", "type": "f32", "count": 4096}]}, "layout: .*operations"),
        ({"where": "watts = 5"}, "character 7: invalid syntax"),
        ({"where": "watts >"}, "invalid syntax"),
        ({"where": ""}, "invalid syntax"),
        ({"where": "watts # high"}, "comment"),
        ({"where": "1 / watts"}, "character 5: a divisor must be a constant"),
        ({"where": "watts / (1 - 1)"}, "other than zero"),
        ({"where": "watts ** 2"}, "is not allowed"),
        ({"where": "__import__('os').getcwd()"}, "is not allowed"),
        ({"where": "watts > 'a'"}, "character 9: .* is not allowed"),
        ({"where": "watts > mean(watts)"}, "is not allowed"),
        ({"where": "watts == max(watts)"}, "several values of one record"),
        ({"where": "wave > 0"}, r"wave\[0\] to wave\[199\]"),
        ({"where": "wave[200]"}, "is an array"),
        ({"where": "wave[watts]"}, "is an array"),
        ({"where": "watts[0]"}, "not an array"),
        ({"where": "watts < 1e999"}, "40 digits"),
        ({"where": "-" * 40 + "watts"}, "32 deep"),
        ({"where": "-" * 4000 + "watts"}, "32 deep"),
        ({"where": "(" * 1000 + "watts" + ")" * 1000}, "32 deep"),
        ({"where": "watts + " * 1000 + "1"}, "4096 characters"),
        ({"where": "wave[0] * wave[1] * wave[2] * wave[3] * watts"}, "256 bits"),
        ({"derive": {"a0": "watts"} | {f"a{n + 1}": f"a{n} * a{n}" for n in range(99)}}, "derive.a4: .* 256 bits"),
        (
            {"derive": {f"a{k}": " + ".join(f"wave[{n}] * wave[{k}]" for n in range(99)) for k in range(9)}},
            "operations",
        ),
        ({"outputs": ["percentile(watts, 101)"]}, "between 0 and 100"),
        ({"outputs": [f"percentile(watts, {n})" for n in range(17)]}, "more than 16"),
        ({"outputs": ["regression(watts)"]}, r"regression\(Y, X\)"),
        ({"timezone": "Berlin"}, "unknown time zone"),
        ({"group_by": "hour_of_the_day"}, "did you mean hour_of_day"),
        ({"message_bytes": 64}, "but the message has 64"),
        ({"parameters": [{"name": "watts", "type": "u8"}]}, "also a field"),
        ({"layout": [LAYOUT[0], {"name": "x", "type": "u8", "offset": 1}]}, "watts and x overlap at byte 1"),
        ({"layout": [LAYOUT[0] | {"clamp": [5, 1]}]}, "lowest, highest"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named_with_its_place(more, reason):
    with pytest.raises(tc.UserError, match=reason):
        tc.Analysis(**{"layout": LAYOUT, "outputs": ["count"]} | more)


def test_a_long_sum_is_not_deep():
    spelt = tc.Analysis(layout=LAYOUT, outputs=[f"sum({' + '.join(f'wave[{n}]' for n in range(200))})"])
    assert spelt.quantities == tc.Analysis(layout=LAYOUT, outputs=["sum(sum(wave))"]).quantities


@pytest.mark.parametrize("name", ["1st", "in", "hour", "µA", "None"])
def test_a_field_needs_no_name_that_python_would_take(name):
    analysis = tc.Analysis(layout=[{"name": name, "type": "u16"}], outputs=[f"max({name})"])
    assert (analysis.quantities[0].term.highest, analysis.needs_time) == (65535, False)


def test_the_order_of_derived_values_survives_the_canonical_form():
    analysis = tc.Analysis(layout=LAYOUT, derive={"z": "watts", "a": "z + 1"}, outputs=["sum(a)"])
    assert Analysis.model_validate_json(analysis.canonical()).quantities == analysis.quantities


@pytest.mark.parametrize(
    ("more", "warning"),
    [
        ({}, "no `min_devices`"),
        ({"group_by": "device", "min_devices": 2}, "withholds every group"),
        ({"group_by": "device"}, None),
        ({"min_devices": 1}, None),
        ({"min_devices": 1, "outputs": ["percentile(watts, 0.95)"]}, "from 0 to 100"),
    ],
)
def test_what_is_probably_not_meant_is_warned_of(more, warning):
    found = tc.Analysis(**{"layout": LAYOUT, "outputs": ["count"]} | more).warnings
    assert [warning in each for each in found] == [True] * bool(warning)
