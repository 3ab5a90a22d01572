import csv
import json
import os
import time
from pathlib import Path

import yaml

from harness.bench.store import VERSION, as_cell, write_cells

JOLTEON = "jolteon-forkskinny-64-192"
TINY = {"message_bytes": 8, "batch": 2, "repetitions": 1}


def write_config(directory, *sweeps, **more):
    named = [{"name": f"sweep-{number}"} | sweep for number, sweep in enumerate(sweeps)]
    path = directory / "bench.yaml"
    path.write_text(yaml.safe_dump({"name": "test", "sweeps": named} | more))
    return path


def read_rows(directory):
    with (directory / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def write_results(directory, rows, mp_spdz=None, **changes):
    """Invented rows, to see what the report makes of them."""
    directory.mkdir(parents=True, exist_ok=True)
    machine = {"processor": "none", "cores": 2, "memory_bytes": 2**30, "system": "none", "python": "3"}
    runs = [{"machine": machine | {"mp_spdz": mp_spdz} | changes, "hosts": []}]
    (directory / "manifest.json").write_text(json.dumps({"format_version": VERSION, "name": "test", "runs": runs}))
    complete = [{"point": f"p{number}", "sweep": "s", "status": "ok"} | row for number, row in enumerate(rows)]
    write_cells(directory / "results.csv", [{name: as_cell(cell) for name, cell in row.items()} for row in complete])
    return directory


def processes_under(directory):
    """Those whose temporary directory is below this one, as that of everything a sweep starts is."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if b"TMPDIR=" + os.fsencode(directory) in (entry / "environ").read_bytes():
                found.append(int(entry.name))
        except OSError:
            pass
    return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
