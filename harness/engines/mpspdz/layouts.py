"""Chooses how a program is laid out under a protocol, and how many lanes its bytecode holds."""

from collections.abc import Sequence

from harness.engines.protocols import Protocol, Sacrifice
from mpc_programs.circuit.ir.packing import WORD, words_for
from mpc_programs.circuit.ir.program import Program
from mpc_programs.mpspdz.layout import Layout

# A fresh program has room for a slightly larger batch. Large batches are full runs, which differ less.
_HEADROOM, _MOST_SPARE_LANES = 1.06, 1024


def tuned_sacrifice(protocol: Protocol, program: Program, has_own_program: bool) -> Sacrifice | None:
    """The protocol's, if we tell the machine how to go about it. The same options govern its preprocessing for integers
    and fields, so a program with those keeps the defaults."""
    return None if program.fields or has_own_program else protocol.sacrifice


def layout_of(
    protocol: Protocol, program: Program, parties: int, capacities: Sequence[int], has_own_program: bool = False
) -> Layout:
    """Under an honest majority, a machine would make gigabytes of triples at once if it knew how many it needs."""
    capacity = dict(zip(program.lane_counts, capacities, strict=True))
    hide = bool(protocol.sacrifice if protocol.honest_majority else tuned_sacrifice(protocol, program, has_own_program))
    return Layout(program, capacity, parties, protocol.domain, protocol.malicious, hide)


def own_layout(protocol: Protocol, program: Program, parties: int) -> Layout:
    """For a circuit that is compiled together with a user's program, and so for one size alone."""
    return layout_of(protocol, program, parties, program.lane_counts, has_own_program=True)


def _capacity(lanes: int, coarse: bool) -> int:
    """Whole words, in steps of at most an eighth if coarse, and else a sixty-fourth."""
    words = words_for(min(int(lanes * _HEADROOM), lanes + _MOST_SPARE_LANES))
    step = 1 << max(0, words.bit_length() - (4 if coarse else 7))
    return WORD * step * -(-words // step)


def capacities_for(protocol: Protocol, program: Program, *, coarse: bool) -> list[int]:
    return [_capacity(lanes, coarse) if protocol.pads_lanes else lanes for lanes in program.lane_counts]
