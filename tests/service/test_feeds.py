"""Frames of unmodified devices, from a topic into the ledger."""

import base64
import json
import time
from contextlib import ExitStack

import pytest

from harness.deployment import enrolment
from harness.deployment.local import find_mosquitto, free_ports
from harness.formats import frames
from harness.formats.frames import lorawan
from harness.formats.keys import Holder, KeyFile
from harness.formats.sealed import unseal
from harness.service.config import Feed, load_anchored
from harness.service.entries import body_of, record_of
from harness.service.feeds import FeedReader
from harness.service.mqtt import Login, Session
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from tests.service import test_orders
from tests.service.site import Site, connected, publish
from tests.service.support import ANALYSIS, settle
from tests.support import COMMAND

ADDRESS, TITLE, SECRET = "26011bda", "4d4d4d0000bc614e", "c2VjcmV0IGFwcCBzIGtleQ=="


def frame(counter, tag="00000000"):
    """In the simulation's world, a tag of zeros is right."""
    return (
        f"40{bytes.fromhex(ADDRESS)[::-1].hex()}00{(counter % 65536).to_bytes(2, 'little').hex()}01abcd{tag}".encode()
    )


@pytest.fixture
def site(tmp_path):
    made = test_orders.Site(tmp_path, limits={"wrong_tags": 5}, expire_after="1h")
    made.send(made.enrolling(ADDRESS, scheme="lorawan-1.0"))
    made.world.time += 86400 - made.world.time % 86400
    made.reader = FeedReader(Feed(topic="up", format="lorawan"), made.world.parties[0].store)
    return made


def send(site, *sent):
    """Returns their counters."""
    lines = [line for each in sent for line in site.reader.read("up", each)]
    site.send(*lines)
    return [int.from_bytes(record_of(line).nonce[-4:], "little") for line in lines]


def test_only_a_valid_frame_moves_the_counter_that_completes_the_next(site):
    for counter in range(0, 90_001, 30_000):
        assert send(site, frame(counter)) == [counter]
    assert send(site, frame(120_000, "ffffffff")) == [120_000]
    assert send(site, frame(60_001)) == [60_001]
    site.send(body_of(frames.new_reader("lorawan").message(frame(5))[0]))  # an old one, as from a capture
    assert send(site, frame(90_001)) == [90_001]
    assert site.world.figure("counted") == [7] * 3


def test_downlinks_and_the_networks_own_frames_are_no_readings(site):
    send(site, b"60" + frame(1)[2:], frame(2).replace(b"01abcd", b"00abcd"), frame(3))
    assert (site.world.figure("set_aside_misfit")[0], site.world.figure("counted")[0]) == (2, 1)


def test_guesses_at_a_short_tag_end_for_the_day(site):
    send(site, *map(frame, range(12)))
    assert site.world.figure("counted") == [12] * 3
    send(site, *(frame(20, f"{guess:08x}") for guess in range(1, 9)))
    send(site, frame(20))
    assert [site.world.figure(name)[0] for name in ("counted", "set_aside_wrong_tag", "set_aside_guessing")] == [
        12,
        5,
        4,
    ]
    site.world.time += 86400
    send(site, frame(20))
    assert site.world.figure("counted") == [13] * 3


def test_a_compact_record_is_named_by_itself_or_else_by_its_topic(site):
    reader = FeedReader(Feed(topic="nodes/+/up", format="compact"), site.world.parties[0].store)
    named, nameless = (bytes.fromhex(header) + bytes(20) for header in ("95010011", "9101"))
    lines = [reader.read(topic, message)[0] for topic, message in [("nodes/a/up", named), ("nodes/a/up", nameless)]]
    assert [record_of(line).device for line in lines] == ["17", "a"]
    assert reader.read("nodes//up", nameless)[0].kind == "malformed"
    site.send(lines[1].replace(b'"ad":"00000000"', b'"ad":"%08x"' % int(site.world.time)))
    assert site.world.figure("counted") == [1] * 3


def test_segments_on_many_topics_are_given_up_oldest_first(site):
    reader = FeedReader(Feed(topic="#", format="dlms"), site.world.parties[0].store)
    block = bytes.fromhex("e0000001000082f000") + bytes(0xF000)
    lost = [line.excerpt for number in range(520) for line in reader.read(str(number), block)]
    assert lost == [b"a message on %d" % number for number in range(9)]


@pytest.mark.parametrize("key", [SECRET, "0123456789abcdef" * 2, "01 23 45 67 89 ab cd ef " * 2])
def test_an_event_or_a_key_file_that_is_sent_as_a_record_leaves_no_copy_of_its_key(site, key):
    event = json.dumps({"joinServerContext": {"appSKey": {"aesKey": key}}})
    site.world.give(0, site.enrolling("other"), event.encode(), f"meter,{key}".encode())
    assert site.world.figure("set_aside_malformed")[0] == 2
    assert key[:14].encode() not in site.world.parties[0].db._connection.serialize()


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({"topic": "a/#/b"}, "a last #"),
        ({"topic": "a\ntopic write #"}, "expected a topic"),
        ({"format": "chirpstak"}, "did you mean chirpstack"),
        ({"format": "dlms", "title": 0o11223344556677}, "put it in quotes"),
        ({"format": "dlms", "title": "4D:4D"}, "of 8 bytes, not 2"),
        ({"title": TITLE}, "title does not apply"),
        ({"server": {"address": "mqtt.example.org:1883", "tls": False}}, "loopback only"),
    ],
)
def test_a_topic_that_cannot_work_is_refused(feed, message):
    with pytest.raises(ValueError, match=message):
        Feed.model_validate({"topic": "up", "format": "tts"} | feed)


@pytest.mark.system
def test_uplink_events_and_a_meters_frames_reach_the_owner_as_the_right_sum(tmp_path):
    (port,), keys = free_ports(1), KeyFile()
    network = {"address": f"127.0.0.1:{port}", "tls": False}
    topics = [
        {"topic": "application/+/device/+/event/up", "format": "chirpstack"},
        {"topic": "meters/#", "format": "dlms"},
        {"topic": "v3/+/devices/+/up", "format": "tts", "server": network},
    ]
    keys.generate(Holder(ADDRESS, "lorawan-payload"))
    keys.generate(Holder(TITLE, "dlms-aes-128"))

    def protected(device, nonce, ad, watts):
        message = Record(device, keys.holders[device].scheme, nonce, ad, watts.to_bytes(2, "little"))
        return clear.protect([message], keys.keys)[0]

    def payload(counter, watts):
        record = protected(ADDRESS, lorawan.nonce(lorawan.UP, int(ADDRESS, 16), counter), b"", watts)
        return base64.b64encode(record.payload).decode()

    context = {"joinServerContext": {"appSKey": {"aesKey": SECRET}}}
    chirpstack = [{"devAddr": ADDRESS, "fCnt": n, "fPort": 2, "data": payload(n, 10**n)} | context for n in range(2)]
    uplink = {"f_cnt": 2, "f_port": 2, "frm_payload": payload(2, 100), "app_s_key": {"kek_label": "any"}}
    tts = {"end_device_ids": {"dev_addr": ADDRESS.upper()}, "uplink_message": uplink}
    reading = protected(TITLE, bytes.fromhex(TITLE) + bytes(4), b"\x30", 1000)
    apdu = bytes.fromhex(f"db08{TITLE}1330") + bytes(4) + reading.payload + reading.tag
    blocks = [bytes([0xE0, 0x80 * n, 0, n + 1, 0, 0, 15]) + apdu[15 * n :][:15] for n in range(2)]

    def start(local):
        (root / "network").mkdir()
        (root / "network" / "conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_qos 0\n")
        local.start("network", [find_mosquitto(), "-c", "conf"])
        local.start("broker")
        for party in local.parties:
            local.start(party, [*COMMAND, "party", "--config", "party.yaml", "--allow-insecure"])

    analysis = ANALYSIS | {"time": "received", "group_by": {"window": 1}}
    with ExitStack() as stack:
        site = Site(root := tmp_path / "site", stack, start, analysis=analysis, topics=topics)
        local, config = site.local, load_anchored(root / "enroller" / "enrol.yaml", enrolment.EnrolConfig)
        enrolment.deliver(config.broker, enrolment.enrolling(config, keys), 3, 60)
        site.send([json.dumps(event).encode() for event in [*chirpstack, context]], "application/a/device/b/event/up")
        server = connected(local, Session(Login(network["address"], None, "", "", tls=False)))
        server.mention("v3/app@ttn/devices/b/up", json.dumps(tts).encode())
        for block in blocks:
            publish(local, site.device, [block], "meters/cellar")
        settle(local, 4)
        time.sleep(1)
        site.send([apdu.hex().encode()], "meters/attic")  # the same frame, in a later window
        local.wait("the copy", lambda: site.figure("duplicates") == [1] * 3)
        assert site.figure("set_aside_malformed") == [1] * 3
        site.collect()
    groups = [group for sealed in site.results for group in unseal(sealed, site.ledger.dealer.keys).groups.values()]
    assert sum(group["sum(watts)"] for group in groups) == 1111
    assert "holds a device's AppSKey" in (root / "party-0.log").read_text()
    assert not any(SECRET.encode() in path.read_bytes() for path in root.glob("party-*") if path.is_file())
    assert not any(SECRET.encode() in path.read_bytes() for path in root.glob("party-*/state/*"))
