"""Runs a machine as a child process that cannot outlive its party or hang it."""

import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from harness.engines.job import Heartbeat
from harness.engines.mpspdz.confine import LIBC, bind_to_loopback, intercept_binds
from harness.engines.mpspdz.workspace import Workspace
from harness.support.errors import PeerGone
from harness.support.secret_files import forbid_core_dumps
from mpc_programs.mpspdz.layout import ROUND_MARK

_PR_SET_PDEATHSIG = 1
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss, in bytes


@dataclass(frozen=True)
class Finished:
    status: int
    output: bytes
    log: str
    peak_memory: int


def _in_child() -> None:
    forbid_core_dumps()
    if sys.platform == "linux":
        LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _environment(malloc: Sequence[str]) -> dict[str, str]:
    """Asks glibc for huge pages. A machine fills its memory afresh in every run, and shuffles triples all over it, so
    with small pages the kernel takes up to a third of the time. A setting of the user's comes later, and wins."""
    ours = [f"glibc.malloc.{setting}" for setting in ("hugetlb=1", *malloc)]
    return os.environ | {"GLIBC_TUNABLES": ":".join(filter(None, [*ours, os.environ.get("GLIBC_TUNABLES")]))}


def _start(
    command: Sequence[str], malloc: Sequence[str], place: Workspace, stack: ExitStack
) -> tuple[subprocess.Popen[bytes], int | None]:
    """In a thread of its own, which takes the filter with it when it ends. It must outlive the machine, because the
    signal for a parent's death follows the thread."""
    if (binds := intercept_binds()) is not None:
        stack.callback(os.close, binds)
    process = subprocess.Popen(
        command,
        cwd=place.directory,
        env=_environment(malloc),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pass_fds=place.descriptors,
        preexec_fn=_in_child,
        umask=0o077,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process, binds


def execute(
    command: Sequence[str], place: Workspace, timeout: float, heartbeat: Heartbeat, malloc: Sequence[str] = ()
) -> Finished:
    output, log = bytearray(), bytearray()
    with ThreadPoolExecutor(1) as parent, ExitStack() as stack, selectors.DefaultSelector() as selector:
        process, binds = parent.submit(_start, command, malloc, place, stack).result()
        assert process.stdout and process.stderr
        pipes = {process.stdout.fileno(): output, process.stderr.fileno(): log}
        for descriptor in [*pipes, *([] if binds is None else [binds])]:
            selector.register(descriptor, selectors.EVENT_READ)
        while pipes:
            if not (ready := selector.select(timeout)):
                raise PeerGone(
                    f"MP-SPDZ made no progress for {timeout:g} s; a party hangs, or needs a longer --timeout"
                )
            for key, _ in ready:
                if key.fd == binds:
                    bind_to_loopback(key.fd, place.port)
                    selector.unregister(key.fd)  # a machine listens once; a second attempt would never return
                elif data := os.read(key.fd, 1 << 20):
                    pipes[key.fd] += data
                    for _ in range(data.count(ROUND_MARK.encode()) if pipes[key.fd] is output else 0):
                        heartbeat()
                else:
                    selector.unregister(key.fd)
                    del pipes[key.fd]
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return Finished(process.returncode, bytes(output), log.decode(errors="replace"), usage.ru_maxrss * _RSS_UNIT)
