"""The gates of terms, for all records at once."""

from collections.abc import Mapping

import numpy as np

from mpc_programs.analysis.terms import Source, Term, in_order
from mpc_programs.circuit import Bits
from mpc_programs.circuit.gadgets.arithmetic import Heap, Signed
from mpc_programs.circuit.gadgets.logic import all_set, select


class Values:
    """For sources with one lane per record."""

    def __init__(self, sources: Mapping[Source, Bits]) -> None:
        self._sources, self.lanes = sources, sources[Source.MESSAGE].lanes
        self._known: dict[Term, Bits] = {}

    def __getitem__(self, term: Term) -> Bits:
        """Its `bits` rows. A sum is added up only if it is asked for, since its sign alone is cheaper."""
        if term not in self._known:
            for each in in_order([term], self._known):
                if each == term or each.op != "sum":
                    self._known[each] = self._rows(each)
        return self._known[term]

    def _number(self, term: Term) -> Signed:
        return Signed.of(self[term], term.signed)

    def _sum(self, term: Term) -> Heap:
        if term.op != "sum":
            return self._number(term).heap(term.bits)
        offset, *weights = term.constants
        summands = [(weight, self._number(each)) for weight, each in zip(weights, term.operands, strict=True)]
        return Signed.combined(summands, self.lanes).heap(term.bits, offset)

    def _resized(self, term: Term, rows: int) -> Bits:
        return self[term][np.minimum(np.arange(rows), term.bits - 1)] if term.signed else self[term].fit(rows)

    def _rows(self, term: Term) -> Bits:
        match term.op, term.operands, term.constants:
            case "read", _, (source, offset, size, big_endian):
                stored = self._sources[Source(source)].bytes(offset, offset + size)
                return (stored.reverse_bytes() if big_endian else stored)[: term.bits]
            case "bits", (whole,), (start,):
                return self[whole][start : start + term.bits]
            case "product", (a, b), _:
                return (self._number(a) * self._number(b)).heap(term.bits).totals([term.bits])[0]
            case "negative", (number,), _:
                return self._sum(number).top(number.bits)
            case "zero", (number,), _:
                return all_set(~self[number])
            case "choice", (condition, a, b), _:
                return select(self[condition], self._resized(a, term.bits), self._resized(b, term.bits))
        return self._sum(term).totals([term.bits])[0]
