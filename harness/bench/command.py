"""`measure: command` and `measure: help`: the command as a user runs it, from its start to its exit."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from harness.bench import stopwatch, workload
from harness.bench.points import Point, Row
from harness.bench.samples import Context, summarise
from harness.formats.jsonl import dump
from harness.formats.keys import KeyFile
from harness.formats.records import record_fields
from harness.formats.shares import deal, write_shares
from harness.support.errors import EngineError

_SIMILAR_SIZE = 0.97


def timed(context: Context, arguments: Sequence[str], variables: Mapping[str, str] | None = None) -> Row:
    """The command's standard output is left in the file `output`."""
    command = [sys.executable, "-I", "-S", stopwatch.__file__, "time", sys.executable, "-P", "-m", "harness"]
    environment = {**os.environ, **(variables or {})}
    with (context.scratch / "output").open("wb") as output:
        done = subprocess.run(
            [*command, *arguments], cwd=context.scratch, env=environment, stdout=output, stderr=subprocess.PIPE
        )
    messages = done.stderr.decode(errors="replace")
    context.log(f"$ transcipher {' '.join(arguments)}\n{messages}")
    if done.returncode:
        raise EngineError(f"the command exited with {done.returncode}: {messages.strip().rpartition(chr(10))[2]}")
    figures: Row = json.loads((context.scratch / "time").read_text())
    return figures


def write_records(point: Point, keys: KeyFile, path: Path, seed: int = 0) -> float | None:
    """Returns the seconds that warming the cache took to compile."""
    compiler = workload.Precompiler(point)
    with path.open("w") as file:
        for records in workload.runs(point, keys, seed):
            file.writelines(dump(record_fields(record)) for record in records)
            if point.cache == "warm":
                compiler.add(records)
    return compiler.seconds


def _decrypt(point: Point, context: Context, records: str, cache: Path | None, *options: str) -> Row:
    revealed = workload.release(point) == "plaintext"
    arguments = ["decrypt", "--reveal", f"--representation={point.representation}"] if revealed else ["verify"]
    arguments += [records, "--shares=shares", f"--protocol={point.protocol}", f"--optimize={point.optimize}"]
    arguments += [f"--timeout={point.timeout}", "--allow-insecure", *options]
    return timed(context, arguments, {"TRANSCIPHER_CACHE": str(cache)} if cache else None)


def _figures(point: Point, context: Context, cache: Path | None) -> Row:
    """From a run of their own, because --stats slows the command down to tell its phases apart."""
    _decrypt(point, context, "records", cache, "--stats=stats")
    context.log(text := (context.scratch / "stats").read_text())
    stats = json.loads(text)
    row = {name: stats[name] for name in ("and_gates", "compilations")}
    row |= {f"bytes_{phase}": size for phase, size in stats["bytes"].items()}
    return row | {"seconds_compile": stats["seconds"]["compile"], "seconds_online": stats["seconds"]["online"]}


def check_output(point: Point, path: Path) -> None:
    revealed = workload.release(point) == "plaintext"
    with path.open() as file:
        for number, (fields, sent) in enumerate(zip_longest(map(json.loads, file), workload.messages(point)), 1):
            if not (fields and sent and fields["valid"] and (not revealed or fields["message"] == sent.payload.hex())):
                raise EngineError(f"record {number} was rejected, lost, or gave the wrong plaintext")


def measure(point: Point, context: Context) -> list[Row]:
    keys, scratch = workload.fresh_keys(point.scheme, point.devices), context.scratch
    write_shares(deal(keys, point.parties), scratch / "shares")
    seconds_compile = write_records(point, keys, scratch / "records", 0)
    (seeded := scratch / "seeded").mkdir()
    if point.cache == "similar":
        write_records(replace(point, batch=max(1, round(point.batch * _SIMILAR_SIZE))), keys, scratch / "earlier", 1)
        _decrypt(point, context, "earlier", seeded)

    def cache(name: str) -> Path | None:
        return None if point.cache == "warm" else shutil.copytree(seeded, scratch / f"cache-{name}")

    context.wait_for_turn()
    row, samples = _figures(point, context, cache("figures")), []
    for number in range(point.repetitions):
        samples.append(_decrypt(point, context, "records", cache(str(number))))
        check_output(point, scratch / "output")
    row |= summarise(samples)
    if point.cache == "warm" and not row["compilations"]:
        row["seconds_compile"] = seconds_compile
    return [row | {"records_per_second": point.batch / row["seconds_latency"]}]


def measure_help(point: Point, context: Context) -> list[Row]:
    context.wait_for_turn()
    return [summarise([timed(context, ["--help"]) for _ in range(point.repetitions)])]
