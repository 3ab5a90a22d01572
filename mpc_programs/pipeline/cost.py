"""The exact cost of one record."""

from dataclasses import dataclass, replace

from mpc_programs.circuit import Target
from mpc_programs.circuit.gadgets.tables import tables_in
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme


@dataclass(frozen=True)
class Cost:
    and_gates: int  # tag check included, key check not
    rounds: int  # the circuit's depth, plus input and opening

    def __str__(self) -> str:
        return f"{self.and_gates:,} AND gates, {self.rounds} rounds"


@dataclass(frozen=True)
class FieldCost(Cost):
    """Under `cells`, and for a scheme on a prime field. `and_gates` counts every product of two secrets."""

    multiplications: int  # those of them that take a triple in the field

    def __str__(self) -> str:
        on_bits = self.and_gates - self.multiplications
        gates = f", {on_bits:,} AND gates" if on_bits else ""
        return f"{self.multiplications:,} multiplications{gates}, {self.rounds} rounds"


@dataclass(frozen=True)
class TableCost(FieldCost):
    """Under `tables`. The multiplications are all spent on making them, which `rounds` leaves out."""

    tables: int  # of 16 entries each

    def __str__(self) -> str:
        return f"{self.tables:,} tables from {super().__str__()}"


def cost(scheme: Scheme, message_bytes: int, ad_bytes: int = 0, target: Target | None = None) -> Cost:
    """Raises ValueError if the scheme refuses these lengths."""
    target = target or Target()
    scheme.check_representation(target.representation)
    scheme.check_lengths(scheme.nonce_bytes, ad_bytes, message_bytes)
    nonce, ad = scheme.as_header(bytes(scheme.nonce_bytes), bytes(ad_bytes))
    message = Record("", scheme.name, nonce, ad, bytes(message_bytes))
    records = clear.protect([message], {"": clear.sample_key(scheme)})
    cheap_openings = target.cheap_openings and target.representation == "bits"  # the others run under mascot alone
    target = replace(target, malicious=False, local_shares=True, cheap_openings=cheap_openings)
    program = build_decryption(records, target, "shares")[0]
    if program.prepared:
        return TableCost(program.and_gates(), program.rounds - 1, program.multiplications(), tables_in(program))
    if program.fields:
        return FieldCost(program.and_gates(), program.rounds, program.multiplications())
    return Cost(program.and_gates(), program.rounds)
