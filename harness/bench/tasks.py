"""The commands that a comparison can time: each one's input, and the check of its output.

All sides read the same files, which this code writes. Only the key shares are each side's own.
"""

import json
import math
import random
import struct
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness.bench import bills, command, workload
from harness.bench.config import Task
from harness.bench.points import Point
from harness.bench.samples import Context
from harness.formats.keys import OWNER_SCHEME, Holder, KeyFile
from harness.formats.sealed import open_sealed
from harness.support.errors import EngineError
from harness.support.secret_files import replacing
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record

KEYS = "../keys"  # a side works in a directory below the input's

_OWNER = "owner"
_ANALYSIS = """layout: [{name: watts, type: u16}, {name: temp, type: i16, scale: 0.1}]
outputs: [count, sum(watts), mean(temp), max(watts)]
"""
_START = 1_768_435_200  # 15 January 2026
_CHECKED_AT_ONCE = 100_000


class Command(NamedTuple):
    arguments: list[str]
    check: Callable[[Path], None]  # of its output; raises EngineError


class _Reading(NamedTuple):
    device: str
    time: int
    watts: int
    tenths: int  # of a degree


def _write_readings(point: Point, directory: Path) -> list[_Reading]:
    """Each device reports once a minute."""
    draw = random.Random(0).randrange
    readings = [
        _Reading(f"device-{number % point.devices}", _START + number // point.devices * 60, draw(9000), draw(-200, 400))
        for number in range(point.batch)
    ]
    (directory / "analysis.yaml").write_text(_ANALYSIS)
    with (directory / "readings.csv").open("w") as file:
        file.write("device,time,watts,temp\n")
        for device, seconds, watts, tenths in readings:
            file.write(f"{device},{time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(seconds))},{watts},{tenths / 10}\n")
    return readings


def _check_records(readings: Sequence[_Reading], keys: KeyFile, output: Path) -> None:
    def parse(line: str) -> Record:
        fields = json.loads(line)
        nonce, ad, payload, tag = (bytes.fromhex(fields[name]) for name in ("nonce", "ad", "ciphertext", "tag"))
        return Record(fields["device"], fields["scheme"], nonce, ad, payload, tag)

    wanted, nonces = iter(readings), set[bytes]()
    with output.open() as file:
        while records := list(map(parse, islice(file, _CHECKED_AT_ONCE))):
            nonces.update(record.nonce for record in records)
            found = [(r.device, r.ad, text) for r, text in zip(records, clear.check(records, keys.keys), strict=True)]
            sent = islice(wanted, len(records))
            if found != [(r.device, r.time.to_bytes(4), struct.pack("<Hh", r.watts, r.tenths)) for r in sent]:
                raise EngineError("a record does not decrypt to its reading")
    if len(nonces) != len(readings):
        raise EngineError(f"{len(readings)} readings gave {len(nonces)} records with distinct nonces")


def _check_result(readings: Sequence[_Reading], keys: KeyFile, output: Path) -> None:
    watts, mean = [r.watts for r in readings], sum(r.tenths for r in readings) / (10 * len(readings))
    wanted = {"count": len(watts), "sum(watts)": sum(watts), "mean(temp)": mean, "max(watts)": max(watts)}
    found = open_sealed(output.read_bytes(), keys)
    if not all(math.isclose(found[name], value, rel_tol=1e-14) for name, value in wanted.items()):
        raise EngineError(f"the result is {found}, and should be {wanted}")


def _check_bills(wanted: Mapping[str, object], keys: KeyFile, output: Path) -> None:
    found = open_sealed(output.read_bytes(), keys)
    for label in sorted(found.keys() | wanted.keys()):
        if found.get(label) != wanted.get(label):
            raise EngineError(f"the bill of {label} is {found.get(label)}, and should be {wanted.get(label)}")


def prepare(task: Task, point: Point, context: Context) -> Command:
    """Writes the keys and the input."""
    directory, keys = context.scratch, workload.fresh_keys(point.scheme, point.devices)
    if task in ("analyze", "bills"):
        keys.generate(Holder(_OWNER, OWNER_SCHEME, "owner"))
    with replacing(directory / "keys") as file:
        file.write(keys.dumps().encode())
    if task == "decrypt":
        command.write_records(replace(point, cache="empty"), keys, directory / "records")
        return Command(["decrypt", "../records", "--reveal"], partial(command.check_output, point))
    if task == "bills":
        wanted = bills.write_readings(point.batch, point.devices, directory / "readings.csv")
        analysis, check = f"--analysis={bills.ANALYSIS}", partial(_check_bills, wanted, keys)
    else:
        readings, analysis = _write_readings(point, directory), "--analysis=../analysis.yaml"
        check = partial(_check_records if task == "encrypt" else _check_result, readings, keys)
    encrypt = ["encrypt", "../readings.csv", analysis, f"--keys={KEYS}"]
    if task == "encrypt":
        return Command(encrypt, check)
    (sensors := directory / "sensors").mkdir()
    command.timed(replace(context, scratch=sensors), [*encrypt, "--allow-insecure"], {"XDG_STATE_HOME": str(sensors)})
    (sensors / "output").rename(directory / "records")
    return Command(["analyze", "../records", analysis, f"--for={_OWNER}"], check)
