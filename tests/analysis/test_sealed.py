import hashlib
import json
import random
import re
import shutil
import xml.etree.ElementTree as ElementTree
from dataclasses import replace

import pytest

from harness.formats.chart import render_chart
from harness.formats.sealed import Tampered, header_of, open_sealed
from harness.support.errors import UserError
from harness.workflows.computation import Computation
from harness.workflows.sealing import batch_identifier, reserve_nonce
from mpc_programs.circuit import Target
from tests.analysis.support import (
    DEVICE_SCHEME,
    LAYOUT,
    METERS,
    analysis_of,
    by_pandas,
    compute,
    encrypt,
    make_keys,
    order_of,
    random_rows,
)
from tests.support import cluster, parse_lines, transcipher

SHORT_NONCES = "umbreon-forkskinny-64-192"
KEYS = make_keys(dict.fromkeys(METERS, DEVICE_SCHEME), {"owner": SHORT_NONCES})
ANALYSIS = analysis_of(LAYOUT, ["count", "sum(watts)", "min(temp)", "max(temp)"], group_by="device")
ROWS = random_rows(ANALYSIS, METERS, 20)
RECORDS = encrypt(ROWS, ANALYSIS, KEYS)
PART = 2 * (16 + 8)  # hexadecimal digits


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("shares"), KEYS) as running:
        return compute(running, RECORDS, ANALYSIS).sealed


def test_it_is_one_line_that_names_its_batch(sealed):
    assert sealed.count(b"\n") == 1
    assert header_of(sealed).batch == batch_identifier(RECORDS) != batch_identifier(RECORDS[::-1])


@pytest.mark.parametrize("other", [RECORDS[0], RECORDS[0]._replace(device="Zähler", ad=b"", payload=bytes(99))])
def test_the_name_of_a_batch_hashes_each_records_lengths_and_fields(other):
    records, digest = [*RECORDS * 500, other], hashlib.sha256(b"transcipher batch")
    for device, scheme, *data, _ in records:
        fields = device.encode(), scheme.encode(), *data
        digest.update(b"".join([*(len(field).to_bytes(4) for field in fields), *fields]))
    assert batch_identifier(records) == digest.hexdigest()


def test_it_survives_being_saved_again(sealed):
    indented = json.dumps(json.loads(sealed) | {"note": "unknown fields are ignored"}, indent=2, sort_keys=True)
    assert open_sealed(indented.encode("utf-16"), KEYS) == by_pandas(ROWS, ANALYSIS)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ciphertext", lambda text: text[:-PART]),
        ("ciphertext", lambda text: text + text[-PART:]),
        ("ciphertext", lambda text: text[PART : 2 * PART] + text[:PART] + text[2 * PART :]),
        ("ciphertext", lambda text: text[:-1] + "01"[text[-1] == "0"]),
        ("ciphertext", lambda text: ""),
        ("groups", lambda groups: groups[::-1]),
        ("groups", lambda groups: groups[:-1]),
        ("levels", lambda levels: levels + 1),
        ("batch", lambda text: text[::-1]),
        ("nonce", lambda text: "ff" + text[2:]),
        ("nonce", lambda text: text[2:]),
        ("scheme", lambda text: "aes-128-gcm-siv"),
        ("analysis", lambda analysis: analysis | {"min_group_size": 2}),
        ("analysis", lambda analysis: analysis | {"outputs": analysis["outputs"][::-1]}),
    ],
)
def test_every_change_is_detected(sealed, name, change):
    fields = json.loads(sealed)
    with pytest.raises(Tampered):
        open_sealed(json.dumps(fields | {name: change(fields[name])}).encode(), KEYS)


def test_only_the_owners_key_opens_it(sealed):
    with pytest.raises(Tampered):
        open_sealed(sealed, make_keys({}, {"owner": SHORT_NONCES}, seed=1))
    with pytest.raises(UserError, match="no such owner"):
        open_sealed(sealed, make_keys({"owner": SHORT_NONCES}, {"other": SHORT_NONCES}))


def test_fuzzed_input_gives_the_true_result_or_a_user_error(sealed):
    rng, expected, fields = random.Random(9), by_pandas(ROWS, ANALYSIS), json.loads(sealed)
    odd = [None, True, -1, 1.0, 10**400, float("nan"), "", "zz", "\ud800", [], [[]], [None], {}, {"a": {}}]
    inputs = [json.dumps(fields | {name: value}).encode() for name in fields for value in odd]
    inputs += [b"", b"[" * 100_000, b"\xff\xfe\x00", b"1" * 5000, sealed * 2]
    inputs += [sealed.replace(b'"groups": [', b'"groups": [' + b"[" * n + b"]" * n + b",") for n in (400, 900, 5000)]
    for _ in range(300):
        start = rng.randrange(len(sealed))
        insert = rng.choice([b"", rng.randbytes(1), rng.randbytes(4), bytes([rng.choice(sealed)])])
        inputs.append(sealed[:start] + insert + sealed[start + rng.choice([0, 1, 1, 8, 1000]) :])
    refused = 0
    for data in inputs:
        try:
            assert open_sealed(data, KEYS) == expected
        except UserError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > 0.9 * len(inputs)


def test_equal_arguments_give_one_computation_and_counters_give_distinct_nonces():
    def build(counter, salt=b""):
        return Computation(RECORDS[:1], order_of(ANALYSIS, KEYS.holders["owner"], counter, salt), Target())

    first, again, last, salted = build(0), build(0), build(2**32 - 1), build(0, b"copy")
    assert (first.context, first.program.digest, first.inputs.digest()) == (
        again.context,
        again.program.digest,
        again.inputs.digest(),
    )
    assert len({first.context, last.context, salted.context}) == 3
    assert salted.header.nonce != first.header.nonce
    nonces = [nonce for header in (first.header, last.header) for nonce in header.nonces(range(header.most_parts))]
    assert len(set(nonces)) == len(nonces) == 2**17
    with pytest.raises(ValueError, match="below 2"):
        build(2**32)
    with pytest.raises(UserError, match="not an owner"):
        order_of(ANALYSIS, replace(KEYS.holders["owner"], role="device"))


def test_a_copy_of_the_share_directory_does_not_repeat_a_nonce(tmp_path):
    (original := tmp_path / "shares").mkdir()
    first = reserve_nonce(original)
    second, copied = reserve_nonce(shutil.copytree(original, tmp_path / "copy")), reserve_nonce(original)
    assert first.counter < min(second.counter, copied.counter) < 2**32
    assert second.salt != copied.salt


def test_a_programs_vectors_are_charted_with_or_without_groups():
    for result in ({"scores": [1, 2]}, {"m1": {"scores": [1, 2]}, "m2": {"scores": [3, 4]}}):
        assert b"scores" in render_chart(result)


def test_charts_take_names_as_data():
    values = {"count": 3, "variance(x)": None, "histogram(x, 0, 1, 2)": [1, 2]}
    for result in ({}, values, {"<b>$\\frac$ --> \0": values}, {"$^$ 2026-01-01T00:00:00Z": values}):
        picture = ElementTree.fromstring(render_chart(result))
        assert picture.tag.endswith("svg")
        assert sum(group.get("id", "").startswith("axes_") for group in picture.iter()) == (2 if result else 0)
    assert render_chart(values, "png").startswith(b"\x89PNG")


def test_several_results_in_one_file_are_opened_one_by_one(tmp_path, sealed):
    (tmp_path / "keys").write_text(KEYS.dumps())
    fields, expected = json.loads(sealed), by_pandas(ROWS, ANALYSIS)

    def opened(text, *options, status=0):
        (tmp_path / "sealed").write_text(text)
        return transcipher("open", "sealed", "--keys", "keys", *options, cwd=tmp_path, status=status)

    for text in (sealed.decode() * 2, json.dumps([fields] * 2, indent=1)):
        assert parse_lines(opened(text).stdout) == [expected] * 2
    altered = json.dumps(fields | {"levels": fields["levels"] + 1})
    done = opened(f"{sealed.decode()[:-99]}\n{altered}\n{sealed.decode()}", status=1)
    assert parse_lines(done.stdout) == [expected]
    assert re.findall(r"line (\d): the sealed result was altered", done.stderr) == ["1", "2"]
    newer = json.dumps(fields | {"version": 99})
    assert "line 2: format version 99" in opened(f"{altered}\n{newer}\n", status=1).stderr
    with pytest.raises(UserError, match="several sealed results"):
        open_sealed(sealed * 2, KEYS)
