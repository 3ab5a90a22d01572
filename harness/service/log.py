"""The log: one JSON object per line on standard error. It holds public data only."""

import json
import sys
from datetime import UTC, datetime


def log(event: str, level: str = "info", /, **fields: object) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    sys.stderr.write(json.dumps({"time": time, "level": level, "event": event, **fields}) + "\n")
    sys.stderr.flush()


class Condition:
    """What is wrong with one part of a service, if anything. Only changes are logged."""

    def __init__(self, part: str, problem: str = "", *, logged: bool = True) -> None:
        self.part, self.problem, self._logged = part, problem, logged

    def fail(self, problem: str) -> None:
        if self._logged and problem != self.problem:
            log(f"{self.part}_down", "warning", reason=problem)
        self.problem = problem

    def recover(self) -> None:
        if self._logged and self.problem:
            log(f"{self.part}_up")
        self.problem = ""
