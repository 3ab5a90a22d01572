"""JSON Lines as people save them, and as nobody should."""

import contextlib
import json
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.formats.fields import Hex
from harness.formats.keys import read_keys
from harness.formats.lines import Line
from harness.formats.records import record_fields
from harness.formats.shares import deal, read_shares
from harness.formats.vectors import Vector
from harness.support import limits
from harness.support.errors import UserError
from harness.workflows.records import lines_of
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from tests import support, vectors

SCHEME, DEVICE = "umbreon-forkskinny-64-192", "Zähler 電表"
KEYS = support.key_file({DEVICE: SCHEME}, {DEVICE: bytes(range(16))})
RECORDS = clear.protect([Record(DEVICE, SCHEME, bytes([n] * 6), b"\xad", b"\xab" * 9 * n) for n in (1, 2)], KEYS.keys)
OBJECTS = [record_fields(record) for record in RECORDS]
FUZZ = settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def lines(objects=OBJECTS, end="\n"):
    return "".join(json.dumps(fields, ensure_ascii=False) + end for fields in objects)


def respelt(spell):
    hex_fields = ("nonce", "ad", "ciphertext", "tag")
    return lines([fields | {name: spell(bytes.fromhex(fields[name])) for name in hex_fields} for fields in OBJECTS])


VARIANTS = {
    **{encoding: lines().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "joined files": b"".join(lines([fields]).encode("utf-8-sig") for fields in OBJECTS),
    "crlf": lines(end="\r\n"),
    "cr": lines(end="\r"),
    "blank lines": "\n \n" + lines(end=" \n\t\n"),
    "no final newline": lines().rstrip(),
    "array": json.dumps(OBJECTS),
    "indented array": json.dumps(OBJECTS, indent=2),
    "indented objects": "\n".join(json.dumps(fields, indent=2) for fields in OBJECTS),
    "unknown fields": lines([fields | {"note": [1]} for fields in OBJECTS]),
    "odd unknown fields": "\n".join(json.dumps(fields | {"\ud800": float("nan"), "payload": 1}) for fields in OBJECTS),
    "a note in Windows-1252": lines([fields | {"note": "?"} for fields in OBJECTS]).encode().replace(b"?", b"\xe4"),
    "decomposed accents": unicodedata.normalize("NFD", lines()),
    "upper case": respelt(lambda data: data.hex().upper()),
    "spaces": respelt(lambda data: data.hex(" ")),
    "colons": respelt(lambda data: data.hex(":")),
    "0x": respelt(lambda data: f"0x{data.hex()}"),
    "0x each": respelt(lambda data: ", ".join(f"0X{byte:02X}" for byte in data)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my file.jsonl"


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [line for lines in lines_of(path, KEYS.holders) for line in lines]


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(path, variant):
    assert [line.record for line in read(path, VARIANTS[variant])] == RECORDS


@pytest.mark.parametrize("first", [b"[1, 2", b"{", b"[]]", b'{"device": "Z\xe4hler"}', None])
def test_a_bad_first_line_costs_only_itself(path, first):
    first = first or b"x" * (limits.LINE_CHARACTERS + 9)
    bad, *rest = read(path, first + b"\n" + lines().encode())
    assert bad.error and [(line.number, line.record) for line in rest] == [(2, RECORDS[0]), (3, RECORDS[1])]


def test_entries_of_an_array_keep_their_line_numbers(path):
    found = read(path, f"[\n{json.dumps(OBJECTS[0])},\n\n7\n]")
    assert [(line.number, line.error) for line in found] == [(2, ""), (4, "not a JSON object")]


def test_entries_on_one_line_keep_their_order(path):
    found = read(path, json.dumps([OBJECTS[0], 7, OBJECTS[1] | {"tag": "00"}, OBJECTS[1]] * 9))
    assert [line.record for line in found] == [RECORDS[0], None, None, RECORDS[1]] * 9
    assert found[1].error == "not a JSON object" and "not 1" in found[2].error


@settings(FUZZ, max_examples=100)
@given(
    st.dictionaries(
        st.integers(0, 99),
        st.tuples(
            st.sampled_from([*OBJECTS[0], "other"]),
            st.sampled_from(
                ["", "0", "00", "0x00", "00 " * 8, "AB" * 6, "00" * 8, "é", None, 7, [], {}, DEVICE, SCHEME]
            ),
        ),
        max_size=4,
    )
)
def test_many_entries_read_as_each_does_alone(path, changes):
    objects = [OBJECTS[n % 2] | dict([changes[n]] if n in changes else []) for n in range(100)]
    alone = [read(path, lines([fields]))[0] if n in changes else None for n, fields in enumerate(objects)]
    expected = [(line or Line(0, DEVICE, RECORDS[n % 2]))._replace(number=n + 1) for n, line in enumerate(alone)]
    assert [line[:4] for line in read(path, lines(objects))] == [line[:4] for line in expected]


def test_line_numbers_run_on_across_blocks(path):
    found = read(path, (lines() + "\n") * 2000 + "x" * (limits.LINE_CHARACTERS + 9) + "\n" + lines())
    assert [line.number for line in found] == [*(n for n in range(1, 6001) if n % 3), 6001, 6002, 6003]
    assert [line.record for line in found] == [*RECORDS * 2000, None, *RECORDS]


def test_key_errors_name_the_line_and_never_the_key(path):
    key = KEYS.keys[DEVICE].hex()
    for damaged, cause in ((key[:-2], "16 bytes, not 15"), (key + "g", "hexadecimal"), (key[::-1], "another key")):
        path.write_text(KEYS.dumps() + KEYS.dumps().replace(key, damaged))
        with pytest.raises(UserError, match=f"line 2: .*{cause}") as error:
            read_keys(path)
        assert damaged[:8] not in str(error.value)


@pytest.mark.parametrize("name", ["device", "key", "role"])
@pytest.mark.parametrize("wrap", [lambda key: [key], lambda key: {key: key}, lambda key: key * 9 + "g"])
def test_a_misplaced_key_is_not_quoted(path, name, wrap):
    key = KEYS.keys[DEVICE].hex()
    support.write_lines(path, [json.loads(KEYS.dumps()) | {name: wrap(key)}])
    with pytest.raises(UserError, match=f"my file.jsonl, line 1: .*{name}") as error:
        read_keys(path)
    assert key[:8] not in str(error.value)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"sharing": None}, "`sharing` is missing"),
        ({"sharing": 5}, "`sharing` must be a string"),
        ({"party": "0"}, "`party` must be an int, got `str`"),
        ({"party": True}, "`party` must be an int, got `bool`"),
        ({"party": -1}, "`party` must be an int >= 0"),
        ({"party": 2}, "`party` must be below `parties`"),
        ({"parties": 17}, "`parties` must be an int <= 16"),
    ],
)
def test_header_errors_name_the_field_and_the_cause(path, change, reason):
    header, share = support.parse_lines(deal(KEYS, 2)[0].dumps())
    with pytest.raises(UserError, match=f"my file.jsonl, line 1: {reason}$"):
        read_shares(support.write_lines(path, [header | change, share]))


def test_keys_and_shares_never_show_in_a_repr():
    key, shares = KEYS.keys[DEVICE], deal(KEYS, 2)[0]
    shown = repr([KEYS, shares, Hex(key), Vector(key, b"", RECORDS[0])])
    for secret in (key, shares.shares[DEVICE]):
        assert secret.hex() not in shown and repr(secret)[2:-1] not in shown


def test_share_files_of_version_1_stay_readable(path):
    path.write_text(
        '{"format": "transcipher-key-shares", "version": 1, "sharing": "00", "party": 1, "parties": 2}\n'
        f'{{"device": "a", "scheme": "{SCHEME}", "role": "owner", "share": "{"5a" * 28}"}}\n'
    )
    found = read_shares(path)
    assert (found.party, found.sharing.holders["a"].role, found.shares) == (1, "owner", {"a": b"Z" * 28})
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(UserError, match="newer transcipher"):
        read_shares(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary().map(bytes.hex),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@st.composite
def damaged(draw, text):
    """A file with one field replaced, or with a stretch of its bytes replaced."""
    if draw(st.booleans()):
        objects = support.parse_lines(text)
        fields = draw(st.sampled_from(objects))
        fields[draw(st.sampled_from([*fields, "role"]))] = draw(JSON)
        return "".join(json.dumps(fields) + "\n" for fields in objects).encode()
    start = draw(st.integers(0, len(text)))
    return text.encode()[:start] + draw(st.binary(max_size=8)) + text.encode()[start + draw(st.integers(0, 30)) :]


@FUZZ
@given(damaged(lines()))
def test_fuzzed_records_are_well_formed_or_have_a_reason(path, content):
    for line in read(path, content):
        assert bool(line.record) != bool(line.error)
        assert line.record is None or (len(line.record.nonce), len(line.record.tag)) == (6, 8)


@FUZZ
@given(damaged(KEYS.dumps()), damaged(deal(KEYS, 2)[0].dumps()))
def test_fuzzed_keys_and_shares_are_usable_or_refused(path, keys, shares):
    with contextlib.suppress(UserError):
        path.write_bytes(keys)
        assert {len(key) for key in read_keys(path).keys.values()} == {16}
    with contextlib.suppress(UserError):
        path.write_bytes(shares)
        assert {len(share) for share in read_shares(path).shares.values()} <= {28}


def own_five_columns(directory):
    chosen = [vector for vector in vectors.for_scheme(SCHEME) if vector.valid and not vector.ad][:3]
    rows = (" ".join(part.hex() for part in (v.key, v.nonce, v.message, v.ciphertext, v.tag)) for v in chosen)
    (directory / "columns").write_text("\r\n".join(rows), encoding="utf-16")
    return directory / "columns"


@pytest.mark.parametrize("published", [False, True])
def test_five_column_vector_files(tmp_path, published):
    source = vectors.PUBLISHED / "published/artifact-format-sample.txt" if published else own_five_columns(tmp_path)
    if not source.exists():
        pytest.skip("the published vectors are not beside the checkout")
    support.transcipher("import-vectors", source, "--scheme", SCHEME, "--out", tmp_path)
    done = support.transcipher("encrypt", "messages.jsonl", "--keys", "keys.jsonl", cwd=tmp_path)
    assert done.stdout == (tmp_path / "records.jsonl").read_text() and done.stdout.count("\n") == 3
    wrong = support.transcipher("import-vectors", source, "--scheme", "aes-128-gcm", "--out", tmp_path / "x", status=2)
    assert "line 1: aes-128-gcm has a tag of 16 bytes" in wrong.stderr
