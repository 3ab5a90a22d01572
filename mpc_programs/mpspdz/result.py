"""Collects what a user's program seals, and emits the sealing after it. No number is opened on the way."""

from typing import Any

from mpc_programs.analysis.handover import OWNER_KEY, RESULT
from mpc_programs.circuit import Inputs
from mpc_programs.mpspdz import prologue
from mpc_programs.mpspdz.compiler import CompilerError, Program, bit_types, integer_bits, library, types
from mpc_programs.mpspdz.handover import FromMemory, call, stored
from mpc_programs.mpspdz.layout import Layout
from mpc_programs.mpspdz.request import SEALING_MARK, Contents, Entry

_NAME_CHARACTERS = 64
_MOST_WITH_DABITS = 128  # numbers


class _Sealing(FromMemory):
    """Its nonces and associated data follow the decryption's public data, so the bytecode holds none of them."""

    def emit(self) -> None:
        library.print_ln(SEALING_MARK)
        self._public = prologue.load_public_data(self.layout)
        self._steps("")


def _vectors(name: str, values: Any) -> list[Any]:
    vectors = []
    for value in values if isinstance(values, list | tuple) else [values]:
        value = value.read() if isinstance(value, types.MemValue) else value
        value = value.get_vector() if isinstance(value, types.Array) else value
        if not isinstance(value, types.sint | types.sfix):
            raise CompilerError(
                f"{name}: seal() takes a sint or an sfix, or a vector, an Array or a list of those, "
                f"not {type(value).__name__}"
            )
        vectors.append(value)
    if not vectors:
        raise CompilerError(f"{name}: the list to seal is empty")
    return vectors


class Result:
    def __init__(self, key_address: int) -> None:
        self._key_address = key_address
        self._tape, self._scope = Program.prog.curr_tape, Program.prog.curr_block.req_node
        self._arrays: dict[Entry, Any] = {}
        self._bits = 0

    def add(self, name: str, values: Any) -> None:
        """The numbers are copied, so the program may go on to change an `Array`."""
        if Program.prog.curr_tape is not self._tape or Program.prog.curr_block.req_node is not self._scope:
            raise CompilerError(
                "seal() cannot be inside a run-time loop, branch, function or thread; "
                "fill an Array there, and seal that afterwards"
            )
        if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= _NAME_CHARACTERS):
            raise CompilerError(f"seal() takes a name of 1 to {_NAME_CHARACTERS} printable characters, and then values")
        if any(entry.name == name for entry in self._arrays):
            raise CompilerError(f"{name} is sealed twice; give each value a name of its own, or seal one list")
        library.break_point()  # all that the program has written to an Array is there
        vectors = _vectors(name, values)
        shifts = {vector.f if isinstance(vector, types.sfix) else None for vector in vectors}
        if len(shifts) > 1:
            raise CompilerError(f"{name}: the values of a list must be all sint, or all sfix of one precision")
        shift = shifts.pop()
        self._bits = max(self._bits, integer_bits(), *(vector.k for vector in vectors if shift is not None))
        array = _joined([vector if shift is None else vector.v for vector in vectors])
        is_list = len(array) > 1 or isinstance(values, list | tuple | types.Array)
        self._arrays[Entry(name, len(array) if is_list else None, shift)] = array

    def contents(self) -> Contents:
        if not self._arrays:
            raise CompilerError("the program seals nothing for the owner; call batch.seal(), or leave out --for")
        return Contents(list(self._arrays), -(-self._bits // 8))

    def emit(self, layout: Layout, inputs: Inputs) -> None:
        library.break_point()
        integers = _joined([array.get_vector() for array in self._arrays.values()]).get_vector()
        rows = _decomposed(integers, self._bits)
        addresses = {OWNER_KEY: self._key_address, RESULT: stored(rows + rows[-1:] * (-self._bits % 8))}
        call(lambda: _Sealing(layout, inputs, addresses))


def _decomposed(integers: Any, bits: int) -> list[Any]:
    """MP-SPDZ would take edaBits. They cost less each, but under `mascot` their least batch is most of a gigabyte."""
    program = Program.prog
    usual, program.use_dabit = program.use_dabit, program.use_dabit or integers.size <= _MOST_WITH_DABITS
    rows: list[Any] = bit_types.sbitvec(integers, bits, bits).v
    program.use_dabit = usual
    return rows


def _joined(vectors: list[Any]) -> Any:
    array, start = types.Array(sum(vector.size for vector in vectors), types.sint), 0
    for vector in vectors:
        array.assign_vector(vector, start)
        start += vector.size
    library.break_point()
    return array
