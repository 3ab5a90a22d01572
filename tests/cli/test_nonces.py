"""The nonces that the host chooses."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import nonces
from harness.errors import UserError
from tests import support

AHEAD = 2**47 - 1000  # of the clock, as after a burst, or after the clock was set back


@pytest.fixture
def keys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    nonces.reserve(1)
    (tmp_path / "keys").write_text(support.key_file({"meter": "umbreon-forkskinny-64-192"}).dumps())
    return tmp_path / "keys"


def test_copies_links_and_piped_keys_share_one_counter(tmp_path, keys):
    nonces.counter_path().write_text(str(AHEAD))
    (tmp_path / "link").hardlink_to(keys)
    messages = support.write_lines(tmp_path / "messages", [{"device": "meter", "message": "00"}] * 50)

    def encrypt(key_file):
        done = support.transcipher("encrypt", messages, "--keys", key_file, stdin=keys.read_text())
        return [int(record["nonce"], 16) for record in support.parse_lines(done.stdout)]

    with ThreadPoolExecutor(4) as pool:
        used = pool.map(encrypt, [keys, shutil.copy(keys, tmp_path / "copy"), tmp_path / "link", "-"])
    assert sorted(nonce for chosen in used for nonce in chosen) == list(range(AHEAD, AHEAD + 200))
    assert not list(tmp_path.glob("*.nonces"))


def test_reservations_made_at_once_do_not_overlap(keys):
    with ThreadPoolExecutor(8) as pool:
        reserved = [value for values in pool.map(nonces.reserve, [3000] * 40) for value in values]
    assert len(set(reserved)) == 120_000


def test_a_counter_from_a_backup_is_overtaken_by_the_clock(keys):
    first = nonces.reserve(1)[0]
    nonces.counter_path().write_text(str(first - 5))
    assert nonces.reserve(1)[0] >= first


def test_a_counter_beside_the_keys_is_respected_and_kept_in_step(tmp_path, keys):
    (beside := tmp_path / "keys.nonces").write_text(f"{AHEAD}\n")
    assert nonces.reserve(5, keys) == range(AHEAD, AHEAD + 5)
    assert int(beside.read_text()) == AHEAD + 5
    assert nonces.reserve(1)[0] == AHEAD + 5


@pytest.mark.parametrize(("content", "cause"), [("", "damaged"), (str(2**47 - 1), "exhausted")])
@pytest.mark.parametrize("own", [True, False])
def test_a_counter_that_cannot_go_on_is_named(tmp_path, keys, content, cause, own):
    (path := nonces.counter_path() if own else tmp_path / "keys.nonces").write_text(content)
    with pytest.raises(UserError, match=f"{path.name} is {cause}"):
        nonces.reserve(2, keys)


def test_a_place_that_cannot_hold_the_counter_is_named(keys, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(keys))
    with pytest.raises(UserError, match="set XDG_STATE_HOME"):
        nonces.reserve(1)
