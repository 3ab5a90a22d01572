"""Starts a child as a fork of this process, which saves it the imports: most of the time of a small run.

Only a process that has no threads and has never held a secret may do this.
"""

import os
import tempfile
import traceback
from collections.abc import Callable, Sequence
from itertools import pairwise


class Forked:
    """As much of `subprocess.Popen` as a `Child` uses."""

    def __init__(self, main: Callable[[], object], scratch: str, inherit: Sequence[int]) -> None:
        (orders_in, orders_out), (answers_in, answers_out) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setsid()
                os.dup2(orders_in, 0)
                os.dup2(answers_out, 1)
                for kept, next_kept in pairwise([2, *sorted(inherit), os.sysconf("SC_OPEN_MAX")]):
                    os.closerange(kept + 1, next_kept)  # or the other children's pipes would never end
                tempfile.tempdir = scratch
                main()
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(orders_in)
        os.close(answers_out)
        self.stdin, self.stdout = open(orders_out, "wb"), open(answers_in, "rb")  # noqa: SIM115
        self._status: int | None = None

    def poll(self) -> int | None:
        if self._status is None and (found := os.waitpid(self.pid, os.WNOHANG))[0]:
            self._status = found[1]
        return self._status
