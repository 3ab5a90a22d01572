import shlex
from pathlib import Path

import pytest

import harness
from harness.bench import ssh
from harness.bench.config import MOST_POINTS, HostConfig, load
from harness.bench.points import expand
from harness.formats.shipped import BENCHMARKS, locate, shipped
from harness.network import Link
from harness.support.errors import UserError
from tests.bench.support import JOLTEON, write_config
from tests.support import transcipher

HOSTS = [{"ssh": f"party-{number}", "address": f"party-{number}"} for number in range(2)]


def points(path, settings=(), full=False, **options):
    return expand(load(path, full=full, settings=settings), path.name, **options)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("name", shipped(BENCHMARKS))
def test_shipped_configurations_expand(name, full):
    loaded = load(shipped(BENCHMARKS)[name], full=full)
    for sweep in loaded.sweeps:
        assert {point.sweep for point in expand(loaded, name, only=[sweep.name])} == {sweep.name}


def test_full_gives_the_papers_batches():
    found = points(shipped(BENCHMARKS)["paper"], full=True, only=["lan", "lan-500"])
    assert {p.message_bytes: p.batch for p in found if p.scheme == JOLTEON} == {8: 1000, 128: 500, 500: 10}


def test_shipped_configurations_are_found_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quick").mkdir()  # the results of an earlier run
    for name in ("quick", "quick.yaml", "configs/quick.yaml"):
        assert locate(Path(name), BENCHMARKS) == shipped(BENCHMARKS)["quick"]
    with pytest.raises(UserError, match="did you mean quick"):
        locate(Path("quik"), BENCHMARKS)


def test_a_wheel_carries_its_configurations(tmp_path, monkeypatch):
    (inside := tmp_path / "harness" / "_configs").mkdir(parents=True)
    path = write_config(inside, {})
    monkeypatch.setattr(harness, "__file__", str(tmp_path / "harness" / "__init__.py"))
    assert shipped(BENCHMARKS) == {"bench": path}


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ({"shceme": JOLTEON}, ["sweeps[0].shceme", "did you mean scheme", "message_bytes"]),
        ({"scheme": "jolteon-forkskiny-64-192"}, ["sweeps[0].scheme", f"did you mean {JOLTEON}"]),
        ({"scheme": f"{JOLTEON}-artifact"}, ["sweeps[0].scheme", "--allow-insecure"]),
        ({"protocol": "mascott"}, ["sweeps[0].protocol", "did you mean mascot", "yao"]),
        ({"network": "wan40"}, ["sweeps[0].network", "did you mean wan-40", "wan-100"]),
        ({"representation": "cell"}, ["sweeps[0].representation", "did you mean cells", "'bits'"]),
        ({"representation": "cells"}, ["sweeps[0].representation", "mascot only"]),
        ({"parties": 2}, ["sweeps[0].parties", "embedded takes 3"]),
        ({"parties": 6, "protocol": "mascot"}, ["sweeps[0].parties", "5"]),
        ({"batch": 0}, ["sweeps[0].batch", "from 1 to"]),
        ({"batch": 10**7, "message_bytes": 1000}, ["sweeps[0].batch", "at most"]),
        ({"batch": []}, ["sweeps[0].batch", "at least 1"]),
        ({"message_bytes": 200_000}, ["sweeps[0].message_bytes", "at most 131064"]),
        ({"message_bytes": "1..999999999"}, ["sweeps[0].message_bytes", "2048"]),
        ({"scheme": "cmac-aes-128", "ad_bytes": 1}, ["sweeps[0].ad_bytes", "no associated data"]),
        ({"measure": "command", "message_bytes": 8, "lengths": 100}, ["sweeps[0].lengths", "17"]),
        ({"measure": "device", "network": "lan"}, ["sweeps[0]", "network does not apply", "profile"]),
        ({"message_bytes": "1..100", "ad_bytes": "1..100"}, ["sweeps[0]", "10000 points", str(MOST_POINTS)]),
        ({"parties": 2, "skip_unsupported": True}, ["sweeps[0]", "none of its points"]),
        ({"full": {"bacth": 5}}, ["under `full`", "did you mean batch"]),
        ({"name": "two\nlines"}, ["sweeps[0].name", "one line"]),
    ],
)
def test_an_error_names_file_key_and_remedy(tmp_path, sweep, words):
    with pytest.raises(UserError) as caught:
        points(write_config(tmp_path, sweep))
    assert [word for word in ["bench.yaml", *words] if word not in str(caught.value)] == [], caught.value


def test_a_later_error_stops_the_sweep_before_it_starts(tmp_path):
    done = transcipher("bench", write_config(tmp_path, {}, {"parties": 2}), "--out", tmp_path / "out", status=2)
    assert len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_a_missing_mp_spdz_stops_the_sweep_before_it_starts(tmp_path):
    path, nowhere = write_config(tmp_path, {}, {"protocol": "mascot"}), {"MP_SPDZ_HOME": str(tmp_path)}
    assert "mp-spdz install" in transcipher("bench", path, "--out", tmp_path / "out", status=2, env=nowhere).stderr
    assert not (tmp_path / "out").exists()


def test_dry_run_lists_points_and_their_cost(tmp_path):
    path = write_config(tmp_path, {"message_bytes": [8, 128], "batch": 10})
    done = transcipher("bench", path, "--dry-run")
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ANDs", "40,630", "419,830"]
    assert done.stderr == "2 points: about 7 s and 0.3 GB, modelled for two cores\n"


def test_unsupported_combinations_can_be_skipped(tmp_path):
    sweep = {"protocol": ["embedded", "mascot", "yao"], "parties": [2, 3], "skip_unsupported": True}
    found = [(point.protocol, point.parties) for point in points(write_config(tmp_path, sweep))]
    assert found == [("embedded", 3), ("mascot", 2), ("mascot", 3), ("yao", 2)]


def test_settings_reach_the_sweeps_that_have_the_key(tmp_path):
    path = write_config(tmp_path, {}, {"measure": "cost"})
    assert [point.batch for point in points(path, ["batch=5,7"])] == [5, 7, 1]
    with pytest.raises(UserError, match="did you mean batch"):
        points(path, ["bach=5"])


def test_a_point_is_known_by_what_it_measures(tmp_path):
    def identifier(rtt_ms, **sweep):
        path = write_config(tmp_path, {"network": "own"} | sweep, networks={"own": {"rtt_ms": rtt_ms}})
        return points(path)[0].identifier

    assert identifier(5) == identifier(5, name="renamed", timeout=9)
    assert len({identifier(5), identifier(6), identifier(5, batch=2), identifier(5, repetitions=9)}) == 4


def test_each_link_can_have_its_own_shape(tmp_path):
    own = {"rtt_ms": 2, "links": [{"between": [2, 0], "rtt_ms": 80, "jitter_ms": 3, "mbit_per_s": 10}]}
    (point,) = points(write_config(tmp_path, {"network": "own"}, networks={"own": own}))
    assert (point.network.link(0, 1), point.network.link(0, 2)) == (Link(2), Link(80, 3, 10))


def test_too_few_hosts_are_refused(tmp_path):
    with pytest.raises(UserError, match="3 parties need as many hosts"):
        points(write_config(tmp_path, {}, hosts=HOSTS))


@pytest.mark.parametrize("destination", ["-oOption=1", "two words", "a;b", "$(a)"])
def test_a_host_must_be_a_name(tmp_path, destination):
    with pytest.raises(UserError, match=r"hosts\[0\].ssh"):
        load(write_config(tmp_path, {}, hosts=[HOSTS[0] | {"ssh": destination}]))


def test_text_stays_text_in_a_remote_command():
    text = "/opt/it's $(here); `too`"
    remote = ssh.command(HostConfig(**HOSTS[0], python=text, mp_spdz_home=text), "-V")[-1]
    assert shlex.split(remote)[-3:] == [f"MP_SPDZ_HOME={text}", text, "-V"]
