import json
import shutil
import stat
from contextlib import closing
from functools import reduce
from operator import xor
from pathlib import Path

import pytest
import yaml

import transcipher as tc
from harness.deployment import provision
from harness.deployment.broker import change_login
from harness.deployment.dealer import Dealer
from harness.deployment.roles import DATABASE
from harness.deployment.spec import Spec, load_spec
from harness.formats.keys import read_keys
from harness.formats.shares import read_shares
from harness.service.config import PartyConfig, load_anchored
from harness.service.database import Database
from harness.service.terms import Terms
from harness.support.errors import UserError
from tests.service.support import ANALYSIS, DEVICES, deploy, description, encrypt
from tests.support import parse_lines, transcipher

CONFIGS = Path(__file__).parents[2] / "configs" / "deployment"


def files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def combined(root, device):
    shares = [read_shares(path).shares[device][:16] for path in root.glob("party-*/shares.jsonl")]
    return reduce(xor, map(int.from_bytes, shares)).to_bytes(16)


def settings(root):
    return [Terms(load_anchored(path, PartyConfig)).settings for path in root.glob("party-*/party.yaml")]


def test_each_secret_is_with_its_role_alone(tmp_path):
    dealer = deploy(tmp_path, broker=True, emulate=True)
    everything = files(tmp_path)

    def holders(secret):
        return {path.relative_to(tmp_path).parts[0] for path, data in everything.items() if secret in data}

    for name, key in dealer.keys.keys.items():
        assert holders(key) | holders(key.hex().encode()) == {"dealer", "owner" if name == "owner" else "devices"}
        assert combined(tmp_path, name) == key
    for party in ("party-0", "party-1", "party-2"):
        assert holders(read_shares(tmp_path / party / "shares.jsonl").shares["kitchen"].hex().encode()) == {party}
        for name in ("party.key", "broker.password"):
            assert holders(everything[tmp_path / party / name].strip()) == {party}
    assert {stat.S_IMODE(path.stat().st_mode) for path in everything} == {0o600}
    assert not any("kitchen" in str(path) for path in everything)
    assert b"DROP" not in b"".join(files(tmp_path / "broker").values())


def test_adding_a_device_keeps_the_other_keys_and_the_ledger(tmp_path):
    before, old = deploy(tmp_path), settings(tmp_path)[0]
    transcipher("deploy", "add", tmp_path, "garage", "--scheme", "ascon-aead128")
    new = settings(tmp_path)
    assert new == [new[0]] * 3 and new[0]["ledger"] == old["ledger"] and new[0]["sharing"] != old["sharing"]
    assert combined(tmp_path, "kitchen") == before.keys.keys["kitchen"]
    assert combined(tmp_path, "garage") == read_keys(tmp_path / "devices" / "keys.jsonl").keys["garage"]
    assert "already has a key" in transcipher("deploy", "add", tmp_path, "garage", status=2).stderr


def test_rotation_replaces_key_and_login_and_keeps_the_old_key(tmp_path):
    before = deploy(tmp_path, broker=True, emulate=True)
    provision.rotate(tmp_path, ["kitchen"])
    assert combined(tmp_path, "kitchen") != before.keys.keys["kitchen"]
    assert combined(tmp_path, DEVICES[1]) == before.keys.keys[DEVICES[1]]
    assert read_keys(tmp_path / "dealer" / "retired.jsonl").keys == {"kitchen": before.keys.keys["kitchen"]}
    assert before.key_id("kitchen") not in (tmp_path / "broker" / "passwords").read_text()
    assert (tmp_path / "devices" / "flash" / f"device-{Dealer.load(tmp_path).key_id('kitchen')}.bin").exists()


def test_a_party_that_gets_a_new_private_key_is_named(tmp_path):
    dealer = deploy(tmp_path)
    shutil.rmtree(tmp_path / "party-1")
    with pytest.warns(tc.Caution, match="party-1 lacked its party.key"):
        provision.update(dealer.spec, tmp_path)


def test_a_flash_is_never_written_twice(tmp_path):
    dealer = deploy(tmp_path / "a", broker=True, emulate=True)
    for flash in tmp_path.glob("a/devices/flash/*"):
        flash.unlink()
    provision.update(dealer.spec, tmp_path / "a")
    provision.reshare(tmp_path / "a", dealer.spec, tmp_path / "b")
    assert not list(tmp_path.glob("*/devices/flash/*"))


def test_an_update_keeps_shares_and_certificates(tmp_path):
    spec, before = deploy(tmp_path).spec, files(tmp_path / "party-1")
    provision.update(spec.model_copy(update={"protocol": "shamir"}), tmp_path)
    assert [path.name for path, data in files(tmp_path / "party-1").items() if before[path] != data] == ["party.yaml"]


def test_without_a_dealer_an_update_keeps_every_secret_and_needs_every_role(tmp_path):
    spec = deploy(tmp_path, broker=True).spec.model_copy(update={"protocol": "shamir"})
    shutil.rmtree(tmp_path / "dealer")
    before = files(tmp_path)
    provision.update(spec, tmp_path)
    assert {path.name for path, data in files(tmp_path).items() if before[path] != data} == {"party.yaml", "passwords"}
    shutil.rmtree(tmp_path / "owner")
    with pytest.raises(UserError, match="owner is missing"):
        provision.update(spec, tmp_path)


def test_a_login_that_was_added_outlives_an_update_until_it_is_removed(tmp_path):
    spec, broker = deploy(tmp_path, broker=True).spec, tmp_path / "broker"
    user = json.loads(transcipher("deploy", "login", broker, DEVICES[1]).stdout)["username"]
    provision.update(spec, tmp_path)
    assert f"user {user}\ntopic write transcipher/records\nuser " in (broker / "rights").read_text()
    change_login(broker, DEVICES[1], remove=True)
    assert user not in (broker / "passwords").read_text() + (broker / "rights").read_text()


def test_resharing_gives_the_same_keys_to_other_parties(tmp_path):
    dealer = deploy(tmp_path / "old")
    (tmp_path / "five.yaml").write_text(json.dumps(description(5, protocol="shamir", devices=[])))
    transcipher("deploy", "reshare", tmp_path / "old", tmp_path / "five.yaml", "--out", tmp_path / "new")
    assert len(list(tmp_path.glob("new/party-*"))) == 5
    assert {name: combined(tmp_path / "new", name) for name in dealer.keys.keys} == dealer.keys.keys
    assert Dealer.load(tmp_path / "new").ledger != dealer.ledger


def test_terms_do_not_change_under_an_unfinished_step(tmp_path):
    deploy(tmp_path)
    with closing(Database.own(tmp_path / "party-2" / DATABASE, "any")) as db:
        db.rows("INSERT INTO steps VALUES (1, x'', x'')")
    with pytest.raises(UserError, match="has begun step 1"):
        provision.rotate(tmp_path, ["kitchen"])
    with pytest.raises(UserError, match="has begun step 1"):
        provision.update(Spec.model_validate(description(analysis=ANALYSIS | {"min_group_size": 2})), tmp_path)


def test_results_stay_readable_and_old_keys_usable_after_rotations(tmp_path):
    dealer, sealed = deploy(root := tmp_path / "site"), []
    for watts in range(3):
        (records := tmp_path / "records.jsonl").write_bytes(encrypt(dealer, [("kitchen", 0, watts)])[0])
        with tc.Parties(tc.Keys.load(root / "dealer" / "keys.jsonl").share(3)) as parties:
            result = parties.analyze(tc.read_records(records), tc.Analysis(**ANALYSIS, min_devices=1), owner="owner")
        result.save(path := tmp_path / f"{watts}.sealed")
        sealed.append(path)
        dealer = provision.rotate(root, ["owner", "kitchen"])
    for keys in (root / "owner" / "keys.jsonl", root / "dealer" / "retired.jsonl"):
        assert [got["sum(watts)"] for got in parse_lines(transcipher("open", *sealed, "--keys", keys).stdout)] == [
            0,
            1,
            2,
        ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parties": ["a:1", "b:1"]}, "embedded takes 3 parties"),
        ({"parties": ["a:1", "a:2", "b:1"]}, "3 ports in a row"),
        ({"broker": "a\nlistener:1"}, "expected a host name"),
        ({"scheme": "cmac-aes-128"}, "needs a secure encryption scheme"),
        ({"owner_scheme": "aes-128-gcm"}, "misuse-resistant"),
        ({"owner": "kitchen"}, "both the owner and a device"),
        ({"analysis": "missing.yaml"}, "cannot read"),
        ({"protocl": "semi"}, "did you mean protocol"),
    ],
)
def test_a_bad_description_writes_nothing(tmp_path, change, message):
    (spec := tmp_path / "spec.yaml").write_text(yaml.safe_dump(description() | change))
    with pytest.raises(UserError, match=message):
        provision.create(load_spec(spec), tmp_path / "site")
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize("example", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_deploys_and_is_never_overwritten(tmp_path, example):
    transcipher("deploy", "init", example, "--out", tmp_path)
    before = files(tmp_path)
    assert "is not empty" in transcipher("deploy", "init", example, "--out", tmp_path, status=2).stderr
    assert files(tmp_path) == before


def test_a_new_owner_gets_neither_the_key_nor_the_login_of_the_old_one(tmp_path):
    broker = "127.0.0.1:1"
    deploy(tmp_path, broker=broker)
    password = (tmp_path / "owner/broker.password").read_text()
    provision.update(Spec.model_validate(description(broker=broker, owner="successor")), tmp_path)
    assert list(read_keys(tmp_path / "owner/keys.jsonl").keys) == ["successor"]
    assert (tmp_path / "owner/broker.password").read_text() != password


def test_a_new_deployment_gets_umbreon_and_an_existing_one_keeps_its_scheme(tmp_path):
    def schemes(root):
        return {holder.scheme for holder in Dealer.load(root).keys.holders.values() if holder.role == "device"}

    transcipher("deploy", "init", "demo", "--out", "new", cwd=tmp_path)
    assert schemes(tmp_path / "new") == {"umbreon-forkskinny-64-192"}
    provision.create(load_spec(Path("demo"), scheme="jolteon-forkskinny-64-192"), tmp_path / "old")
    provision.update(load_spec(Path("demo"), devices=["added by an update"]), tmp_path / "old")
    provision.reshare(tmp_path / "old", load_spec(Path("demo"), devices=["added by resharing"]), tmp_path / "moved")
    provision.add_devices(tmp_path / "moved", ["added by name"])
    assert schemes(tmp_path / "moved") == {"jolteon-forkskinny-64-192"}


def test_a_mislaid_description_is_not_replaced_by_a_shipped_one(tmp_path):
    assert "cannot read" in transcipher("deploy", "init", "hosts.yaml", "--out", "x", cwd=tmp_path, status=2).stderr
