"""What a user's own MP-SPDZ program imports: `decrypted()`. docs/own-programs.md describes it."""

from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any

from mpc_programs.analysis.handover import COUNTED, VALID, VALUES
from mpc_programs.analysis.scaled import Scaled
from mpc_programs.circuit.ir.packing import words_for
from mpc_programs.mpspdz.compiler import CompilerError, Program, bit_types, library, types
from mpc_programs.mpspdz.handover import Handover, call
from mpc_programs.mpspdz.request import PROGRAM_MARK, Request


class Batch:
    """Vectors with one entry per well-formed record, in the order of the file.

    `devices` and `ads`, the associated data, are public, and so are plain lists.
    """

    def __init__(self, request: Request, address: int) -> None:
        self.devices, self.ads = list(request.devices), list(request.ads)
        self._fields, self._address = request.fields, address
        starts = accumulate((field.term.bits for field in request.fields.values()), initial=VALUES)
        self._starts = dict(zip(request.fields, starts, strict=False))

    def __len__(self) -> int:
        return len(self.devices)

    @cached_property
    def times(self) -> list[int | None]:
        """Unix seconds, from the start of the associated data."""
        return [int.from_bytes(ad[:4], "big") if len(ad) >= 4 else None for ad in self.ads]

    def _row(self, row: int) -> Any:
        return types.sint(bit_types.sbits.get_type(len(self)).load_mem(self._address + row * words_for(len(self))))

    def _field(self, name: str) -> Scaled:
        if name not in self._fields:
            raise CompilerError(f"the layout has no field {name!r}; it has {', '.join(self._fields)}")
        return self._fields[name]

    def valid(self) -> Any:
        """A `sint` vector: 1 where the tag is right, else 0."""
        return self._row(VALID)

    def counted(self) -> Any:
        """Like `valid`, but 0 for a repeated device and nonce. Wherever this is 0, so is every field."""
        return self._row(COUNTED)

    def sint(self, name: str) -> Any:
        """A field's stored integers, with their sign and without its scale."""
        term = self._field(name).term
        weights = [1 << place for place in range(term.bits)]
        weights[-1] *= -1 if term.signed else 1
        return sum(self._row(self._starts[name] + place) * weight for place, weight in enumerate(weights))

    def sfix(self, name: str, unit: float = 1) -> Any:
        """A field's values in multiples of `unit`, at the current precision and within its last place."""
        term, scale = self._field(name).term, self._field(name).step
        k, f = types.sfix.k, types.sfix.f
        factor = scale / Fraction(str(unit)) * 2**f
        if (largest := max(-term.lowest, term.highest) * abs(factor)) + 1 >= 2 ** (k - 1):
            raise CompilerError(
                f"{name} can reach {float(largest / 2**f):g}, but sfix ends at {2 ** (k - f - 1)}; "
                "pass a larger unit, or call sfix.set_precision first"
            )
        if factor.denominator == 1:
            return types.sfix._new(self.sint(name) * factor.numerator)
        product = self.sint(name) * round(factor * 2**term.bits)
        return types.sfix._new(product.round(k + term.bits, term.bits, nearest=True, signed=True))


_prepared: list[Batch] = []


def prepare(request: Request) -> None:
    """Emits the decryption, ahead of the user's program."""
    _prepared.append(Batch(request, call(lambda: Handover(request.layout))))
    Program.prog.args = list(request.arguments)
    library.print_ln(PROGRAM_MARK)
    library.break_point()


def decrypted() -> Batch:
    """The records that `transcipher run` was given."""
    if not _prepared:
        raise CompilerError("there is no batch; start this program with `transcipher run`")
    return _prepared[0]
