"""The collection of exports beside the repository, through the command, each with its expected result."""

import json
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from typer.testing import CliRunner

import transcipher as tc
from harness.formats.layout import Packing
from harness.support.errors import UserError
from transcipher.cli import encrypt

CASES = Path(__file__).parents[3] / "shared/cases/readings/cases.json"
SCHEME, KEY = "aes-128-gcm", bytes(16)


@pytest.mark.skipif(not CASES.exists(), reason="needs ../shared/cases")
@pytest.mark.parametrize("case", json.loads(CASES.read_text()) if CASES.exists() else [], ids=lambda case: case["file"])
def test_an_export_gives_its_result(case, tmp_path):
    expect, keys = case["expect"], tc.Keys()
    for device in expect.get("devices", ["home", "meter-1", "99001", "ROOM01", "ROOM02", "10000001"]):
        keys.add(device, SCHEME, key=KEY)
    keys.save(tmp_path / "keys")
    (tmp_path / "layout").write_text(json.dumps({"layout": case["layout"]}))
    files = [CASES.with_name(case["file"]), "--keys", tmp_path / "keys", "--analysis", tmp_path / "layout"]
    done = CliRunner().invoke(encrypt.app, ["encrypt", *map(str, files), *case["options"]])
    if "refused" in expect:
        assert isinstance(done.exception, UserError | SystemExit) and done.exit_code and not done.stdout
        assert expect["refused"] in f"{done.stderr}{done.exception}".lower()
        return
    assert done.exit_code == 0, done.stderr or done.exception
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert (len(records), sorted({each["device"] for each in records})) == (expect["records"], expect["devices"])
    times = sorted(int(each["ad"], 16) for each in records)
    assert [times[0], times[-1]] == [
        datetime.fromisoformat(expect[end]).timestamp() for end in ("first_time", "last_time")
    ]
    parts = (map(bytes.fromhex, (each["nonce"], each["ciphertext"] + each["tag"], each["ad"])) for each in records)
    messages = [AESGCM(KEY).decrypt(*each) for each in parts]
    for field in Packing(layout=case["layout"]).fields:
        stored = (
            int.from_bytes(each[field.offset :][: field.size], "little", signed=field.lowest < 0) for each in messages
        )
        assert sum(stored) * field.scale == Decimal(expect["sums"][field.name])
