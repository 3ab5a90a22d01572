"""One batch from records to sealed result, as a single circuit, so that no share of a plaintext leaves a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.workflows.intake import Intake, check_parameters_genuine
from harness.workflows.sealing import Envelope, Order, batch_identifier
from mpc_programs.analysis.quantities import levels_for
from mpc_programs.analysis.readings import first_valid
from mpc_programs.analysis.statistics import of_devices, slots_of
from mpc_programs.circuit import Circuit, Target
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.pipeline.decryption import ONLINE, Readout, key_phase
from mpc_programs.pipeline.programs import built_anew, program_for
from mpc_programs.pipeline.records import Batch, Record

_MOST_OUTLINED = 1 << 17  # records


@dataclass(frozen=True)
class Finished:
    valid: list[bool]
    counted: list[bool]  # valid, and the first such with its device and nonce
    sealed: bytes


class Computation:
    """Deterministic in its arguments. The records must be well-formed and pass `analysis.check`."""

    def __init__(self, records: Sequence[Record], order: Order, target: Target) -> None:
        analysis, plan = order.analysis, order.analysis.plan
        records = self._records = Batch.of(records)
        for reason in records.refusals(analysis.check).values():
            raise ValueError(reason)
        intake = Intake(records, order) if records else None
        groups, levels = (intake.groups, levels_for(int(np.bincount(intake.group).max()))) if intake else ([], 0)
        self._envelope = Envelope(order, batch_identifier(records, timed=analysis.time == "received"), groups, levels)
        self.header, self._groups = self._envelope.header, range(len(groups))

        def define(circuit: Circuit) -> Readout:
            with key_phase(circuit) as keys:
                device_keys, owner_key = intake.input_keys(keys) if intake else [], order.input_key(keys)
            circuit.begin_phase(ONLINE)
            slots, readout = None, Readout([])
            if intake:
                totals, readout = intake.totals(circuit, device_keys, owner_key)
                totals = of_devices(plan, totals, intake.group_of_cell, levels) if plan.by_device else totals
                slots = slots_of(plan, totals, levels)
            self._envelope.seal(circuit, owner_key, slots, self._groups)
            return readout

        build = built_anew if len(records) > _MOST_OUTLINED else program_for
        self.program, self.inputs, self._readout = build(target, define)
        self.context = self.header.digest

    def finish(self, outputs: Mapping[str, Planes]) -> Finished:
        """From any party's `Report.outputs`."""
        check_parameters_genuine(outputs)
        valid = self._readout.verdicts(outputs).tolist()
        sealed = self.header.dumps(self._envelope.sealed(outputs, self._groups))
        return Finished(valid, first_valid(self._records, valid), sealed)
