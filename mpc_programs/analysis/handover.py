"""The circuit that decrypts a batch for a user's own MP-SPDZ program."""

from collections.abc import Sequence

from mpc_programs.analysis.evaluation import Values
from mpc_programs.analysis.readings import gather
from mpc_programs.analysis.terms import Source, Term
from mpc_programs.circuit import Bits, Circuit, Inputs, Program, Target
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.pipeline.decryption import KEYS, ONLINE, Readout, check_groups, input_device_keys, publish_verdicts
from mpc_programs.pipeline.programs import program_for
from mpc_programs.pipeline.records import Record, grouped

VALID, COUNTED, VALUES = range(3)  # rows of what is handed over; the values go on from there, one after the other


def build_handover(
    records: Sequence[Record], message_bytes: int, fields: Sequence[Term], usable: Term, target: Target
) -> tuple[Program, Inputs, Readout]:
    """Its one KEEP holds verdicts and values, which stay in the protocol's own, authenticated shares."""
    groups = list(grouped(records))

    def define(circuit: Circuit) -> Readout:
        circuit.begin_phase(KEYS)
        keys = input_device_keys(circuit, groups)
        circuit.begin_phase(ONLINE)
        checked = check_groups(groups, keys)
        publish_verdicts(circuit, checked)
        readings = gather(records, checked, message_bytes)
        values = Values({Source.MESSAGE: readings.messages})
        counted = values[usable].where(readings.counted)
        kept = Bits.join([readings.valid, counted, Bits.join(values[term] for term in fields).where(counted)])
        circuit.add_effect(Code.KEEP, "readings", circuit.lift(kept.wires(circuit), kept.lanes), kept.lanes)
        return Readout(checked)

    return program_for(target, define)
