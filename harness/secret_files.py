"""Files that hold secrets."""

import os
import resource
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def forbid_core_dumps() -> None:
    """For a process that holds shares, and for its children."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@contextmanager
def nameless_file(data: bytes = b"") -> Iterator[IO[bytes]]:
    """A file that only its descriptor reaches, so that not even SIGKILL leaves it behind. On Linux it is in memory."""
    with open(os.memfd_create("secret"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def path_of(file: IO[bytes]) -> str:
    """A name by which this process, and a child that inherits the descriptor, can open a nameless file."""
    return f"/dev/fd/{file.fileno()}"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file of mode 0600 that appears whole and durably, or not at all."""
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
