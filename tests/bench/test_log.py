import math
import random
import re
from dataclasses import astuple
from pathlib import Path

import pytest

from harness.bench.store import without_paths
from harness.engines.mpspdz.installation import home
from harness.engines.mpspdz.log import failure, measure, preprocessing
from harness.engines.protocols import PROTOCOLS
from harness.support.errors import Caution, CheckFailed
from harness.workflows.stats import Stats

LOGS, NEWER = (
    {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("logs").glob(f"{release}/*.log"))}
    for release in ("0.4.2", "0.4.3")
)
TIMERS = {"keys": 1, "online": 2, "output": 3}

# As the logs print them: the whole run's seconds, bytes and rounds; offline bytes; online bytes; triples.
EXPECTED = {
    "replicated-ring": (0.0978156, 34216, 94, 0, 32520, None),
    "replicated-bin": (0.310893, 39384, 100, 0, None, None),
    "shamir": (0.428568, 10502, 97, 0, 8134, None),
    "malicious-rep-ring": (0.119149, 662848, 114, 572072, None, None),
    "malicious-rep-bin": (0.330545, 772424, 154, None, None, None),
    "semi": (0.959339, 4286330, 104, 4220700, None, 260032),
    "semi2k": (0.979028, 4286330, 104, 4220700, None, 260032),
    "semi-bin": (0.979196, 5252970, 109, None, None, 260032),
    "yao": (0.082356, 293612, 27, 0, None, None),
    "mascot": (2.53701, 10734800, 165, 10731900, None, 9561),
    "spdz2k": (1.95259, 10734800, 165, 10731900, None, 9561),
    "tinier": (12.7077, 18300600, 1730, None, None, 9561),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_real_log_of_every_protocol(name):
    found, _ = measure(LOGS[name], TIMERS, PROTOCOLS[name].preprocesses)
    whole = found.seconds_total, found.bytes_total, found.rounds_total
    triples = preprocessing(LOGS[name]).get("Triples")
    assert (*whole, found.bytes_offline, found.bytes_online, triples) == EXPECTED[name]


def test_keys_and_online_come_as_a_sum_where_there_is_preprocessing():
    _, until = measure(LOGS["mascot"], TIMERS, True)
    assert until["online"] == pytest.approx((1.44411 - 0.0678637, 2923 - 84, 117 - 3))


@pytest.mark.parametrize(
    ("name", "offline", "online", "until"),
    [
        ("replicated-ring", 0, 32520, {}),
        ("mascot", 18772700, None, {"online": 3153 - 84, "output": 3153}),
        ("replicated-bin", 0, None, {"output": 39352}),
        ("tinier", 17616100, None, {"output": 33885}),
        ("yao", 0, None, {"output": 281196}),
    ],
)
@pytest.mark.parametrize("more", ["", ", 0.25 communication seconds"], ids=["0.4.3", "as 0.4.4's source has it"])
def test_the_logs_of_later_releases(name, offline, online, until, more):
    log = NEWER[name].replace("CPU seconds)", f"CPU seconds{more})")
    found, sums = measure(log, TIMERS, PROTOCOLS[name].preprocesses)
    assert (found.bytes_offline, found.bytes_online) == (offline, online)
    assert {phase: effort.bytes for phase, effort in sums.items()} == until


@pytest.mark.parametrize("name", NEWER)
@pytest.mark.parametrize("change", [(" MB, ", " MiB, "), (r" \(.*? CPU seconds\)", "")], ids=["reworded", "left out"])
def test_traffic_in_an_unknown_form_is_missing_and_not_zero(name, change):
    found, until = measure(re.sub(*change, NEWER[name]), TIMERS, PROTOCOLS[name].preprocesses)
    assert (found.bytes_keys, found.bytes_online, found.rounds_online, until) == (None, None, None, {})
    assert found.bytes_offline is None or not PROTOCOLS[name].preprocesses
    with pytest.warns(Caution, match="cannot be read.*bytes online"):
        Stats(parties=[found]).warn_of_gaps()


def test_a_log_that_was_cut_short_gives_no_figures():
    found, until = measure(LOGS["mascot"].partition("Spent")[0], TIMERS, True)
    assert (set(astuple(found)), until) == ({None}, {})


@pytest.mark.parametrize(
    "line",
    [
        "Fatal error in OT thread: Failed subspace VOLE consistency check",
        "Fatal error in OT thread: PPRF failed consistency check.",
        "Fatal error in OT thread: correlation check",
        "  what():  mismatch among parties",
    ],
)
def test_a_failed_check_is_named_before_the_lost_connection_that_follows(line):
    assert failure(1, b"", f"{line}\nconnection closed\n")[0] is CheckFailed


def test_a_build_that_refuses_to_run_without_tls_is_quoted_for_its_reason():
    log = "You are trying to use insecure ... unencrypted communication.\nYou can activate ...\nMake sure to run ...\n"
    assert failure(1, b"", log)[1].endswith("unencrypted communication.")


def damaged(draw, log):
    pieces = ["9" * 400, "1e+99", "1e+999", "nan", "-", ".", "\n", "\0", "\N{ARABIC-INDIC DIGIT ONE}", " " * 50, "("]
    for _ in range(draw.randint(1, 8)):
        at = draw.randrange(len(log) + 1)
        insert = draw.choice([*pieces, "", log[draw.randrange(len(log) + 1) :][:200]])
        log = log[:at] + insert + log[at + draw.choice([0, 0, 1, 5, 300]) :]
    return log


def test_damaged_logs_give_numbers_or_nothing():
    draw = random.Random(5)
    for _ in range(1500):
        log = damaged(draw, draw.choice([*LOGS.values(), *NEWER.values()]))
        figures = [*astuple(measure(log, TIMERS, draw.random() < 0.5)[0]), *preprocessing(log).values()]
        assert all(figure is None or (math.isfinite(figure) and figure >= 0) for figure in figures), log
        assert "\n" not in failure(draw.choice([1, -6, -9]), log.encode(), log)[1]


@pytest.mark.parametrize("compiler", [home(), "/another/build"], ids=["in use", "other"])
def test_stored_logs_name_no_directory_of_the_machine(compiler):
    log = f"Compiler: {compiler}/compile.py --nomerge /another/checkout/mpc_programs/mpspdz/circuit.mpc"
    expected = "Compiler: $MP_SPDZ_HOME/compile.py --nomerge $TRANSCIPHER/mpc_programs/mpspdz/circuit.mpc"
    assert without_paths(log) == expected
