"""No default mode falls to the search, which does find the known attacks."""

import pytest

from mpc_programs.schemes import SCHEMES
from tests.circuits.forgery_search import Search

MODES = ("umbreon", "jolteon", "espeon", "ctr")
SEARCHED = [name for name, scheme in SCHEMES.items() if name.startswith(MODES) and not scheme.insecure]


def growth(search):
    """For the forgeries that keep a genuine record's nonce and tag, how many bytes longer they are than it."""
    forgeries = search.forgeries()
    lengths = {(record.nonce, record.tag): len(record.payload) for record in search.seen}
    return {len(f.payload) - lengths[f.nonce, f.tag] for f in forgeries if (f.nonce, f.tag) in lengths}


@pytest.mark.parametrize("name", SEARCHED)
def test_no_default_can_be_forged(name):
    search = Search(name)
    assert search.forgeries() == []
    assert search.tried > 10_000


@pytest.mark.parametrize("name", [name for name in SEARCHED if SCHEMES[name].misuse_resistant])
def test_a_repeated_nonce_does_not_help_against_the_misuse_resistant(name):
    assert Search(name, repeated_nonces=True).forgeries() == []


def test_a_repeated_nonce_lets_jolteon_be_forged():
    assert Search("jolteon-forkskinny-64-192", repeated_nonces=True).forgeries()


@pytest.mark.parametrize(("cipher", "block"), [("forkskinny-64-192", 8), ("forkskinny-128-256", 16), ("aes-128", 16)])
def test_it_finds_the_jolteon_truncation(cipher, block):
    assert -block in growth(Search(f"jolteon-{cipher}-artifact"))


@pytest.mark.parametrize(("cipher", "loop"), [("forkskinny-128-256", 16), ("forkskinny-128-384", 32)])
def test_it_finds_the_espeon_loop(cipher, loop):
    assert 2 * loop in growth(Search(f"espeon-{cipher}-artifact"))


@pytest.mark.parametrize("name", [name for name in SEARCHED if name.startswith("espeon")])
def test_it_finds_the_loop_in_a_default_without_the_rule(name):
    assert 64 in growth(Search(name, rejects_loops=False))


@pytest.mark.parametrize("name", ["ctr-pmac-skinny-128-256", "ctr-htmac-skinny-128-256", "ctr-htmac-mimc-128"])
def test_it_finds_forgeries_in_the_published_counter_modes(name):
    assert Search(f"{name}-artifact").forgeries()
