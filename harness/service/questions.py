"""An analysis as a party runs it: for one owner, on some devices, and perhaps by a user's own program."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache

from harness.engines.protocols import Protocol
from harness.formats.analysis import Analysis
from harness.formats.clock import Clock
from harness.formats.config import read_yaml, validate
from harness.formats.grouping import Key
from harness.formats.lines import OVERHEAD_BYTES
from harness.formats.sealed import COUNTER_BYTES
from harness.service.config import Allowed, matches
from harness.service.entries import digest_of
from harness.support.errors import UserError
from harness.workflows.programs import UserProgram, check_arithmetic
from mpc_programs.analysis.quantities import slot_bytes
from mpc_programs.analysis.sealing import PART_BYTES
from mpc_programs.scheme import Scheme

LEVELS = 32  # partial aggregates have room for 2^32 records, since a window's size is not known before its end
_RESULT_BYTES = 1 << 20

_end = lru_cache(maxsize=1024)(Clock.end)


def for_a_program(written: object) -> object:
    """A program's analysis says what a group is, and needs no outputs."""
    return {"outputs": ["count"]} | written if isinstance(written, dict) else written


def check_analysis(shown: str, analysis: Analysis, protocol: Protocol, *, for_program: bool) -> None:
    if analysis.parameters:
        raise UserError(f"{shown} has `parameters`, which only `analyze` and `run` take")
    if for_program:
        check_arithmetic(protocol)
        if analysis.where or analysis.max_per_device or analysis.derive:
            raise UserError(f"{shown} is for a program, which must do its own `where`, `derive` and `max_per_device`")


@dataclass(frozen=True, eq=False)
class Question:
    name: str
    definition: bytes  # the analysis, in its canonical form
    owner: str
    devices: frozenset[str]  # patterns
    program: UserProgram | None = None

    @staticmethod
    def read(name: str, allowed: Allowed, protocol: Protocol) -> "Question":
        written, program = read_yaml(allowed.analysis), None
        analysis = validate(for_a_program(written) if allowed.program else written, Analysis, str(allowed.analysis))
        check_analysis(str(allowed.analysis), analysis, protocol, for_program=allowed.program is not None)
        if pinned := allowed.program:
            program = UserProgram.read(pinned.file, pinned.arguments)
            if program.sha256 != pinned.sha256:
                raise UserError(f"{pinned.file} has the SHA-256 {program.sha256}, which is not the one allowed")
        return Question(name, analysis.canonical(), allowed.owner, frozenset(allowed.devices), program)

    def __reduce__(self) -> tuple[object, ...]:
        return Question, (self.name, self.definition, self.owner, self.devices, self.program)

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis.model_validate_json(self.definition)

    @cached_property
    def basis(self) -> bytes:
        """Of all that groups and their partial aggregates depend on."""
        program = self.program and [self.program.sha256, *self.program.arguments]
        return digest_of(self.definition, json.dumps(program).encode())

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.basis, json.dumps([self.name, self.owner, *sorted(self.devices)]).encode())

    @property
    def title(self) -> str:
        return f"analysis {self.name}".strip()

    @cached_property
    def adds_up(self) -> bool:
        """Whether a group can be computed from partial aggregates."""
        return not (self.program or self.analysis.plan.has("quantile"))

    @cached_property
    def has_cells(self) -> bool:
        """Whether it matters which of a group's records are from one device."""
        return bool(self.analysis.plan.by_device or self.analysis.max_per_device)

    def covers(self, device: str) -> bool:
        return matches(device, self.devices)

    def end_of(self, key: Key) -> int | None:
        window = self.analysis.group_by.window
        return _end(self.analysis.clock, key[1:][0], window) if window else None

    def records_in(self, chunk_bytes: int) -> int:
        return max(1, chunk_bytes // (OVERHEAD_BYTES + self.analysis.message_bytes))

    def groups_in_a_result(self, scheme: Scheme) -> int:
        sealable = min(_RESULT_BYTES, PART_BYTES << 8 * (scheme.nonce_bytes - COUNTER_BYTES))
        return 1 if self.program else max(1, min(1000, sealable // slot_bytes(self.analysis.quantities, LEVELS)))
