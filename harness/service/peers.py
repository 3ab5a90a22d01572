"""The control connections: every party to every other, over TLS with pinned certificates on both sides.

A frame is a length of four bytes and a message. A length with all bits set only shows that its sender is alive.
"""

import asyncio
import ssl
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from harness.engines.seat import Address
from harness.engines.tls import Identity, pinned_context
from harness.support.errors import PeerGone, UserError

T = TypeVar("T")

GRACE_SECONDS = 0.2
_REDIAL_SECONDS = 0.2
_MOST_HANDSHAKES = 64
_PULSE = 0xFFFFFFFF


class Link:
    def __init__(self, peer: int, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter], mesh: "Mesh") -> None:
        self._peer, (self._reader, self._writer) = peer, streams
        self._timeout, self._frame_bytes = mesh.timeout, mesh.frame_bytes
        self._inbox: asyncio.Queue[bytes] = asyncio.Queue(2)  # an honest peer is at most one step ahead
        self.ended: asyncio.Task[str] = asyncio.create_task(self._listen())  # its result is the reason

    async def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            async with asyncio.timeout(self._timeout):
                if not (piece := await self._reader.read(size - len(data))):
                    raise ConnectionResetError
            data += piece
        return bytes(data)

    async def _show_life(self) -> None:
        while not self._writer.is_closing():
            if not self._writer.transport.get_write_buffer_size():
                self._writer.write(_PULSE.to_bytes(4))
            await asyncio.sleep(min(1.0, self._timeout / 4))

    async def _listen(self) -> str:
        pulse = asyncio.create_task(self._show_life())
        try:
            while (size := int.from_bytes(await self._read(4))) <= self._frame_bytes or size == _PULSE:
                if size != _PULSE:
                    self._inbox.put_nowait(await self._read(size))
            return f"party {self._peer} sent too long a message"
        except asyncio.QueueFull:
            return f"party {self._peer} spoke out of turn"
        except TimeoutError:
            return f"party {self._peer} was silent for {self._timeout:g} s"
        except OSError:
            return f"the connection to party {self._peer} was lost"
        finally:
            pulse.cancel()
            self.close()

    def send(self, message: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(len(message).to_bytes(4) + message)

    @property
    def congested(self) -> bool:
        return not self._writer.is_closing() and self._writer.transport.get_write_buffer_size() > self._frame_bytes

    async def receive(self) -> bytes:
        return await self._inbox.get()

    def close(self) -> None:
        self._writer.transport.abort()


class Mesh:
    """A party dials those with lower numbers. After any failure it drops all its links, and so all start afresh."""

    def __init__(
        self,
        party: int,
        addresses: Sequence[Address],
        identity: Identity,
        certificates: Sequence[bytes],
        timeout: float,
        frame_bytes: int,
    ) -> None:
        self.party, self.timeout, self.frame_bytes = party, timeout, frame_bytes
        self.refused = 0  # callers without the certificate of a peer
        self._addresses = addresses
        self._peers = [peer for peer in range(len(addresses)) if peer != party]
        try:
            self._numbers = {ssl.PEM_cert_to_DER_cert(certificates[peer].decode()): peer for peer in self._peers}
            self._server_context = pinned_context(identity, [certificates[peer] for peer in self._peers], server=True)
            self._contexts = [pinned_context(identity, [certificates[peer]], server=False) for peer in range(party)]
        except (UserError, ValueError):
            raise UserError(f"a certificate is damaged, or the private key is not that of party {party}") from None
        self._links: dict[int, Link] = {}
        self._spare: dict[int, Link] = {}  # connected, and not yet spoken on
        self._troubles: dict[int, str] = {}
        self._handshakes = 0

    async def listen(self, address: Address) -> asyncio.Server:
        try:
            return await asyncio.start_server(self._answer, *address)
        except OSError as error:
            raise UserError(f"cannot listen on {address[0]}:{address[1]}: {error.strerror}") from None

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = None
        self._handshakes += 1
        with suppress(OSError, asyncio.CancelledError):
            if self._handshakes <= _MOST_HANDSHAKES:
                await writer.start_tls(self._server_context, ssl_handshake_timeout=self.timeout)
                peer = self._numbers.get(writer.get_extra_info("ssl_object").getpeercert(binary_form=True))
        self._handshakes -= 1
        if peer is None or peer < self.party:
            self.refused += 1
            writer.transport.abort()
            return
        if peer in self._spare:
            self._spare[peer].close()
        self._spare[peer] = Link(peer, (reader, writer), self)

    async def _dial(self, peer: int) -> None:
        try:
            async with asyncio.timeout(self.timeout):
                streams = await asyncio.open_connection(*self._addresses[peer], ssl=self._contexts[peer])
        except ssl.SSLCertVerificationError as error:
            self._troubles[peer] = f"party {peer} did not present its certificate: {error.verify_message}"
        except OSError:
            self._troubles.pop(peer, None)
        else:
            self._troubles.pop(peer, None)
            self._spare[peer] = Link(peer, streams, self)

    def _missing(self) -> list[int]:
        return [peer for peer in self._peers if peer not in self._spare or self._spare[peer].ended.done()]

    async def connect(self) -> str:
        """One attempt to complete the mesh. Returns what it lacks, which is nothing if `exchange` may be used."""
        await asyncio.gather(*(self._dial(peer) for peer in self._missing() if peer < self.party))
        if missing := self._missing():
            await asyncio.sleep(_REDIAL_SECONDS)
            return "; ".join(self._troubles.get(peer, f"waiting for party {peer}") for peer in missing)
        self._links, self._spare = self._spare, {}
        return ""

    async def exchange(self, message: bytes) -> list[bytes]:
        """Sends a message to all, and returns every party's, this one's included."""
        for peer, link in self._links.items():
            if link.congested:
                raise PeerGone(f"party {peer} does not read")
            link.send(message)
        heard = await self.watched(self._hear())
        return [*heard[: self.party], message, *heard[self.party :]]

    async def _hear(self) -> list[bytes]:
        return [await self._links[peer].receive() for peer in self._peers]

    async def watched(self, work: Coroutine[Any, Any, T]) -> T:
        """The work is given up soon after any link fails, even one that it no longer needs: the others may be waiting
        for that peer. Not at once, since the peer may have finished, or the work may yet end with the reason."""
        task, endings = asyncio.create_task(work), [link.ended for link in self._links.values()]
        try:
            await asyncio.wait([task, *endings], return_when=asyncio.FIRST_COMPLETED)
            if not (task.done() or (await asyncio.wait([task], timeout=GRACE_SECONDS))[0]):
                raise PeerGone(next(ending.result() for ending in endings if ending.done()))
            return task.result()
        finally:
            task.cancel()

    def drop(self) -> None:
        for link in self._links.values():
            link.close()
        self._links = {}
