"""A party's connection to a Mosquitto that has its makers' settings, and to one that lacks MQTT 5."""

import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.deployment.local import Local
from harness.deployment.meters import MetersConfig, read_logins
from harness.service.config import RECORDS_TOPIC, load_anchored, split_address
from harness.service.mqtt import Login, Session
from tests.service.site import need_mosquitto, publish
from tests.service.support import deploy

pytestmark = pytest.mark.system

OURS = "max_", "retain_available"


@pytest.fixture
def local(tmp_path):
    need_mosquitto()
    deploy(tmp_path, broker=True)
    lines = (config := tmp_path / "broker" / "mosquitto.conf").read_text().splitlines(keepends=True)
    config.write_text("".join(line for line in lines if not line.startswith(OURS)))
    with Local(tmp_path) as started:
        yield started


def ready(local, session):
    local.wait("the broker", lambda: session.poll() or not session.condition.problem, pause=0)
    return session


def device_session(local):
    logins = read_logins(load_anchored(local.root / "devices" / "meters.yaml", MetersConfig))
    return ready(local, Session(logins["kitchen"]))


def received(local, device, messages):
    """On one connection of the party, which acknowledges nothing until it has the last."""
    party = ready(local, Session(Login.at(local.config("party-0").broker), [RECORDS_TOPIC]))
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(local.wait, "the last", lambda: party.poll() or messages[-1] in party.held, 20, 0)
        publish(local, device, messages)
        reading.result()
    held = list(party.held)
    party.acknowledge(len(held))
    party.poll()
    party.close()
    return held


def test_a_burst_beyond_the_brokers_queue_arrives_whole(local):
    local.start("broker")
    device, burst = device_session(local), [b"%d" % number for number in range(2500)]
    assert received(local, device, burst) == burst
    assert received(local, device, burst) == burst  # in a resumed session too


def test_a_retained_message_is_taken_once(local):
    local.start("broker")
    device = device_session(local)
    device._client.publish(RECORDS_TOPIC, b"retained", qos=1, retain=True)
    publish(local, device, [b"too early"])
    assert received(local, device, [b"first"]) == [b"retained", b"first"]
    assert received(local, device, [b"second"]) == [b"second"]


def test_a_broker_that_refuses_mqtt_5_is_asked_again_with_3_1_1(local):
    context, levels = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(local.root / "broker/broker.pem", local.root / "broker/broker.key")
    login = Login.at(local.config("party-0").broker)

    def refuse(server):
        for _ in range(2):
            with context.wrap_socket(server.accept()[0], server_side=True) as client:
                levels.append(client.recv(1000).partition(b"MQTT")[2][0])
                client.sendall(bytes([0x20, 2, 0, 1]))  # CONNACK: unacceptable protocol version

    with socket.create_server(split_address(login.address)) as server:
        threading.Thread(target=refuse, args=[server], daemon=True).start()
        session = Session(login, [RECORDS_TOPIC])
        local.wait("a second attempt", lambda: session.poll() or len(levels) == 2, seconds=20, pause=0)
    assert levels == [5, 4]
