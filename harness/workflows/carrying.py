"""The circuits of an analysis that spans runs: steps that add records to partial aggregates, and their release."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from harness.formats.grouping import Key
from harness.workflows.intake import Cell, Intake, check_parameters_genuine
from harness.workflows.sealing import Envelope, Order
from mpc_programs.analysis.partials import Carrier, Partial, input_carry_key
from mpc_programs.analysis.statistics import Totals, joined, of_devices, slots_of, taken
from mpc_programs.circuit import Bits, Circuit, Target
from mpc_programs.circuit.ir.packing import NO_LANE, Flags, Indices, Planes
from mpc_programs.pipeline.decryption import ONLINE, Readout, key_phase
from mpc_programs.pipeline.programs import program_for

K = TypeVar("K", bound=Hashable)


def _lanes(wanted: Sequence[K | None], held: Sequence[K]) -> Indices:
    places = {key: lane for lane, key in enumerate(held)}
    return np.array([NO_LANE if key is None else places.get(key, NO_LANE) for key in wanted])


class Shelf(Generic[K]):
    """The partial aggregates of groups, or of cells.

    `versions` says which exist, and which step wrote each. `ciphertexts` needs no trust: an entry that is not the very
    one which that step wrote for that key makes the next run abort.
    """

    def __init__(self, carrier: Carrier, context: bytes) -> None:
        self.carrier, self._context = carrier, context
        self.versions: dict[K, int] = {}
        self.ciphertexts: dict[K, bytes] = {}

    def place(self, key: K, version: int) -> bytes:
        return self._context + ascii((key, version)).encode()

    def put(self, key: K, version: int, ciphertext: bytes) -> None:
        self.versions[key], self.ciphertexts[key] = version, ciphertext

    def restore(self, circuit: Circuit, key: Bits, wanted: Sequence[K]) -> Totals | None:
        """A lane for each that is wanted, or None if none of them exists."""
        held = [each for each in wanted if each in self.versions]
        partials = [Partial(self.place(each, self.versions[each]), self.ciphertexts.get(each, b"")) for each in held]
        return taken(self.carrier.restore(circuit, key, partials), _lanes(wanted, held)) if held else None

    def store(self, circuit: Circuit, key: Bits, totals: Totals, keys: Sequence[K], version: int) -> None:
        self.carrier.store(circuit, key, totals, [self.place(each, version) for each in keys])

    def update(self, outputs: Mapping[str, Planes], keys: Sequence[K], version: int) -> None:
        self.versions |= dict.fromkeys(keys, version)
        self.ciphertexts.update(zip(keys, self.carrier.stored(outputs, len(keys)), strict=True))

    def clear(self) -> None:
        self.versions, self.ciphertexts = {}, {}


class Aggregates:
    """All that is carried. Within one `context`, no two steps that differ may get the same number."""

    def __init__(self, order: Order, context: bytes, levels: int, steps: int = 0) -> None:
        self.order, self.levels, self.steps = order, levels, steps
        self.context = hashlib.sha256(b"transcipher partials" + context).digest()
        running = order.analysis.plan.running
        self.groups = Shelf[Key](Carrier("groups", running(of_devices=False), levels), self.context)
        self.cells = Shelf[Cell](Carrier("cells", running(of_devices=True), levels), self.context)


class Step:
    """Adds a run's records, if any. The cells in `unfinished` are carried on, and all others join their groups."""

    def __init__(
        self, aggregates: Aggregates, intake: Intake | None, unfinished: Sequence[Cell], target: Target
    ) -> None:
        order, plan, levels = aggregates.order, aggregates.order.analysis.plan, aggregates.levels
        self._aggregates, self._unfinished = aggregates, unfinished if plan.by_device else []
        new_cells, new_groups = (intake.cells, intake.groups) if intake else ([], [])
        cells = list(dict.fromkeys([*aggregates.cells.versions, *new_cells])) if plan.by_device else []
        self._groups = groups = list(dict.fromkeys(group for group, _ in cells)) or new_groups
        going_on = set(unfinished)

        def define(circuit: Circuit) -> Readout:
            with key_phase(circuit) as keys:
                device_keys, key = intake.input_keys(keys) if intake else [], input_carry_key(keys)
                owner_key = order.input_key(keys) if order.parameters else None
            of_cells = aggregates.cells.restore(circuit, key, cells)
            of_groups = aggregates.groups.restore(circuit, key, groups)
            circuit.begin_phase(ONLINE)
            totals, readout = intake.totals(circuit, device_keys, owner_key) if intake else ({}, Readout([]))
            if plan.by_device:
                totals = taken(totals, _lanes(cells, new_cells))
                totals = joined(totals, of_cells, levels) if totals and of_cells else of_cells or totals
                if unfinished:
                    carried = taken(totals, _lanes(unfinished, cells))
                    aggregates.cells.store(circuit, key, carried, unfinished, aggregates.steps)
                finished = taken(totals, _lanes([None if cell in going_on else cell for cell in cells], cells))
                totals = of_devices(plan, finished, _lanes([group for group, _ in cells], groups), levels)
            totals = joined(totals, of_groups, levels) if of_groups else totals
            aggregates.groups.store(circuit, key, totals, groups, aggregates.steps)
            return readout

        self.program, self.inputs, self._readout = program_for(target, define)
        self.context = aggregates.context

    def finish(self, outputs: Mapping[str, Planes]) -> Flags:
        """Shelves what the run wrote, and gives the records' verdicts."""
        check_parameters_genuine(outputs)
        aggregates = self._aggregates
        aggregates.groups.update(outputs, self._groups, aggregates.steps)
        aggregates.cells.clear()
        if self._unfinished:
            aggregates.cells.update(outputs, self._unfinished, aggregates.steps)
        aggregates.steps += 1
        return self._readout.verdicts(outputs)


class Release:
    """Seals a stretch of the result's groups, once no cell is unfinished."""

    def __init__(
        self, aggregates: Aggregates, envelope: Envelope, groups: Sequence[Key], stretch: range, target: Target
    ) -> None:
        order, self._envelope, self.stretch = aggregates.order, envelope, stretch

        def define(circuit: Circuit) -> None:
            with key_phase(circuit) as keys:
                key, owner_key = input_carry_key(keys), order.input_key(keys)
            totals = aggregates.groups.restore(circuit, key, groups[stretch.start : stretch.stop])
            circuit.begin_phase(ONLINE)
            slots = slots_of(order.analysis.plan, totals, aggregates.levels) if totals else None
            self._envelope.seal(circuit, owner_key, slots, stretch)

        self.program, self.inputs, _ = program_for(target, define)
        self.context = aggregates.context

    def finish(self, outputs: Mapping[str, Planes]) -> bytes:
        return self._envelope.sealed(outputs, self.stretch)
