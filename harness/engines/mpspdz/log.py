"""Reads what a machine writes to standard error under --verbose. A figure that is not there is None."""

import re
import signal
from collections.abc import Mapping

from harness.engines.job import Effort, Measurement
from mpc_programs.decryption import KEYS, ONLINE, OUTPUT
from mpc_programs.mpspdz.layout import ABORT_MARK

_NUMBER = r"(\d{1,20}(?:\.\d{1,20})?(?:e[-+]\d\d)?)"
_EFFORT = rf"{_NUMBER} seconds(?: \({_NUMBER} MB, (\d{{1,20}}) rounds\))?"
_LOST = re.compile(r"connection|stream truncated|end of file|broken pipe|handshake", re.IGNORECASE)
_FAILED_CHECK = re.compile(
    r"mac ?check|mac_fail|\bhash\b|inconsistent|sacrifice|commit|check.(fail|error)|correlation", re.IGNORECASE
)
_NOISE = re.compile(r"^(WARNING|Using|Compiler|Setup|Trying|Truncation|No modulus|terminate called|\s*$)")


def _effort(pattern: str, log: str) -> Effort | None:
    found = re.search(pattern, log, re.MULTILINE)
    return Effort(float(found[1]), round(1e6 * float(found[2] or 0)), int(found[3] or 0)) if found else None


def measure(log: str, timers: Mapping[str, int], preprocesses: bool) -> tuple[Measurement, Effort | None]:
    """The figures of a run and, if the key and online phases cannot be told apart, their sum.

    MP-SPDZ's timers include preprocessing, which it does on demand, and it reports the time without it only for the
    whole run. The binary-only machines report neither that nor any traffic by timer. Bytes have six digits.
    """
    result = Measurement(**dict.fromkeys(vars(Measurement())))
    if whole := _effort(rf"^Time = {_EFFORT}", log):
        result.seconds_total = whole.seconds
    if sent := re.search(rf"^Data sent = {_NUMBER} MB in ~(\d{{1,20}}) rounds", log, re.MULTILINE):
        result.bytes_total, result.rounds_total = round(1e6 * float(sent[1])), int(sent[2])
    keys, online, output = (_effort(rf"^Time{timers.get(phase)} = {_EFFORT}", log) for phase in (KEYS, ONLINE, OUTPUT))
    without_preprocessing = _effort(rf"(?:Spent|a total of) {_EFFORT} on the online phase", log)
    offline = _effort(rf"(?:and|,) {_EFFORT} on the preprocessing", log)
    if not preprocesses:
        result.seconds_offline, result.bytes_offline, result.rounds_offline = 0.0, 0, 0
        result.seconds_online = online.seconds if online else None
        if without_preprocessing and keys and online:
            result.bytes_keys, result.bytes_online, result.rounds_online = keys.bytes, online.bytes, online.rounds
    elif without_preprocessing and offline:
        result.seconds_offline, result.bytes_offline, result.rounds_offline = offline
        return result, without_preprocessing.without(output) if output else without_preprocessing
    return result, None


def preprocessing(log: str) -> dict[str, int]:
    """How much of each kind ("Triples", "Bits", ...) the program used, over all its domains."""
    sections = "".join(re.findall(r"^  Type .*\n((?:   .*\n)*)", log, re.MULTILINE))
    used: dict[str, int] = {}
    for count, kind in re.findall(rf"^ +{_NUMBER} +([A-Z][A-Za-z]+)", sections, re.MULTILINE):
        used[kind] = used.get(kind, 0) + round(float(count))
    return used


def failure_reason(status: int, output: bytes, log: str) -> str:
    """One line. Of standard output only our own abort message is used: the rest may be unchecked plaintext."""
    if found := re.search(rb"^%s([ -~]+)" % ABORT_MARK.encode(), output, re.MULTILINE):
        return found[1].decode()
    lines = [line.strip().removeprefix("what():").strip() for line in log.splitlines() if not _NOISE.match(line)]
    if line := next(filter(_FAILED_CHECK.search, lines), None):
        return f"a check failed, so a party or the network altered data ({line[:200]})"
    if line := next(filter(_LOST.search, lines), None):
        return f"the connection to a party was lost ({line[:200]})"
    if -status in (signal.SIGKILL, signal.SIGTERM) or not lines:
        return f"it was killed by signal {-status}" if status < 0 else f"exit status {status}"
    return lines[-1][:200]
