"""What a compiled program and the host that feeds it agree on: the order and the padding of all inputs and outputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mpc_programs.circuit.ir.graph import Code, is_binary
from mpc_programs.circuit.ir.inputs import Inputs
from mpc_programs.circuit.ir.packing import WORD, Planes, unpack_flags, words_for
from mpc_programs.circuit.ir.program import Instruction, Program
from mpc_programs.mpspdz.interface import MachineFlag

Domain: TypeAlias = Literal["ring", "field", "binary", "garbled"]

INPUT_BITS = 8192  # a private input is one decimal number, which MP-SPDZ splits into words in quadratic time
DIGEST_BITS = 256
ROUND_MARK = "~"  # printed on a line of its own after each round
ABORT_MARK = "abort: "
DISAGREEMENT = "the parties disagree on the batch or on the sharing"


def _field_flag(field: int) -> str:
    return MachineFlag.DEGREE if is_binary(field) else MachineFlag.PRIME


@dataclass(frozen=True)
class Layout:
    program: Program
    capacity: Mapping[int, int]  # by our program's lane counts, the lanes that MP-SPDZ computes on
    parties: int
    domain: Domain
    malicious: bool
    hides_triple_count: bool = False  # see `prologue.hide_triple_count`

    @property
    def has_public_input(self) -> bool:
        """Without it, public data enter as private input and are opened."""
        return self.domain in ("ring", "field")

    @property
    def public_data_sources(self) -> range:
        """Where public data are private input: who gives them. A malicious party alone could swap them."""
        return range(self.parties if self.malicious else 1)

    @property
    def timers(self) -> dict[str, int]:
        return {phase: n for n, phase in enumerate(dict.fromkeys(step.phase for step in self.program.steps), 1)}

    @property
    def machine_flags(self) -> list[str]:
        """The options that select the program's fields."""
        return [x for field in self.program.fields for x in (_field_flag(field), str(field))]

    def words(self, lanes: int) -> int:
        return words_for(self.capacity[lanes])

    def padded(self, planes: Planes, lanes: int) -> Planes:
        """Planes at the program's width. Lanes beyond the real ones are zero, so nothing secret ever reaches them."""
        result = np.zeros((len(planes), self.words(lanes)), np.uint64)
        result[:, : planes.shape[1]] = planes
        if lanes % WORD:
            result[:, lanes // WORD] &= np.uint64((1 << lanes % WORD) - 1)
        return result

    def public_size(self, instruction: Instruction) -> int:
        """Words of public data that an instruction reads."""
        op = instruction.op
        if op.code is Code.PUBLIC:
            return op.size * self.words(op.lanes)
        if op.code is Code.PUBLIC_WORD:
            return self.capacity[op.lanes]
        if op.code in (Code.TAKE, Code.FOLD):
            return WORD * self.words(op.lanes if op.code is Code.TAKE else instruction.operands[0].pool.lanes)
        return 0

    @property
    def public_total(self) -> int:
        return WORD * words_for(len(self.timers) + sum(map(self.public_size, self.program.instructions())))

    def public_data(self, inputs: Inputs, stop_after: str | None) -> Planes:
        """For each phase but the first a word that says whether to run it, and then what the instructions read.

        An index is stored plus one, which makes 0 stand for no lane.
        """
        data = np.zeros(self.public_total, np.uint64)
        address = len(self.timers) - 1
        data[: self.timers[stop_after] - 1 if stop_after else address] = 1
        for instruction in self.program.instructions():
            op = instruction.op
            size = self.public_size(instruction)
            if op.code is Code.PUBLIC:
                data[address : address + size] = self.padded(inputs.planes(op.source), op.lanes).ravel()
            elif op.code is Code.PUBLIC_WORD:
                data[address : address + op.lanes] = inputs.planes(op.source)
            elif size:
                index = inputs.index(op.source)
                data[address : address + len(index)] = index + 1
            address += size
        return data


def spans(rows: int, lanes: int) -> Iterator[tuple[int, int]]:
    """(first word, bits) of the stretches that hold consecutive rows, leaving out the unused end of each row."""
    if lanes % WORD:
        return ((row * words_for(lanes), lanes) for row in range(rows))
    return iter([(0, rows * lanes)])


def input_spans(rows: int, lanes: int) -> Iterator[tuple[int, int]]:
    for word, bits in spans(rows, lanes):
        for start in range(0, bits, INPUT_BITS):
            yield word + start // WORD, min(INPUT_BITS, bits - start)


def private_input(planes: Planes, lanes: int) -> str:
    """The lines from which a program reads planes that are already at its width."""
    data = planes.tobytes()
    numbers = (data[8 * word : 8 * (word + words_for(bits))] for word, bits in input_spans(len(planes), lanes))
    return "".join(f"{int.from_bytes(number, 'little')}\n" for number in numbers)


def element_input(planes: Planes, lanes: int) -> str:
    """Like `private_input`, for a program that reads each bit as a field element."""
    return "".join(np.where(unpack_flags(planes, lanes), "1\n", "0\n").ravel())
