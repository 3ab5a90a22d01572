"""A party of an honest majority alters one bit of one message, inside MP-SPDZ's TLS."""

from operator import attrgetter

import pytest

from harness.support.errors import CheckFailed
from tests import support
from tests.relay import Relay

_COUNTS_OF_TRAFFIC = 2  # messages after the last check, which only feed a figure in the log


class OneBit(Relay):
    @staticmethod
    def damaged(message):
        return bytes([message[0] ^ 1]) + message[1:]


def decrypt_through(relay, directory, keys, protocol, records):
    with relay.sockets, support.cluster(directory, keys, protocol, route=relay.route, timeout=10) as cluster:
        relay.identities = cluster.ask_all(attrgetter("_identity"))
        return support.decrypt(cluster, records)[0]


@pytest.mark.parametrize("protocol", [support.on("rep4-ring"), support.on("malicious-rep-ring")])
def test_an_altered_message_aborts_the_run(tmp_path, keys, make_records, protocol):
    def from_the_cheat(sender, receiver, message):
        return (sender, receiver) == (1, 0)

    records, messages = make_records(8, 8)
    honest = OneBit(from_the_cheat)
    assert decrypt_through(honest, tmp_path / "honest", keys, protocol, records) == messages
    last = honest.seen - _COUNTS_OF_TRAFFIC
    for victim in (last // 8, last // 2, last - 1, last):
        relay = OneBit(from_the_cheat, victim)
        with pytest.raises(CheckFailed):
            decrypt_through(relay, tmp_path / str(victim), keys, protocol, records)
        assert relay.flipped
