"""Finds the JSON objects in text that arrives in pieces."""

import json
import re
from collections.abc import Iterator

from harness.formats.jsonl import Fields
from harness.support import limits

_DECODER = json.JSONDecoder()
_NEXT = re.compile(r"[{\n]")
_NOT_JSON = "the event is cut off, or is not JSON"
_TOO_LONG = f"the event is longer than {limits.EVENT_CHARACTERS} characters"


class Objects:
    """Text before an opening brace is passed over. After an object that does not parse, reading resumes on the line
    after its opening brace."""

    def __init__(self) -> None:
        self._held = ""  # an object that has begun
        self._line = 1
        self._blank = True  # whether the line has had only white space
        self._skipping = False  # the rest of the line
        self._indent = 0  # of the line
        self._broken: int | None = None  # the indentation of the latest object, if it did not parse
        self._found = False
        self._first_text: int | None = None  # the line

    def _pass_over(self, text: str) -> None:
        if self._blank:
            self._indent += len(text) - len(text := text.lstrip())
            self._blank, self._skipping = not text, text.startswith("#")
            if text and not self._skipping and text.strip("[] "):
                self._first_text = self._first_text or self._line

    @staticmethod
    def _parse(text: str, start: int, final: bool) -> tuple[Fields, int] | str | None:
        """An object and its end, or why there is none, or None if more text may still complete it."""
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:  # it holds the whole text, so it goes no further
            end = text.find("\n", error.pos)
            if (len(text) if end < 0 else end) - start > limits.EVENT_CHARACTERS:
                return _TOO_LONG
            return _NOT_JSON if final or end >= 0 else None
        except (ValueError, RecursionError):
            return "the event has a huge number or very deep nesting"
        return _TOO_LONG if end - start > limits.EVENT_CHARACTERS else (value, end)

    def feed(self, piece: str, final: bool = False) -> Iterator[tuple[int, Fields | str]]:
        """Each object, or why there is none, with the line on which it starts."""
        text, at, self._held = self._held + piece, 0, ""
        if len(piece) < len(text) <= limits.EVENT_CHARACTERS and not (final or "}" in piece or "\n" in piece):
            self._held = text
            return
        while found := _NEXT.search(text, at):
            self._pass_over(text[at : found.start()])
            at = found.end()
            if found[0] == "\n":
                self._line, self._blank, self._skipping, self._indent = self._line + 1, True, False, 0
            elif not self._skipping:
                self._blank, self._found = False, True
                if (parsed := self._parse(text, found.start(), final)) is None:
                    self._held = text[found.start() :]
                    return
                if self._broken is not None and self._indent <= self._broken:
                    self._broken = None
                if isinstance(parsed, str):
                    yield self._line, parsed
                    self._skipping, self._broken = True, self._indent if self._broken is None else self._broken
                else:
                    yield self._line, parsed[0]
                    at = parsed[1]
                    self._line += text.count("\n", found.start(), at)
        self._pass_over(text[at:])
        if final and self._first_text and not self._found:
            yield self._first_text, "there is no JSON object; the server must send JSON, and not Protobuf"

    @property
    def in_a_broken_one(self) -> bool:
        """Whether the object just given is, by its indentation, a part of one that did not parse."""
        return self._broken is not None
