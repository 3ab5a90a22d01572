"""A program as a subroutine of a user's. It takes no input from the parties, prints nothing and starts no timer."""

from collections.abc import Mapping, Sequence
from typing import Any

from mpc_programs.circuit import Inputs, Program
from mpc_programs.circuit.ir.packing import words_for
from mpc_programs.mpspdz.compiler import bit, bit_types, lift_time_limits, regint
from mpc_programs.mpspdz.handover import FromMemory, call, stored
from mpc_programs.mpspdz.layout import Layout
from mpc_programs.mpspdz.registers import RegisterFile


class _Subroutine(FromMemory):
    """Its public data are constants."""

    def __init__(self, program: Program, inputs: Inputs, addresses: Mapping[str, int]) -> None:
        # No spare lanes, since the protocol is not known. Only the parties' input depends on the other settings.
        layout = Layout(program, {lanes: lanes for lanes in program.lane_counts}, 0, "binary", False)
        super().__init__(layout, inputs, addresses)

    def emit(self) -> None:
        data = self.layout.public_data(self._inputs, None).tolist()
        self._public = bit_types.cbit.malloc(len(data))
        constants, words = {value: regint(value) for value in dict.fromkeys(data)}, RegisterFile("cb", len(data))
        for place, value in enumerate(data):
            bit.convcint(words(place), constants[value])
        bit.stmcb(words(0, len(data)), self._public)
        for step in self.layout.program.steps:
            self._step(step)


def run(program: Program, inputs: Inputs, arguments: Mapping[str, Sequence[Any]], rows: int, lanes: int) -> list[Any]:
    """The rows that the program keeps. Like those of the arguments, each is an `sbits` with one bit per lane."""
    lift_time_limits()
    addresses = {name: stored(given) for name, given in arguments.items() if given}
    (address,) = call(lambda: _Subroutine(program, inputs, addresses)).values()
    return [bit_types.sbits.get_type(lanes).load_mem(address + row * words_for(lanes)) for row in range(rows)]
