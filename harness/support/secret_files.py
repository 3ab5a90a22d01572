"""Files that hold secrets."""

import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from harness.support.scratch import scratch_directory


def forbid_core_dumps() -> None:
    """For a process that holds shares, and for its children."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@contextmanager
def secret_file(data: bytes) -> Iterator[tuple[IO[bytes], str]]:
    """A file, and a path at which this process, or a child that inherits the file, reads all of it any number of times.

    On Linux it has no name and is in memory, so that not even SIGKILL leaves it behind. Elsewhere /dev/fd/N shares the
    descriptor's offset, and only the first reader would see the data, so it has a name in a private directory.
    """
    with ExitStack() as stack:
        file: IO[bytes]
        if sys.platform != "linux":
            file = stack.enter_context(tempfile.NamedTemporaryFile(dir=stack.enter_context(scratch_directory())))
        elif hasattr(os, "memfd_create"):
            file = stack.enter_context(open(os.memfd_create("secret"), "wb"))
        else:
            file = stack.enter_context(tempfile.TemporaryFile())
        file.write(data)
        file.flush()
        yield file, f"/dev/fd/{file.fileno()}" if sys.platform == "linux" else file.name


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """Write a file that appears whole and durably, or not at all."""
    try:
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        error.filename = str(path)
        raise
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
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


def write_secret(path: Path, data: bytes | str) -> None:
    for directory in (path.parent.parent, path.parent):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)
