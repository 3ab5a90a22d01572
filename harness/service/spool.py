"""Records from a directory, and results to another. Removing a file is its acknowledgement."""

import fcntl
import json
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harness.formats.jsonl import read_entries
from harness.service.config import Spool
from harness.service.entries import Refusal
from harness.service.log import Condition
from harness.service.store import Store
from harness.support.errors import UserError
from harness.support.names import quoted
from harness.support.secret_files import replacing

_POLL_SECONDS = 0.1
_PIECE = 1000
_QUIET_SECONDS = 2.0  # for a file whose writer may not have finished
_KEEP_SECONDS = 600.0  # for one that has been read, if it cannot be told whether a writer still has it open
_IGNORE_SECONDS = 10.0  # after which a file of another name is no longer taken to be on its way


def _has_writer(path: Path) -> bool | None:
    """None if the system does not tell: Linux does, to the file's owner, on a local file system."""
    if sys.platform != "linux":
        return None
    with path.open("rb") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a writer that comes just now would else end this process
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError) or None
    return False


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - 4))
        return file.read().rstrip(b"\0").endswith((b"\n", b"\r"))


class SpoolLink:
    def __init__(self, spool: Spool, store: Store, stop: threading.Event, publishes: bool) -> None:
        self._spool, self._store, self._stop, self._publishes = spool, store, stop, publishes
        self.condition = Condition("spool")
        self._changes: dict[Path, tuple[int, float]] = {}  # each file's size, and since when it has had that
        self._read: dict[Path, int] = {}  # the sizes at which kept files were read
        for directory in (spool.records, spool.results):
            directory.mkdir(parents=True, exist_ok=True)

    def run(self) -> None:
        while not self._stop.wait(_POLL_SECONDS):
            try:
                self._publish()
                problems = [problem for path in self._files() if (problem := self._look_at(path))]
            except OSError as error:
                problems = [f"{error.filename}: {error.strerror}"]
            if problems:
                self.condition.fail(problems[0])
            else:
                self.condition.recover()

    def _files(self) -> list[Path]:
        paths = [path for path in self._spool.records.iterdir() if path.name[0] != "." and path.suffix != ".refused"]
        self._changes = {path: self._changes[path] for path in paths if path in self._changes}
        return sorted(paths, key=lambda path: (path.suffix != ".taken", path.name))

    def _quiet(self, path: Path) -> float:
        """For how many seconds its size has not changed."""
        size, now = path.stat().st_size, time.monotonic()
        if self._changes.get(path, (None,))[0] != size:
            self._changes[path] = size, now
        return now - self._changes[path][1]

    def _look_at(self, path: Path) -> str:
        """Returns what is wrong with it. One file's trouble holds up no other."""
        try:
            quiet, name = self._quiet(path), quoted(path.name)
            if not (path.is_file() and path.suffix.lower() in (".jsonl", ".taken")):
                return f"{name} is ignored; only files named *.jsonl are read" * (quiet > _IGNORE_SECONDS)
            if writer := _has_writer(path):
                return f"{name} is not read while its writer has it open" * (quiet > _KEEP_SECONDS)
            if not self._stop.is_set() and (quiet > _QUIET_SECONDS or (writer is False and _ends_a_line(path))):
                self._take(path, keep=writer is None and quiet < _KEEP_SECONDS)
        except FileNotFoundError:
            pass
        except OSError as error:
            return f"{error.filename}: {error.strerror}"
        return ""

    def _publish(self) -> None:
        while self._publishes and (
            lot := self._store.outbox.lot(published=False) or self._store.outbox.lot(published=True)
        ):
            for number, sealed in lot:
                with replacing(self._spool.results / f"batch-{number:010}.sealed") as file:
                    file.write(sealed)
            self._store.outbox.remove([number for number, _ in lot])

    def _messages(self, path: Path) -> Iterator[bytes | Refusal]:
        try:
            for line, fields in read_entries(path):
                try:
                    if isinstance(fields, ValueError):
                        raise fields
                    yield json.dumps(fields).encode()
                except (ValueError, RecursionError) as error:
                    yield Refusal("malformed", f"line {line}: {error}", path.name.encode(errors="replace"))
        except UserError as error:
            path.rename(path.with_suffix(".refused"))
            yield Refusal("malformed", ascii(str(error))[1:-1], path.name.encode(errors="replace"))

    def _take(self, path: Path, *, keep: bool) -> None:
        if path.suffix != ".taken":  # its writer may use the name again
            path = path.rename(path.with_name(f"{path.stem[:48]}.{secrets.token_hex(4)}.taken"))
        if self._read.get(path) != (size := path.stat().st_size):
            messages = self._messages(path)
            while piece := list(islice(messages, _PIECE)):
                while piece := piece[self._store.inbox.receive(piece) :]:
                    self._publish()
                    if self._stop.wait(_POLL_SECONDS):
                        return
                self._publish()
                if self._stop.is_set():
                    return
            self._read[path] = size
        if not (keep or _has_writer(path)) and path.stat().st_size == size:
            path.unlink()
            del self._read[path]
