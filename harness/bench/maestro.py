"""Runs the benchmark program of MAESTRO (KULeuven-COSIC/maestro): three parties on loopback, under TLS.

It encrypts random shares and discards the result, so there is no output to check.
"""

import csv
import ipaddress
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from cryptography import x509

from harness.bench.orders import peak_memory_of
from harness.bench.points import Row, Side
from harness.bench.samples import Context
from harness.engines.seat import reserve_port
from harness.engines.tls import new_identity
from harness.support.errors import EngineError
from harness.support.secret_files import replacing

_HOST = "127.0.0.1"
_PARTIES = ("p1", "p2", "p3")
_PHASES = ("pre-processing", "online", "finalize")


def threat_model(protocol: str) -> str:
    return f"1 of 3 parties {'malicious' if protocol.startswith('mal-') else 'semi-honest'}"


def _configure(directory: Path, ports: Sequence[int]) -> None:
    tables = ""
    for name, port in zip(_PARTIES, ports, strict=True):
        identity = new_identity(name, days=1, hosts=[x509.IPAddress(ipaddress.ip_address(_HOST))])
        (directory / f"{name}.pem").write_bytes(identity.certificate)
        with replacing(directory / f"{name}.key") as file:
            file.write(identity.private_key)
        tables += f'[{name}]\naddress = "{_HOST}"\nport = {port}\n'
        tables += f'certificate = "{name}.pem"\nprivate_key = "{name}.key"\n'
    for number, name in enumerate(_PARTIES, 1):
        (directory / f"{name}.toml").write_text(f"party_index = {number}\n{tables}")


def _watch(processes: Sequence[subprocess.Popen[bytes]]) -> int | None:
    """Until all have ended or one has failed. Returns the largest peak memory, which their last pause lets us see."""
    peak = 0
    while None in (statuses := [process.poll() for process in processes]) and not any(statuses):
        peak = max(peak, *(peak_memory_of(process.pid) or 0 for process in processes if process.returncode is None))
        time.sleep(0.1)
    if status := next(filter(None, statuses), None):
        raise EngineError(f"a party of MAESTRO exited with {status}")
    return peak or None


def _figures(text: str, blocks: int | None) -> tuple[float, int]:
    """One party's seconds and bytes sent, over all phases."""
    try:
        (row,) = (row for row in csv.DictReader(text.splitlines()) if int(row["simd"]) == blocks)
        sent = sum(int(row[f"{phase}-bytes-sent-to-{end}"]) for phase in _PHASES for end in ("next", "prev"))
        return sum(float(row[f"{phase}-time"]) for phase in _PHASES), sent
    except (ValueError, KeyError, TypeError):
        raise EngineError("MAESTRO's results are not in the form that this version reads") from None


def sample(program: Path, side: Side, context: Context) -> Row:
    """The time is the slowest party's, as in MAESTRO's own tables."""
    arguments = [f"--simd={side.blocks}", "--rep=1", *side.flags, str(side.maestro_protocol)]
    context.log(f"$ maestro {' '.join(arguments)}")
    with ExitStack() as stack:
        _configure(context.scratch, [stack.enter_context(reserve_port(_HOST)).getsockname()[1] for _ in _PARTIES])
        processes = []
        for name in _PARTIES:
            (context.scratch / f"{name}.csv").write_text("")
            command = [str(program), f"--config={name}.toml", f"--csv={name}.csv", *arguments]
            started = subprocess.Popen(command, cwd=context.scratch, stdout=subprocess.DEVNULL)
            processes.append(stack.enter_context(started))
            stack.callback(started.kill)
        peak = _watch(processes)
    texts = [(context.scratch / f"{name}.csv").read_text() for name in _PARTIES]
    seconds, sent = zip(*(_figures(text, side.blocks) for text in texts), strict=True)
    return {"seconds_total": max(seconds), "bytes_total": sent[0], "peak_memory": peak}
