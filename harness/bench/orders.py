"""What a benchmark asks of a party's process, on this machine or another. It imports little, as the parties must."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

from harness.engines.seat import Address
from harness.engines.tls import Identity, pinned_context
from harness.engines.worker import Worker
from harness.network import Link, probe
from harness.support.errors import EngineError

_PROBE_SECONDS = 60.0


def nothing(_: Worker) -> None:
    return None


def peak_memory_of(process: int) -> int | None:
    """Of that process alone. `getrusage` would also count what its parent held when it was started."""
    with contextlib.suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text()):
            return 1024 * int(found[1])
    return None


def peak_memory(_: Worker) -> int | None:
    return peak_memory_of(os.getpid())


def start_relay(worker: Worker, to: Address, link: Link) -> Address:
    """A relay on the party's own host, which ends with the party."""
    command = [sys.executable, "-P", "-m", "harness.network.relay", "--listen=127.0.0.1:0", f"--to={to[0]}:{to[1]}"]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in asdict(link).items() if value]
    process = subprocess.Popen([*command, "--until-eof"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    worker.resources.enter_context(process)
    assert process.stdout
    if not (line := process.stdout.readline()):
        raise EngineError("its relay did not start")
    return "127.0.0.1", int(line.rpartition(b":")[2])


def _secured(connection: socket.socket, identity: Identity, *, server: bool) -> socket.socket:
    connection.settimeout(_PROBE_SECONDS)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return pinned_context(identity, [identity.certificate], server=server).wrap_socket(connection, server_side=server)


def await_probe(_: Worker, host: str, identity: Identity) -> int:
    """Returns the port on which one probe will be answered."""
    listener = socket.create_server((host, 0))
    port: int = listener.getsockname()[1]

    def serve() -> None:
        with contextlib.suppress(OSError), listener, _secured(listener.accept()[0], identity, server=True) as peer:
            probe.answer(peer)

    threading.Thread(target=serve, daemon=True).start()
    return port


def send_probe(_: Worker, address: Address, identity: Identity) -> probe.Observed:
    with _secured(socket.create_connection(address, _PROBE_SECONDS), identity, server=False) as peer:
        return probe.observe(peer)
