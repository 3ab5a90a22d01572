"""The protocol by which parties agree on each batch and count it once. There is no leader."""

import asyncio
import json
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from harness.service.compute import Computer
from harness.service.entries import Batch, Entry
from harness.service.log import Condition, log
from harness.service.peers import Mesh
from harness.service.store import Pinned, StorageError, Store
from harness.service.terms import Terms
from harness.support.errors import CheckFailed, EngineError, KeyShareWrong, PeerGone, UserError
from harness.support.names import quoted

T = TypeVar("T")

_IDLE_SECONDS = 0.2
_FIRST_PAUSE, _LONGEST_PAUSE = 0.4, 10.0  # after a failure; the first lets it reach every party before any redials
_PINNED, _FRESH = b"pinned", b"fresh"


class _Position(BaseModel):
    settings: dict[str, str]
    done: int = Field(ge=0)
    head: str
    blocked: bool


def restore(pinned: Pinned, terms: Terms, store: Store) -> Batch:
    """Raises UserError unless computing the batch now would give the result that it would have given then."""
    entries = [entry for entry in map(terms.admit, pinned.bodies) if isinstance(entry, Entry)]
    batch = terms.batch(pinned.number, store.digest(pinned.number - 1), entries)
    if batch.digest != pinned.digest:
        raise UserError(
            f"batch {pinned.number} was begun under another analysis, owner, limit or key; "
            "put those back until every party has finished it"
        )
    return batch


class Rounds:
    def __init__(self, terms: Terms, store: Store, mesh: Mesh, computer: Computer) -> None:
        self._terms, self._store, self._mesh, self._computer = terms, store, mesh, computer
        self.peers = Condition("peers", "starting")
        self.computation = Condition("computation")
        self.aborts = 0
        self.committing = False  # from announcing a batch until its commit; a stop should wait for that
        self.stopping = False

    async def run(self) -> None:
        """Returns after `stopping` is set, between two batches."""
        pause = _FIRST_PAUSE
        while not self.stopping:
            self._computer.start()
            if lacking := await self._mesh.connect():
                self.peers.fail(lacking)
                continue
            try:
                while not self.stopping:
                    if not await self.round():
                        await asyncio.sleep(_IDLE_SECONDS)
                    pause = _FIRST_PAUSE
            except StorageError:
                raise
            except (EngineError, UserError) as error:
                self._mesh.drop()
                self.peers.fail(str(error))
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    async def round(self) -> bool:
        """Returns whether there was a batch."""
        sharing = self._terms.settings["sharing"]
        if self._store.distrusts(sharing):
            raise EngineError("a key check has failed, and each retry would be another guess; share the keys again")
        number = await self._next_number()
        if not (number and (batch := await self._gather(number))):
            return False
        started = time.perf_counter()
        try:
            await self._watched(self._computer.prepare(batch))
            self.committing = True
            if set(await self._mesh.exchange(batch.digest)) != {batch.digest}:
                raise CheckFailed(f"the parties disagree on the content of batch {number}")
            self._store.pin(batch)
            log("batch_begun", batch=number, records=len(batch.entries))
            result = await self._watched(self._computer.run())
            first = self._store.commit(batch, result.valid, result.counted, result.sealed, *self._terms.minimum)
        except (EngineError, UserError) as error:
            self.aborts += 1
            if isinstance(error, KeyShareWrong):
                self._store.distrust(sharing)
            self.computation.problem = f"batch {number}: {error}"
            log("batch_aborted", "error", batch=number, reason=str(error))
            raise
        finally:
            self.committing = False
        self.computation.recover()
        event, seconds = "batch_committed" if first else "batch_repeated", round(time.perf_counter() - started, 3)
        log(event, batch=number, records=len(batch.entries), counted=sum(result.counted), seconds=seconds)
        return True

    async def _next_number(self) -> int | None:
        """The first batch that some party has not committed. None while a party cannot take another result."""
        done, head = self._store.head()
        blocked = self._store.figures()["outbox"] >= self._terms.config.limits.outbox
        mine = _Position(settings=self._terms.settings, done=done, head=head.hex(), blocked=blocked)
        positions = []
        for peer, message in enumerate(await self._mesh.exchange(mine.model_dump_json().encode())):
            try:
                theirs = _Position.model_validate(json.loads(message))
            except (ValidationError, ValueError, RecursionError):
                raise EngineError(f"party {peer} sent a malformed message") from None
            for name, value in mine.settings.items():
                if (other := theirs.settings.get(name)) != value:
                    raise EngineError(f"party {peer} has another {name}: {quoted(other)}, not {quoted(value)}")
            if abs(theirs.done - done) > 1:
                raise EngineError(
                    f"party {peer} has committed {theirs.done} batches and this one {done}; "
                    "a database was lost or rolled back, so restore it or start a new deployment"
                )
            if theirs.done <= done and theirs.head != self._store.digest(theirs.done).hex():
                raise EngineError(f"party {peer} has committed another batch {theirs.done}")
            positions.append(theirs)
        self.peers.recover()
        if any(position.blocked for position in positions):
            return None
        return min(position.done for position in positions) + 1

    async def _gather(self, number: int) -> Batch | None:
        """The pinned content if any party has one, else all that the parties offer. Each checks every record itself."""
        if pinned := self._store.pinned(number):
            await self._mesh.exchange(b"\n".join([_PINNED, *pinned.bodies]))
            return restore(pinned, self._terms, self._store)
        mine = self._store.due(self._terms.batching, *self._terms.minimum)
        offers = [message.split(b"\n") for message in await self._mesh.exchange(b"\n".join([_FRESH, *mine]))]
        most = self._terms.batching.records
        bodies = next((offer[1 : 1 + most * len(offers)] for offer in offers if offer[0] == _PINNED), None)
        if bodies is None:
            bodies = [body for offer in offers for body in offer[1 : 1 + most]]
        admitted = {entry for entry in map(self._terms.admit, set(bodies)) if isinstance(entry, Entry)}
        if entries := self._store.unused(sorted(admitted)):
            return self._terms.batch(number, self._store.digest(number - 1), entries)
        self.computation.recover()
        return None

    async def _watched(self, work: Coroutine[Any, Any, T]) -> T:
        """The work is given up soon after a peer goes. Not at once: the peer may have finished, or have the reason."""
        task, broken = asyncio.create_task(work), asyncio.create_task(self._mesh.broken())
        try:
            await asyncio.wait([task, broken], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([task], timeout=_FIRST_PAUSE / 2)
            if not task.done():
                raise PeerGone(broken.result())
            return task.result()
        finally:
            task.cancel()
            broken.cancel()
