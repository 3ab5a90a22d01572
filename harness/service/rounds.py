"""The protocol by which parties agree on each step of the ledger and commit it once. There is no leader."""

import sys
import time
from collections.abc import Callable, Coroutine
from typing import Any, Protocol, TypeVar

import msgspec

from harness.service import planning, recovery
from harness.service.assignments import Assignment, assignment_for
from harness.service.entries import REASON_CHARACTERS, Refusal, order_mark
from harness.service.keyring import Key
from harness.service.log import Condition, log
from harness.service.orders import check_order
from harness.service.positions import Position, Positions
from harness.service.progress import Progress
from harness.service.signed import order_id
from harness.service.steps import AnyTask, Check, Enrol, Fold, Outcome, Refile, Step, Work
from harness.service.store import Store
from harness.support.errors import CheckFailed, EngineError, KeyShareWrong, UserError
from harness.support.names import quoted

T = TypeVar("T")

_MARGIN = 0.95  # a run's memory does not all grow with its size


class Network(Protocol):
    async def exchange(self, message: bytes) -> list[bytes]:
        """Sends a message to all, and returns every party's, this one's included."""

    async def watched(self, work: Coroutine[Any, Any, T]) -> T:
        """Gives the work up if a peer goes."""


class Machine(Protocol):
    async def build(self, assignment: Assignment) -> float: ...
    async def compile(self) -> None: ...
    async def run(self) -> Outcome: ...


def _size(task: AnyTask) -> int:
    if isinstance(task, Work):
        return len(task.records) or len(task.cells if isinstance(task, Fold) else task.groups)
    return len(task.entries) if isinstance(task, Check) else 0


class Rounds:
    def __init__(self, store: Store, network: Network, machine: Machine, trust_peers: bool = False) -> None:
        self._store, self._network, self._machine, self._trust_peers = store, network, machine, trust_peers
        self.peers, self.computation = Condition("peers", "starting"), Condition("computation")
        self.progress = Progress(store)
        self.aborts = 0
        self.committing = False  # from announcing a step until its commit; a stop should wait for that

    async def round(self) -> bool:
        """Returns whether anything was done."""
        own = Position.of(self._store)
        positions = Positions(await self._network.exchange(msgspec.msgpack.encode(own)), own)
        self.progress.heard(positions)
        for party, position in enumerate(positions.each):
            if position.halted and not own.halted:
                self.peers.fail(f"party {party} has halted: {quoted(position.halted)}")
                return False
        self.peers.recover()
        try:
            return not own.halted and await self._advance(positions)
        except CheckFailed as error:
            self._store.halt(str(error), shares_at_fault=isinstance(error, KeyShareWrong))
            log("halted", "error", reason=str(error))
            raise

    async def _advance(self, positions: Positions) -> bool:
        store = self._store
        if positions.lost:
            await self._catch_up(positions)
        elif positions.repeat:
            if not (step := store.ledger.step(positions.number)):
                raise EngineError(f"a party asks for step {positions.number}, which is long past")
            if assignment := assignment_for(store, step):
                await self._network.watched(self._machine.build(assignment))
            await self._carry_out(step, assignment, new=False)
        elif any(position.unconfirmed for position in positions.each):
            await recovery.compare(store, self._network.exchange)
        else:
            store.ledger.withdraw(positions.number)
            if any(position.blocked for position in positions.each):
                return False
            return await self._next_step(positions)
        return True

    async def _catch_up(self, positions: Positions) -> None:
        """A malicious peer could hand over a ledger in which used records are new, so an honest one must confirm it.

        It could also make a party seem lost that is not, and so a party gives up no ledger on its peers' word alone.
        """
        terms, lost = self._store.terms, positions.lost
        own, others = positions.each[terms.party], [each for at, each in enumerate(positions.each) if at not in lost]
        has_nothing = own.unconfirmed or not (own.done or own.proposed)
        witnessed = terms.protocol.honest_majority and len(lost) == 1 and not any(each.unconfirmed for each in others)
        vouched = not terms.protocol.malicious or (has_nothing and witnessed)
        if (receiving := terms.party in lost) and not (vouched or self._trust_peers):
            raise EngineError(
                "the peers say that this party's database was lost or rolled back, which it cannot verify; "
                "if they are right, start this party once with --trust-peers"
            )
        await recovery.hand_over(self._store, self._network.exchange, positions.donor, receiving=receiving)
        log("caught_up", "warning", parties=lost, donor=positions.donor)

    async def _next_step(self, positions: Positions) -> bool:
        """Due work comes before new records, which therefore cannot keep it waiting."""
        store, timing = self._store, positions.timing
        if store.ledger.needs_refiling:
            return await self._fitted(positions, lambda _: Refile(positions.now))
        if await self._fitted(positions, lambda cap: planning.work(store, timing, cap)):
            return True
        if (party := positions.ordering) is not None:
            return await self._order(positions, party)
        if not any(position.wants_check for position in positions.each):
            self.computation.recover()
            return False
        most, own = store.terms.offer, store.inbox.records(store.terms.offer)
        offers = await self._network.exchange(b"\n".join(entry.body for entry in own))

        def check(cap: int) -> Check | None:
            each = min(most, max(1, cap // len(offers)))
            task = planning.check(
                store, [offer.split(b"\n", each)[:each] for offer in offers if offer], own, positions.now, timing.seen
            )
            return task if task.entries else None

        await self._fitted(positions, check)
        return any(offers)

    async def _refusal(self, objection: str) -> str:
        """The first party's that has one."""
        heard = await self._network.exchange(objection.encode(errors="replace"))
        texts = (text[:REASON_CHARACTERS].decode(errors="replace") for text in heard)
        return next((f"party {peer} refuses it: {text}" for peer, text in enumerate(texts) if text), "")

    async def _try_out(self, trial: Assignment) -> str:
        """An owner's key is next used in a pinned step, which bad shares would keep from ever ending."""
        watched = self._network.watched
        try:
            await watched(self._machine.build(trial))
            await watched(self._machine.compile())
            await watched(self._machine.run())
        except EngineError as error:
            if isinstance(error, CheckFailed) and not isinstance(error, KeyShareWrong):
                raise
            return await self._refusal(f"its shares could not be confirmed: {error}")
        return await self._refusal("")

    async def _order(self, positions: Positions, party: int) -> bool:
        """It is carried out only if every party finds it in order."""
        store, objection, keys = self._store, "", list[Key]()
        own = party == store.terms.party and store.inbox.next_order()
        if not (body := (await self._network.exchange(own or b""))[party]):
            return False
        if not (known := store.ledger.has_order(body)):
            try:
                order, keys = check_order(store.terms, body, positions.now)
            except ValueError as error:
                objection = str(error)
        refusal, owners = await self._refusal(objection), [key for key in keys if key.holder.role == "owner"]
        if owners and store.terms.protocol.malicious and not refusal:
            step = Step.of(store.terms.config.ledger, positions.number, b"", Enrol(body))
            refusal = await self._try_out(Assignment.of(step, owners))
        if known or refusal:
            log("order_repeated" if known else "order_refused", "warning", order=order_id(body), reason=refusal)
            with store.db.transaction():
                store.inbox.discard(order_mark(body), None if known else Refusal("order", refusal, body))
                store.inbox.readmit()
        else:
            await self._fitted(positions, lambda _: Enrol(body))
            log(
                "keys_changed", order=order_id(body), enrolled=[key.device for key in order.enrol], revoked=order.revoke
            )
        store.inbox.answer(body, "" if known else refusal)
        return True

    async def _fitted(self, positions: Positions, plan: Callable[[int], AnyTask | None]) -> bool:
        """Carries out the largest step of the plan that fits a party's memory. Returns whether there was one."""
        store, number, cap = self._store, positions.number, sys.maxsize
        while task := plan(cap):
            step = Step.of(store.terms.config.ledger, number, store.ledger.digest(number - 1), task)
            assignment = assignment_for(store, step)
            load = await self._network.watched(self._machine.build(assignment)) if assignment else 0.0
            if load <= 1 or not 1 < _size(task) <= cap:
                await self._carry_out(step, assignment, new=True)
                return True
            cap = max(1, int(_MARGIN * _size(task) / load))
        return False

    async def _carry_out(self, step: Step, assignment: Assignment | None, *, new: bool) -> None:
        ledger, watched, started = self._store.ledger, self._network.watched, time.perf_counter()
        name, about = ("batch", {"batch": step.batch}) if step.batch else ("step", {})
        facts = {**about, "step": step.number, "task": type(step.task).__name__, "records": _size(step.task)}
        try:
            if assignment:
                await watched(self._machine.compile())
            self.committing = True
            if new:
                ledger.propose(step)
            if set(await self._network.exchange(step.digest)) != {step.digest}:
                raise EngineError(f"the parties disagree on the content of step {step.number}")
            if step.batch:
                ledger.pin(step)
                log("batch_begun", **facts)
            with self.progress.running(step):
                outcome = await watched(self._machine.run()) if assignment else Outcome()
                first = ledger.commit(step, None if isinstance(step.task, Work) and not assignment else outcome)
        except (EngineError, UserError) as error:
            self.aborts += 1
            self.computation.problem = f"step {step.number}: {error}"
            log("batch_aborted", "error", **facts, reason=str(error))
            raise
        finally:
            self.committing = False
        self.computation.recover()
        log(f"{name}_{'committed' if first else 'repeated'}", **facts, seconds=round(time.perf_counter() - started, 3))
