"""Tells a capture in hexadecimal from a binary one, and turns it into bytes as it arrives."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.formats.frames.dlms.link import begins_a_frame
from harness.formats.frames.reader import Place, Refusal
from harness.formats.frames.text import HEX_FILLER, split_time

# A line that starts with a time, or with as many digits as the shortest APDU has.
_TEXT = re.compile(r"^[^\S\n]*+(?:\d{4}-\d\d-\d\d[Tt ]|(?:(?:0[xX])?[0-9a-fA-F][\s:,-]*+){14})", re.MULTILINE)
_CONTROL = re.compile(r"^[^#\n]*?[\x00-\x08\x0e-\x1a\x1c-\x1f]", re.MULTILINE)  # outside comments, and not ESC
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f]|^[^#\n]*?[^\x00-\xff]", re.MULTILINE)  # a comment may be in any encoding
_FOREIGN = re.compile(r"[^0-9a-fA-F]")
_MAYBE_A_TIME = re.compile(r"\s*(\d{0,4}|\d{4}-.*)")
_LINE_START = 64  # characters that show a time or a frame's header


def is_text(start: str) -> bool | None:
    """From the decoded start of a capture. None if it does not show yet."""
    control = _CONTROL.search(start)
    if _TEXT.search(start, 0, control.end() if control else len(start)):
        return True
    return False if _NOT_TEXT.search(start) else None


class Stretch(NamedTuple):
    line: int
    time: int | None  # with which that line starts
    data: bytes


class HexText:
    """Line ends mean nothing, so a line gives its bytes before it ends. What is not hexadecimal costs the rest of its
    line."""

    def __init__(self) -> None:
        self._line = 1
        self._digit, self._digit_line = "", 1  # the first half of a byte
        self._zero = ""  # that may be the start of 0x
        self._start: str | None = ""  # of the line, until it has been looked at
        self._time: int | None = None
        self._skipping = False

    def _half_a_byte(self) -> Refusal:
        self._digit = ""
        return Refusal(Place(self._digit_line), "the line ends in the middle of a byte")

    def _begin(self, text: str) -> Iterator[Stretch | Refusal]:
        try:
            self._time, text = split_time(text)
        except ValueError as error:
            self._skipping = True
            yield Refusal(Place(self._line), str(error))
            return
        if self._digit:  # either a byte was wrapped, or the previous line was cut and must not shift all that follow
            digits = _FOREIGN.split(HEX_FILLER.sub("", text[:_LINE_START]))[0]
            if self._time is not None or begins_a_frame(bytes.fromhex(digits[: len(digits) & ~1])):
                yield self._half_a_byte()
        yield from self._go_on(text)

    def _go_on(self, text: str) -> Iterator[Stretch | Refusal]:
        digits = self._digit + HEX_FILLER.sub("", text)
        if foreign := _FOREIGN.search(digits):
            digits = digits[: foreign.start()]
        if len(digits) > len(self._digit):
            self._digit_line = self._line
        whole = len(digits) & ~1
        self._digit = digits[whole:]
        if whole:
            yield Stretch(self._line, self._time, bytes.fromhex(digits[:whole]))
        if foreign:
            self._skipping = True
            if foreign[0] != "#":
                self._digit = ""
                yield Refusal(Place(self._line), "the line is not hexadecimal")

    def _part(self, text: str, ends: bool) -> Iterator[Stretch | Refusal]:
        text, self._zero = self._zero + text, ""
        if self._start is not None:
            text = self._start = self._start + text
            if not ends and len(text) < 2 * _LINE_START and (self._digit or _MAYBE_A_TIME.fullmatch(text)):
                return
        if not ends and text.endswith("0") and (len(self._digit) + len(HEX_FILLER.sub("", text))) % 2:
            text, self._zero = text[:-1], "0"
        if self._start is not None:
            self._start = None
            yield from self._begin(text)
        elif not self._skipping:
            yield from self._go_on(text)

    def feed(self, text: str, final: bool = False) -> Iterator[Stretch | Refusal]:
        *lines, rest = text.split("\n")
        for line in [*lines, rest] if final else lines:
            yield from self._part(line, ends=True)
            self._line, self._start, self._time, self._skipping = self._line + 1, "", None, False
        if not final:
            yield from self._part(rest, ends=False)
        elif self._digit:
            yield self._half_a_byte()
