"""Running totals between runs: ciphertext under a key that exists only as shares.

Each is bound to its place, a text that says what it is of and how far it has got. The nonces follow from that too,
so no place may ever be written twice with different totals.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mpc_programs.analysis.carry_key import HOLDER, ROLE, SCHEME
from mpc_programs.analysis.quantities import Quantity
from mpc_programs.analysis.statistics import Totals
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit, SlicedText, Strings
from mpc_programs.circuit.ir.effects import abort_if, publish
from mpc_programs.circuit.ir.packing import Planes, unpack
from mpc_programs.modes import Aead
from mpc_programs.pipeline.decryption import KeyInput

PARTIAL_ALTERED = "a partial aggregate was altered, swapped, replayed or dropped"
_PART_BYTES = 16  # one block; the mode would encrypt the blocks of a longer message one after the other


class Partial(NamedTuple):
    """The place comes from the reader's own bookkeeping, never from where the ciphertext was kept."""

    place: bytes
    ciphertext: bytes


def input_carry_key(keys: KeyInput) -> Bits:
    return keys.of(SCHEME, [HOLDER], ROLE)


class Carrier:
    """For totals of these quantities, of at most 2^levels records."""

    def __init__(self, label: str, quantities: Sequence[Quantity], levels: int) -> None:
        self._label, self._widths = label, {quantity: quantity.width(levels) for quantity in quantities}
        self._parts = -(-sum(self._widths.values()) // (8 * _PART_BYTES))
        self.size = self._parts * (_PART_BYTES + SCHEME.tag_bytes)  # of a ciphertext

    def _bound(self, key: Bits, places: Sequence[bytes]) -> tuple[Aead, tuple[Keys, Bits, Strings]]:
        """The mode, and its key, nonce and associated data for each part."""
        assert isinstance(SCHEME.mode, Aead)
        parts = [f"{self._label} {part} ".encode() for part in range(self._parts)]
        hashes = [hashlib.sha256(part + place).digest() for place in places for part in parts]
        nonces, ads = Strings(hashes).head(SCHEME.nonce_bytes), Strings([each[-_PART_BYTES:] for each in hashes])
        return SCHEME.mode, (Keys([key], np.zeros(len(hashes), np.int64)), nonces, ads)

    def store(self, circuit: Circuit, key: Bits, totals: Totals, places: Sequence[bytes]) -> None:
        """Publishes the totals of each lane as a ciphertext, for `stored`."""
        rows = Bits.join(totals[quantity].fit(width) for quantity, width in self._widths.items())
        lane, part = np.divmod(np.arange(len(places) * self._parts), self._parts)
        message = SlicedText.whole(rows.fit(8 * _PART_BYTES * self._parts)).window(
            lane, _PART_BYTES * part, _PART_BYTES
        )
        mode, bound = self._bound(key, places)
        ciphertext, tag = mode.encrypt(*bound, SlicedText.whole(message))
        publish(circuit, self._label, Bits.join([ciphertext.head(_PART_BYTES), tag]))

    def stored(self, outputs: Mapping[str, Planes], count: int) -> list[bytes]:
        return list(map(bytes, unpack(outputs[self._label], count * self._parts).reshape(count, self.size)))

    def restore(self, circuit: Circuit, key: Bits, partials: Sequence[Partial]) -> Totals:
        """A lane for each. Call this in the phase KEYS, so that a wrong tag aborts before anything is opened."""
        step = self.size // self._parts
        whole = b"".join(
            each.ciphertext if len(each.ciphertext) == self.size else bytes(self.size) for each in partials
        )
        starts = range(0, len(whole), step)
        tags = Strings([whole[at + _PART_BYTES : at + step] for at in starts]).head(SCHEME.tag_bytes)
        mode, bound = self._bound(key, [each.place for each in partials])
        message, genuine = mode.decrypt(*bound, Strings([whole[at : at + _PART_BYTES] for at in starts]), tags)
        abort_if(circuit, PARTIAL_ALTERED, ~genuine)
        parts, first = message.head(_PART_BYTES), self._parts * np.arange(len(partials))
        rows, totals = Bits.join(parts.take(first + part) for part in range(self._parts)), {}
        for quantity, width in self._widths.items():
            totals[quantity], rows = rows[:width], rows[width:]
        return totals
