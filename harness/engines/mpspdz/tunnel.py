"""Carries a machine's connections over mutually authenticated TLS, which MP-SPDZ itself does not offer."""

import asyncio
import contextlib
import socket
import ssl
import threading
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from harness.engines.seat import Address, Seat, reserve_port
from harness.engines.tls import pinned_context
from mpc_programs.mpspdz.interface import GREETING_END

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_BLOCK = 1 << 18
_LONGEST_GREETING = 256
_DRAIN_SECONDS = 5.0


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(sink):
        while data := await source.read(_BLOCK):
            sink.write(data)
            await sink.drain()
    with contextlib.suppress(OSError):
        await sink.wait_closed()


async def _join(near: Stream, dial: Callable[[], Awaitable[Stream]], greeting: bytes = b"") -> None:
    """The other end may not be listening yet. The run's own timeout ends the wait."""
    while True:
        try:
            far = await dial()
            break
        except ssl.SSLCertVerificationError:
            return
        except OSError:
            await asyncio.sleep(0.02)
    with contextlib.closing(far[1]):
        far[1].write(greeting)
        await asyncio.gather(_pump(near[0], far[1]), _pump(far[0], near[1]))


class _Tunnel:
    def __init__(self, seat: Seat, party: int, local: list[socket.socket]) -> None:
        self._seat, self._party, self._local = seat, party, local
        self._tasks: set[asyncio.Task[None]] = set()
        assert seat.identity is not None
        callers, called = seat.certificates[party + 1 :], seat.certificates[:party]
        self._inbound_context = pinned_context(seat.identity, callers, server=True) if callers else None
        self._outbound_contexts = [pinned_context(seat.identity, [peer], server=False) for peer in called]

    async def _inbound(self, near: Stream) -> None:
        """A machine names its party in its first message. That must be the one whose certificate was shown."""
        shown = near[1].get_extra_info("ssl_object").getpeercert(binary_form=True)
        peer = [ssl.PEM_cert_to_DER_cert(pem.decode()) for pem in self._seat.certificates].index(shown)
        header = await near[0].readexactly(4)
        greeting = await near[0].readexactly(min(int.from_bytes(header, "little"), _LONGEST_GREETING))
        if len(greeting) < _LONGEST_GREETING and greeting.endswith(GREETING_END % peer):
            await _join(
                near, partial(asyncio.open_connection, *self._local[self._party].getsockname()), header + greeting
            )

    async def _listen(
        self, port: socket.socket, carry: Callable[[Stream], Awaitable[None]], context: ssl.SSLContext | None = None
    ) -> asyncio.Server:
        async def handle(near: Stream) -> None:
            with contextlib.suppress(OSError, EOFError, ValueError), contextlib.closing(near[1]):
                await carry(near)

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._tasks.add(task := asyncio.create_task(handle((reader, writer))))
            task.add_done_callback(self._tasks.discard)

        return await asyncio.start_server(accept, sock=port.dup(), ssl=context)

    async def serve(self, stop: asyncio.Event) -> None:
        """A machine calls the parties with lower numbers, and is called by those with higher ones."""
        servers = []
        if self._inbound_context:
            servers.append(await self._listen(self._seat.port, self._inbound, self._inbound_context))
        for peer, context in enumerate(self._outbound_contexts):
            dial = partial(asyncio.open_connection, *self._seat.addresses[peer], ssl=context)
            servers.append(await self._listen(self._local[peer], partial(_join, dial=dial)))
        await stop.wait()
        for server in servers:
            server.close()
        if self._tasks:  # the machine's last messages may still be on their way
            await asyncio.wait(self._tasks, timeout=_DRAIN_SECONDS)


@contextlib.contextmanager
def tunnel(seat: Seat, party: int) -> Iterator[list[Address]]:
    """Yields loopback addresses: where the machine reaches each other party, and where it is to listen itself."""
    with contextlib.ExitStack() as stack:
        local = [stack.enter_context(reserve_port("127.0.0.1")) for _ in seat.addresses]
        carrier, stop = _Tunnel(seat, party, local), asyncio.Event()
        loop = asyncio.new_event_loop()

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(carrier.serve(stop))

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            yield [port.getsockname() for port in local]
        finally:
            with contextlib.suppress(RuntimeError):  # the loop has failed already
                loop.call_soon_threadsafe(stop.set)
            thread.join()
