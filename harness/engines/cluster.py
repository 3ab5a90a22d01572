"""Starts one process per party and drives them. The launcher itself never opens a share file."""

import contextlib
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar, cast

from cachetools import LRUCache

from harness.engines import DEFAULT_TIMEOUT, worker
from harness.engines.embedded.ring import local_links
from harness.engines.job import Executable, Fit, Heartbeat, Job, Report
from harness.engines.protocols import EMBEDDED, Protocol
from harness.engines.registry import engine_for
from harness.engines.seat import Address
from harness.engines.worker import Hello, Worker
from harness.formats.shares import ShareFile, Sharing, party_path, party_paths
from harness.support import limits
from harness.support.children import Child, Ended, Inbox, close_all, send
from harness.support.errors import CheckFailed, ConnectionLost, EngineError, Error, PeerGone, UserError
from harness.support.mapped import Mapped
from harness.support.parent import Notice
from mpc_programs.circuit import Inputs, Program
from mpc_programs.circuit.ir.program import MOST_WEIGHT
from mpc_programs.pipeline.decryption import KEYS, ONLINE, TABLES

T = TypeVar("T")
Route: TypeAlias = Callable[[int, int, Address], Address]  # (from party, to party, its address) -> the address to dial

_GRACE_SECONDS = 5.0  # for a party to clean up, or to report its own timeout
_ECHO_SECONDS = 0.5  # for the cause of a failure to arrive, when its echo came first


@dataclass(frozen=True)
class Host:
    """Where one party runs."""

    share_file: Path
    command: Sequence[str] = field(default_factory=lambda: [sys.executable, *worker.ARGUMENTS])
    address: str = "127.0.0.1"  # at which its peers reach it
    shares: ShareFile | None = None  # to hand over through the pipe; then there need be no file

    @property
    def is_local(self) -> bool:
        """Whether it is an ordinary child of this process, and so sees the same files."""
        return self.command[0] == sys.executable


def local_hosts(directory: Path) -> list[Host]:
    paths = party_paths(directory)
    if not paths:
        raise UserError(f"{directory} has no share files (party-N.jsonl); make them with `transcipher share`")
    if len(paths) > limits.PARTIES:
        raise UserError(f"{directory} has {len(paths)} share files, but a sharing has at most {limits.PARTIES}")
    return [Host(path) for path in paths]


def hosts_in_memory(files: Sequence[ShareFile]) -> list[Host]:
    return [Host(party_path(Path(), file.party), shares=file) for file in files]


def _common_sharing(hosts: Sequence[Host], hellos: Sequence[Hello]) -> Sharing:
    sharing, first = hellos[0].sharing, hosts[0].share_file
    for host, hello in zip(hosts, hellos, strict=True):
        if hello.sharing.identifier != sharing.identifier:
            raise UserError(
                f"{first} and {host.share_file} are from different sharings; use the files of one `share` run"
            )
        if hello.sharing != sharing:
            raise UserError(f"{first} and {host.share_file} list different devices or schemes; share the keys again")
    present = [hello.party for hello in hellos]
    if missing := sorted(set(range(sharing.parties)) - set(present)):
        raise UserError(
            f"the share of party {missing[0]} of {sharing.parties} is missing; "
            f"restore {party_path(first.parent, missing[0])} or share the keys again"
        )
    if present != list(range(sharing.parties)):
        raise UserError(f"the share files in {first.parent} were renamed or copied; party-N.jsonl must be party N's")
    return sharing


class Cluster:
    """A context manager, or `start` and `close`. Any failure ends the parties, and they can be started again."""

    def __init__(
        self,
        hosts: Sequence[Host],
        protocol: Protocol,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        route: Route | None = None,
        tls: bool = True,
        fork: bool = False,
    ) -> None:
        """With `fork`, the parties first start as copies of this process, so it must have no secret and no thread."""
        self._fork = fork and sys.platform == "linux"
        self.protocol, self.engine, self.timeout = protocol, engine_for(protocol), timeout
        self.hosts, self._route, self._tls = hosts, route, tls
        self.processes: list[Child] = []  # empty unless the parties are up
        self.failed_a_check = False
        self.lock = threading.RLock()  # the parties do one thing at a time

    @property
    def linked(self) -> bool:
        """Whether the parties talk over `local_links`, and not over a network."""
        local = not self._route and all(host.is_local for host in self.hosts)
        return local and self.protocol.engine == EMBEDDED and len(self.hosts) in self.protocol.parties

    def twin(self) -> "Cluster":
        """Further processes with the same shares, not yet started."""
        return Cluster(self.hosts, self.protocol, timeout=self.timeout, route=self._route, tls=self._tls)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Unless the parties are up, and all alive."""
        with self.lock:
            if self.processes and all(process.alive for process in self.processes):
                return
            self.close()
            self.warnings = self.engine.check()
            self._inbox: Inbox = queue.SimpleQueue()
            self._learnt: LRUCache[bytes, Executable] = LRUCache(MOST_WEIGHT, attrgetter("program.weight"))
            fork, self._fork = self._fork, False
            with self._ending_on_failure():
                with local_links() if self.linked else contextlib.nullcontext([()] * len(self.hosts)) as links:
                    for host, own in zip(self.hosts, links, strict=True):
                        self.processes.append(Child(worker.main if fork else host.command, self._inbox, inherit=own))
                greet = partial(Worker.greet, tls=self._tls and not self.linked)
                greetings = [partial(greet, shares=h.shares or h.share_file, host=h.address) for h in self.hosts]
                hellos = self.ask_each(greetings, patience=max(self.timeout, DEFAULT_TIMEOUT))
                self.sharing = _common_sharing(self.hosts, hellos)
                self.protocol.check_parties(self.sharing.parties)
                self._seat(hellos, links)

    def close(self) -> None:
        """Also while another thread waits for a run, which then fails."""
        processes, self.processes = self.processes, []
        close_all(processes, _GRACE_SECONDS)

    @contextlib.contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        """Parties that are left in the middle of an order would give its answer to the next one."""
        try:
            yield
        except BaseException as error:
            self.failed_a_check |= isinstance(error, CheckFailed)
            self.close()
            raise

    def _seat(self, hellos: Sequence[Hello], links: Sequence[Sequence[int]]) -> None:
        real = [(host.address, hello.port) for host, hello in zip(self.hosts, hellos, strict=True)]
        order = partial(
            Worker.take_seat,
            protocol=self.protocol,
            certificates=[hello.certificate for hello in hellos],
            one_machine=all(host == "127.0.0.1" for host, _ in real),
        )
        orders = []
        for source in range(len(real)):
            seen = [self._route(source, n, at) if self._route and n != source else at for n, at in enumerate(real)]
            orders.append(partial(order, addresses=seen, links=links[source]))
        self.ask_each(orders)

    def _failure(self, processes: Sequence[Child], process: Child, error: Error) -> Error:
        """One party's failure makes the others lose their connections. Report the cause, not an echo of it."""
        failures = [(process, error)]
        deadline = time.monotonic() + _ECHO_SECONDS
        with contextlib.suppress(queue.Empty):
            while isinstance(failures[-1][1], ConnectionLost) and len(failures) < len(processes):
                other, message = self._inbox.get(timeout=max(0.0, deadline - time.monotonic()))
                if isinstance(message, Error):
                    failures.append((other, message))
        process, error = min(failures, key=lambda failure: isinstance(failure[1], ConnectionLost))
        if isinstance(error, Ended):
            return PeerGone(f"party {processes.index(process)} died")
        if isinstance(error, EngineError):
            error.args = (f"party {processes.index(process)}: {error}",)
        return error

    def ask_each(
        self, orders: Sequence[Callable[[Worker], T]], heartbeat: Heartbeat = lambda: None, patience: float = 0
    ) -> list[T]:
        """Have each party carry out its order, or all the only one, and wait for all answers."""
        patience = patience or self.timeout + _GRACE_SECONDS
        with self.lock, self._ending_on_failure():
            if not (processes := self.processes):
                raise PeerGone("the parties have been stopped")
            for order, process in zip(orders, processes, strict=False):
                send(order, *(processes if len(orders) == 1 else [process]))
            answers: dict[Child, Any] = {}
            while len(answers) < len(processes):
                try:
                    process, message = self._inbox.get(timeout=patience)
                except queue.Empty:
                    late = next(number for number, process in enumerate(processes) if process not in answers)
                    raise PeerGone(f"party {late} did not answer within {patience:g} s") from None
                if isinstance(message, Error):
                    raise self._failure(processes, process, message)
                if not isinstance(message, Notice):
                    answers[process] = message
                elif process is processes[0]:
                    for _ in range(cast(int, message.content)):
                        heartbeat()
            return [answers[process] for process in processes]

    def ask_all(self, order: Callable[[Worker], T], heartbeat: Heartbeat = lambda: None) -> list[T]:
        return self.ask_each([order], heartbeat)

    def fit(self, program: Program) -> Fit:
        return self.engine.fit(program, self.sharing.parties)

    def prepare(self, program: Program, inputs: Inputs, context: bytes = b"") -> Job:
        return Job(self.engine.compile(program, self.sharing.parties), inputs, context, self.timeout)

    def run(self, job: Job, *, collect_shares: bool = False, heartbeat: Heartbeat = lambda: None) -> list[Report]:
        """Every party's report, if all succeeded. Their shares of outputs stay with them unless collected.

        The parties keep an executable, so a later job with the same one costs only its inputs.
        """
        digest = job.executable.digest
        with self.lock:
            if not self._learnt.get(digest):
                self._learnt[digest] = job.executable
                self.ask_all(partial(Worker.learn, executable=job.executable, retain=list(self._learnt)))
            rest = {name: value for name, value in vars(job).items() if name != "executable"}
            if self.processes and all(host.is_local for host in self.hosts):
                rest["inputs"] = Mapped.of(job.inputs, self.processes[0].scratch / "inputs")
            order = partial(Worker.run, executable=digest, rest_of_job=rest, hand_over_shares=collect_shares)
            return self.ask_all(order, heartbeat)

    def separate_phases(self, job: Job, reports: Sequence[Report]) -> None:
        """Fill in the key and online figures where the engine gave only sums.

        MP-SPDZ reports its effort without preprocessing for a whole run only, so the run is repeated up to the end of
        a phase. For the key phase that is short. The binary machines need it for the online phase too.
        What lies between the two phases makes tables, which MP-SPDZ does not know to be preprocessing.
        """
        if not reports[0].until:
            return
        keys = self.run(replace(job, stop_after=KEYS))
        both = reports if ONLINE in reports[0].until else self.run(replace(job, stop_after=ONLINE))
        for report, first, second in zip(reports, keys, both, strict=True):
            if KEYS in first.until and ONLINE in second.until:
                figures, start = report.measurement, second.until.get(TABLES, first.until[KEYS])
                online = second.until[ONLINE].without(start)
                figures.count_as_offline(start.without(first.until[KEYS]))
                figures.bytes_keys = first.until[KEYS].bytes
                figures.bytes_online, figures.rounds_online = online.bytes, online.rounds
                if figures.seconds_online is None and online.seconds > 0:
                    figures.seconds_online = online.seconds
