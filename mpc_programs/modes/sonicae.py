"""SonicAE: SuperSonic's tag gives the tweak and the block of a keystream that uses both legs of each call.

The mode itself has no nonce. A record's nonce, if it has one, goes in front of the associated data.
"""

from mpc_programs.ciphers import Key, Keys
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.forkskinny import ForkSkinny
from mpc_programs.macs.sonikku import KEY_BYTES, cleared
from mpc_programs.macs.supersonic import SuperSonic
from mpc_programs.modes.siv import Siv

_LENGTH_BYTES = 4


class SonicAe(Siv):
    def __init__(self, cipher: ForkSkinny) -> None:
        self.sonic = SuperSonic(cipher)
        self.longest = self.sonic.longest - _LENGTH_BYTES

    @property
    def has_tables(self) -> bool:
        return self.sonic.has_tables

    def refusal(self, ad_length: int, message_length: int) -> str | None:
        if ad_length + message_length > self.longest:
            return f"the message and the associated data may have at most {self.longest} bytes together"
        return None

    def prepare(self, keys: Keys, nonce: Bits) -> Keys:
        return keys.derive(self.sonic.derive)

    def mac(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> Bits:
        ad = SlicedText.whole(nonce) + ad
        return self.sonic.tag_derived(keys, ad + message + SlicedText.whole(Bits.big_endian(ad.lengths, _LENGTH_BYTES)))

    def keystream(self, keys: Keys, tag: Bits, text: Text) -> list[tuple[Pieces, Bits]]:
        n = self.sonic.n

        def arguments(pieces: Pieces) -> tuple[Key, Bits, Bits, Bits]:
            iv, block = tag.take(pieces.record).split(2)
            tweak = cleared(iv) ^ Bits.big_endian(4 * (pieces.number + 1) + 2, n)
            return keys.at(pieces.record), Bits.zeros(8 * KEY_BYTES, len(pieces)), tweak, block

        pieces = Pieces.cut(text.lengths, 2 * n)
        both, one = pieces[pieces.size > n], pieces[pieces.size <= n]
        parts = []
        if len(both):
            parts.append((both, Bits.join(self.sonic.g(*arguments(both)))))
        if len(one):
            parts.append((one, self.sonic.g0(*arguments(one)).fit(16 * n)))
        return parts
