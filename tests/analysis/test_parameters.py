"""The owner's secret parameters."""

import json

import pytest

import transcipher as tc
from tests.analysis.support import DEVICE_SCHEME, analysis_of, encrypt, forged, rows_of
from tests.support import transcipher

KEYS = tc.Keys.generate(DEVICE_SCHEME, ["a"], "owner")
SECRETS = [{"name": "price", "type": "u16", "scale": 0.01}, {"name": "w", "type": "i8", "count": 2}]
ANALYSIS = analysis_of({"x": "u8"}, ["sum(x * price + w[1])"], parameters=SECRETS, min_devices=1)
RECORDS, VALUES = encrypt(rows_of([10, 20]), ANALYSIS, KEYS.file), {"price": 0.31, "w": [5, -2]}


def test_one_command_encrypts_them_and_analyze_uses_them(tmp_path):
    KEYS.save(tmp_path / "keys")
    KEYS.share(3).save(tmp_path / "shares")
    tc.write_records(RECORDS, tmp_path / "records")
    (tmp_path / "analysis").write_bytes(ANALYSIS.canonical())
    arguments = "parameters", "-", "--keys=keys", "--analysis=analysis"
    (tmp_path / "secret").write_text(transcipher(*arguments, cwd=tmp_path, stdin="price: 0.31\nw: [5, -2]\n").stdout)
    arguments = "analyze", "records", "--shares=shares", "--analysis=analysis", "--for=owner", "--parameters=secret"
    sealed = transcipher(*arguments, cwd=tmp_path).stdout
    assert tc.Sealed(sealed.encode()).open(KEYS).to_dict() == {"sum(x * price + w[1])": 5.3}
    with pytest.raises(tc.InvalidTag):
        tc.Sealed(json.dumps(json.loads(sealed) | {"parameters": "00"}).encode()).open(KEYS)


def test_the_parties_take_only_the_owners_parameters_for_these_fields(tmp_path):
    good, others = tc.encrypt_parameters(VALUES, KEYS, ANALYSIS), [SECRETS[0] | {"scale": 0.001}, SECRETS[1]]
    (tmp_path / "clear").write_text('{"price": 0.31, "w": [5, -2]}')
    with tc.Parties(KEYS.share(3)) as parties:
        for given, reason in [
            (None, "encrypt them with `transcipher parameters`"),
            (tmp_path / "clear", "is not what `transcipher parameters` writes$"),
            (RECORDS[0], "not the owner's"),
            (tc.encrypt_parameters(VALUES, KEYS, analysis_of({"x": "u8"}, ["count"], parameters=others)), "for other"),
            (forged(good), "were altered"),
        ]:
            with pytest.raises(tc.UserError, match=reason):
                parties.analyze(RECORDS, ANALYSIS, "owner", parameters=given)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"price": 0.31}, r"w\[0\] is missing"),
        (VALUES | {"prize": 1}, "did you mean price"),
        (VALUES | {"price": 0.315}, "not a multiple"),
        (VALUES | {"w": [1]}, "a list of 2"),
    ],
)
def test_a_wrong_value_is_named(values, reason):
    with pytest.raises(tc.UserError, match=reason):
        tc.encrypt_parameters(values, KEYS, ANALYSIS)


@pytest.mark.parametrize(
    ("field", "kept", "changed"),
    [
        ({"type": "f32"}, 3, 0.32),
        ({"type": "f32", "scale": 0.01}, 0.32, 1e7 + 0.01),
        ({"type": "u8", "clamp": [0, 1]}, 1, 9),
    ],
)
def test_a_value_that_the_parties_would_round_or_clamp_is_refused(field, kept, changed):
    analysis = analysis_of({"x": "u8"}, ["count"], parameters=[{"name": "p"} | field])
    assert tc.encrypt_parameters({"p": kept}, KEYS, analysis).device == "owner"
    with pytest.raises(tc.UserError, match="would change"):
        tc.encrypt_parameters({"p": changed}, KEYS, analysis)
