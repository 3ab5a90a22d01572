"""The Eevee authors' vector files: key, nonce, message, ciphertext and tag on each line, in hexadecimal."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.formats.fields import hex_field
from harness.formats.text import display_name, open_text
from harness.support import limits
from harness.support.errors import UserError
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme

_COLUMNS = ("key", "nonce", "message", "ciphertext", "tag")


class Vector(NamedTuple):
    key: bytes
    message: bytes
    record: Record

    def __repr__(self) -> str:
        return f"Vector(message={self.message!r}, record={self.record!r})"


def _parse(line: str, scheme: Scheme, device: str) -> Vector:
    cells = re.split(r"\s*[,;]\s*|\s+", line.strip())
    if len(cells) != len(_COLUMNS):
        raise ValueError(f"expected the columns {', '.join(_COLUMNS)}, but found {len(cells)}")
    fields = dict(zip(_COLUMNS, cells, strict=True))
    key, nonce, message, ciphertext, tag = (hex_field(fields, column) for column in _COLUMNS)
    scheme.check_key(key)
    scheme.check_record(nonce, b"", ciphertext, tag)
    return Vector(key, message, Record(device, scheme.name, nonce, b"", ciphertext, tag))


def read_vectors(path: Path, scheme: Scheme) -> Iterator[Vector]:
    """Every line has a key of its own, and so becomes a device named after its number."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.LINE_CHARACTERS), ""), 1):
            if line.strip():
                try:
                    yield _parse(line, scheme, f"line-{number}")
                except ValueError as error:
                    raise UserError(f"{display_name(path)}, line {number}: {error}") from None
