"""SuperSonic: one leg per block, all in parallel, and one call on three checksums."""

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Text
from mpc_programs.macs import blocks
from mpc_programs.macs.doubling import doubled
from mpc_programs.macs.sonikku import KEY_BYTES, Sonic, cleared, final_use

_MOST_BLOCKS = 2**14 - 1


class SuperSonic(Sonic):
    @property
    def width(self) -> int:
        return 2 * self.n - 2 + KEY_BYTES

    @property
    def longest(self) -> int:
        return _MOST_BLOCKS * self.width

    def tag(self, keys: Keys, nonce: Bits, message: Text) -> Bits:
        return self.tag_derived(keys.derive(self.derive), message)

    def tag_derived(self, keys: Keys, message: Text) -> Bits:
        n, records = self.n, len(message.lengths)
        pieces = blocks.cut(message, self.width)
        data = blocks.read(pieces, message)
        a, b, d = data.bytes(0, n), data.bytes(n, 2 * n - 2), data.bytes(2 * n - 2)
        c = self.g0(keys.at(pieces.record), d, Bits.join([b, Bits.big_endian(4 * (pieces.number + 1), 2)]), a)
        terms = (c ^ b.fit(8 * n), doubled(c, blocks.to_end(pieces)), d)
        d1, d2, d3 = (term.fold(pieces.record, records) for term in terms)
        use = Bits.big_endian(final_use(pieces[pieces.last].short), n)
        return Bits.join(self.g(keys.at(), d3, cleared(d1) ^ use, d2))
