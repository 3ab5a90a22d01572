"""The commands from keys to verdicts, as a user runs them."""

import json
import re
import shutil
import stat
import subprocess
from functools import partial
from itertools import groupby
from pathlib import Path

import pytest

from harness import __version__
from tests import support
from tests.support import parse_lines, write_lines

JOLTEON, MAC = "jolteon-forkskinny-64-192", "cmac-aes-128"
MESSAGES = [
    {"device": "meter", "message": "00" * 20},
    {"device": "Zähler ../x; 'y'", "message": "abcdef", "ad": "01"},
    {"device": "gcm", "message": ""},
]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    directory = tmp_path_factory.mktemp("a directory with spaces")
    run = partial(support.transcipher, cwd=directory)
    (directory / "keys").write_text(
        run("keygen", "--scheme", JOLTEON, "--device", "meter", MESSAGES[1]["device"]).stdout
        + run("keygen", "--scheme", "aes-128-gcm", "--device", "gcm").stdout
        + run("keygen", "--scheme", MAC, "--device", "sign").stdout
        + run("keygen", "--scheme", "umbreon-forkskinny-128-256", "--device", "boss", "--owner").stdout
    )
    run("share", "keys", "--parties", 3, "--out", "shares")
    run("share", "keys", "--parties", 2, "--out", "two")
    write_lines(directory / "messages", MESSAGES)
    (directory / "records").write_text(run("encrypt", "messages", "--keys", "keys").stdout)
    return directory


@pytest.fixture
def here(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "work space")


@pytest.fixture
def run(here):
    return partial(support.transcipher, cwd=here)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_round_trip_with_stats(here, run):
    done = run(
        "decrypt", "-", "--shares", "shares", "--reveal", "--stats", "stats", stdin=(here / "records").read_text()
    )
    assert parse_lines(done.stdout) == [
        {"device": m["device"], "valid": True, "message": m["message"]} for m in MESSAGES
    ]
    assert "embedded engine" in done.stderr and "1 of 3 parties semi-honest" in done.stderr
    stats = json.loads((here / "stats").read_text())
    assert set(stats) == {"and_gates", "rounds", "compilations", "kernel", "bytes", "seconds"}
    assert 0 < stats["bytes"]["keys"] + stats["bytes"]["online"] <= stats["bytes"]["total"]
    assert 0 == stats["seconds"]["compile"] < stats["seconds"]["online"] < stats["seconds"]["total"]


@pytest.mark.mpspdz("mascot")
def test_mascot_reports_its_phases_and_rejects_a_relabelled_record(here, run):
    message = write_lines(here / "long", [{"device": "meter", "message": "55" * 128}])
    (record,) = parse_lines(run("encrypt", message, "--keys", "keys").stdout)
    write_lines(here / "records", [record, record | {"scheme": f"{JOLTEON}-artifact"}])
    arguments = ("--shares", "two", "--protocol", "mascot", "--reveal", "--stats", "stats", "--allow-insecure")
    assert [line["valid"] for line in parse_lines(run("decrypt", "records", *arguments, status=1).stdout)] == [
        True,
        False,
    ]
    sent = json.loads((here / "stats").read_text())["bytes"]
    assert 0 < sent["keys"] < 2 * 41983 / 8 < sent["online"] < 15_000


@pytest.mark.parametrize("protocol", [support.on("embedded"), support.on("replicated-ring")])
def test_out_leaves_each_party_its_shares(here, run, protocol):
    good = parse_lines((here / "records").read_text())[0]
    write_lines(here / "records", [good, {"device": "meter"}, good | {"tag": "00" * 8}])
    arguments = ("decrypt", "records", "--shares", "shares", "--protocol", protocol, "--out", "out")
    assert "message" not in run(*arguments, status=1).stdout
    files = sorted((here / "out").iterdir())
    assert [mode(path) for path in files] == [0o600] * 3
    _, accepted, malformed, forged = zip(*(parse_lines(path.read_text()) for path in files), strict=True)
    assert malformed == ({"device": "meter", "valid": False},) * 3
    for lines in (accepted, forged):  # the first message is all zeros, as a rejected one must be
        a, b, c = (int(line["share"], 16) for line in lines)
        assert a and b and c and a ^ b == c
    assert "already exists" in run(*arguments, status=2).stderr


def test_each_bad_line_is_rejected_alone(here, run):
    good = parse_lines((here / "records").read_text())[0]
    cases = {
        "not JSON": json.dumps(good)[:60],
        "not a JSON object": "42",
        "unknown device": json.dumps(good | {"device": "nobody"}),
        "an owner": json.dumps(good | {"device": "boss"}),
        "a MAC": json.dumps(good | {"device": "sign", "scheme": MAC}),
        f"is for {JOLTEON}": json.dumps(good | {"scheme": "umbreon-forkskinny-64-192"}),
        "tag of 8 bytes": json.dumps(good | {"tag": good["tag"][2:]}),
        "nonce of 6 bytes": json.dumps(good | {"nonce": ""}),
        "not hexadecimal": json.dumps(good | {"ciphertext": "abc"}),
        "`tag` is missing": json.dumps(good | {"tag": None}),
        "must be a string": json.dumps(good | {"ad": 7}),
        "at most 131064": json.dumps(good | {"ciphertext": "00" * 131065}),
        "deep nesting": "[" * 100_000,
    }
    forged = json.dumps(good | {"ciphertext": good["ciphertext"][16:]})
    (here / "records").write_text("\n".join([forged, *cases.values(), "", json.dumps(good)]))
    done = run("decrypt", "records", "--shares", "shares", "--reveal", status=1)
    first, *malformed, last = parse_lines(done.stdout)
    assert (first, last["message"]) == ({"device": "meter", "valid": False}, MESSAGES[0]["message"])
    assert "line 1: rejected: the tag is wrong" in done.stderr
    for number, (cause, outcome) in enumerate(zip(cases, malformed, strict=True), 2):
        assert not outcome["valid"] and cause in outcome["error"] and f"line {number}:" in outcome["error"]


def test_tag_and_verify(here, run):
    write_lines(here / "messages", [{"device": "sign", "message": "0102"}, MESSAGES[0]])
    done = run("tag", "messages", "--keys", "keys", status=1)
    assert "line 2" in done.stderr and "an AEAD" in done.stderr
    (tagged,) = parse_lines(done.stdout)
    assert set(tagged) == {"device", "scheme", "nonce", "message", "tag"}
    write_lines(here / "tagged", [tagged, tagged | {"message": "0103"}])
    verdicts = parse_lines(run("verify", "tagged", "--shares", "shares", status=1).stdout)
    assert verdicts == [{"device": "sign", "valid": True}, {"device": "sign", "valid": False}]


def other_sharing(here):
    support.transcipher("share", "keys", "--parties", 3, "--out", "other", cwd=here)
    shutil.copy(here / "other/party-1.jsonl", here / "shares")


@pytest.mark.parametrize(
    ("spoil", "arguments", "cause"),
    [
        (other_sharing, [], "different sharings"),
        (lambda here: (here / "shares/party-2.jsonl").unlink(), [], "party 2 of 3 is missing"),
        (lambda here: shutil.copy(here / "keys", here / "shares/party-0.jsonl"), [], "not a file of key shares"),
        (lambda here: (here / "records").unlink(), [], "cannot read records"),
        (None, ["--shares", "nowhere"], "no share files"),
        (None, ["--shares", "two"], "takes 3 parties, not 2"),
        (None, ["--protocol", "mascott"], "did you mean mascot"),
        (None, ["--protocol", "mascot"], "mp-spdz install"),
        (None, ["--representation", "cells"], "mascot"),
        (None, ["--out", "out"], "either --reveal or --out"),
    ],
)
def test_an_unusable_setup_gives_one_line(here, run, spoil, arguments, cause):
    if spoil:
        spoil(here)
    done = run(
        "decrypt", "records", "--shares", "shares", "--reveal", *arguments, status=2, env={"MP_SPDZ_HOME": "absent"}
    )
    (line,) = [line for line in done.stderr.splitlines() if "secure with" not in line]
    assert cause in line and done.stdout == ""


def test_artifact_schemes_need_the_flag_everywhere(here, run):
    name = f"{JOLTEON}-artifact"
    write_lines(here / "messages", MESSAGES[:1])
    for output, command in [
        ("keys", ["keygen", "--scheme", name, "--device", "meter"]),
        ("log", ["cost", name, "--bytes", 8]),
        ("log", ["share", "keys", "--parties", 3, "--out", "weak"]),
        ("records", ["encrypt", "messages", "--keys", "keys"]),
        ("log", ["decrypt", "records", "--shares", "weak", "--reveal"]),
    ]:
        assert "--allow-insecure" in run(*command, status=2).stderr
        (here / output).write_text(run(*command, "--allow-insecure").stdout)


def test_secret_files_are_private_and_never_overwritten_silently(here, run):
    with (here / "fresh").open("w") as file:
        subprocess.run([*support.COMMAND, "keygen", "--scheme", JOLTEON, "--device", "a"], stdout=file, check=True)
    assert {mode(path) for path in [here / "fresh", *(here / "shares").iterdir()]} == {0o600}
    assert "--force" in run("share", "fresh", "--parties", 2, "--out", "shares", status=2).stderr
    run("share", "fresh", "--parties", 2, "--out", "shares", "--force")
    assert len(list((here / "shares").iterdir())) == 2


def test_a_repeated_nonce_gets_a_warning(here, run):
    write_lines(here / "messages", [MESSAGES[0] | {"nonce": "00" * 6}] * 2)
    assert "line 2: it repeats the nonce of line 1" in run("encrypt", "messages", "--keys", "keys").stderr


def test_fields_that_would_be_lost_get_a_warning(here, run):
    keys = parse_lines((here / "keys").read_text())
    write_lines(here / "keys", [fields | {"authentication_key": "5ec2e7" * 8} for fields in keys])
    write_lines(here / "messages", [MESSAGES[0] | {"aad": "01"}] * 2)
    warnings = run("encrypt", "messages", "--keys", "keys", env={"PYTHONWARNINGS": "ignore"}).stderr.splitlines()[:-1]
    assert [line.split(";")[0] for line in warnings] == [
        "warning: keys: the field 'authentication_key' is ignored",
        "warning: messages: the field 'aad' is ignored (did you mean ad?)",
    ]
    shared = run("share", "keys", "--parties", 2, "--out", "again").stderr
    assert "authentication_key" in shared and "5ec2e7" not in shared


def test_a_key_in_the_place_of_a_name_is_not_shown(here, run):
    keys = parse_lines((here / "keys").read_text())
    spellings = ["5ec2e7" * 5 + "00", "ab" * 16, "-".join(["ab"] * 16), "XsLnXsLnXsLnXsLnXsLnAA=="]
    write_lines(here / "keys", [fields | dict.fromkeys(spellings, "key") for fields in keys])
    said = run("share", "keys", "--parties", 2, "--out", "again").stderr
    assert "a field with an unusual name is ignored" in said
    assert not any(spelling in said for spelling in spellings)


@pytest.mark.parametrize(
    ("command", "scheme", "longest"),
    [("encrypt", "ascon-aead128", 16384), ("encrypt", "ctr-htmac-mimc-128", 15345), ("tag", MAC, 16384)],
)
def test_a_message_that_the_parties_would_reject_gets_a_warning(here, run, command, scheme, longest):
    (here / "keys").write_text(run("keygen", "--scheme", scheme, "--device", "d").stdout)
    write_lines(here / "messages", [{"device": "d", "message": "00" * size} for size in (longest, longest + 1)])
    done = run(command, "messages", "--keys", "keys")
    assert len(parse_lines(done.stdout)) == 2
    assert re.findall(r"line (\d): warning: the parties will reject it.* 16384 bytes", done.stderr) == ["2"]


def test_catalogue(here, run):
    rows = {row["name"]: row for row in json.loads(run("schemes", "--json").stdout)}
    assert (rows[JOLTEON]["tag_bytes"], rows[JOLTEON]["insecure"], rows[MAC]["kind"]) == (8, False, "mac")
    assert len(run("schemes").stdout.splitlines()) == len(rows) + 1
    assert json.loads(run("cost", JOLTEON, "--bytes", 128, "--json").stdout)["and_gates"] == 41983
    run("cost", JOLTEON, "--bytes", 8, "--bristol", "circuit.txt")
    assert (here / "circuit.txt").read_text().splitlines()[1:3] == ["4 128 48 64 64", "2 1 64"]
    assert "at most 131064" in run("cost", JOLTEON, "--bytes", 10**12, status=2).stderr
    assert f"did you mean {JOLTEON}" in run("cost", "jolteon-forkskinny-64", "--bytes", 1, status=2).stderr


def test_version_and_completion(run):
    assert run("--version").stdout == f"transcipher {__version__}\n"
    request = {"_TRANSCIPHER_COMPLETE": "complete_bash", "COMP_WORDS": "transcipher dec", "COMP_CWORD": "1"}
    assert run(env=request).stdout.split() == ["decrypt"]


def test_help_follows_the_manual_and_cuts_no_summary(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    top, deploy = (support.transcipher(*group, "--help").stdout.split("Commands:\n")[1] for group in ([], ["deploy"]))
    manual = (Path(__file__).parents[2] / "docs/reference/commands.md").read_text().split("\n## Exit status")[0]
    rows = re.findall(r"(?m)^\| `([a-z-]+)", manual)
    assert re.findall(r"(?m)^  (\S+)", top.split("\n\n")[0]) == [name for name, _ in groupby(rows)]
    assert "..." not in top + deploy
