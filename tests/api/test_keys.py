import inspect
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import transcipher as tc
from tests.api.support import KEYS, METERS, SCHEME, messages, opened
from tests.support import parse_lines, transcipher

ARTIFACT = "jolteon-forkskinny-64-192-artifact"


def test_every_public_name_has_a_docstring_and_so_have_its_methods():
    for name in tc.__all__:
        thing = getattr(tc, name)
        assert thing.__doc__ and not thing.__doc__.startswith(f"{name}("), name
        if name in ("Aead", "Keys", "Parties", "Result", "Sealed", "Shares"):
            members = {key: getattr(thing, key) for key in vars(thing) if key[0] != "_"}
            assert [key for key, member in members.items() if inspect.isroutine(member) and not member.__doc__] == []


def test_importing_loads_no_harness_and_using_it_no_pandas():
    code = """
import sys, transcipher as tc
assert "harness" not in sys.modules
assert tc.Parties and "pydantic" not in sys.modules  # `decrypt` would start later
keys = tc.Keys.generate("aes-128-gcm", ["l", "m", "n"], owner="o")
records = tc.encrypt([{"device": name, "watts": 5, "temp": 1} for name in "lmn"], keys, analysis="totals")
result = tc.Parties(keys.share(3)).analyze(records, "totals", "o").open(keys)
assert result.to_dict()["sum(watts)"] == 15 and "pandas" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_repr_shows_a_key_or_a_share():
    shares, key = KEYS.share(3), KEYS.key_of("meter-1")
    secrets = [key, *(file.shares["meter-1"] for file in shares.files)]
    with tc.Parties(shares) as parties:
        things = [KEYS, shares, tc.Aead(SCHEME, key), parties, parties._cluster]
        shown = repr(things) + repr([vars(thing) for thing in things])
    assert "3 devices" in shown and "1 of 3 parties semi-honest" in shown
    assert [secret for secret in secrets if secret.hex() in shown or repr(secret)[2:-1] in shown] == []


def test_an_owner_always_gets_a_misuse_resistant_scheme():
    for scheme, expected in [(SCHEME, SCHEME), ("aes-128-gcm", "umbreon-forkskinny-128-256")]:
        assert tc.Keys.generate(scheme, ["m"], owner="alice").file.holders["alice"].scheme == expected


def test_saved_keys_and_shares_serve_the_command_line(tmp_path):
    keys = tc.Keys.generate(SCHEME, METERS)
    keys.save(tmp_path / "keys")
    keys.share(3).save(tmp_path / "shares")
    tc.encrypt(messages(2), tc.Keys.load(tmp_path / "keys")).save(tmp_path / "records")
    found = parse_lines(transcipher("decrypt", "records", "--shares", "shares", "--reveal", cwd=tmp_path).stdout)
    assert [line["message"] for line in found] == ["00000000", "00000001"]
    assert {path.stat().st_mode & 0o777 for path in [tmp_path / "keys", *(tmp_path / "shares").iterdir()]} == {0o600}
    assert (tmp_path / "keys.nonces").exists()


def test_saving_replaces_nothing_unless_forced(tmp_path):
    old, new = (tc.Keys.generate(SCHEME, METERS) for _ in range(2))
    old.save(tmp_path / "keys")
    old.share(3).save(tmp_path)
    for save in (lambda: new.save(tmp_path / "keys"), lambda: new.share(3).save(tmp_path)):
        with pytest.raises(tc.UserError, match="already"):
            save()
    assert tc.Keys.load(tmp_path / "keys").key_of("meter-1") == old.key_of("meter-1")
    new.save(tmp_path / "keys", force=True)
    assert tc.Keys.load(tmp_path / "keys").key_of("meter-1") == new.key_of("meter-1")


def test_a_backup_does_not_take_the_nonce_counter_from_the_key_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    tc.Keys.generate(SCHEME, METERS).save("~/keys")
    (keys := tc.Keys.load("~/keys")).save("~/backup")
    (record,) = tc.encrypt(messages(1), keys)
    assert int((tmp_path / "keys.nonces").read_text()) == int.from_bytes(record.nonce) + 1


def test_a_devices_own_key_can_be_added():
    keys = tc.Keys()
    keys.add("meter-1", SCHEME, KEYS.key_of("meter-1"))
    assert opened(tc.encrypt(messages(1), keys)) == [("meter-1", b"", bytes(4))]


def insecure_keys():
    return tc.Keys.generate(ARTIFACT, METERS, allow_insecure=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tc.Keys.generate("aes-128-gmc", ["m"]), "did you mean aes-128-gcm"),
        (lambda: tc.Keys.generate(SCHEME, ["m", "m"]), "already has another key"),
        (lambda: tc.Keys.generate(SCHEME, [""]), "a device name has"),
        (lambda: tc.Keys.generate(ARTIFACT, ["m"]), "allow-insecure"),
        (lambda: insecure_keys().share(3), "allow-insecure"),
        (lambda: tc.encrypt(messages(1), insecure_keys()), "allow-insecure"),
        (lambda: tc.Parties(insecure_keys().share(3, allow_insecure=True)), "allow-insecure"),
        (lambda: tc.Aead(ARTIFACT, bytes(16)), "allow-insecure"),
        (lambda: tc.Keys.load("no such file"), "cannot read no such file"),
        (lambda: KEYS.save("/no/such/directory/keys"), "^/no/such/directory/keys: No such file"),
        (lambda: tc.Aead(bytes(range(16)), SCHEME), "must be str, not bytes$"),
        (lambda: tc.Aead("00ff" * 8, SCHEME), "^unknown scheme that may be a misplaced key"),
        (lambda: tc.encrypt(messages(1), "keys.jsonl"), "Keys.load"),
        (lambda: tc.Sealed(b"").open(KEYS.share(3)), "must be Keys, not Shares"),
        (lambda: tc.Keys.generate(SCHEME, 3), "a list of their names"),
        (lambda: tc.Analysis.load({}), "the name of a file, not dict"),
        (lambda: KEYS.share(1), "2 to 16 parties"),
        (lambda: tc.Keys().share(3), "no keys"),
        (lambda: KEYS.key_of("meter-4"), "unknown device"),
        (lambda: tc.Aead(SCHEME, 16), "must be bytes, not int"),
        (lambda: tc.Aead(SCHEME, bytes(15)), "key of 16 bytes, not 15"),
        (lambda: tc.Aead("zmac-skinny-64-192", bytes(16)), "is a MAC"),
        (lambda: tc.Aead("aes-128-gcm", bytes(16)).encrypt(bytes(5), b""), "nonce of 12 bytes"),
        (lambda: tc.Aead("aes-128-gcm", bytes(16)).encrypt(bytes(12), "text"), "must be bytes, not str"),
        (lambda: tc.Aead("aes-128-gcm", bytes(16)).decrypt(bytes(5), bytes(16)), "nonce of 12 bytes"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tc.UserError, match=message) as caught:
        call()
    assert caught.type is tc.UserError


@pytest.mark.parametrize(("message", "ad"), [(b"", None), (b"reading", b"time"), (bytes(range(40)), b"")])
def test_aead_equals_that_of_pyca(message, ad):
    key, nonce = tc.Aead.generate_key("aes-128-gcm"), bytes(range(12))
    aead = tc.Aead("aes-128-gcm", key)
    data = aead.encrypt(nonce, message, ad)
    assert data == AESGCM(key).encrypt(nonce, message, ad)
    assert aead.decrypt(nonce, bytearray(data), ad) == message
    for wrong in [(data, b"other"), (data[:-1], ad), (data[:3], ad), (data + b"\0", ad), (b"", ad)]:
        with pytest.raises(tc.InvalidTag):
            aead.decrypt(nonce, *wrong)
