"""What each party tells the others at the start of a round, and what follows from all of that."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import msgspec

from harness.service.groups import QUIET_SECONDS, Timing
from harness.service.store import Store
from harness.support.errors import EngineError
from harness.support.names import quoted

_Seconds: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e11)]
_LONGEST_LINGER, _MOST_SKEW = 5.0, 300.0


def linger(store: Store) -> float:
    """For how long records gather in the queue, so that one run checks many."""
    return min(store.terms.config.batch.wait / 2, _LONGEST_LINGER)


class Position(msgspec.Struct, forbid_unknown_fields=True):
    settings: dict[str, str]
    done: Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]  # the number of its last committed step,
    head: bytes  # the digest of that,
    proposed: bytes  # and of the next, if it has agreed to one
    pinned: bool
    unconfirmed: bool
    halted: str
    blocked: bool  # it has no room for another result
    clock: _Seconds
    seen: _Seconds  # all that it received before this time has been checked
    wants_check: bool
    order_since: _Seconds | None  # if an order is next in its queue
    wait: _Seconds
    patience: _Seconds

    @staticmethod
    def of(store: Store) -> "Position":
        db, ledger, inbox, config = store.db, store.ledger, store.inbox, store.terms.config
        with db.transaction():
            now, head, whole = store.clock(), inbox.head(), not db.setting("copying")
            done, since = ledger.fact("done") * whole, min(head.since, now) if head else now
            crowded = inbox.size >= min(store.terms.offer, config.limits.queue / 2)
            order_since = since if head and head.is_order else None
            if db.setting("resumed") and inbox.next_order():  # it may replace the key that caused the halt
                order_since = 0.0
            return Position(
                store.terms.settings,
                done,
                ledger.digest(done) * whole,
                ledger.digest(done + 1) * whole,
                pinned=ledger.pinned and whole,
                unconfirmed=bool(db.setting("unconfirmed")),
                halted=db.setting("halted"),
                blocked=store.outbox.size(published=False) >= config.limits.outbox,
                clock=now,
                seen=0.0 if 0 <= now - inbox.connected < min(config.batch.wait, QUIET_SECONDS) else since,
                wants_check=bool(head and not head.is_order and (crowded or abs(now - head.since) >= linger(store))),
                order_since=order_since,
                wait=config.batch.wait,
                patience=config.batch.patience,
            )


_decode = msgspec.msgpack.Decoder(Position).decode


class Positions:
    """One party can hold time back, which the others report, but cannot put it forward."""

    def __init__(self, messages: Sequence[bytes], own: Position) -> None:
        self.each = [self._parse(peer, message, own) for peer, message in enumerate(messages)]
        each = self.each
        self.number = min(position.done for position in each) + 1  # of the first step that some party has not committed
        self.now = sorted(position.clock for position in each)[len(each) // 2]
        if abs(self.now - own.clock) > _MOST_SKEW:
            raise EngineError(f"the peers' clocks differ from this party's by {self.now - own.clock:+.0f} s")
        self.timing = Timing(min(p.seen for p in each), max(p.wait for p in each), max(p.patience for p in each))
        furthest = max(each, key=lambda position: (position.done, position.pinned))
        self.repeat = furthest.pinned or furthest.done >= self.number
        self.lost = [party for party, position in enumerate(each) if not self._can_follow(position, furthest)]
        for party, position in enumerate(each):
            if position.done == own.done and position.head != own.head:
                raise EngineError(f"party {party} has committed another step {own.done}")

    @staticmethod
    def _parse(peer: int, message: bytes, own: Position) -> Position:
        try:
            theirs = _decode(message)
        except msgspec.DecodeError:
            raise EngineError(f"party {peer} sent a malformed message; it may run another release") from None
        for name, value in own.settings.items():
            if (other := theirs.settings.get(name)) != value:
                raise EngineError(f"party {peer} has another {name}: {quoted(other)}, not {quoted(value)}")
        return theirs

    @staticmethod
    def _can_follow(position: Position, furthest: Position) -> bool:
        """No step runs before every party has stored it, so only a lost or restored database fails this."""
        if position.done == furthest.done:
            return not furthest.pinned or position.proposed == furthest.proposed
        return position.done + 1 == furthest.done and position.proposed == furthest.head and not furthest.pinned

    @property
    def donor(self) -> int:
        """Of those who have the ledger, one that the others need not wait for."""
        return min((position.done, party) for party, position in enumerate(self.each) if party not in self.lost)[1]

    @property
    def ordering(self) -> int | None:
        """The party whose order is next. It takes its turn after the records that any party received before it."""
        orders = [(p.order_since, party) for party, p in enumerate(self.each) if p.order_since is not None]
        oldest_record = min((p.seen for p in self.each if p.order_since is None), default=float("inf"))
        return min(orders)[1] if orders and min(orders)[0] <= oldest_record else None
