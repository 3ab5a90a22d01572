"""The owner's directory of results. Every party publishes every result, and the files tell which are known."""

import hashlib
import heapq
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cachetools import LRUCache

from harness.deployment.page import Result
from harness.formats.keys import read_keys
from harness.formats.sealed import Header, Opened, header_of, unseal
from harness.service.log import log
from harness.support.errors import UserError
from harness.support.secret_files import replacing

_MOST_UNREADABLE = 100  # kept in case the key is at fault, but a dishonest party must not fill the disk
_SHOWN = 60  # results
_INDEXED, _INDEXED_GROUPS = 10_000, 100_000  # among which a late part finds the earlier ones


class Inbox:
    def __init__(self, keys: Path, directory: Path) -> None:
        self._key_file, self._directory = keys, directory
        self._keys = read_keys(keys, superseding=True)
        self._latest: deque[Result] = deque(maxlen=_SHOWN)
        self._parts: LRUCache[tuple[str | None, str], list[Path]] = LRUCache(_INDEXED_GROUPS)
        self._unreadable: deque[bytes] = deque(maxlen=1000)  # saves opening a copy
        directory.mkdir(mode=0o700, exist_ok=True)
        paths = heapq.nlargest(_INDEXED, directory.glob("batch-*.sealed"))
        for age, path in reversed(list(enumerate(paths))):
            try:
                if age < _SHOWN:
                    self._show(path, unseal(path.read_bytes(), self._keys), path.stat().st_mtime)
                else:
                    self._index(path, header_of(path.read_bytes()))
            except UserError as error:
                log("result_unreadable", "warning", file=path.name, reason=str(error))

    def latest(self) -> list[Result]:
        return sorted(self._latest.copy(), key=lambda result: result.number)

    def _index(self, path: Path, header: Header) -> set[Path]:
        """Returns the other results with a part of one of its windows."""
        others, grouping = set[Path](), header.analysis.get("group_by")
        for label in header.groups if isinstance(grouping, dict) and grouping.get("window") else ():
            others.update(known := self._parts.get((header.name, label), []))
            self._parts[header.name, label] = [*known, path]
        return others

    def _show(self, path: Path, opened: Opened, received: float) -> Result:
        earlier = []
        for other in sorted(self._index(path, opened.header)):
            with suppress(OSError, UserError):
                part = unseal(other.read_bytes(), self._keys)
                earlier.append(
                    replace(part, groups={key: part.groups[key] for key in part.groups if key in opened.groups})
                )
        self._latest.append(result := Result(opened.header.number, received, opened, earlier))
        return result

    def _path(self, header: Header) -> Path:
        return self._directory / f"batch-{header.number:010}-{header.batch[:32]}.sealed"

    def has(self, sealed: bytes) -> bool:
        """Whether it is genuine and on disk."""
        try:
            return self._path(header_of(sealed)).read_bytes() == sealed
        except (OSError, UserError):
            return False

    def _refuse(self, sealed: bytes, digest: bytes, reason: str) -> None:
        self._unreadable.append(digest)
        name = f"unreadable-{digest.hex()[:32]}.sealed"
        if has_room := len(list(self._directory.glob("unreadable-*"))) < _MOST_UNREADABLE:
            with replacing(self._directory / name) as file:
                file.write(sealed)
        log("result_unreadable", "warning", file=name if has_room else None, reason=reason)

    def reread_keys(self) -> None:
        """The owner may have enrolled a new one."""
        with suppress(UserError):
            if (keys := read_keys(self._key_file, superseding=True)) != self._keys:
                self._keys = keys
                self._unreadable.clear()

    def take(self, sealed: bytes) -> Result | None:
        """The result, if it is genuine, new and for this owner. It is on disk by then."""
        if (digest := hashlib.sha256(sealed).digest()) in self._unreadable or self.has(sealed):
            return None
        try:
            if not self._keys.ever_of(header_of(sealed).owner):
                return None
            opened = unseal(sealed, self._keys)
        except UserError as error:
            self._refuse(sealed, digest, str(error))
            return None
        known = (path := self._path(opened.header)).exists()  # in another spelling, or damaged
        with replacing(path) as file:
            file.write(sealed)
        return None if known else self._show(path, opened, time.time())
