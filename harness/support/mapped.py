"""Hands large public arrays to other processes in a file that they map, so that no array is pickled or copied."""

import mmap
import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_ALIGNMENT = 64


@dataclass(frozen=True)
class Mapped:
    """It stands for a value until the next one is put into the same file, whose pages are then used again."""

    path: Path
    outline: bytes  # the value without the contents of its arrays
    spans: list[tuple[int, int]]

    @staticmethod
    def of(value: object, path: Path) -> "Mapped":
        buffers: list[pickle.PickleBuffer] = []
        outline, spans = pickle.dumps(value, 5, buffer_callback=buffers.append), []
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            for buffer in buffers:
                start = file.tell()
                spans.append((start, start + file.write(buffer.raw())))
                file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(bytes(1))  # an empty file cannot be mapped
        return Mapped(path, outline, spans)

    def load(self) -> Any:
        """Its arrays are read-only."""
        with self.path.open("rb") as file:
            view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return pickle.loads(self.outline, buffers=[view[start:end] for start, end in self.spans])
