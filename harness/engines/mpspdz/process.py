"""Runs a machine as a child process that cannot outlive its party or hang it."""

import ctypes
import os
import resource
import selectors
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from harness.engines.embedded import RSS_UNIT
from harness.engines.job import Heartbeat
from harness.engines.mpspdz.workspace import Workspace
from harness.errors import EngineError
from mpc_programs.mpspdz.layout import ROUND_MARK

_PRCTL = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Finished:
    status: int
    output: bytes
    log: str
    peak_memory: int


def _confine() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold shares
    if _PRCTL:
        _PRCTL(_PR_SET_PDEATHSIG, signal.SIGKILL)


def execute(command: Sequence[str], place: Workspace, timeout: float, heartbeat: Heartbeat) -> Finished:
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command,
        cwd=place.directory,
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        pass_fds=place.descriptors,
        preexec_fn=_confine,
        umask=0o077,
    )
    output, log = bytearray(), bytearray()
    with process, selectors.DefaultSelector() as selector:
        try:
            assert process.stdout and process.stderr
            selector.register(process.stdout, selectors.EVENT_READ, output)
            selector.register(process.stderr, selectors.EVENT_READ, log)
            while selector.get_map():
                if not (ready := selector.select(timeout)):
                    raise EngineError(
                        f"MP-SPDZ made no progress for {timeout:g} s; a party hangs, or needs a longer --timeout"
                    )
                for key, _ in ready:
                    if not (data := os.read(key.fd, 1 << 20)):
                        selector.unregister(key.fileobj)
                    key.data.extend(data)
                    for _ in range(data.count(ROUND_MARK.encode()) if key.data is output else 0):
                        heartbeat()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            process.kill()
    return Finished(process.returncode, bytes(output), log.decode(errors="replace"), usage.ru_maxrss * RSS_UNIT)
