"""Starts a party as a fork of the launcher, which saves it the imports: most of the time of a small run.

Only a launcher that has no threads and has never held a secret may do this.
"""

import os
import signal
import subprocess
import tempfile
import time
import traceback

from harness.engines import worker


class ForkedWorker:
    """As much of `subprocess.Popen` as a cluster uses."""

    def __init__(self, scratch: str) -> None:
        (orders_in, orders_out), (answers_in, answers_out) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setsid()
                os.dup2(orders_in, 0)
                os.dup2(answers_out, 1)
                os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # or the other parties' pipes would never end
                tempfile.tempdir = scratch
                worker.main()
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(orders_in)
        os.close(answers_out)
        self.stdin, self.stdout = open(orders_out, "wb"), open(answers_in, "rb")  # noqa: SIM115

    def wait(self, timeout: float | None = None) -> None:
        started = time.monotonic()
        while not os.waitpid(self.pid, 0 if timeout is None else os.WNOHANG)[0]:
            if timeout is not None and time.monotonic() - started > timeout:
                raise subprocess.TimeoutExpired("party", timeout)
            time.sleep(0.002)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
