"""Under mascot, `analyze` gives the right answer or none. TLS is off, so that the protocol itself has to notice."""

from functools import partialmethod

import pytest
import typer

from harness.engines import cluster
from harness.formats.records import record_fields
from harness.formats.sealed import open_sealed
from harness.formats.shares import deal, write_shares
from harness.support.errors import EngineError
from tests.analysis.support import DEVICE_SCHEME, analysis_of, encrypt, make_keys, rows_of
from tests.relay import Relay
from tests.support import write_lines
from transcipher.cli.analysis import analyze

pytestmark = pytest.mark.mpspdz("mascot")

KEYS = make_keys({"a": DEVICE_SCHEME}, {"owner": "umbreon-forkskinny-64-192"})
ANALYSIS = analysis_of({"x": "u8"}, ["sum(x)"], min_devices=1)


def small_to_party_0(sender, receiver, message):
    """The large messages are oblivious transfers, of which a receiver ignores half."""
    return receiver == 0 and len(message) < 2000


@pytest.fixture
def run(tmp_path, monkeypatch):
    write_lines(tmp_path / "records.jsonl", map(record_fields, encrypt(rows_of([20, 22]), ANALYSIS, KEYS)))
    (tmp_path / "analysis.yaml").write_bytes(ANALYSIS.canonical())
    real = cluster.Cluster.__init__

    def run(relay, shares=None):
        write_shares(shares or deal(KEYS, 2), tmp_path / "shares")
        monkeypatch.setattr(cluster.Cluster, "__init__", partialmethod(real, route=relay.route, tls=False))
        with relay.sockets:
            analyze(
                tmp_path / "records.jsonl",
                tmp_path / "shares",
                tmp_path / "analysis.yaml",
                "owner",
                "mascot",
                timeout=15,
            )

    return run


def test_altered_traffic_aborts_with_nothing_printed(run, capsys):
    honest = Relay(small_to_party_0)
    with pytest.raises(typer.Exit):
        run(honest)
    assert open_sealed(capsys.readouterr().out.encode(), KEYS) == {"sum(x)": 42}
    for fraction in (0.3, 0.6, 0.9):
        relay = Relay(small_to_party_0, victim=int(fraction * honest.seen))
        with pytest.raises(EngineError, match=r"aborted|no progress"):  # a damaged length can leave a party waiting
            run(relay)
        assert relay.flipped
        assert capsys.readouterr().out == ""


@pytest.mark.parametrize("holder", ["a", "owner"])
def test_an_altered_key_share_aborts_with_nothing_printed(run, capsys, holder):
    files = deal(KEYS, 2)
    share = files[1].shares[holder]
    files[1].shares[holder] = bytes([share[0] ^ 1]) + share[1:]
    with pytest.raises(EngineError, match="key check failed"):
        run(Relay(small_to_party_0), files)
    assert capsys.readouterr().out == ""
