"""The parties of one point, on this machine or over SSH, joined by the network that the point asks for."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from harness.bench import orders, ssh
from harness.bench.points import Point
from harness.engines.cluster import Cluster, Host, local_hosts
from harness.engines.job import Job, Report
from harness.engines.protocols import PROTOCOLS
from harness.engines.seat import Address
from harness.engines.tls import new_identity
from harness.engines.worker import Worker
from harness.formats.keys import KeyFile
from harness.formats.shares import deal, write_shares
from harness.network import DIRECT
from harness.network.netem import Netem
from harness.network.probe import Observed
from harness.network.relay import Relay, Wire

T = TypeVar("T")


class Testbed(Cluster):
    def __init__(self, point: Point, hosts: Sequence[Host], relay: Relay) -> None:
        super().__init__(hosts, PROTOCOLS[point.protocol], timeout=point.timeout, route=self._dial)
        self._point, self._relay, self._addresses = point, relay, [host.address for host in hosts]
        self._netem = Netem() if point.network.emulator == "netem" else None
        self._wires: dict[tuple[int, int], Wire] = {}
        self.seconds_separating = 0.0  # spent on runs that only serve to tell the phases apart
        self.jobs: list[Job] = []

    def _ask(self, party: int, order: Callable[[Worker], T]) -> T:
        every: list[Callable[[Worker], Any]] = [orders.nothing] * len(self.processes)
        every[party] = order
        return cast(T, self.ask_each(every)[party])

    def _wire(self, source: int, sink: int) -> Wire:
        return self._wires.setdefault((source, sink), Wire(self._point.network.link(source, sink), len(self._wires)))

    def _dial(self, source: int, sink: int, address: Address) -> Address:
        if (link := self._point.network.link(source, sink)) == DIRECT:
            return address
        if self._netem:
            self._netem.shape(address[1], link)
            return address
        if self._point.hosts:
            return self._ask(source, partial(orders.start_relay, to=address, link=link))
        return self._relay.forward(address, self._wire(source, sink), self._wire(sink, source))

    def probe(self) -> Observed:
        """What the link between parties 0 and 1 gives, by the route and the TLS that their own traffic takes."""
        identity, host = new_identity("probe", days=1), self._addresses[1]
        port = self._ask(1, partial(orders.await_probe, host=host, identity=identity))
        observed = self._ask(0, partial(orders.send_probe, address=self._dial(0, 1, (host, port)), identity=identity))
        time.sleep(observed.rtt_ms / 1000 + 0.06 * self._point.network.emulated)  # for the link to drain
        return observed

    def run(self, job: Job, **options: Any) -> list[Report]:
        if not job.stop_after:
            self.jobs.append(job)
        return super().run(job, **options)

    def separate_phases(self, job: Job, reports: Sequence[Report]) -> None:
        started = time.perf_counter()
        super().separate_phases(job, reports)
        self.seconds_separating += time.perf_counter() - started


@contextmanager
def testbed(point: Point, keys: KeyFile, scratch: Path) -> Iterator[Testbed]:
    shares = deal(keys, point.parties)
    with ExitStack() as stack:
        if point.hosts:
            hosts = [stack.enter_context(ssh.seated(*pair)) for pair in zip(point.hosts, shares, strict=True)]
        else:
            write_shares(shares, scratch / "shares")
            hosts = local_hosts(scratch / "shares")
        yield stack.enter_context(Testbed(point, hosts, stack.enter_context(Relay())))
