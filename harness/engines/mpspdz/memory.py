"""Keeps a party within its memory: what a program takes in a machine, and what that leaves for making triples."""

from math import ceil
from typing import NamedTuple

from harness.engines.job import Fit
from harness.engines.mpspdz.triples import Batches, batches_for
from harness.engines.protocols import Protocol, Sacrifice
from harness.support.limits import MP_SPDZ_PARTY_BYTES
from mpc_programs.circuit.gadgets.tables import ENTRIES, tables_in
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import WORD
from mpc_programs.circuit.ir.program import Instruction
from mpc_programs.mpspdz.layout import Layout

# Fitted to the peaks of MP-SPDZ 0.4.3 on x86-64.
_AT_REST = 110_000_000  # the party's own process, and a machine with a program but no data
_ROOM = MP_SPDZ_PARTY_BYTES - _AT_REST
_ELEMENT_BYTES = 48  # of a field, with its MAC
_FIELD_PREPROCESSING = 150_000_000  # for each peer
_PUBLIC_WORD_BYTES = 40  # over all its copies
_COPIES_IN_A_ROUND = 10  # for each word that is multiplied, opened or input
_START_OF_A_RUN = 3_000_000  # takes as long as making so many triples
_MOST_EXTRA_RUNS = 24
# For glibc's allocator. If it keeps what a batch has freed, the next one takes no page faults.
_KEEP = ("arena_max=1", "mmap_max=0", f"trim_threshold={MP_SPDZ_PARTY_BYTES}")
_RETURN_AT_ONCE = (f"mmap_threshold={2 << 20}",)


class Tuning(NamedTuple):
    flags: tuple[str, ...] = ()  # of the machine
    options: tuple[str, ...] = ()  # the same
    malloc: tuple[str, ...] = ()


def _words(layout: Layout, instruction: Instruction) -> int:
    op = instruction.op
    return 0 if op.field else op.size * layout.words(op.lanes)


def _data_bytes(protocol: Protocol, layout: Layout) -> int:
    """All that grows with the number of records."""
    program, secret, total = layout.program, 0, _PUBLIC_WORD_BYTES * layout.public_total
    for pool, slots in program.pools.items():
        if pool.field:
            total += _ELEMENT_BYTES * slots * layout.capacity[pool.lanes]
        elif pool.clear:
            total += WORD // 8 * slots * layout.words(pool.lanes)
        else:
            secret += slots * layout.words(pool.lanes)
    rounds = [sum(_words(layout, instruction) for instruction in step.exchange) for step in program.steps]
    inputs = [_words(layout, each) for each in program.instructions() if each.op.code in (Code.INPUT, Code.RANDOM)]
    if not layout.has_public_input:
        inputs.append(layout.public_total)
        rounds.append(layout.public_total * len(layout.public_data_sources))
    secret += _COPIES_IN_A_ROUND * max(rounds) + layout.parties * sum(inputs)
    secret += 2 * WORD * max(map(layout.words, program.lane_counts))  # for moving bits between lanes
    total += _ELEMENT_BYTES * ENTRIES * tables_in(program)
    return total + protocol.word_bytes * secret


def _ands(layout: Layout, stop_after: str | None = None) -> int:
    """Those on bits, with the spare lanes."""
    phases = list(layout.timers)[: layout.timers[stop_after] if stop_after else None]
    ops = (instruction.op for phase in phases for instruction in layout.program.instructions(phase))
    return sum(op.size * layout.capacity[op.lanes] for op in ops if op.code is Code.AND and not op.field)


def _batches(protocol: Protocol, parties: int, ands: int, data: float) -> Batches:
    if not (protocol.sacrifice and ands):
        return Batches(0, 0, 0, 0)
    return batches_for(protocol.sacrifice, parties, ands, _ROOM - data)


def tuning_for(protocol: Protocol, sacrifice: Sacrifice, layout: Layout, stop_after: str | None) -> Tuning:
    """For a run of the program, or of its first phases."""
    data = _data_bytes(protocol, layout)
    batches = batches_for(sacrifice, layout.parties, max(1, _ands(layout, stop_after)), _ROOM - data)
    can_keep = sacrifice.growth_if_kept * (data + batches.memory) <= _ROOM
    return Tuning(batches.flags, sacrifice.options, _KEEP if can_keep else _RETURN_AT_ONCE)


def fit(protocol: Protocol, layout: Layout) -> Fit:
    """More runs than the memory demands pay where they leave room for smaller buckets."""
    parties, ands, data = layout.parties, _ands(layout), _data_bytes(protocol, layout)
    for_fields = _FIELD_PREPROCESSING * (parties - 1) * bool(layout.program.fields and protocol.preprocesses)
    load = data / (_ROOM - for_fields - _batches(protocol, parties, ands, _ROOM).memory)

    def work(runs: int) -> int:
        return runs * (_START_OF_A_RUN + _batches(protocol, parties, ands // runs, data / runs).work)

    fewest = max(1, ceil(load))
    return Fit(load, fewest if for_fields else min(range(fewest, fewest + _MOST_EXTRA_RUNS), key=work))
