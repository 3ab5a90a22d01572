"""What a user's own MP-SPDZ program imports: `decrypted()`. docs/how-to/own-programs.md describes it."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from multiprocessing.connection import Connection
from typing import Any

from mpc_programs.analysis.handover import COUNTED, OWNER_KEY, PARAMETERS, READINGS, VALID, VALUES
from mpc_programs.analysis.scaled import Scaled
from mpc_programs.circuit.ir.packing import words_for
from mpc_programs.mpspdz.compiler import CompilerError, Program, bit_types, integer_bits, library, types
from mpc_programs.mpspdz.handover import Handover, call
from mpc_programs.mpspdz.request import PROGRAM_MARK, Notes, Request
from mpc_programs.mpspdz.result import Result

_GUARD_BITS = 8  # so that the rounding of 64 weights adds up to an eighth of the last place


class Fields:
    """Named values, from rows of secret bits in memory. The name of an array gives a list of its entries."""

    def __init__(self, kind: str, fields: Mapping[str, Scaled], address: int, lanes: int) -> None:
        self._kind, self._fields, self._address, self._lanes = kind, fields, address, lanes
        starts = accumulate((field.term.bits for field in fields.values()), initial=VALUES)
        self._starts = dict(zip(fields, starts, strict=False))

    def _row(self, row: int) -> Any:
        bits = bit_types.sbits.get_type(self._lanes).load_mem(self._address + row * words_for(self._lanes))
        return types.sint(bits)

    def _entries(self, array: str) -> list[str]:
        if entries := [name for name in self._fields if name.startswith(f"{array}[")]:
            return entries
        names = ", ".join(dict.fromkeys(name.partition("[")[0] for name in self._fields))
        raise CompilerError(f"the layout has no {self._kind} {array!r}; it has {names or 'none'}")

    def _times(self, name: str, factor: Fraction) -> Any:
        term = self._fields[name].term
        weights = [1 << place for place in range(term.bits)]
        weights[-1] *= -1 if term.signed else 1
        return sum(self._row(row) * round(weight * factor) for row, weight in enumerate(weights, self._starts[name]))

    def sint(self, name: str) -> Any:
        """A field's stored integers, with their sign and without its scale."""
        if name not in self._fields:
            return list(map(self.sint, self._entries(name)))
        if (term := self._fields[name].term).highest >= 1 << integer_bits() - 1:
            raise CompilerError(
                f"{name} can reach {term.highest}, but sint has {integer_bits()} bits with its sign; "
                "give the field a `clamp`, or read it as sfix in a large unit"
            )
        return self._times(name, Fraction(1))

    def sfix(self, name: str, unit: float = 1) -> Any:
        """A field's values in multiples of `unit`, at the current precision and within its last place."""
        if name not in self._fields:
            return [self.sfix(entry, unit) for entry in self._entries(name)]
        if not unit:
            raise CompilerError("the unit must not be 0")
        term, scale = self._fields[name].term, self._fields[name].step
        k, f = types.sfix.k, types.sfix.f
        factor = scale / Fraction(str(unit)) * 2**f
        if (largest := max(-term.lowest, term.highest) * abs(factor)) + 1 >= 2 ** (k - 1):
            raise CompilerError(
                f"{name} can reach {float(largest / 2**f):g}, but sfix ends at {2 ** (k - f - 1)}; "
                "pass a larger unit, give the field a `clamp`, or call sfix.set_precision first"
            )
        if factor.denominator == 1:
            return types.sfix._new(self._times(name, factor))
        product = self._times(name, factor * 2**_GUARD_BITS)
        return types.sfix._new(product.round(k + _GUARD_BITS, _GUARD_BITS, nearest=True, signed=True))


class Batch(Fields):
    """Vectors with one entry per well-formed record, in the order of the file.

    `devices`, `ads` and `times` are public, and so are plain lists. Looking at one ties the bytecode to its contents.
    """

    def __init__(self, request: Request, addresses: Mapping[str, int]) -> None:
        super().__init__("field", request.fields, addresses[READINGS], len(request.lists["devices"]))
        self.parameters = Fields("parameter", request.parameters, addresses.get(PARAMETERS, 0), 1)
        self._lists, self._seen = request.lists, list[str]()
        self._result = Result(addresses[OWNER_KEY]) if request.has_owner else None

    def __len__(self) -> int:
        return self._lanes

    def _list(self, name: str) -> list[Any]:
        self._seen.append(name)
        return list(self._lists[name])

    @cached_property
    def devices(self) -> list[str]:
        return self._list("devices")

    @cached_property
    def ads(self) -> list[bytes]:
        """The associated data."""
        return self._list("ads")

    @cached_property
    def times(self) -> list[int | None]:
        """Unix seconds, from where the layout's `time` says."""
        return self._list("times")

    def valid(self) -> Any:
        """A `sint` vector: 1 where the tag is right, else 0."""
        return self._row(VALID)

    def counted(self) -> Any:
        """Like `valid`, but 0 for a copy, and for an `f32` without a value. Wherever this is 0, so is every field."""
        return self._row(COUNTED)

    def seal(self, name: str, values: Any) -> None:
        """Adds to the owner's result a `sint` or `sfix`, or a vector, an `Array` or a list of those."""
        if self._result is None:
            raise CompilerError("seal() needs an owner; name one with --for")
        self._result.add(name, values)


_prepared: list[Batch] = []


def prepare(request: Request) -> None:
    """Emits the decryption, ahead of the user's program."""
    _prepared.append(Batch(request, call(lambda: Handover(request.layout))))
    Program.prog.args = list(request.arguments)
    library.print_ln(PROGRAM_MARK)
    library.break_point()


def finish(host: Connection, files: dict[str, str] | None) -> None:
    """Emits the sealing, if any, after the user's program."""
    batch = decrypted()
    host.send(Notes(batch._result.contents() if batch._result else None, batch._seen, files))
    sealing = host.recv()
    if batch._result:
        batch._result.emit(*sealing)


def decrypted() -> Batch:
    """The records that `transcipher run` was given."""
    if not _prepared:
        raise CompilerError("there is no batch; start this program with `transcipher run`")
    return _prepared[0]
