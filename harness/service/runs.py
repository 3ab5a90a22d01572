"""The circuit of each kind of step."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from harness.engines.engine import Engine
from harness.engines.job import Job
from harness.formats.grouping import Key
from harness.service import signed
from harness.service.assignments import Assignment
from harness.service.entries import KEY_TAG_BYTES, record_of
from harness.service.questions import LEVELS, Question
from harness.service.steps import Check, Enrol, FirstFormat, Fold, GiveUp, Outcome, Release, Step, Work
from harness.support.errors import CheckFailed, UserError
from harness.workflows import carrying
from harness.workflows.computation import Computation
from harness.workflows.intake import Intake
from harness.workflows.programs import OwnRun, Recipient, Task
from harness.workflows.sealing import Envelope, Order, SealingNonce
from mpc_programs.circuit import Circuit, Inputs, Program
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.pipeline.decryption import build_decryption, key_phase
from mpc_programs.pipeline.programs import program_for
from mpc_programs.pipeline.records import Batch, Record
from mpc_programs.schemes import SCHEMES

Outputs = Mapping[str, Planes]


class Run(NamedTuple):
    program: Program
    compile: Callable[[], Job]
    finish: Callable[[Outputs], Outcome]


def _key(text: str) -> Key:
    device, *times = json.loads(text)
    return device, *times


def _all_valid(valid: Sequence[bool]) -> None:
    if not all(valid):
        raise CheckFailed("a record that was valid is now rejected, so a share or the database was altered")


class Builder:
    def __init__(self, engine: Engine, parties: int, timeout: float, assignment: Assignment) -> None:
        self._engine, self._parties, self._timeout, self._assignment = engine, parties, timeout, assignment
        self._step, self._target = Step.stored(*assignment.stored), engine.protocol.target()

    def _run(self, program: Program, inputs: Inputs, finish: Callable[[Outputs], Outcome]) -> Run:
        def compiled() -> Job:
            return Job(
                self._engine.compile(program, self._parties, alone=True), inputs, self._step.digest, self._timeout
            )

        return Run(program, compiled, finish)

    def _named(self, tag: bytes, body: bytes) -> Record:
        """By its key, of which a device may have had several."""
        return Record(self._assignment.keys[tag][0], *record_of(body)[1:])

    def build(self) -> Run:
        task, question, owner = self._step.task, self._assignment.question, self._assignment.owner
        if isinstance(task, Check):
            records = [self._named(entry.slot[:KEY_TAG_BYTES], entry.body) for entry in task.entries]
            program, inputs, readout = build_decryption(records, self._target, "nothing")
            return self._run(program, inputs, lambda outputs: Outcome(readout.verdicts(outputs).tolist()))
        if isinstance(task, Enrol):
            return self._trial(task)
        assert question and owner and isinstance(task, Work | FirstFormat)
        nonce = SealingNonce(self._step.batch or 0, self._step.digest)
        if isinstance(task, FirstFormat):
            records = list(map(record_of, task.bodies))
            return self._at_once(records, Order(question.analysis, owner.holder, nonce), checked=False)
        records, given_up = [self._named(held.tag, held.body) for held in task.records], Counter[str]()
        for group in task.groups if isinstance(task, GiveUp) else ():
            given_up[group.label] += group.records
        devices = {
            new.device: held.device
            for new, held in zip(records, task.records, strict=True)
            if new.device != held.device
        }
        order = Order(
            question.analysis, owner.holder, nonce, None, question.name or None, dict(given_up) or None, devices
        )
        if isinstance(task, Fold):
            return self._fold(task, records, self._aggregates(task, question, order))
        if isinstance(task, Release) and not records:
            return self._from_partials(task, self._aggregates(task, question, order))
        if question.program and records:
            recipient = Recipient(order.owner, nonce, order.name, task.groups[0].label)
            return self._own(
                Task(question.program, records, question.analysis, recipient, any_size=True, devices=devices)
            )
        return self._at_once(records, order, checked=True)

    def _trial(self, task: Enrol) -> Run:
        """For an order that is not yet in the ledger: it only checks the shares of the owners that it enrols."""
        order = signed.Signed.parse(task.order).content
        owners = [key for key in order.enrol if key.role == "owner"] if isinstance(order, signed.Order) else []

        def define(circuit: Circuit) -> None:
            with key_phase(circuit) as keys:
                for owner in owners:
                    keys.of(SCHEMES[owner.scheme], [owner.key_name], "owner")

        program, inputs, _ = program_for(self._target, define)
        return self._run(program, inputs, lambda _: Outcome())

    def _at_once(self, records: Sequence[Record], order: Order, *, checked: bool) -> Run:
        computation = Computation(records, order, self._target)

        def finish(outputs: Outputs) -> Outcome:
            finished = computation.finish(outputs)
            _all_valid(finished.valid if checked else [])
            return Outcome(finished.valid, finished.sealed)

        return self._run(computation.program, computation.inputs, finish)

    def _own(self, task: Task) -> Run:
        run = OwnRun(self._engine.protocol, self._parties, task)

        def compiled() -> Job:
            if not (job := run.compile(self._timeout, self._step.digest)).sealing:
                raise UserError(f"{task.program.path} seals nothing, so its owner would get no result")
            return job

        def finish(outputs: Outputs) -> Outcome:
            valid, sealed = run.finish(outputs)
            _all_valid(valid)
            return Outcome(valid, sealed)

        return Run(run.program, compiled, finish)

    def _aggregates(self, task: Work, question: Question, order: Order) -> carrying.Aggregates:
        """A partial aggregate's place has the digest of the step that wrote it, which fixes its totals."""
        aggregates = carrying.Aggregates(order, question.basis, LEVELS, int.from_bytes(self._step.digest))
        keys = {group.id: _key(group.key) for group in task.groups}
        for group in task.groups:
            if group.version and group.partial:
                aggregates.groups.put(keys[group.id], int.from_bytes(group.version), group.partial)
        for cell in task.cells if isinstance(task, Fold) else ():
            if cell.version and cell.partial:
                aggregates.cells.put((keys[cell.group], cell.device), int.from_bytes(cell.version), cell.partial)
        return aggregates

    def _fold(self, task: Fold, records: Sequence[Record], aggregates: carrying.Aggregates) -> Run:
        keys = {group.id: _key(group.key) for group in task.groups}
        counted = {(keys[cell.group], cell.device): cell.folded for cell in task.cells}
        intake = Intake(Batch.of(records), aggregates.order, counted) if records else None
        step = carrying.Step(aggregates, intake, intake.cells if intake else [], self._target)

        def finish(outputs: Outputs) -> Outcome:
            _all_valid(step.finish(outputs).tolist())
            ids = {key: number for number, key in keys.items()}
            partials = [(ids[key], "", data) for key, data in aggregates.groups.ciphertexts.items()]
            partials += ((ids[key], device, data) for (key, device), data in aggregates.cells.ciphertexts.items())
            return Outcome(partials=partials)

        return self._run(step.program, step.inputs, finish)

    def _from_partials(self, task: Release, aggregates: carrying.Aggregates) -> Run:
        keys = sorted(_key(group.key) for group in task.groups)
        envelope = Envelope(aggregates.order, self._step.digest.hex(), keys, LEVELS)
        release = carrying.Release(aggregates, envelope, keys, range(len(keys)), self._target)
        return self._run(
            release.program,
            release.inputs,
            lambda outputs: Outcome(sealed=envelope.header.dumps(release.finish(outputs))),
        )
