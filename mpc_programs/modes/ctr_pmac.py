"""CTR-PMAC: a sum of cipher calls over all pieces, then one more call on the sum."""

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Pieces, Text
from mpc_programs.modes.ctr import CounterThenMac

Domains = tuple[int, int, int]  # for a piece that is not last, last and whole, last and short


class CtrPmac(CounterThenMac):
    ad_domains: Domains = (1, 2, 6)
    ciphertext_domains: Domains = (3, 4, 7)

    def mac(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text) -> Bits:
        total = nonce
        for text, domains in ((ad, self.ad_domains), (ciphertext, self.ciphertext_domains)):
            pieces = Pieces.cut(text.lengths, self.cipher.block_bytes)
            if len(pieces):
                domain = np.array(domains)[pieces.last + pieces.short]
                tweak = Bits.join([Bits.little_endian(domain, 1), Bits.little_endian(pieces.number + 1, 15)])
                terms = self.cipher.encrypt(keys.at(pieces.record), tweak, pieces.pad(pieces.read(text)))
                total ^= terms.fold(pieces.record, nonce.lanes)
        return self.cipher.encrypt(keys.at(), Bits.constant(b"\x05" + b"\xff" * 15, nonce.lanes), total)
