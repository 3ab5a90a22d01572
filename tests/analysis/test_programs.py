"""Users' own MP-SPDZ programs. Compiling one takes seconds, so each test asks a lot of its program."""

import hashlib
import json
import struct
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import transcipher as tc
from harness.engines.mpspdz import own_program
from harness.formats.analysis import load_layout
from harness.formats.layout import Packing
from harness.formats.records import record_fields
from harness.formats.shares import deal, write_shares
from harness.workflows.programs import UserProgram
from mpc_programs.pipeline import clear
from tests.analysis.support import DEVICE_SCHEME, analysis_of, encrypt, forged, make_keys, random_rows
from tests.support import cluster, on, transcipher, write_lines

EXAMPLES = Path(__file__).parents[2] / "examples"
METERS = ["meter-1", "meter-2", "meter-3"]
KEYS = make_keys(dict.fromkeys(METERS, DEVICE_SCHEME), {"alice": "umbreon-forkskinny-64-192"})
OWNER = tc.Keys()
OWNER.file = KEYS
LAYOUT = analysis_of({"big": "u32", "small": "i8", "temp": ("i16", "0.1")}, ["count"])
START = "from mpc_programs.mpspdz.batch import decrypted\nbatch = decrypted()\n"
ECHO = f"""{START}
vectors = dict(valid=batch.valid(), counted=batch.counted(), big=batch.sint("big"), small=batch.sint("small"))
vectors.update(temp=batch.sint("temp"), fixed=batch.sfix("temp"))
for name, vector in vectors.items():
    batch.seal(name, vector)
print_str("%s", str(batch.times + [int(program.args[1])]))
"""


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(own_program, "cache_directory", lambda _: tmp_path)


def program(source, *arguments):
    return UserProgram(Path("mine.mpc"), source, arguments)


@pytest.mark.parametrize(("protocol", "count"), [on("rep4-ring", 70), on("shamir", 5)])
def test_a_program_gets_typed_vectors_and_verdicts(tmp_path, protocol, count):
    rows = random_rows(LAYOUT, METERS, count)
    records = encrypt(rows, LAYOUT, KEYS)
    with tc.Parties(cluster(tmp_path, KEYS, protocol)) as parties:
        ran = parties.run(program(ECHO, "7"), [forged(records[0]), *records, records[1]], LAYOUT, owner="alice")
    assert json.loads(ran.output) == [row["time"] for row in (rows[0], *rows, rows[1])] + [7]
    found = ran.sealed.open(OWNER).to_dict()

    def column(name, factor=1):
        return [0, *(float(row[name] * factor) for row in rows), 0]

    assert found["valid"] == [outcome.valid for outcome in ran.outcomes] == [0, *[1] * count, 1]
    assert found["counted"] == [0, *[1] * count, 0]
    assert (found["big"], found["small"], found["temp"]) == (column("big"), column("small"), column("temp", 10))
    assert found["fixed"] == pytest.approx(column("temp"), abs=2**-16)


FIELDS = [
    {"name": "wide", "type": "u64", "order": "big", "offset": 1},
    {"name": "long", "type": "i64"},
    {"name": "single", "type": "f32", "scale": "0.5", "clamp": [-100, 100]},
    {"name": "wave", "type": "i8", "count": 2},
    {"name": "fixed", "type": "i8", "clamp": [-5, -5]},
    {"name": "zero", "type": "u8", "clamp": [0, 0]},
]
EVERYTHING = f"""{START}
def refused(*call):
    try:
        call[0](*call[1:])
    except CompilerError as error:
        print_ln("%s", str(error))

from Compiler.exceptions import CompilerError
array = sfix.Array(1).create_from([sfix(-1.25)])
batch.seal("array", array)
array[0] = 9
batch.seal("number", MemValue(sint(-7)))
batch.seal("list", [sint(1), *batch.sint("wave")])
batch.seal("wide", batch.sfix("wide", unit=2**60))
batch.seal("single", batch.sfix("single"))
batch.seal("counted", batch.counted())
for name in "long", "fixed", "zero":
    batch.seal(name, batch.sint(name))
refused(batch.sint, "wide")
refused(batch.sfix, "long")
refused(batch.sint, "wave[2]")
refused(batch.parameters.sint, "slope")
refused(batch.seal, "list", sint(1))
refused(batch.seal, "public", 1)
refused(batch.seal, "mixed", [sint(1), sfix(1)])
for_range(regint(1))(lambda _: refused(batch.seal, "loop", sint(1)))
if_(regint(1))(lambda: refused(batch.seal, "branch", sint(1)))
batch.seal("times", [sint(time) for time in batch.times])
"""
REFUSALS = [
    "wide can reach 18446744073709551615, but sint has 64 bits",
    "but sfix ends at 16384",
    "no field 'wave[2]'; it has wide, long, single, wave, fixed, zero",
    "no parameter 'slope'; it has none",
    "list is sealed twice",
    "not int",
    "all sint, or all sfix",
    *["cannot be inside a run-time loop, branch"] * 2,
]


@pytest.mark.mpspdz("replicated-ring")
def test_every_kind_of_field_and_of_value_is_sealed_or_refused(tmp_path):
    layout = Packing.model_validate({"layout": FIELDS, "time": "received"})
    readings = [(2**64 - 1, -(2**63), -3.5, -128, 127), (2**62, 2**63 - 1, 1e3, 3, -4), (1, 1, float("nan"), 1, 1)]
    messages = [struct.pack(">xQ", wide) + struct.pack("<qfbbbB", *rest, 9, 9) for wide, *rest in readings]
    plain = [tc.Record(METERS[0], DEVICE_SCHEME, bytes([n] * 6), b"", message) for n, message in enumerate(messages)]
    records = [record._replace(time=10 + n) for n, record in enumerate(clear.protect(plain, KEYS.keys))]
    with tc.Parties(cluster(tmp_path, KEYS, "replicated-ring")) as parties:
        ran = parties.run(program(EVERYTHING), records, layout, owner="alice")
    result = ran.sealed.open(OWNER)
    assert result.analysis is None and result.groups == {"": result.to_pandas().iloc[0].to_dict()}
    assert result.to_dict() == {
        "array": [-1.25],
        "number": -7,
        "list": [1, -128, 3, 0, 127, -4, 0],
        "wide": [16, 4, 0],
        "single": [-3.5, 100, 0],
        "counted": [1, 1, 0],
        "long": [-(2**63), 2**63 - 1, 0],
        "fixed": [-5, -5, 0],
        "zero": [0, 0, 0],
        "times": [10, 11, 12],
    }
    for line, expected in zip(ran.output.decode().splitlines(), REFUSALS, strict=True):
        assert expected in line
    digest = hashlib.sha256(EVERYTHING.encode()).hexdigest()
    for genuine, altered in (digest, digest[::-1]), ('"number"', '"other"'), ('_bits": 16', '_bits": 15'):
        with pytest.raises(tc.InvalidTag):
            tc.Sealed(ran.sealed.data.replace(genuine.encode(), altered.encode())).open(OWNER)


@pytest.mark.mpspdz("replicated-ring")
def test_the_example_scores_readings_as_numpy_does_and_is_compiled_once(tmp_path):
    example, layout = EXAMPLES / "score.mpc", EXAMPLES / "score.yaml"
    frame = pd.read_csv(EXAMPLES / "readings.csv").assign(time=0)
    write_shares(deal(KEYS, 3), tmp_path / "shares")
    nonces = set()

    def run(frame, model, status):
        records = encrypt(frame.to_dict("records"), load_layout(layout), KEYS)
        write_lines(tmp_path / "records.jsonl", map(record_fields, [*records[:-1], forged(records[-1])]))
        write_lines(tmp_path / "model.json", [record_fields(model)])
        options = ["--shares", "shares", "--parameters", "model.json", "--for", "alice", "--stats", "stats.json"]
        return transcipher("run", example, "records.jsonl", "--layout", layout, *options, cwd=tmp_path, status=status)

    for values, readings, weights in (
        (EXAMPLES / "score-model.yaml", frame, (1.8, -0.25, -1.5)),
        ({"weights": [-0.5, 0.3], "bias": 1}, frame.assign(watts=frame.watts + 500), (-0.5, 0.3, 1)),
    ):
        done = run(readings, model := tc.encrypt_parameters(values, OWNER, layout), 1)
        logit = (weights[0] * readings.watts / 1000 + weights[1] * readings.temp + weights[2])[:-1]
        scores = pytest.approx([*1 / (1 + np.exp(-logit)), 0], abs=0.002)
        result = tc.Sealed(done.stdout.encode()).open(OWNER)
        assert result.to_dict() == {"readings": 23, "alarms": (logit > 0).sum(), "scores": scores}
        assert "\n24 records scored\n" in done.stderr and result.header.nonce not in nonces
        nonces.add(result.header.nonce)
    assert json.loads((tmp_path / "stats.json").read_text())["compilations"] == 0
    done = run(frame, forged(model), 1)
    assert not done.stdout and "scored" not in done.stderr and "the parameters were altered" in done.stderr


WRITER = f"""{START}
from pathlib import Path
total = batch.sint("small").sum() + int(Path(__file__).with_name("offset").read_text()) + batch.times[0]
runtime_error_if(batch.valid().sum().reveal() == 0, "nothing is valid")
sint.write_to_file([total])
total.reveal_to(1).binary_output()
print_ln_to(2, "%s", total.reveal_to(2))
"""


@pytest.mark.mpspdz("replicated-ring")
def test_files_are_kept_by_party_and_bytecode_follows_what_the_program_read(tmp_path):
    path, offset, out = tmp_path / "writer.mpc", tmp_path / "offset", tmp_path / "out"
    path.write_text(WRITER)
    offset.write_text("100")
    rows = [{"device": METERS[0], "time": time, "big": 0, "small": -3, "temp": 0} for time in (10, 20)]
    first, second = encrypt(rows, LAYOUT, KEYS)
    with tc.Parties(cluster(tmp_path / "shares", KEYS, "replicated-ring")) as parties:
        with pytest.warns(tc.Caution, match=r"discarded \(Persistence/.*--out"):
            parties.run(path, [first], LAYOUT)
        with pytest.raises(tc.EngineError):
            parties.run(path, [forged(first)], LAYOUT, out=out)
        assert not list(out.iterdir())
        assert parties.run(path, [first], LAYOUT, out=out).output == b"" and not parties.stats.compilations
        with pytest.raises(tc.UserError, match="party-0 already exists"):
            parties.run(path, [first], LAYOUT, out=out)

        def compiles_again(record=first, layout=LAYOUT, **options):
            with mock.patch.object(own_program, "_compile", side_effect=LookupError), pytest.raises(LookupError):
                parties.run(path, [record], layout, **options)

        compiles_again(second)
        compiles_again(layout=analysis_of({"big": "u32", "small": "i8", "temp": ("i16", "0.2")}, ["count"]))
        compiles_again(arguments=["1"])
        compiles_again(compiler_options=["--mixed"])
        offset.write_text("200")
        compiles_again()
        offset.write_text("100")
        path.write_text(f"{START}batch.seal('one', sint(1))")
        with pytest.raises(tc.UserError, match=r"writer.mpc, line 3: seal\(\) needs an owner; name one with --for"):
            parties.run(path, [second], LAYOUT)
        with pytest.raises(tc.UserError, match="seals nothing for the owner"):
            parties.run(program(START), [second], LAYOUT, owner="alice")
    assert (out / "party-1/Player-Data/Binary-Output-P1-0").read_bytes() == struct.pack("<q", 107)
    assert (out / "party-2/printed.txt").read_text() == "107\n"
    shares = [(out / f"party-{n}/Persistence/Transactions-P{n}.data").read_bytes()[-8:] for n in range(3)]
    assert sum(int.from_bytes(share, "little") for share in shares) % 2**64 == 107
    assert {path.stat().st_mode & 0o777 for path in out.rglob("*") if path.is_file()} == {0o600}
    assert not list(out.rglob("Input-*"))


def test_a_program_needs_an_arithmetic_protocol():
    options = "--shares", ".", "--layout", EXAMPLES / "score.yaml", "--protocol", "embedded"
    assert "has no sint or sfix" in transcipher("run", EXAMPLES / "score.mpc", "-", *options, status=2).stderr
