"""`measure: table2`: one call of each primitive in Table 2 of the Eevee paper, counted on its circuit."""

from harness.bench.points import Row
from mpc_programs.pipeline.table2 import PRIMITIVES


def measure(*_: object) -> list[Row]:
    return [
        {"primitive": primitive.name, "representation": representation}
        | dict(zip(("and_gates", "depth"), primitive.cost(representation), strict=True))
        | {"paper_and_gates": primitive.paper_multiplications, "paper_depth": primitive.paper_rounds}
        for primitive in PRIMITIVES
        for representation in ("bits", "cells")
    ]
