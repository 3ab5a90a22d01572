"""The circuits around a user's own MP-SPDZ program: one decrypts a batch for it, and one seals its result.

What passes between them and the program stays in the protocol's own, authenticated shares.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mpc_programs.analysis.evaluation import Values
from mpc_programs.analysis.parameters import PARAMETERS_ALTERED, decrypt_parameters
from mpc_programs.analysis.readings import gather
from mpc_programs.analysis.sealing import seal
from mpc_programs.analysis.terms import Source, Term
from mpc_programs.circuit import Bits, Circuit, Inputs, Program, Target
from mpc_programs.circuit.ir.effects import abort_if
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.pipeline.decryption import (
    ONLINE,
    Readout,
    check_groups,
    key_phase,
    publish_verdicts,
)
from mpc_programs.pipeline.programs import program_for
from mpc_programs.pipeline.records import Record, grouped
from mpc_programs.scheme import Scheme

READINGS, PARAMETERS, OWNER_KEY, RESULT = "readings", "parameters", "owner's key", "result"  # what is handed over
VALID, COUNTED, VALUES = range(3)  # rows of the first two; the values go on from there, one after the other


class Message(NamedTuple):
    size: int
    fields: Sequence[Term]
    usable: Term


class Owner(NamedTuple):
    name: str
    scheme: Scheme
    parameters: tuple[Record, Message] | None
    gets_result: bool


def _keep(circuit: Circuit, label: str, bits: Bits) -> None:
    circuit.add_effect(Code.KEEP, label, circuit.lift(bits.wires(circuit), bits.lanes), bits.lanes)


def _rows(message: Message, plaintext: Bits, valid: Bits, counted: Bits) -> Bits:
    values = Values(dict.fromkeys((Source.MESSAGE, Source.PARAMETERS), plaintext))
    counted = values[message.usable].where(counted)
    return Bits.join([valid, counted, Bits.join(values[term] for term in message.fields).where(counted)])


def build_handover(
    records: Sequence[Record], message: Message, owner: Owner | None, target: Target
) -> tuple[Program, Inputs, Readout]:
    """It keeps READINGS and, as the owner requires, PARAMETERS and OWNER_KEY. Altered parameters end the run."""
    groups = list(grouped(records))

    def define(circuit: Circuit) -> Readout:
        with key_phase(circuit) as shared:
            keys = shared.of_groups(groups)
            if owner:
                owner_key = shared.of(owner.scheme, [owner.name], role="owner")
        circuit.begin_phase(ONLINE)
        checked = check_groups(groups, keys)
        publish_verdicts(circuit, checked)
        readings = gather(records, checked, message.size)
        _keep(circuit, READINGS, _rows(message, readings.messages, readings.valid, readings.counted))
        if owner and owner.parameters:
            record, secrets = owner.parameters
            plaintext, genuine = decrypt_parameters(circuit, record, owner_key, secrets.size)
            abort_if(circuit, PARAMETERS_ALTERED, ~genuine)
            _keep(circuit, PARAMETERS, _rows(secrets, plaintext, genuine, genuine))
        if owner and owner.gets_result:
            _keep(circuit, OWNER_KEY, owner_key)
        return Readout(checked)

    return program_for(target, define)


def build_sealing(
    scheme: Scheme, integers: int, integer_bytes: int, nonces: Sequence[bytes], ads: Sequence[bytes]
) -> tuple[Program, Inputs]:
    """Its inputs are OWNER_KEY, and RESULT with one lane for each integer."""

    def define(circuit: Circuit) -> None:
        key = Bits.private(circuit, 8 * scheme.key_bytes, [OWNER_KEY])
        seal(circuit, scheme, key, Bits.private(circuit, 8 * integer_bytes, [RESULT] * integers), nonces, ads)

    return program_for(Target(cheap_openings=False), define)[:2]
