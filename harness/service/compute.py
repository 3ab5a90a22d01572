"""Runs a party's side of each batch in a process of its own, which can be ended at any point and dies with it."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar, cast

from harness.engines.job import Job, Seat, reserve_port
from harness.engines.protocols import protocol_named
from harness.engines.registry import engine_for
from harness.engines.tls import Identity
from harness.engines.worker import ARGUMENTS, Worker
from harness.formats.analysis import Analysis
from harness.formats.records import parse_record
from harness.formats.shares import ShareFile
from harness.service.config import PartyConfig, split_address
from harness.service.entries import Batch
from harness.support.children import Child, Ended, close_all
from harness.support.errors import PeerGone
from harness.workflows.computation import Computation, Finished
from harness.workflows.sealing import Order, SealingNonce

T = TypeVar("T")

_GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class Setting:
    """All that the process needs. It reads no file, so a file that is replaced cannot change a running party."""

    config: PartyConfig
    analysis: bytes
    shares: ShareFile
    identity: Identity
    certificates: Sequence[bytes]


def _settle(worker: Worker, setting: Setting) -> None:
    worker.state.update(setting=setting, analysis=Analysis.model_validate_json(setting.analysis))


def _prepare(worker: Worker, number: int, digest: bytes, bodies: Sequence[bytes]) -> None:
    setting: Setting = worker.state["setting"]
    config, sharing = setting.config, setting.shares.sharing
    protocol, owner = protocol_named(config.protocol), sharing.holders[config.owner]
    records = [parse_record(json.loads(body), sharing.holders) for body in bodies]
    computation = Computation(
        records, Order(worker.state["analysis"], owner, SealingNonce(number, digest)), protocol.target()
    )
    executable = engine_for(protocol).compile(computation.program, sharing.parties, alone=True)
    job = Job(executable, computation.inputs, computation.context + digest, config.timeouts.engine)
    worker.state["prepared"] = computation, job


def _run(worker: Worker) -> Finished:
    setting: Setting = worker.state["setting"]
    computation, job = cast(tuple[Computation, Job], worker.state.pop("prepared"))
    config = setting.config
    with reserve_port(*split_address(config.listen.engine)) as port:  # afresh, so that no stale caller waits on it
        addresses = [split_address(peer.engine) for peer in config.parties]
        seat = Seat(port, addresses, setting.identity if config.engine_tls else None, setting.certificates)
        return computation.finish(engine_for(protocol_named(config.protocol)).run(job, seat, setting.shares).outputs)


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

    async def _ask(self, order: Callable[[Worker], T]) -> T:
        process = self.start()
        try:
            if not self._settled:
                await asyncio.to_thread(process.ask, partial(_settle, setting=self._setting))
                self._settled = True
            return await asyncio.to_thread(process.ask, order)
        except Ended:
            self.close()
            raise PeerGone("the computing process ended") from None
        except asyncio.CancelledError:
            self.close()
            raise

    async def prepare(self, batch: Batch) -> None:
        """Finds or builds the program, and compiles it if need be. Nothing is sent."""
        bodies = [entry.body for entry in batch.entries]
        await self._ask(partial(_prepare, number=batch.number, digest=batch.digest, bodies=bodies))

    async def run(self) -> Finished:
        return await self._ask(_run)

    def close(self) -> None:
        if self._process:
            close_all([self._process], _GRACE_SECONDS)
            self._process = None
