"""A directory of results: results.csv, manifest.json and logs/. A sweep resumes from what the CSV holds."""

import csv
import fcntl
import io
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import harness
from harness.bench import peers
from harness.bench.points import Row
from harness.bench.runner import Outcome
from harness.engines.mpspdz.installation import home
from harness.formats.text import as_text_cell
from harness.support.errors import UserError
from harness.support.names import quoted

RESULTS, MANIFEST, LOGS = "results.csv", "manifest.json", "logs"
VERSION = 1
NO_FAILURE = ("ok", "skipped")  # statuses; a side of a comparison is skipped if its peer is not installed

# Cached bytecode names the checkout and the MP-SPDZ that compiled it, which need not be those in use.
_OTHER_SOURCE = re.compile(r"(?<= )/\S+(?=/mpc_programs/)")
_OTHER_COMPILER = re.compile(r"(?<= )/\S+(?=/compile\.py )")
_MACHINE = ("processor", "cores", "memory_bytes", "system", "python", "mp_spdz")
_LAST = ("status", "error", "commit")


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return as_text_cell(value)
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def from_cell(cell: str) -> str:
    return cell.removeprefix("'")


def without_paths(text: str) -> str:
    """Logs are published with the results, and the layout of the machine is no part of them."""
    places = {
        str(home()): "$MP_SPDZ_HOME",
        sys.prefix: "$PYTHON",
        str(Path(harness.__file__).parents[1]): "$TRANSCIPHER",
        tempfile.gettempdir(): "$TMPDIR",
        str(Path.home()): "~",
    }
    for peer, variable in peers.VARIABLES.items():
        if path := peers.location(peer):
            text = re.sub(rf"(?<![\w/]){re.escape(str(path))}(?![\w-])", f"${variable}", text)
    for place in sorted(places, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/]){re.escape(place)}(?=/)", places[place], text)
    return _OTHER_COMPILER.sub("$MP_SPDZ_HOME", _OTHER_SOURCE.sub("$TRANSCIPHER", text))


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_cells(path: Path, rows: Sequence[dict[str, str]]) -> None:
    """A column that is empty throughout is left out."""
    columns = dict.fromkeys(name for row in rows for name in row)
    used = [name for name in columns if any(row.get(name) for row in rows)]
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted(used, key=_LAST.__contains__), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_whole(path, text.getvalue())


def read_cells(path: Path) -> list[dict[str, str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, strict=True))
    except (csv.Error, UnicodeDecodeError) as error:
        raise UserError(f"{path} is damaged ({error}); restore it, or measure into another directory") from None
    for number, row in enumerate(rows, 2):
        if None in row or None in row.values() or not all(row.get(name) for name in ("point", "measure", "status")):
            raise UserError(f"{path}, line {number}: not a row that `transcipher bench` wrote")
    return rows


def run_machines(manifest: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each run, paired with every machine that took part in it."""
    return [(run, machine) for run in manifest["runs"] for machine in (run["machine"], *run["hosts"])]


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        described = all(name in machine for _, machine in run_machines(manifest) for name in _MACHINE)
        if manifest["format_version"] == VERSION and isinstance(manifest["name"], str) and described:
            return manifest
    except (ValueError, LookupError, TypeError):
        pass
    raise UserError(f"{path} is not a manifest that this version of `transcipher bench` wrote")


class Store:
    def __init__(self, directory: Path, name: str) -> None:
        self._directory = directory
        self._manifest: dict[str, Any] = {"format_version": VERSION, "name": name, "runs": []}
        if (directory / MANIFEST).exists():
            self._manifest = read_manifest(directory / MANIFEST)
        if self._manifest["name"] != name:
            raise UserError(f"{directory} holds the results of {quoted(self._manifest['name'])}; choose another --out")
        self._rows = read_cells(directory / RESULTS) if (directory / RESULTS).exists() else []

    def statuses(self) -> dict[str, str]:
        """Of each point: the worst among its rows."""
        rows = sorted(self._rows, key=lambda row: (row["status"] not in NO_FAILURE, row["status"] != "ok"))
        return {row["point"]: row["status"] for row in rows}

    def rows_of(self, identifier: str) -> list[Row]:
        rows = (row for row in self._rows if row["point"] == identifier)
        return [{name: from_cell(cell) for name, cell in row.items()} for row in rows]

    def begin(self, config: Row, run: Row) -> None:
        self._manifest["runs"].append(run)
        self._manifest["config"] = config
        write_whole(self._directory / MANIFEST, json.dumps(self._manifest, indent=1) + "\n")

    def add(self, outcome: Outcome) -> None:
        """The rows replace any that the point had. A row may bring a status and an error of its own."""
        identifier = outcome.point.identifier
        log = self._directory / LOGS / f"{identifier}.log"
        log.unlink(missing_ok=True)
        if text := outcome.log + ("" if outcome.status == "ok" else f"{outcome.status}: {outcome.error}\n"):
            log.parent.mkdir(exist_ok=True)
            write_whole(log, f"{outcome.point}\n{without_paths(text)}")
        commit = self._manifest["runs"][-1]["machine"]["commit"]
        ending = dict(zip(_LAST, (outcome.status, outcome.error, commit), strict=True))
        rows = [outcome.point.parameters() | ending | figures for figures in outcome.rows or [{}]]
        for row in rows:
            row["error"] = " ".join(without_paths(row["error"]).split())[:500]
        self._rows = [row for row in self._rows if row["point"] != identifier]
        self._rows += [{name: as_cell(value) for name, value in row.items()} for row in rows]
        write_cells(self._directory / RESULTS, self._rows)


@contextmanager
def open_store(directory: Path, name: str) -> Iterator[Store]:
    directory.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another benchmark is writing to {directory}; wait, or choose another --out") from None
        yield Store(directory, name)
    finally:
        os.close(descriptor)
