"""Runs the circuits of an analysis on a cluster that this process has started."""

import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from harness.engines.cluster import Cluster
from harness.support.errors import CheckFailed
from harness.workflows.records import Progress
from harness.workflows.stats import Stats
from mpc_programs.circuit import Inputs, Program, Target
from mpc_programs.circuit.ir.packing import Planes

_MARGIN = 0.95  # a load does not all grow with the size


class Built(typing.Protocol):
    program: Program
    inputs: Inputs
    context: bytes


B = TypeVar("B", bound=Built)


@dataclass(frozen=True)
class Runner:
    cluster: Cluster
    target: Target
    stats: Stats
    measure_phases: bool
    advance: Progress

    def fitted(self, build: Callable[[int], B], most: int) -> tuple[B, int]:
        """What `build` gives for a size, up to `most`, that fits a party's memory; and that size."""
        while (load := self.cluster.fit((built := build(most)).program).load) > 1 and most > 1:
            most = max(1, int(_MARGIN * most / load))
        return built, most

    def outputs(self, built: Built, records: int = 0) -> Mapping[str, Planes]:
        """Raises EngineError, and gives out nothing, unless every party finished with all its checks passed."""
        job = self.cluster.prepare(built.program, built.inputs, built.context)
        reports = self.cluster.run(job, heartbeat=partial(self.advance, records / job.program.rounds))
        if self.measure_phases:
            self.cluster.separate_phases(job, reports)
        self.stats.add(job, reports)
        first = reports[0].outputs
        if not all(
            np.array_equal(planes, other.outputs.get(label, ()))
            for other in reports[1:]
            for label, planes in first.items()
        ):
            raise CheckFailed("the parties report different results of one run")
        return first
