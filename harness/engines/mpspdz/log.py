"""Reads what a machine writes to standard error under --verbose. A figure that is not there is None."""

import re
import signal
from collections.abc import Mapping

from harness.engines.engine import aborted
from harness.engines.job import Effort, Measurement
from harness.support.errors import CheckFailed, ConnectionLost, EngineError, PeerGone
from mpc_programs.mpspdz import interface
from mpc_programs.mpspdz.layout import ABORT_MARK
from mpc_programs.pipeline.decryption import KEYS, ONLINE, OUTPUT, TABLES

_LOST, _FAILED_CHECK, _NOISE = map(re.compile, (interface.LOST_PEER, interface.FAILED_CHECK, interface.NO_FAILURE))


def _effort(pattern: str, log: str) -> Effort | None:
    found = re.search(pattern, log, re.MULTILINE)
    return Effort(float(found[1]), round(1e6 * float(found[2] or 0)), int(found[3] or 0)) if found else None


def measure(
    log: str, timers: Mapping[str, int], preprocesses: bool, stop_after: str | None = None
) -> tuple[Measurement, dict[str, Effort]]:
    """The figures of a run and, if it does not tell the key and online phases apart, what it has for `Report.until`.

    MP-SPDZ's timers include preprocessing, which it does on demand, and it reports the effort without that only for
    the whole run. The binary machines count no traffic by timer. Bytes have six digits.
    """
    result = Measurement(**dict.fromkeys(vars(Measurement())))
    if whole := _effort(interface.WHOLE_TIME, log):
        result.seconds_total = whole.seconds
    if sent := re.search(interface.WHOLE_TRAFFIC, log, re.MULTILINE):
        result.bytes_total, result.rounds_total = round(1e6 * float(sent[1])), int(sent[2])
    timed = {phase: effort for phase, number in timers.items() if (effort := _effort(interface.TIMER % number, log))}
    counted = {phase: effort for phase, effort in timed.items() if effort.rounds}  # every phase has a round
    if not preprocesses:
        result.seconds_offline, result.bytes_offline, result.rounds_offline = 0.0, 0, 0
        result.seconds_online = timed[ONLINE].seconds if ONLINE in timed else None
        if KEYS in counted and ONLINE in counted:
            result.bytes_keys = counted[KEYS].bytes
            _, result.bytes_online, result.rounds_online = counted[ONLINE]
            return result, {}
    spent = _effort(interface.ONLINE_EFFORT, log)
    if not (spent and spent.rounds):
        return result, {}
    if preprocesses and (offline := _effort(interface.OFFLINE_EFFORT, log)) and offline.rounds:
        result.seconds_offline, result.bytes_offline, result.rounds_offline = offline
    until = {stop_after or list(timers)[-1]: spent}
    if OUTPUT in counted:
        until[ONLINE] = spent.without(counted[OUTPUT])
    if TABLES in counted and ONLINE in counted:  # that phase draws all preprocessing, so the next timer has none
        until[TABLES] = until.get(ONLINE, spent).without(counted[ONLINE])
    return result, until


def preprocessing(log: str) -> dict[str, int]:
    """How much of each kind ("Triples", "Bits", ...) the program used, over all its domains."""
    sections = "".join(re.findall(interface.USAGE_SECTION, log, re.MULTILINE))
    used: dict[str, int] = {}
    for count, kind in re.findall(interface.USAGE, sections, re.MULTILINE):
        used[kind] = used.get(kind, 0) + round(float(count))
    return used


def failure(status: int, output: bytes, log: str) -> tuple[type[EngineError], str]:
    """The kind of a failure, and its reason in one line. Nowhere else does MP-SPDZ's text decide anything.

    Of standard output only our own abort message is used: the rest may be unchecked plaintext.
    """
    if found := re.search(rb"^%s([ -~]+)" % ABORT_MARK.encode(), output, re.MULTILINE):
        return aborted(label := found[1].decode()), label
    lines = [line.strip().removeprefix("what():").strip() for line in log.splitlines() if not _NOISE.match(line)]
    if line := next(filter(_FAILED_CHECK.search, lines), None):
        return CheckFailed, f"a check failed, so a party or the network altered data ({line[:200]})"
    if line := next(filter(_LOST.search, lines), None):
        return ConnectionLost, f"the connection to a party was lost ({line[:200]})"
    if -status in (signal.SIGKILL, signal.SIGTERM) or not lines:
        return (
            (PeerGone, f"it was killed by signal {-status}") if status < 0 else (EngineError, f"exit status {status}")
        )
    return EngineError, lines[-1][:200]
