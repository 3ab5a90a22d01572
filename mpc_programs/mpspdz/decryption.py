"""`decrypt`, a function for a user's own MP-SPDZ program. docs/how-to/own-programs.md is the manual."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mpc_programs import plugins
from mpc_programs.circuit import Inputs
from mpc_programs.circuit import Program as Gates
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.errors import UserError
from mpc_programs.mpspdz import arguments, subroutine
from mpc_programs.mpspdz.compiler import CompilerError, Program, bit_types
from mpc_programs.pipeline.subroutine import FIELDS, KEY, build_subroutine
from mpc_programs.scheme import Scheme


class Decrypted(NamedTuple):
    message: Any  # an `sbitvec` with one element per record; `message.v[8 * i + j]` is bit j of byte i
    valid: Any  # an `sbits` whose bit r is 1 if the tag of record r is right


def _usable(scheme: str | Scheme, allow_insecure: bool) -> Scheme:
    if isinstance(scheme, Scheme):
        scheme.check_definition()
    elif isinstance(scheme, str) and scheme in (table := plugins.load()):
        scheme = table[scheme]
    else:
        raise ValueError("; ".join([f"unknown scheme {scheme!r}; `transcipher schemes` lists them", *plugins.FAULTS]))
    if scheme.mode.prime:
        raise ValueError(f"{scheme.name} computes modulo a prime, and decrypt() works on bits only")
    if scheme.insecure and not allow_insecure:
        raise ValueError(f"{scheme.weakness}; pass allow_insecure=True to use it")
    return scheme


def _checked(scheme: Scheme, records: Sequence[Any]) -> list[list[bytes]]:
    """The records, with zeros for what is known only at run time."""
    checked = []
    for number, record in enumerate(records):
        try:
            if not isinstance(record, list | tuple) or len(record) != len(FIELDS):
                raise ValueError(f"give a list of records, each a tuple ({', '.join(FIELDS)})")
            checked.append(list(map(arguments.stand_in, FIELDS, record)))
            header = record[scheme.mode.free_nonce : 2] if scheme.own_ad and scheme.max_ad else ()
            if not all(map(arguments.is_known, header)):
                fields = "ad" if scheme.mode.free_nonce else "nonce and ad"
                raise ValueError(f"{scheme.name} checks its header in the clear, so give the {fields} as bytes")
            scheme.check_record(*checked[-1])
            if len(record[0]) != len(records[0][0]):
                raise ValueError("the nonces in one call must have one size")
        except ValueError as error:
            raise ValueError(f"record {number}: {error}") from None
    if not checked:
        raise ValueError("decrypt() needs at least one record")
    return checked


def _check_inputs(scheme: Scheme, gates: Gates, inputs: Inputs) -> None:
    for op, _, _ in gates.instructions():
        if op.code is Code.INPUT and inputs.devices(op.source)[0] not in (KEY, *FIELDS):
            raise ValueError(f"{scheme.name} hashes its records in the clear, so they must be bytes at compile time")
        if op.field or op.code in (Code.RANDOM, Code.DABIT):
            raise ValueError(f"{scheme.name} needs a field or shared randomness, and decrypt() has neither")


def decrypt(
    scheme: str | Scheme, key: Any, records: Iterable[Sequence[Any]], *, allow_insecure: bool = False
) -> Decrypted:
    """Decrypts public records under a secret key, and opens nothing. A message is zero if its tag is wrong.

    `key` is an `sbits`, a list of `sbit` or an `sbitvec`, in which bit 8 i + j is bit j of byte i. For one key per
    record, give a list of those, or an `sbitvec` with one element per record.

    A record is (nonce, ad, ciphertext, tag). Each is `bytes`, or an `Array` or list with one `regint` or `cint` per
    byte. Messages are filled up with zeros to the longest. Raises CompilerError for unusable arguments.
    """
    if Program.prog.options.garbled:
        raise CompilerError("decrypt() calls a tape, which garbled circuits cannot; use a protocol with secret sharing")
    if not Program.prog.curr_tape.singular:
        raise CompilerError("decrypt() cannot run in parallel threads; give one call all the records")
    records = list(records)
    try:
        scheme = _usable(scheme, allow_insecure)
        checked = _checked(scheme, records)
        given = {KEY: arguments.key_rows(key, scheme, len(records))}
        wired = not all(arguments.is_known(field) for record in records for field in record)
        gates, inputs, rows = build_subroutine(scheme, given[KEY][0].n, checked, wired=wired)
        _check_inputs(scheme, gates, inputs)
    except (ValueError, UserError) as error:
        raise CompilerError(str(error)) from None
    if wired:
        given.update(zip(FIELDS, map(arguments.field_rows, zip(*records, strict=True)), strict=True))
    valid, *message = subroutine.run(gates, inputs, given, rows, len(records))
    return Decrypted(bit_types.sbitvec.from_vec(message), valid)
