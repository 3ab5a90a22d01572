"""Text files as people save them."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from harness.support.errors import UserError

STDIN = Path("-")


def display_name(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@dataclass(frozen=True)
class Origin:
    """Where entries come from, for messages. Those of a file are numbered by line, and Python objects from 0."""

    path: Path | None = None

    def __str__(self) -> str:
        return display_name(self.path) if self.path else "the input"

    def entry(self, number: int) -> str:
        return f"{'line' if self.path else 'index'} {number}"

    def at(self, number: int) -> str:
        return f"{self}, {self.entry(number)}"


def open_binary(path: Path) -> io.BufferedReader:
    try:
        return open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN)
    except OSError as error:
        raise UserError(f"cannot read {display_name(path)}: {error.strerror}") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Streams UTF-8, UTF-16 or UTF-32. Any line ending reads as a newline. Bytes that cannot be decoded become lone
    surrogates in UTF-8, and replacement characters in the other encodings, so that they spoil their own line alone."""
    with open_binary(path) as file:
        encoding = json.detect_encoding(file.peek(4))
        yield io.TextIOWrapper(file, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32. Bytes that cannot be decoded become replacement characters."""
    return data.decode(json.detect_encoding(data), "replace")


def decode_sheet(data: bytes) -> str:
    """Whole lines in Unicode, or in what Excel saves in western Europe and the Americas."""
    with suppress(UnicodeDecodeError):  # most files end here, and are spared a slow import
        return data.decode(json.detect_encoding(data))
    from bs4.dammit import UnicodeDammit

    # The first that fits is taken. Latin-1 fits anything, so statistics, which misread short files, never decide.
    encodings = [json.detect_encoding(data), "cp1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def as_text_cell(text: str) -> str:
    """For CSV: text that a spreadsheet would take for a formula gets an apostrophe in front, as does one's own."""
    return f"'{text}" if text.lstrip(" ").startswith(tuple("=+-@\t\r\n'")) else text
