"""Feeds a broker and three embedded parties on this machine at a steady rate, and checks what the owner gets.

The records are encrypted beforehand and share one connection. Each sample in service.csv has the records counted by all
parties, the backlog, and each party's resident memory with its computing process. The rates in service.json are
least-squares slopes over the last four fifths of the run.
"""

import csv
import json
import random
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.deployment import provision
from harness.deployment.dealer import Dealer
from harness.deployment.load import Publisher
from harness.deployment.local import Local, find_mosquitto, free_ports
from harness.deployment.meters import MetersConfig, read_logins
from harness.deployment.spec import Spec
from harness.deployment.viewer import OwnerConfig, Subscription
from harness.formats.analysis import Analysis
from harness.formats.records import record_fields
from harness.formats.sealed import open_sealed
from harness.service.config import RECORDS_TOPIC, Batching, load_anchored
from harness.support.errors import EngineError
from harness.support.scratch import scratch_directory
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

ANALYSIS = {
    "layout": [{"name": name, "type": "u32"} for name in ("watts", "volts", "amps", "energy")],
    "outputs": ["count", "sum(watts)", "mean(volts)", "max(amps)"],
}

BATCHING = Batching(records=15_000, wait=5)  # each run has a fixed cost, so a high rate wants few of them

_SAMPLE_SECONDS = 5
_PIECE = 20_000


def _records(dealer: Dealer, count: int) -> tuple[list[bytes], int]:
    """Encrypted beforehand, so that the devices' work is not measured. Also the sum that the owner should get."""
    devices, scheme, source = dealer.named("device"), SCHEMES[dealer.spec.scheme], random.Random(0)
    lines, total = list[bytes](), 0
    for first in range(0, count, _PIECE):
        messages = []
        for number in range(first, min(first + _PIECE, count)):
            turn, device = divmod(number, len(devices))
            nonce, reading = turn.to_bytes(scheme.nonce_bytes), source.randbytes(16)
            messages.append(Record(devices[device], scheme.name, nonce, turn.to_bytes(4), reading))
            total += int.from_bytes(reading[:4], "little")
        lines += (json.dumps(record_fields(record)).encode() for record in clear.protect(messages, dealer.keys.keys))
    return lines, total


class _Clients:
    """The devices, which share one connection, and the owner, who opens the results only at the end."""

    def __init__(self, root: Path) -> None:
        device = next(iter(read_logins(load_anchored(root / "devices" / "meters.yaml", MetersConfig)).values()))
        self.devices = Publisher(device, RECORDS_TOPIC)
        self._owner = Subscription(load_anchored(root / "owner" / "owner.yaml", OwnerConfig))
        self.results: set[bytes] = set()

    def poll(self) -> bool:
        owner = self._owner.session
        owner.poll(0.05)
        self.results.update(owner.held)
        self._owner.confirm(owner.held)
        owner.acknowledge(len(owner.held))
        return not owner.condition.problem


def _measure(local: Local, started: float, published: int) -> dict[str, float]:
    counted, seconds = min(local.page(party)["counted"] for party in local.parties), time.monotonic() - started
    figures = {"seconds": round(seconds, 2), "published": published, "counted": counted}
    memory = local.memory()
    return figures | {
        "backlog": max(0, published - counted),
        **{f"{party}_mib": round(memory[party] / 2**20, 1) for party in local.parties},
    }


def _samples(local: Local, clients: _Clients, lines: list[bytes], rate: int) -> Iterator[dict[str, float]]:
    """Another thread measures, so that measuring never holds the records up."""
    started, sent, asked = time.monotonic(), 0, 0
    before = {"seconds": 0.0, "counted": 0.0}
    waiting: deque[Future[dict[str, float]]] = deque()
    with ThreadPoolExecutor(1) as measurer:
        while sent < len(lines) or waiting:
            clients.devices.publish(due := lines[sent : int((time.monotonic() - started) * rate)])
            sent += len(due)
            clients.poll()
            if sent >= asked + _SAMPLE_SECONDS * rate or asked < sent == len(lines):
                waiting.append(measurer.submit(_measure, local, started, sent))
                asked = sent - sent % (_SAMPLE_SECONDS * rate) if sent < len(lines) else sent
            if waiting and waiting[0].done():
                now = waiting.popleft().result()
                speed = (now["counted"] - before["counted"]) / max(0.01, now["seconds"] - before["seconds"])
                yield now | {"records_per_second": round(speed)}
                before = now


def _trend(samples: list[dict[str, float]], column: str) -> float | None:
    """The least-squares change per second, after the first fifth of the run."""
    steady = samples[len(samples) // 5 :]
    if len(steady) < 2:
        return None
    return statistics.linear_regression([row["seconds"] for row in steady], [row[column] for row in steady]).slope


def _summary(samples: list[dict[str, float]], parties: list[str]) -> dict[str, Any]:
    def trend(column: str, factor: int = 1) -> float | None:
        return None if (slope := _trend(samples, column)) is None else round(factor * slope, 2)

    return {
        "sustained_records_per_second": trend("counted"),
        "largest_backlog": max(row["backlog"] for row in samples),
        "peak_mib": [max(row[f"{party}_mib"] for row in samples) for party in parties],
        "growth_mib_per_minute": [trend(f"{party}_mib", 60) for party in parties],
    }


def run_benchmark(
    out: Path, seconds: int, rate: int, devices: int, scheme: str, show: Callable[[str], None]
) -> dict[str, Any]:
    """Writes service.csv and service.json. Raises EngineError unless the owner's count and sum are right."""
    find_mosquitto()
    out.mkdir(parents=True, exist_ok=True)
    ports = free_ports(10)
    spec = Spec(
        analysis=Analysis.model_validate(ANALYSIS),
        parties=[f"127.0.0.1:{port}" for port in ports[:9:3]],
        broker=f"127.0.0.1:{ports[9]}",
        scheme=scheme,
        devices=[f"meter-{number}" for number in range(devices)],
        batch=BATCHING,
        mqtt_version="3.1.1",
    )
    with scratch_directory(out) as scratch:  # a real disk, unlike some /tmp
        dealer = provision.create(spec, root := scratch.absolute())
        lines, total = _records(dealer, seconds * rate)
        with Local(root) as local, (out / "service.csv").open("w", newline="") as file:
            local.start_all()
            local.wait_healthy()
            clients, table, samples = _Clients(root), csv.writer(file, lineterminator="\n"), list[dict[str, float]]()
            local.wait("the broker", clients.poll)
            for sample in _samples(local, clients, lines, rate):
                for row in [list(sample)] * (not samples) + [list(map(str, sample.values()))]:
                    table.writerow(row)
                    show(",".join(row))
                samples.append(sample)

            def drained() -> bool:
                figures = local.page(local.parties[0])
                return clients.poll() and (figures["counted"], figures["batches"]) == (len(lines), len(clients.results))

            ended = time.monotonic()
            local.wait("the last records", drained, seconds=60 + 10 * seconds, pause=0)
            clients.devices.close()
            drain, aborts = time.monotonic() - ended, sum(local.page(party)["aborts"] for party in local.parties)
    opened = [open_sealed(sealed, dealer.keys) for sealed in clients.results]
    got = sum(result["count"] for result in opened), sum(result["sum(watts)"] for result in opened)
    if got != (len(lines), total):
        raise EngineError(f"the owner's count and sum are {got}, not {(len(lines), total)}")
    summary = {"scheme": scheme, "devices": devices, "offered_records_per_second": rate, "seconds": seconds}
    summary |= {"counted": got[0], "batches": len(opened), "aborts": aborts, "seconds_to_drain": round(drain, 1)}
    summary |= _summary(samples, local.parties)
    (out / "service.json").write_text(json.dumps(summary, indent=1) + "\n")
    return summary
