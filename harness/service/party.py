"""Puts a party together, runs it, and stops it."""

import asyncio
import signal
import threading
from contextlib import ExitStack, closing
from typing import Protocol

from harness.engines.tls import Identity
from harness.service.assignments import assignment_for
from harness.service.compute import Computer, Setting, collect_seldom
from harness.service.config import PartyConfig, split_address
from harness.service.database import Database, StorageError
from harness.service.log import Condition, log
from harness.service.metrics import metrics_page
from harness.service.peers import GRACE_SECONDS, Mesh
from harness.service.recovery import forget_unconfirmed
from harness.service.rounds import Rounds
from harness.service.spool import SpoolLink
from harness.service.store import Store, identity_of
from harness.service.terms import Terms
from harness.service.web import Page, health_page, json_page, serving
from harness.support.errors import EngineError, UserError
from harness.support.secret_files import forbid_core_dumps

_FLUSH_SECONDS = 1.0
_IDLE_SECONDS = 0.2
_FIRST_PAUSE, _LONGEST_PAUSE = 2 * GRACE_SECONDS, 10.0  # the first lets a failure reach all before any redials
_LEDGER_FRAME_BYTES = 128 << 20  # a page of the ledger, for a party that catches up


class _Link(Protocol):
    """Carries records in and results out, in a thread of its own."""

    condition: Condition

    def run(self) -> None: ...


async def _take_part(rounds: Rounds, mesh: Mesh, computer: Computer, stopping: asyncio.Event) -> None:
    """Returns once `stopping` is set, between two steps."""
    pause = _FIRST_PAUSE
    while not stopping.is_set():
        computer.start()
        if lacking := await mesh.connect():
            rounds.peers.fail(lacking)
            continue
        try:
            while not stopping.is_set():
                if not await rounds.round():
                    await asyncio.sleep(_IDLE_SECONDS)
                pause = _FIRST_PAUSE
        except StorageError:
            raise
        except (EngineError, UserError) as error:
            mesh.drop()
            rounds.peers.fail(str(error))
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


async def _wind_down(rounds: Rounds, protocol: "asyncio.Task[None]", store: Store, seconds: float) -> None:
    """Gives a step that has been announced time to finish, and its result time to leave."""
    if rounds.committing:
        await asyncio.wait([protocol], timeout=seconds)
    protocol.cancel()
    for _ in range(20):
        if store.outbox.size(published=False):
            await asyncio.sleep(_FLUSH_SECONDS / 20)


def _warn(terms: Terms) -> None:
    for warning in terms.engine.check():
        log("engine_warning", "warning", reason=warning)
    if not terms.shares.sharing.carries:
        reason = "a group too large for one run gets several results, until `deploy update` deals the shares again"
        log("no_partial_aggregates", "warning", reason=reason)
    if terms.config.broker and not terms.config.signers:
        reason = "no owner can confirm a result, so all are kept, until `deploy update` adds `signers`"
        log("no_signers", "warning", reason=reason)


async def _serve(store: Store, resources: ExitStack, trust_peers: bool) -> None:
    terms, config = store.terms, store.terms.config
    certificates = [peer.certificate.read_bytes() for peer in config.parties]
    identity = Identity(certificates[terms.party], terms.private_key)
    addresses = [split_address(peer.control) for peer in config.parties]
    frame_bytes = _LEDGER_FRAME_BYTES + len(addresses) * terms.offer * (config.limits.record_bytes + 1)
    mesh = Mesh(terms.party, addresses, identity, certificates, config.timeouts.peer, frame_bytes)
    computer = resources.enter_context(closing(Computer(Setting(config, terms.shares, identity, certificates))))
    rounds = Rounds(store, mesh, computer, trust_peers)

    stop = threading.Event()
    links: list[_Link] = []
    if config.broker:
        from harness.service.broker_link import broker_links

        links += broker_links(config.broker, store, stop)
    if config.spool:
        links.append(SpoolLink(config.spool, store, stop, publishes=not config.broker))

    def figures() -> dict[str, int]:
        return store.figures() | {"aborts": rounds.aborts, "callers_refused": mesh.refused}

    def health() -> Page:
        progress = rounds.progress.condition(computer.last_pulse())
        return health_page(progress, rounds.peers, rounds.computation, *(link.condition for link in links))

    pages = {
        "/health": health,
        "/status": lambda: json_page(figures()),
        "/metrics": lambda: metrics_page(figures()),
        "/devices": lambda: json_page(store.suspects()),
    }
    resources.enter_context(serving(config.status, pages))
    resources.enter_context(closing(await mesh.listen(split_address(config.listen.control))))

    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    log("started", party=terms.party, engine=terms.engine.describe(len(addresses)), ledger=config.ledger)
    _warn(terms)
    protocol = asyncio.create_task(_take_part(rounds, mesh, computer, signalled))
    waiting = asyncio.create_task(signalled.wait())
    carriers = [asyncio.create_task(asyncio.to_thread(link.run)) for link in links]
    try:
        ended, _ = await asyncio.wait([protocol, waiting, *carriers], return_when=asyncio.FIRST_COMPLETED)
        for task in ended:
            task.result()
        await _wind_down(rounds, protocol, store, config.timeouts.stop)
    finally:
        stop.set()
        protocol.cancel()
        mesh.drop()
        await asyncio.wait([protocol, *carriers])
    log("stopped", "info", **figures())


def run_party(config: PartyConfig, allow_insecure: bool, trust_peers: bool = False) -> None:
    """Until SIGTERM or SIGINT."""
    forbid_core_dumps()
    terms = Terms(config, allow_insecure)
    with ExitStack() as resources:
        db = resources.enter_context(closing(Database.own(config.database, identity_of(config.ledger, terms.party))))
        forget_unconfirmed(db)
        store = Store(db, terms)
        if store.ledger.pinned and (unfinished := store.ledger.step(store.ledger.fact("done") + 1)):
            assignment_for(store, unfinished)
        store.admit_anew()
        collect_seldom()
        asyncio.run(_serve(store, resources, trust_peers))
