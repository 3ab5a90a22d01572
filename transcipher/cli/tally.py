"""Counts what a command accepted and rejected, which decides its exit status."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from harness.formats.text import display_name
from harness.support.names import quoted
from transcipher.cli.console import say

if TYPE_CHECKING:
    from transcipher import Outcome, Scheme


_MOST_REPORTS = 20


class Tally:
    """Counts the entries of a file, and reports the first few that are rejected by their line numbers."""

    def __init__(self, path: Path, schemes: Mapping[str, "Scheme"] = {}) -> None:
        """With the scheme of each device, it also counts the wrong tags of those whose tag is short."""
        self._name = display_name(path)
        self.accepted = self.rejected = self._copies = self._reports = self._untagged = 0
        self._short = {device: scheme for device, scheme in schemes.items() if scheme.short_tag}
        self._any_untagged = any(scheme.untagged for scheme in schemes.values())
        self._failures = Counter[str]()

    def report(self, line: int, message: str) -> None:
        self._reports += 1
        if self._reports <= _MOST_REPORTS:
            say(f"{self._name}, line {line}: {message}")
        elif self._reports == _MOST_REPORTS + 1:
            say(f"{self._name}: further lines are not listed here")

    def count(self, outcome: "Outcome") -> None:
        """A copy of a valid record is no rejection: it changes nothing, and is to be expected after redelivery."""
        if outcome.repeated:
            self._copies += 1
        elif outcome.valid:
            self.accepted += 1
            self._untagged += self._any_untagged and not outcome.authenticated
        else:
            self.rejected += 1
            if outcome.device in self._short and not outcome.error:
                self._failures[outcome.device] += 1
            self.report(outcome.position, f"rejected: {outcome.reason}")

    def count_all(self, outcomes: Iterable["Outcome"]) -> None:
        for outcome in outcomes:
            if outcome.valid and not (outcome.repeated or self._any_untagged):  # most are, so they are spared a call
                self.accepted += 1
            else:
                self.count(outcome)

    def finish(self, verb: str) -> None:
        print(end="", flush=True)  # a failure to write comes first
        if self._copies:
            say(f"{self._copies} ignored for repeating the device and nonce of an earlier accepted record")
        for device, count in self._failures.most_common():
            bits = 8 * self._short[device].tag_bytes
            say(f"warning: {quoted(device)} has {count} wrong tag{'s' * (count > 1)} of only {bits} bits")
        if self._failures:
            say("each may be a guess at a short tag, unless the key or the frame counter is wrong")
        unsure = f"; {self._untagged} had no tag and could not be authenticated" if self._untagged else ""
        say(f"{self.accepted} {verb}, {self.rejected} rejected{unsure}")
        raise typer.Exit(1 if self.rejected else 0)
