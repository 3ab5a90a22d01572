"""The records of one run, on their way into running totals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.formats.grouping import Key
from harness.support.errors import InvalidTag
from harness.workflows.sealing import Order
from mpc_programs.analysis.evaluation import Values
from mpc_programs.analysis.parameters import PARAMETERS_ALTERED, decrypt_parameters, parameters_genuine
from mpc_programs.analysis.readings import earliest, gather
from mpc_programs.analysis.statistics import Totals, of_records
from mpc_programs.analysis.terms import CLOCK, Source
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.pipeline.decryption import KeyInput, Readout, check_groups, publish_verdicts
from mpc_programs.pipeline.records import Batch, grouped, ranks

Cell = tuple[Key, str]  # a group and a device


def check_parameters_genuine(outputs: Mapping[str, Planes]) -> None:
    if not parameters_genuine(outputs):
        raise InvalidTag(PARAMETERS_ALTERED)


class Intake:
    """For one or more records that pass `analysis.check`. `counted` says how many earlier runs counted of a cell."""

    def __init__(self, records: Batch, order: Order, counted: Mapping[Cell, int] = {}) -> None:
        self._records, self._order, self._counted = records, order, counted
        self._kinds = list(grouped(records))
        if order.devices:
            records = replace(records, devices=[order.devices.get(name, name) for name in records.devices])
        self.groups, self.group = order.analysis.groups_of(records)
        self.cells: list[Cell] = []  # only if the analysis tells a group's devices apart
        self.cell = self.group_of_cell = self.group
        if order.analysis.plan.by_device or order.analysis.max_per_device:
            self.cell = ranks([self.group, records.device_numbers[1]])
            self.group_of_cell = self.group[first := np.unique(self.cell, return_index=True)[1]]
            places = zip(self.group_of_cell.tolist(), first.tolist(), strict=True)
            self.cells = [(self.groups[group], records.devices[at]) for group, at in places]

    def input_keys(self, keys: KeyInput) -> list[Keys]:
        return keys.of_groups(self._kinds)

    def totals(self, circuit: Circuit, keys: Sequence[Keys], owner_key: Bits | None) -> tuple[Totals, Readout]:
        """A lane for each cell if the plan is `by_device`, or else for each group. Parameters need the owner's key."""
        analysis, parameters = self._order.analysis, self._order.parameters
        checked = check_groups(self._kinds, keys)
        publish_verdicts(circuit, checked)
        readings, times = gather(self._records, checked, analysis.message_bytes), analysis.times_of(self._records)
        sources, counted = {Source.MESSAGE: readings.messages}, readings.counted
        if most := analysis.max_per_device:
            allowance = np.array([max(0, most - self._counted.get(cell, 0)) for cell in self.cells])
            counted = earliest(counted, self.cell, times, allowance)
        if parameters:
            assert owner_key is not None
            message, genuine = decrypt_parameters(circuit, parameters, owner_key, analysis.secrets.size)
            sources[Source.PARAMETERS], counted = message.take(0 * times), counted & genuine.take(0 * times)
        if analysis.reads_clock:
            parts = analysis.clock.parts(times)
            sources[Source.CLOCK] = Bits.from_bytes(np.column_stack([parts[name] for name in CLOCK]).astype(np.uint8))
        cell = self.cell if analysis.plan.by_device else self.group
        return of_records(analysis.plan, Values(sources), counted, times, cell, self.group), Readout(checked)
