"""The demo, step by step. Keys and their shares exist only in memory."""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.demo.readings import DAY, LAYOUT, MeterReading, day_of_readings, meter_names
from harness.engines.protocols import Protocol
from harness.formats.chart import write_chart
from harness.formats.readings import Reading
from harness.support.errors import InvalidTag, UserError
from harness.workflows.encryption import encrypt, protect
from harness.workflows.keys import Keys
from harness.workflows.parties import Parties
from harness.workflows.results import Analysis, Sealed
from harness.workflows.stats import Stats
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import DEFAULT_SCHEME, SCHEMES

OWNER = "owner"
MINIMUM, MIN_DEVICES = 3, 2
_MIDNIGHT = 1_768_435_200  # 15 January 2026
_OUTPUTS: dict[str, Callable[[list[Any], list[Any]], float]] = {
    "count": lambda watts, temp: len(watts),
    "mean(watts)": lambda watts, temp: statistics.mean(watts),
    "max(watts)": lambda watts, temp: max(watts),
    "mean(temp)": lambda watts, temp: float(statistics.mean(temp)),
}


@dataclass(frozen=True)
class Size:
    meters: int
    interval: int  # seconds between a meter's readings
    window: int


FULL, SMALL = Size(10, 900, 3600), Size(2, 3 * 3600, 12 * 3600)


def size_for(protocol: Protocol) -> Size:
    """Oblivious transfer makes a dishonest majority far slower."""
    return FULL if protocol.honest_majority and protocol.pads_lanes else SMALL


def _figures(stats: Stats, seconds: float) -> str:
    summary = stats.summary(seconds)
    parts = [f"{stats.and_gates:,} AND gates"]
    if summary["rounds"]:
        parts.append(f"{summary['rounds']:,} rounds")
    if summary["bytes"]["total"]:
        parts.append(f"{summary['bytes']['total'] / 1e6:,.2f} MB sent by party 0")
    compiling = f" ({stats.compile_seconds:.1f} s of it compiling)" if stats.compilations else ""
    return f"{', '.join(parts)}, {seconds:.1f} s{compiling}"


@dataclass
class Demo:
    protocol: Protocol
    tell: Callable[[str], None]
    failures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._size = size_for(self.protocol)
        grouping = {"window": self._size.window}
        self._analysis = Analysis(
            layout=LAYOUT, outputs=list(_OUTPUTS), group_by=grouping, min_group_size=MINIMUM, min_devices=MIN_DEVICES
        )
        self._meters = meter_names(self._size.meters)
        self._keys = Keys.generate(DEFAULT_SCHEME, self._meters, OWNER)

    def _check(self, claim: str, holds: bool) -> None:
        self.tell(f"   {'ok' if holds else 'FAILED'}: {claim}")
        if not holds:
            self.failures.append(claim)

    def _measure(self) -> list[MeterReading]:
        size = self._size
        readings = list(day_of_readings(self._meters, _MIDNIGHT, size.interval))
        self.tell(
            f"1. {size.meters} synthetic meters read power and temperature {DAY // size.interval} times in a day."
        )
        if size is not FULL:
            self.tell(f"   That is fewer readings than usual, because {self.protocol.name} is a slow protocol.")
        return readings

    def _encrypt(self, messages: Sequence[dict[str, Any]]) -> list[Record]:
        self.tell(f"2. They encrypt {len(messages)} readings with {DEFAULT_SCHEME}, each meter under its own key.")
        on_host, hardware = encrypt(messages, self._keys), list[str]()
        try:
            chunks = protect(messages, self._keys, "aead", lambda *_: None, on="m4", introduce=hardware.append)
            done = list(chunks)
        except UserError as error:
            self.tell(f"   On the host, because the emulated Cortex-M4 is not available: {error}")
            return on_host
        cycles = statistics.fmean(count or 0 for chunk in done for count in chunk.figures.get("cycles", [0]))
        self.tell(f"   {hardware[0]}: {cycles:,.0f} cycles a reading")
        records = [record for chunk in done for record in chunk.lines.batch]
        self._check("the firmware's records equal the host's", records == on_host)
        return records

    def _tamper(self, records: list[Record]) -> set[int]:
        """Returns the positions of the records that it altered."""
        positions = random.Random(0).sample(range(len(records)), 4)
        for position, part in zip(positions, ("payload", "tag", "ad"), strict=False):
            data = getattr(records[position], part)
            records[position] = records[position]._replace(**{part: data[:-1] + bytes([data[-1] ^ 1])})
        records.append(records[positions.pop()])
        self.tell("3. On the way, a ciphertext, a tag and a time are altered, and one record is sent twice.")
        return set(positions)

    def _decrypt(self, parties: Parties, records: Sequence[Record], expected: Sequence[bytes | None]) -> None:
        count = self.protocol.parties[0]
        self.tell(f"4. {count} parties decrypt on key shares. Plaintexts are revealed only to check them.")
        self.tell(f"   {parties.description}")
        started, outcomes = time.perf_counter(), parties.decrypt(records)
        accepted = sum(outcome.valid for outcome in outcomes)
        figures = _figures(parties.stats, time.perf_counter() - started)
        self.tell(f"   {accepted} accepted, {len(records) - accepted} rejected; {figures}")
        messages = [outcome.message for outcome in outcomes]
        self._check("only the altered records are rejected, and the rest equal the plaintext", messages == expected)

    def _analyse(self, parties: Parties, records: Sequence[Record]) -> Sealed:
        self.tell("5. They decrypt again, revealing no reading, compute statistics and seal them for the owner.")
        started, sealed = time.perf_counter(), parties.analyze(records, self._analysis, OWNER)
        figures = _figures(parties.stats, time.perf_counter() - started)
        self.tell(f"   {sum(outcome.valid and not outcome.repeated for outcome in sealed.outcomes)} counted; {figures}")
        return sealed

    def _expected(self, readings: Sequence[MeterReading]) -> dict[str, dict[str, float]]:
        windows = defaultdict(list)
        for reading in readings:
            windows[self._analysis.label("", reading.time - reading.time % self._size.window)].append(reading)
        return {
            label: {
                text: function([row.values["watts"] for row in rows], [row.values["temp"] for row in rows])
                for text, function in _OUTPUTS.items()
            }
            for label, rows in windows.items()
            if len(rows) >= MINIMUM and len({row.device for row in rows}) >= MIN_DEVICES
        }

    def _open(self, sealed: Sealed, genuine: Sequence[MeterReading]) -> dict[str, Any]:
        self.tell(f"6. The owner opens the answer, {len(sealed.data):,} bytes.")
        result = sealed.open(self._keys).to_dict()
        self.tell(f"   {'from (UTC)':<20}" + "".join(f"{text:>13}" for text in _OUTPUTS))
        for label, values in result.items():
            self.tell(f"   {label}" + "".join(f"{round(value, 1):>13}" for value in values.values()))
        self._check("it equals the statistics of the unaltered readings, each once", result == self._expected(genuine))
        try:
            Sealed(sealed.data.replace(b"mean(watts)", b"sum(watts)")).open(self._keys)
            noticed = False
        except InvalidTag:
            noticed = True
        self._check("an altered answer is refused", noticed)
        return result

    def run(self, chart: Path) -> None:
        readings = self._measure()
        packed = [Reading(device, when, self._analysis.pack(values)) for device, when, values in readings]
        size = SCHEMES[DEFAULT_SCHEME].nonce_bytes
        with Parties(self._keys.share(self.protocol.parties[0]), self.protocol.name) as parties:
            records = self._encrypt(
                [
                    {"device": r.device, "nonce": n.to_bytes(size, "big"), "ad": r.ad, "message": r.message}
                    for n, r in enumerate(packed)
                ]
            )
            plaintexts = {record: reading.message for record, reading in zip(records, packed, strict=True)}
            altered = self._tamper(records)
            self._decrypt(parties, records, [plaintexts.get(record) for record in records])
            sealed = self._analyse(parties, records)
        result = self._open(sealed, [reading for n, reading in enumerate(readings) if n not in altered])
        try:
            write_chart(result, chart, f"{self._size.meters} synthetic meters, analysed in MPC")
            self.tell(f"7. The chart is in {chart}.")
        except UserError as error:
            self.tell(f"7. There is no chart: {error}")
