"""JSON Lines written from columns."""

import random

import pytest

from harness.formats.jsonl import dump
from harness.formats.records import record_fields
from harness.formats.writing import Only, dump_records, json_lines
from mpc_programs.circuit import Strings
from mpc_programs.pipeline.records import Batch, Record

NAMES = ["m", "Küche", 'a "b"\\', "two\nlines", "\U0001f50c", "{0} %s"]


@pytest.mark.parametrize("seed", range(30))
def test_records_in_columns_are_written_as_each_would_be(seed):
    rng = random.Random(seed)
    schemes = rng.sample(["aes-128-gcm", "ascon-aead128", "cmac-aes-128"], rng.randint(1, 3))
    sizes = [rng.sample([0, 1, 8, 33], rng.randint(1, 2)) for _ in range(4)]
    records = [
        Record(rng.choice(NAMES), rng.choice(schemes), *(rng.randbytes(rng.choice(some)) for some in sizes))
        for _ in range(seed)
    ]
    assert dump_records(Batch.of(records)) == "".join(dump(record_fields(record)) for record in records)


def test_constants_nulls_and_fields_that_only_some_rows_have():
    valid = [True, False]
    fields = {"device": ["a", None], "valid": valid, "message": Only(valid, Strings([b"\1", b""])), "run": 7}
    assert list(json_lines(2, fields | {"error": Only([False, False], "never"), "by": "me"})) == [
        dump({"device": "a", "valid": True, "message": "01", "run": 7, "by": "me"}),
        dump({"device": None, "valid": False, "run": 7, "by": "me"}),
    ]


def test_a_column_of_another_length_is_refused():
    with pytest.raises(ValueError, match="shorter"):
        list(json_lines(2, {"device": ["a", "b"], "tag": Strings([b"\1"])}))
