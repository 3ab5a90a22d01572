"""Enrolling, rotating and revoking keys, in the simulation's world."""

import json
import time
from functools import reduce
from operator import xor
from unittest.mock import patch

import pytest

from harness.deployment import enrolment, provision
from harness.formats.keys import Holder, KeyFile
from harness.service.config import load_anchored
from harness.service.signed import Order, Signed
from harness.support.errors import KeyShareWrong, UserError
from mpc_programs.schemes import DEFAULT_SCHEME
from tests.service.simulation import World, line, terms_in
from tests.service.support import deploy, edit


def new_key(name, scheme=DEFAULT_SCHEME, role="device"):
    (keys := KeyFile()).generate(Holder(name, scheme, role))
    return keys


class Site:
    def __init__(self, root, **changes):
        deploy(root, devices=["a"], batch={"wait": 2}, **changes)
        self.root, self.world = root, World(terms_in(root))
        self.world.time = time.time() + 10

    def config(self, role="enroller"):
        return load_anchored(self.root / role / "enrol.yaml", enrolment.EnrolConfig)

    def enrolling(self, name, role="device", scheme=DEFAULT_SCHEME, config=None):
        self.keys = new_key(name, scheme, role)
        return enrolment.enrolling(config or self.config(), self.keys, replace=True)[0]

    def send(self, *messages):
        """Returns the refusal of the last order."""
        self.world.give(0, *messages)
        self.world.run(3)
        self.world.run(3)
        answers = self.world.parties[0].store.inbox.answers
        return answers[-1].refusal if answers else None


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_records_count_from_their_enrolment_to_their_revocation(site):
    enrol, (revoke,) = site.enrolling("new"), enrolment.revoking(site.config(), ["new", "a"])
    key = site.keys.keys["new"]
    assert site.send(line("new", 0), enrol, line("new", 1), line("a", 1)) == ""
    shares = [party.terms.keys.present["new"].share[:16] for party in site.world.parties]
    assert reduce(xor, map(int.from_bytes, shares)).to_bytes(16) == key
    stored = b"".join(party.db._connection.serialize() for party in site.world.parties)
    assert not any(secret in stored or secret.hex().encode() in stored for secret in [key, *shares])
    assert site.send(line("new", 2), revoke, line("new", 3), line("a", 2), enrol, line("new", 4)) == ""
    assert sorted(name for _, got in site.world.results() for name in got) == ["a 1", "new 1", "new 2"]
    assert site.world.figure("set_aside_unknown_device")[0] == 4


def test_a_new_key_frees_the_nonces_and_the_same_key_does_not(site):
    site.send(line("a", 1), site.enrolling("a"), line("a", 1))
    assert site.world.figure("counted") == [2] * 3
    site.send(*enrolment.enrolling(site.config(), site.keys), line("a", 1))
    assert site.world.figure("counted") == [2] * 3


def test_an_order_that_was_held_back_cannot_undo_a_later_one(site):
    first, second = site.enrolling("new"), site.enrolling("new")
    assert "a later order for 'new' is in force" in site.send(second, first)


def test_an_owner_can_be_enrolled_later_and_by_its_own_signer_only(site):
    site.send(*enrolment.revoking(site.config("owner"), ["owner"]), line("a", 1))
    site.world.run(70)
    assert site.world.problems() == ["the analysis waits for a key of its owner 'owner'"] * 3
    assert "may not change the key of the owner" in site.send(site.enrolling("owner", "owner"))
    assert site.send(site.enrolling("owner", "owner", config=site.config("owner"))) == ""
    assert site.world.figure("counted") == [1] * 3


def resigned(site, order, change):
    content = Signed.parse(order).content
    return Signed.by(
        enrolment.read_signing_key(site.config().signing_key), site.config().ledger, change(content)
    ).dumps()


def with_id(site, name, key_id):
    with patch("harness.service.signed.key_id", return_value=key_id):
        return site.enrolling(name)


def test_a_signer_who_chooses_ids_cannot_change_a_known_share_or_pass_for_another_device(site):
    keys, key_id = site.world.parties[0].terms.keys, "7" * 32
    site.send(with_id(site, "b", key_id))
    before = keys.present["b"]
    assert site.send(with_id(site, "b", key_id)) == "" and keys.present["b"] == before
    provision.add_devices(site.root, [f"c {key_id}"])
    site.world = World(terms_in(site.root))
    site.world.time = time.time() + 10
    assert "could be taken for" in site.send(with_id(site, "c", key_id))


def test_an_order_gets_past_a_full_queue_and_first_after_a_halt(tmp_path):
    site = Site(tmp_path, limits={"queue": 2})
    world, site.world.cheat = site.world, KeyShareWrong("the key check failed")
    site.send(line("a", 0), line("a", 1))
    assert world.give(0, *enrolment.revoking(site.config(), ["a"]), line("a", 2)) == 1
    for party in world.parties:
        party.db.set("halted", "")
        party.db.set("resumed", "yes")
    assert site.send() == "" and (world.figure("halted"), world.figure("queue")) == ([0] * 3, [0] * 3)


def test_a_long_refusal_is_cut(site):
    order = json.loads(site.enrolling("new")) | {"content": {"type": "x" * 100_000}}
    assert len(site.send(json.dumps(order).encode())) == 500


REFUSED = {
    "may not change the key of the device": lambda site: site.enrolling("new", config=site.config("owner")),
    "has the role owner": lambda site: site.enrolling("owner"),
    "has no key here": lambda site: enrolment.revoking(site.config(), ["stranger"])[0],
    "not one for an AEAD": lambda site: site.enrolling("new", scheme="cmac-aes-128"),
    "--allow-insecure": lambda site: site.enrolling("new", scheme="jolteon-forkskinny-64-192-artifact"),
    "signature is wrong": lambda site: site.enrolling("new").replace(b'"new"', b'"old"'),
    "another deployment": lambda site: site.enrolling("new", config=site.config().model_copy(update={"ledger": "x"})),
    "does not list the key": lambda site: Signed.by(bytes(32), site.config().ledger, Order(1, revoke=["a"])).dumps(),
    "dated in the future": lambda site: resigned(site, site.enrolling("x"), lambda _: Order(1 << 62, revoke=["a"])),
    "party 1 refuses it: its shares are not encrypted": lambda site: resigned(
        site, site.enrolling("new"), lambda order: Order(order.serial, order.enrol, [order.shares[0]] * 3)
    ),
    "party 0 refuses it: its shares are not encrypted": lambda site: resigned(
        site, site.enrolling("new"), lambda order: Order(order.serial + 1, order.enrol, order.shares)
    ),
    "'a' has a key already": lambda site: enrolment.enrolling(site.config(), new_key("a"))[0],
    "enrol[0].id": lambda site: with_id(site, "new", "7"),
    "version": lambda site: json.dumps(json.loads(site.enrolling("new")) | {"version": 2}).encode(),
}


def test_a_bad_order_is_refused_with_its_reason_and_holds_nothing_up(site):
    for nonce, (reason, make) in enumerate(REFUSED.items()):
        assert reason in site.send(make(site), line("a", nonce))
    assert site.world.figure("counted") == [len(REFUSED)] * 3
    assert (site.world.figure("keys"), site.world.figure("set_aside_order")) == ([2] * 3, [len(REFUSED), 0, 0])


def test_many_keys_make_several_orders(site):
    keys = KeyFile()
    for number in range(600):
        keys.generate(Holder(f"{number:03}" + "\U0001f321" * 250, DEFAULT_SCHEME))
    assert len(orders := enrolment.enrolling(site.config(), keys)) > 1
    assert (site.send(*orders), site.world.figure("keys")) == ("", [602] * 3)


def test_a_party_with_another_private_key_says_so(site):
    site.send(site.enrolling("new"))
    edit(site.root / "party-0" / "party.yaml", lambda config: config.update(private_key="../party-1/party.key"))
    site.world.parties[0].terms = terms_in(site.root)[0]
    with pytest.raises(UserError, match="enrolled for another `private_key`"):
        site.world.parties[0].restart()
