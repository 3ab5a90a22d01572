"""Patterns for moving values between lanes."""

from collections.abc import Callable

import numpy as np

from mpc_programs.circuit.bits import Bits
from mpc_programs.circuit.packing import NO_LANE, Indices
from mpc_programs.circuit.text import Pieces


def previous(pieces: Pieces, values: Bits, initial: Bits) -> Bits:
    """For each piece the value of the piece before it, or for a first piece its record's `initial` value."""
    first = pieces.number == 0
    earlier = values.take(np.where(first, NO_LANE, np.arange(len(pieces)) - 1))
    return earlier ^ initial.take(np.where(first, pieces.record, NO_LANE))


def serially(pieces: Pieces, state: Bits, step: Callable[[Pieces, Bits], Bits]) -> Bits:
    """Thread a state with one lane per record through each record's pieces, and return the final states.

    `step` gets the pieces that have one number, in rising order of numbers, with the states of their records.
    Each record's pieces must have consecutive numbers from the same start. Finished records cost nothing more.
    """
    if not len(pieces):
        return state
    total = state.lanes
    order = np.argsort(pieces.number, kind="stable")
    finished = Bits.zeros(len(state), total)
    records: Indices = np.arange(total)
    for lanes in np.split(order, np.flatnonzero(np.diff(pieces.number[order])) + 1):
        current = pieces[lanes]
        if len(current) < len(records):
            continuing = np.searchsorted(records, current.record)
            done = records.copy()
            done[continuing] = NO_LANE
            finished ^= state.fold(done, total)
            state, records = state.take(continuing), current.record
        state = step(current, state)
    return finished ^ state.fold(records, total)
