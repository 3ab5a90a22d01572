"""From a vendor's keys to outcomes: what is said of short tags, of no tag and of time."""

import json
from decimal import Decimal
from functools import partial

import pytest

import transcipher as tc
from harness.formats.analysis import time_of
from harness.formats.offsets import places_of
from mpc_programs.pipeline.records import Batch
from mpc_programs.schemes import SCHEMES
from tests.support import parse_lines, transcipher

LAYOUT = [{"name": "energy", "type": "u32", "order": "big", "offset": 1}]
SHEET = f"DevAddr;scheme;NwkSKey;AppSKey\n26011BDA;;{'11' * 16};{'22' * 16}\n26011BDB;lorawan-payload;;{'33' * 16}\n"


def uplinks(keys, device, values):
    scheme, messages = SCHEMES[keys.file.holders[device].scheme], []
    for count, value in enumerate(values):
        nonce, ad = scheme.as_header(bytes(5) + bytes([count]) + bytes(3), b"\1" * scheme.mode.usual_ad_bytes)
        messages.append({"device": device, "nonce": nonce, "ad": ad, "message": b"\x09" + value.to_bytes(4)})
    return tc.encrypt(messages, keys, allow_insecure=True)


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    """Two tagged records, two with a wrong tag, and one without."""
    directory = tmp_path_factory.mktemp("uplinks")
    (directory / "keys.csv").write_text(SHEET)
    tc.Keys.generate("umbreon-forkskinny-64-192", [], owner="alice").save(directory / "alice")
    keys = tc.Keys.load(directory / "keys.csv")
    tagged = uplinks(keys, "26011bda", [70001, 70002, 5, 6])
    tagged[2:] = [record._replace(tag=bytes(4)) for record in tagged[2:]]
    tc.write_records([*tagged, *uplinks(keys, "26011bdb", [100])], directory / "records")
    share = partial(transcipher, "share", "keys.csv", "alice", "--parties", 3, "--out", "shares", cwd=directory)
    assert "lorawan-payload has no tag" in share(status=2).stderr
    share("--allow-insecure")
    return directory


def check_report(stderr, verb):
    assert "'26011bda' has 2 wrong tags of only 32 bits" in stderr
    assert stderr.endswith(f"3 {verb}, 2 rejected; 1 had no tag and could not be authenticated\n")


def test_in_the_clear_and_in_mpc_outcomes_say_what_had_no_tag(here):
    run = partial(transcipher, "decrypt", "records", "--allow-insecure", cwd=here, status=1)
    alone, shared = run("--keys", "keys.csv"), run("--shares", "shares", "--out", "out")
    assert parse_lines(alone.stdout)[-1]["message"] == "0900000064"
    kept = parse_lines((here / "out/plaintext-0.jsonl").read_text())[1:]
    for lines in (parse_lines(alone.stdout), parse_lines(shared.stdout), kept):
        assert [line["valid"] for line in lines] == [True, True, False, False, True]
        assert [line.get("authenticated") for line in lines] == [None, None, None, None, False]
    check_report(alone.stderr, "accepted")
    check_report(shared.stderr, "accepted")


def test_an_analysis_says_so_too(here):
    (here / "sum.yaml").write_text(json.dumps({"layout": LAYOUT, "outputs": ["sum(energy)"], "min_devices": 1}))
    options = "--shares", "shares", "--analysis", "sum.yaml", "--for", "alice", "--allow-insecure"
    done = transcipher("analyze", "records", *options, cwd=here, status=1)
    check_report(done.stderr, "counted")
    assert tc.Sealed(done.stdout.encode()).open(tc.Keys.load(here / "alice")).to_dict() == {"sum(energy)": 140103}


def test_a_field_is_found_with_ones_own_key(here):
    options = "--keys", "keys.csv", "--allow-insecure", "--dump", "--find", "70.002"
    lines = transcipher("decrypt", "records", *options, cwd=here, status=1).stdout.splitlines()
    assert lines[5:8] == [
        "     0  09  00  01  11  72*",
        'found: {"offset": 1, "type": "u32", "order": "big", "scale": 0.001}',
        "line 5: '26011bdb', 5 bytes, not authenticated",
    ]


@pytest.mark.parametrize(("value", "message"), [("-21.5", "ff9af7ff"), ("230.1", "004366199a"), ("1200", "01b00401")])
def test_what_is_found_is_a_layout_that_gives_those_bytes(value, message):
    (place,) = places_of(Decimal(value), bytes.fromhex(message))
    packed = tc.Analysis(layout=[place | {"name": "x"}], outputs=["count"]).pack({"x": value})
    assert place["offset"] == 1 and bytes.fromhex(message)[1:].startswith(packed[1:])


def test_only_uplinks_of_the_application_take_part_in_an_analysis():
    lines = [f"{mhdr}da1b0126000100{port}abcd00000000\n" for mhdr, port in [("40", "01"), ("60", "01"), ("80", "00")]]
    batch = Batch.of(tc.read_frames("".join(lines).encode(), "lorawan"))
    reasons = batch.refusals(tc.Analysis(layout=[{"name": "x", "type": "u16"}], outputs=["count"]).check)
    assert list(reasons) == [1, 2] and "downlink" in reasons[1] and "port 0" in reasons[2]


def test_a_header_is_never_read_as_a_time(here):
    records = [record._replace(time=1700000000) for record in tc.read_records(here / "records")]
    daily = partial(tc.Analysis, layout=LAYOUT, outputs=["count"], group_by={"window": "1d"})
    reasons = Batch.of(records).refusals(daily().check)
    assert len(reasons) == len(records) and all("write `time: received`" in reason for reason in reasons.values())
    assert not daily().times_of(Batch.of(records)).any() and time_of(records[0], daily()) is None
    assert not Batch.of(records).refusals(daily(time="received").check)


def test_a_family_is_one_row():
    rows = {row["name"]: row for row in json.loads(transcipher("schemes", "--json").stdout)}
    assert [name for name in rows if "ccm" in name] == ["aes-128-ccm-nN-tT", "aes-256-ccm-nN-tT"]
    assert [name for name, row in rows.items() if row["untagged"]] == ["dlms-aes-128-ctr", "lorawan-payload"]
    assert [name for name, row in rows.items() if row["short_tag"]] == ["lorawan-1.0"]
