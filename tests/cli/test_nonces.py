"""The nonces that the host chooses."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.support.errors import Caution, UserError
from harness.workflows import nonces
from harness.workflows.sealing import reserve_nonce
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


def test_users_or_containers_that_share_a_key_file_share_its_counter(tmp_path, keys):
    nonces.counter_path().write_text(str(AHEAD))
    first = nonces.reserve(1, keys)[0]
    messages = support.write_lines(tmp_path / "messages", [{"device": "meter", "message": "00"}] * 50)

    def encrypt(user):
        done = support.transcipher("encrypt", messages, "--keys", keys, env={"XDG_STATE_HOME": str(tmp_path / user)})
        return [int(record["nonce"], 16) for record in support.parse_lines(done.stdout)]

    with ThreadPoolExecutor(3) as pool:
        used = [nonce for chosen in pool.map(encrypt, "abc") for nonce in chosen]
    assert sorted([first, *used]) == list(range(AHEAD, AHEAD + 151))
    assert (tmp_path / "keys.nonces").stat().st_mode & 0o044 == 0o044


def test_users_who_share_a_directory_of_shares_share_its_counter(tmp_path, keys, monkeypatch):
    nonces.counter_path().write_text(str(2**46 + 2**45 + 2**44))
    first = reserve_nonce(tmp_path).counter
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    assert reserve_nonce(tmp_path).counter == first + 1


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


def test_keys_in_a_read_only_place_get_a_warning_only_if_someone_counts_there(tmp_path, keys, monkeypatch, recwarn):
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)  # modes do not stop root
    nonces.reserve(1, keys)
    beside = tmp_path / "keys.nonces"
    assert not recwarn and not beside.exists()
    beside.write_text(str(AHEAD))
    with pytest.warns(Caution, match="keys.nonces is read-only"):
        assert [nonces.reserve(1, keys)[0] for _ in range(2)] == [AHEAD, AHEAD + 1]


@pytest.mark.parametrize(("content", "cause"), [("", "damaged"), (str(2**47 - 1), "exhausted")])
@pytest.mark.parametrize("own", [True, False])
def test_a_counter_that_cannot_go_on_is_named(tmp_path, keys, content, cause, own):
    (path := nonces.counter_path() if own else tmp_path / "keys.nonces").write_text(content)
    with pytest.raises(UserError, match=f"{path.name} is {cause}; delete it"):
        nonces.reserve(2, keys)


def test_a_place_that_cannot_hold_the_counter_is_named(tmp_path, keys, monkeypatch):
    (tmp_path / "keys.nonces").mkdir()
    with pytest.raises(UserError, match=r"keys\.nonces: Is a directory; all who share"):
        nonces.reserve(1, keys)
    monkeypatch.setenv("XDG_STATE_HOME", str(keys))
    with pytest.raises(UserError, match="set XDG_STATE_HOME"):
        nonces.reserve(1)
