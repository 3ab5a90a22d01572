"""Text that arrives in pieces, and formats with one frame on each line."""

import binascii
import codecs
import json
import re
from collections.abc import Callable
from contextlib import suppress

from harness.formats.frames.reader import Item, Place, Reader, Refusal, attempt
from harness.formats.records import unix_time
from harness.support import limits
from mpc_programs.pipeline.records import Record

HEX_FILLER = re.compile(r"[\s:,-]+|0[xX]")

_MARKS = {0xFEFF: None, 0x1A: None}  # of byte order, also where files were joined, and of the end of a DOS file
_TIME = re.compile(r"\s*(\d{4}-\d\d-\d\d[Tt ][\d:.]{5,24}(?:[Zz]|[+-][\d:]{2,5})?)[\s,;]")
_NOT_TEXT = re.compile(rb"\A[@`]|[^\t\n\r -~]")  # '@' and '`' are LoRaWAN's most common first bytes
_URL_SAFE = str.maketrans("-_", "+/")


class Decoder:
    """UTF-8, UTF-16 or UTF-32. Any line ending becomes a newline at once, without waiting for an LF after a CR."""

    def __init__(self) -> None:
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._after_cr = False

    def decode(self, piece: bytes, final: bool = False) -> str:
        if self._decoder is None:
            piece = self._start = self._start + piece
            if len(piece) < 4 and not final:
                return ""
            self._decoder = codecs.getincrementaldecoder(json.detect_encoding(piece[:4]))("replace")
        if not (text := self._decoder.decode(piece, final)):
            return ""
        skipped, self._after_cr = self._after_cr and text[0] == "\n", text[-1] == "\r"
        return text[skipped:].replace("\r\n", "\n").replace("\r", "\n").translate(_MARKS)


def split_time(line: str) -> tuple[int | None, str]:
    """The time of reception with which a logger began the line, if any, and the rest."""
    if not (found := _TIME.match(line)):
        return None, line
    if (time := unix_time(found[1])) is None:
        raise ValueError("the line's time must be RFC 3339 with a zone, such as 2026-03-01T12:00:00Z")
    return time, line[found.end() :]


def from_hex(text: str) -> bytes:
    try:
        return bytes.fromhex(HEX_FILLER.sub("", text))
    except ValueError:
        raise ValueError("not hexadecimal with two digits per byte") from None


def from_base64(text: str) -> bytes:
    """In either alphabet, with or without padding."""
    text = text.rstrip("=").translate(_URL_SAFE)
    try:
        return binascii.a2b_base64(text + "=" * (-len(text) % 4), strict_mode=True)
    except ValueError:
        raise ValueError("not base64") from None


def from_hex_or_base64(text: str) -> bytes:
    if re.fullmatch(r"[\s0-9a-fA-F]*", text):
        return from_hex(text)
    for decode in (from_hex, from_base64):
        with suppress(ValueError):
            return decode(text)
    raise ValueError("neither hexadecimal nor base64")


class LineReader(Reader):
    """`parse` gets each line that is neither blank nor a comment, without the time in front of it. `parse_binary`
    gets a whole message that is not text. Both raise ValueError with a reason that does not quote the input."""

    def __init__(
        self,
        parse: Callable[[str], Record],
        parse_binary: Callable[[bytes], Record] | None = None,
        longest: int = limits.FRAME_LINE_CHARACTERS,
    ) -> None:
        self._parse, self._parse_binary, self._longest = parse, parse_binary, longest
        self._restart()

    @classmethod
    def of_bytes(cls, parse: Callable[[bytes], Record], longest: int = limits.FRAME_LINE_CHARACTERS) -> "LineReader":
        """For frames in hexadecimal or base64, or as binary messages."""
        return cls(lambda line: parse(from_hex_or_base64(line)), parse, longest)

    def _restart(self) -> None:
        self._decoder, self._held, self._number = Decoder(), "", 0

    def _record(self, line: str) -> Record:
        time, rest = split_time(line)
        record = self._parse(rest.strip())
        return record if time is None else record._replace(time=time)

    def _line(self, line: str) -> Item | None:
        self._number += 1
        start = line[: self._longest].strip()
        if start.startswith("#"):
            return None
        if len(line) > self._longest:
            return Refusal(Place(self._number), f"the line is longer than {self._longest} characters")
        return attempt(Place(self._number), lambda: self._record(start)) if start else None

    def _lines(self, text: str) -> list[Item]:
        *lines, rest = (self._held + text).split("\n")
        self._held = rest[: self._longest + 1]
        return [item for item in map(self._line, lines) if item]

    def feed(self, piece: bytes) -> list[Item]:
        return self._lines(self._decoder.decode(piece))

    def finish(self) -> list[Item]:
        items = self._lines(self._decoder.decode(b"", final=True) + "\n")
        self._restart()
        return items

    def _message(self, data: bytes) -> list[Item]:
        if (parse := self._parse_binary) and _NOT_TEXT.search(data.removeprefix(codecs.BOM_UTF8)):
            return [attempt(Place(offset=0), lambda: parse(data))]
        return super()._message(data)
