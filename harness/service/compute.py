"""Runs a party's side of each step in a process of its own, which can be ended at any point and dies with it."""

import asyncio
import gc
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from harness.engines.protocols import protocol_named
from harness.engines.registry import engine_for
from harness.engines.seat import Seat, reserve_port
from harness.engines.tls import Identity
from harness.engines.worker import ARGUMENTS, Worker
from harness.formats.shares import ShareFile
from harness.service.assignments import Assignment
from harness.service.config import PartyConfig, split_address
from harness.service.runs import Builder
from harness.service.steps import Outcome
from harness.support.children import Child, Ended, close_all
from harness.support.errors import PeerGone

T = TypeVar("T")

_GRACE_SECONDS = 2.0
_PULSE = "pulse"  # a file in the process's temporary directory, which it touches as a run advances


@dataclass(frozen=True)
class Setting:
    """All that the process needs. It reads no file, so a file that is replaced cannot change a running party."""

    config: PartyConfig
    shares: ShareFile
    identity: Identity
    certificates: Sequence[bytes]


def collect_seldom() -> None:
    """A step makes many small objects, and hardly a cycle."""
    gc.freeze()
    gc.set_threshold(50_000)


def _settle(worker: Worker, setting: Setting) -> None:
    collect_seldom()
    worker.state.update(setting=setting, engine=engine_for(protocol_named(setting.config.protocol)), questions={})


def _build(worker: Worker, assignment: Assignment) -> float:
    state, setting = worker.state, worker.state["setting"]
    if question := assignment.question:  # the one that is parsed already
        assignment = replace(assignment, question=state["questions"].setdefault(question.name, question))
    parties = setting.shares.sharing.parties
    state["run"] = Builder(state["engine"], parties, setting.config.timeouts.engine, assignment).build()
    state["shares"] = replace(setting.shares, shares=setting.shares.shares | dict(assignment.keys.values()))
    return float(state["engine"].fit(state["run"].program, parties).load)


def _compile(worker: Worker) -> None:
    worker.state["job"] = worker.state["run"].compile()


def _run(worker: Worker) -> Outcome:
    state, setting = worker.state, worker.state["setting"]
    config, pulse = setting.config, Path(tempfile.gettempdir(), _PULSE)
    with reserve_port(*split_address(config.listen.engine)) as port:  # afresh, so that no stale caller waits on it
        addresses = [split_address(peer.engine) for peer in config.parties]
        seat = Seat(port, addresses, setting.identity if config.engine_tls else None, setting.certificates)
        report = state["engine"].run(state.pop("job"), seat, state.pop("shares"), pulse.touch)
    outcome: Outcome = state.pop("run").finish(report.outputs)
    return outcome


class Computer:
    """Cancelling a call ends the process. `start` then makes another."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._process: Child | None = None
        self._settled = False

    def start(self) -> Child:
        if not (self._process and self._process.alive):
            self.close()
            self._process, self._settled = Child([sys.executable, *ARGUMENTS]), False
        return self._process

    async def _ask(self, process: Child | None, order: Callable[[Worker], T]) -> T:
        try:
            if process is None:
                raise Ended
            return await asyncio.to_thread(process.ask, order)
        except Ended:
            self.close()
            raise PeerGone("the computing process ended") from None
        except asyncio.CancelledError:
            self.close()
            raise

    async def build(self, assignment: Assignment) -> float:
        """Finds or builds the program. Returns the share of a party's memory that it would take."""
        process = self.start()
        if not self._settled:
            await self._ask(process, partial(_settle, setting=self._setting))
            self._settled = True
        return await self._ask(process, partial(_build, assignment=assignment))

    async def compile(self) -> None:
        await self._ask(self._process, _compile)

    async def run(self) -> Outcome:
        return await self._ask(self._process, _run)

    def last_pulse(self) -> float:
        """The time at which a run last ended a round."""
        try:
            return (process.scratch / _PULSE).stat().st_mtime if (process := self._process) else 0.0
        except FileNotFoundError:
            return 0.0

    def close(self) -> None:
        if self._process:
            close_all([self._process], _GRACE_SECONDS)
            self._process = None
