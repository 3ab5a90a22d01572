"""A search for forgeries in a mode, run over an ideal cipher so that only the mode's own structure can help.

The forger has seen a few records and knows their plaintexts. It puts their blocks, nonces, associated data and tags
together in other ways. The mode's final comparison is affine in the last block, so its two sides show the one last
block, or tag, that would pass. That is a forgery if it is a sum of values that the forger has seen.
"""

import copy
import itertools
import random
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

from mpc_programs import mimc
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.mimc.residues import PRIME, Known
from mpc_programs.modes import artifact, ctr, ctr_mimc, eevee
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests.circuits.support import bits, strings, xor

LONGEST_SPLICE, LONGEST_REPEAT = 3, 6  # in blocks: taken from all records, and from one


class IdealForkcipher:
    """Two random permutations for each tweak, drawn as they are asked for."""

    def __init__(self, like, rng):
        self.block_bytes, self.tweak_bytes, self._rng = like.block_bytes, like.tweak_bytes, rng
        self._legs, self._inverse = {}, {}

    def expand(self, key):
        return [key]

    def _draw(self, tweak, block=None, leg0=None):
        block, leg0, leg1 = (given or self._rng.randbytes(self.block_bytes) for given in (block, leg0, None))
        self._legs[tweak, block], self._inverse[tweak, leg0] = (leg0, leg1), (block, leg1)
        return block, leg0, leg1

    def fork(self, key, tweak, block):
        calls = zip(strings(tweak), strings(block), strict=True)
        legs = [self._legs.get((t, x)) or self._draw(t, block=x)[1:] for t, x in calls]
        return tuple(bits(*column) for column in zip(*legs, strict=True))

    def reconstruct(self, key, tweak, leg0):
        calls = zip(strings(tweak), strings(leg0), strict=True)
        found = [self._inverse.get((t, y)) or self._draw(t, leg0=y)[::2] for t, y in calls]
        return tuple(bits(*column) for column in zip(*found, strict=True))

    def encrypt(self, key, tweak, block):
        return self.fork(key, tweak, block)[0]

    def decrypt(self, key, tweak, leg0):
        return self.reconstruct(key, tweak, leg0)[0]


class Span:
    """The sums over GF(2) of some byte strings, each filled up with zeros."""

    def __init__(self, values):
        self._basis = {}
        for value in values:
            if rest := self._reduced(value):
                self._basis[rest.bit_length()] = rest

    def _reduced(self, value):
        number = int.from_bytes(value, "little")
        while number.bit_length() in self._basis:
            number ^= self._basis[number.bit_length()]
        return number

    def __contains__(self, value):
        return not self._reduced(value)

    def __len__(self):
        return len(self._basis)


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def sequences(blocks, longest):
    return (b"".join(chosen) for count in range(longest + 1) for chosen in itertools.product(blocks, repeat=count))


class Search:
    """`changes` replace attributes of the mode."""

    def __init__(self, name, *, repeated_nonces=False, **changes):
        self._rng, self._repeated_nonces = random.Random(name), repeated_nonces
        mode = copy.copy(SCHEMES[name].mode)
        vars(mode).update(changes)
        if not mode.prime:
            mode.cipher = IdealForkcipher(mode.cipher, self._rng)
        self._scheme = replace(SCHEMES[name], mode=mode)
        self._n = self._scheme.tag_bytes
        self._keys = {"device": bytes(self._scheme.key_bytes)}
        self._differences = []
        self.seen, self.tried = [], 0

    def _compare(self, a, b):
        self._differences += strings(a ^ b)
        return equal(a, b)

    def _is_zero(self, residues):
        return self._compare(residues.bits(), Known([0] * len(residues.values)).bits())

    def _allows(self, record):
        try:
            self._scheme.check_record(*record.data)
        except ValueError:
            return False
        return True

    def _messages(self):
        """With and without associated data, whole and short last pieces, and beginnings in common."""
        scheme, n = self._scheme, self._n - bool(self._scheme.mode.prime)
        a, b, c, d, e, f = (self._rng.randbytes(n) for _ in range(6))
        shapes = [(b"", a + b + c), (b"", a + d + e), (b"", b), (e + f, a + c[:-3]), (f + e[:-3], b"")]
        nonces = [self._rng.randbytes(scheme.nonce_bytes) for _ in range(1 if self._repeated_nonces else len(shapes))]
        return [
            Record("device", scheme.name, nonce, ad, text)
            for nonce, (ad, text) in zip(itertools.cycle(nonces), shapes)
            if len(ad) <= scheme.max_ad and len(text) <= scheme.max_message
        ]

    def _split(self, record):
        """The blocks before the last piece, and all that follows them."""
        end = max(0, len(record.payload) - 1 - bool(self._scheme.mode.prime)) // self._n * self._n
        return cut(record.payload[:end], self._n), record.payload[end:]

    def _candidates(self, seen):
        n, size = self._n, self._scheme.nonce_bytes
        blocks = list(dict.fromkeys(block for record in seen for block in self._split(record)[0]))
        nonces = dict.fromkeys([*(record.nonce for record in seen), *(block[:size] for block in blocks)])
        ad_blocks = dict.fromkeys(piece for record in seen for piece in cut(record.ad, n))
        ads = [*sequences(ad_blocks, 2), *(ad + b"\x80".ljust(-len(ad) % n, b"\0") for ad in ad_blocks if len(ad) % n)]
        for record in seen:
            body, last = self._split(record)
            own = [*body, record.nonce.ljust(n, b"\0")]
            for payload in sequences(own, LONGEST_REPEAT):
                yield record._replace(payload=payload + last)
            spliced = sequences([*blocks, record.tag, last[:n].ljust(n, b"\0")], LONGEST_SPLICE)
            for payload, nonce in itertools.product(spliced, nonces):
                yield record._replace(nonce=nonce, payload=payload + last)
            for ad, other in itertools.product(ads, seen):
                yield record._replace(ad=ad, nonce=other.nonce)
                yield other._replace(ad=ad, tag=record.tag)
            for ending in (b"", last[:-1], last + b"\0", (last + b"\x80").ljust(n, b"\0")):
                yield record._replace(payload=b"".join(body) + ending)
            whole = record.ad + record.payload
            for boundary in range(len(whole) + 1):
                yield record._replace(ad=whole[:boundary], payload=whole[boundary:])

    def _solved(self, candidates, known):
        """Each candidate with the last piece, and with the tag, that would cancel a difference that can be known."""
        self._differences.clear()
        clear.check(candidates, self._keys)
        for record, difference in zip(candidates, self._differences, strict=True):
            if difference in known:
                body, last = self._split(record)
                yield record._replace(tag=xor(record.tag, difference))
                yield record._replace(payload=b"".join(body) + xor(last, difference.ljust(32, b"\0")[: len(last)]))

    def _known(self, records):
        n, values = self._n, [b"\0" * (self._n - 3) + b"\x80"]
        for record in records:
            values += [record.nonce, record.tag, *cut(record.ad, n), *cut(record.payload, n)]
        known = Span(values)
        assert len(known) <= 8 * n - 32, "a random block would be a sum of known ones too often"
        return known

    def _forgeries(self):
        messages = self._messages()
        seen = self.seen = clear.protect(messages, self._keys)
        known = self._known([*messages, *seen])
        candidates = list(filter(self._allows, dict.fromkeys(self._candidates(seen))))
        self.tried = len(candidates)
        solved = []
        for has_message in (False, True):  # a mode compares these two kinds apart
            solved += self._solved([record for record in candidates if bool(record.payload) == has_message], known)
        assert set(seen) <= set(solved), "the search must be able to arrive at a record that verifies"
        fresh = [record for record in dict.fromkeys(solved) if record not in seen and self._allows(record)]
        verdicts = clear.check(fresh, self._keys)
        return [record for record, message in zip(fresh, verdicts, strict=True) if message is not None]

    def forgeries(self):
        """Each record that verifies and was never sent."""
        table = defaultdict(lambda: self._rng.randrange(PRIME))
        with ExitStack() as stack:
            stack.enter_context(mock.patch.dict(SCHEMES, {self._scheme.name: self._scheme}))
            stack.enter_context(mock.patch.object(mimc, "encrypt", lambda key, x: Known(table[v] for v in x.values)))
            stack.enter_context(mock.patch.object(ctr_mimc, "is_zero", self._is_zero))
            for module in (artifact, ctr, eevee):
                stack.enter_context(mock.patch.object(module, "equal", self._compare))
            return self._forgeries()
