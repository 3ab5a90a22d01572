"""A child process that carries out orders: a party, or one point of a benchmark. `parent` is the child's side.

Orders and answers are pickles, because the pipe joins two processes of one user.
"""

import os
import pickle
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, TypeAlias, TypeVar, cast

from harness.support.errors import LimitPassed, PeerGone, as_errors
from harness.support.forking import Forked
from harness.support.scratch import scratch_directory
from mpc_programs import plugins

T = TypeVar("T")
Inbox: TypeAlias = "queue.SimpleQueue[tuple[Child, Any]]"  # answers, exceptions and notices, each with its sender


class Ended(PeerGone):
    """The last message from every child."""


class Child:
    """It has a process group and a temporary directory of its own, and `close` leaves nothing of either."""

    def __init__(
        self,
        start: Sequence[str] | Callable[[], object],
        inbox: "Inbox | None" = None,
        *,
        log: IO[bytes] | None = None,
        inherit: Sequence[int] = (),
    ) -> None:
        """`start` is a command, or a function to run in a fork of this process. It must call `parent.serve`.
        `inherit` lists descriptors that it gets under the same numbers."""
        self._inbox: Inbox = inbox or queue.SimpleQueue()
        self._mail = queue.SimpleQueue[bytes | None]()
        self._attended = False
        with ExitStack() as resources:
            self.scratch = resources.enter_context(scratch_directory())
            self._process = (
                Forked(start, str(self.scratch), inherit) if callable(start) else self._spawn(start, log, inherit)
            )
            self._resources = resources.pop_all()
        self.pid = self._process.pid

    def _spawn(self, command: Sequence[str], log: IO[bytes] | None, inherit: Sequence[int]) -> subprocess.Popen[bytes]:
        # BLAS threads are of no use here, and starting them is a good part of a short run.
        settings = os.environ | plugins.environment() | {"TMPDIR": str(self.scratch), "OPENBLAS_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, env=settings, start_new_session=True, pass_fds=inherit
        )

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as orders:
            while (order := self._mail.get()) is not None:
                orders.write(order)
                orders.flush()

    def _read(self) -> None:
        assert self._process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as answers, as_errors(Ended):
                while True:
                    self._inbox.put((self, pickle.load(answers)))
        except LimitPassed as error:
            self._inbox.put((self, error))
        finally:
            self._inbox.put((self, Ended("its process died")))

    def _post(self, data: bytes | None) -> None:
        if not self._attended:  # not before, so that several children can be forked while there is no thread
            self._attended = True
            for task in (self._write, self._read):
                threading.Thread(target=task, daemon=True).start()
        self._mail.put(data)

    def ask(self, order: Callable[[Any], T]) -> T:
        """For a child with an inbox of its own, and an order that sends no notice."""
        send(order, self)
        if isinstance(answer := self._inbox.get()[1], Exception):
            raise answer
        return cast(T, answer)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def signal(self, number: int) -> bool:
        """To the child and all that it started. Returns whether any of them is left."""
        try:
            os.killpg(self.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def dismiss(self) -> None:
        """Ends the pipe, at which the child drops its work, cleans up and exits."""
        self._post(None)

    def close(self, deadline: float) -> None:
        """Whatever is still running at this `time.monotonic` is killed."""
        self.dismiss()
        _wait_while(lambda: self.alive, deadline)
        if self.signal(signal.SIGTERM):
            _wait_while(lambda: self.alive or self.signal(0), deadline)
            self.signal(signal.SIGKILL)
        _wait_while(lambda: self.alive, float("inf"))
        self._resources.close()


def _wait_while(condition: Callable[[], bool], deadline: float) -> None:
    while condition() and time.monotonic() < deadline:
        time.sleep(0.002)


def send(order: object, *children: Child) -> None:
    """Returns at once, even if a child does not read."""
    data = pickle.dumps(order, pickle.HIGHEST_PROTOCOL)
    for child in children:
        child._post(data)


def close_all(children: Sequence[Child], grace: float) -> None:
    """They clean up side by side, within `grace` seconds."""
    deadline = time.monotonic() + grace
    for child in children:
        child.dismiss()
    for child in children:
        child.close(deadline)
