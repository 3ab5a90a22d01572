"""An analysis of any size. The records are sorted by group and device, so a run leaves one of each unfinished."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np

from harness.formats.analysis import TIME_BYTES
from harness.formats.grouping import Key
from harness.formats.lines import OVERHEAD_BYTES, Lines
from harness.support.errors import UserError
from harness.support.names import quoted
from harness.workflows.carrying import Aggregates, Release, Step
from harness.workflows.intake import Cell, Intake
from harness.workflows.runner import Runner
from harness.workflows.sealing import BatchHash, Envelope, Order
from harness.workflows.spool import Reader, Spool, spooling
from mpc_programs.analysis.quantities import levels_for
from mpc_programs.analysis.sealing import PART_BYTES
from mpc_programs.circuit import Target
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Batch


class _Verification:
    """Opens the verdicts of records, and nothing else."""

    def __init__(self, positions: Indices, records: Batch, target: Target) -> None:
        self.positions, self.records, self.context = positions, records, b""
        self.program, self.inputs, self.readout = build_decryption(records, target, "nothing")


class _Stretch(Step):
    """A step on the next records in sorted order."""

    def __init__(self, aggregates: Aggregates, positions: Indices, intake: Intake, last: bool, target: Target) -> None:
        self.positions, self.intake = positions, intake
        super().__init__(
            aggregates, intake, [intake.cells[intake.cell[-1]]] if intake.cells and not last else [], target
        )


class Spanning:
    """Reads the whole input at once, so that what cannot be done is refused before any work in MPC.

    A run takes about `run_bytes` of records, or up to `excess` times that for one group with a quantile.
    """

    def __init__(self, runner: Runner, order: Order, stretches: Iterable[Lines], run_bytes: int, excess: int) -> None:
        self._runner, self._order, self._run_bytes = runner, order, run_bytes
        analysis, self.spool = order.analysis, Spool(runner.cluster.sharing.holders)
        digest, numbers, label_bytes = BatchHash(timed=analysis.time == "received"), dict[Key, int](), 0
        self._sizes = Counter[Key]()
        with spooling():
            for lines in stretches:
                keys, group = analysis.groups_of(lines.batch)
                label_bytes += sum(len(analysis.label(*key)) for key in keys if key not in numbers)
                parts = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
                order.check_size(len(numbers), 1, label_bytes)
                self._sizes.update(dict(zip(keys, np.bincount(group).tolist(), strict=True)))
                self.spool.add(lines, parts[group], analysis.times_of(lines.batch))
                digest.add(lines.batch)
                runner.advance(len(lines.rejected))
        self._groups, levels = sorted(numbers), levels_for(max(self._sizes.values(), default=1))
        self._envelope = Envelope(order, str(digest), self._groups, levels)
        self._aggregates = Aggregates(order, self._envelope.header.digest + order.nonce.salt, levels)
        self._most = max(1, run_bytes // (OVERHEAD_BYTES + TIME_BYTES + analysis.message_bytes))  # records in a run
        self._largest = excess * self._most

    def _next(self, reader: Reader, most: int) -> tuple[Indices, Batch]:
        positions, records = reader.peek(most)
        ends = np.cumsum(OVERHEAD_BYTES + records.ad.lengths + records.payload.lengths)
        count = 1 + int(np.searchsorted(ends, self._run_bytes))
        return positions[:count], records[:count]

    def _settle_copies(self) -> None:
        """Of the records with one device and nonce, the first valid one counts, in whichever group they are."""
        reader, runner, most, counted = self.spool.copies(), self._runner, self._most, None
        while reader.has(1):
            run, most = runner.fitted(lambda size: _Verification(*self._next(reader, size), runner.target), most)
            valid, repeated = run.readout.verdicts(runner.outputs(run)), np.zeros(len(run.records), np.bool_)
            for at, copy in enumerate(zip(run.records.devices, run.records.nonce.strings(), strict=True)):
                if valid[at]:
                    repeated[at], counted = copy == counted, copy
            self.spool.leave_out(run.positions[~valid], repeated=False)
            self.spool.leave_out(run.positions[repeated], repeated=True)
            runner.advance(int(np.count_nonzero(repeated | ~valid)))
            reader.skip(len(valid))

    def _stretch(self, reader: Reader, counted: dict[Cell, int], most: int) -> _Stretch:
        analysis, (positions, records) = self._order.analysis, self._next(reader, most)
        if analysis.plan.has("quantile"):  # whole groups, and at least one
            count = max(len(records), self._sizes[analysis.group_of(records[0])])
            if reader.has(count + 1):
                group = analysis.groups_of(reader.peek(count + 1)[1])[1]
                count = int(np.argmax(group == group[-1]))
            positions, records = reader.peek(count)
        intake, last = Intake(records, self._order, counted), not reader.has(len(records) + 1)
        return _Stretch(self._aggregates, positions, intake, last, self._runner.target)

    def _check_quantiles(self) -> None:
        cluster, ((group, size),) = self._runner.cluster, self._sizes.most_common(1)
        if (load := size / self._largest) <= 1:
            reader = self.spool.by_group(only=list(self._sizes).index(group))
            load = cluster.fit(self._stretch(reader, {}, size).program).load
        if load > 1:
            name = f"the group {quoted(label)}" if (label := self._order.analysis.label(*group)) else "the input"
            raise UserError(
                f"a median or percentile needs each group in one run, which under {cluster.protocol.name} takes about "
                f"{int(size / load):,} records like these, but {name} has {size:,}; "
                "use smaller groups or a histogram, or pass --any-size if the parties have the memory"
            )

    def _add_records(self) -> None:
        reader, most, counted = self.spool.by_group(), self._most, dict[Cell, int]()
        while reader.has(1):
            step, most = self._runner.fitted(partial(self._stretch, reader, counted), most)
            valid, intake = step.finish(self._runner.outputs(step, len(step.positions))), step.intake
            self.spool.leave_out(step.positions[~valid], repeated=False)
            reader.skip(len(valid))
            if intake.cells:
                cell = intake.cells[intake.cell[-1]]
                counted = {cell: counted.get(cell, 0) + int(np.count_nonzero(valid[intake.cell == intake.cell[-1]]))}

    def _release(self, start: int, blocks: int) -> Release:
        stretch = range(start, min(len(self._groups), start + PART_BYTES * blocks))
        return Release(self._aggregates, self._envelope, self._groups, stretch, self._runner.target)

    def sealed(self) -> bytes:
        """Does all runs."""
        with spooling():
            if self._groups and self._order.analysis.plan.has("quantile"):
                self._check_quantiles()
            self._settle_copies()
            self._add_records()
        parts, done = list[bytes](), 0
        blocks = max(1, self._run_bytes // (4 * PART_BYTES * self._aggregates.groups.carrier.size))
        while not parts or done < len(self._groups):
            release, blocks = self._runner.fitted(partial(self._release, done), blocks)
            parts.append(release.finish(self._runner.outputs(release)))
            done = release.stretch.stop
        return self._envelope.header.dumps(b"".join(parts))
