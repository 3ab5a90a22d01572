"""The data frames of LoRaWAN 1.0: counter mode, and 4 bytes of a CMAC over the frame.

key = NwkSKey || AppSKey;  nonce = direction || DevAddr || FCnt, both little-endian;
ad = MHDR || DevAddr || FCtrl || the low half of FCnt || FOpts || FPort
"""

from mpc_programs.aes import AES_128, BLOCK_BYTES
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.circuit.gadgets.logic import all_set, equal, select
from mpc_programs.circuit.ir.packing import Indices
from mpc_programs.macs.cmac import cmac
from mpc_programs.modes import Framed, add_keystream
from mpc_programs.modes.untagged import Untagged

TAG_BYTES, FRAME_BYTES = 4, 255
_FIXED_BYTES = 8  # of a header, before FOpts
_DIRECTIONS = {0x40: 0, 0x80: 0, 0x60: 1, 0xA0: 1}  # by the type and the version in MHDR
_DOWNLINK = "a downlink"
_RESERVED = 0x1C  # the other bits of MHDR


def _block(kind: bytes, nonce: Bits, number: Indices) -> Bits:
    return Bits.join([Bits.constant(kind + bytes(4), nonce.lanes), nonce, Bits.big_endian(number, 2)])


def _counter_blocks(nonce: Bits, pieces: Pieces) -> Bits:
    return _block(b"\x01", nonce.take(pieces.record), pieces.number + 1)


class _Batch:
    def __init__(self, keys: Keys, nonce: Bits, ad: Text) -> None:
        halves = Bits.join(keys.parts).split(2)
        self._network, self._application = (Keys(AES_128.expand(half), keys.device) for half in halves)
        self._nonce, self._ad = nonce, ad

    def add_keystream(self, text: Text) -> SlicedText:
        """Port 0 is under the network's key. The port is public, so that choice takes no AND."""
        if not len(pieces := Pieces.cut(text.lengths, BLOCK_BYTES)):
            return SlicedText(text.lengths, [])
        port_zero = all_set(~self._ad.window(pieces.record, self._ad.lengths[pieces.record] - 1, 1))
        pairs = zip(self._network.at(pieces.record), self._application.at(pieces.record), strict=True)
        key = [select(port_zero, network, application) for network, application in pairs]
        return add_keystream(text, pieces, AES_128.encrypt(key, _counter_blocks(self._nonce, pieces)))

    def tag(self, ciphertext: Text) -> Bits:
        frame = self._ad + ciphertext
        first = SlicedText.whole(_block(b"\x49", self._nonce, frame.lengths))
        return cmac(AES_128, self._network, first + frame).bytes(0, TAG_BYTES)


class Lorawan(Framed):
    serial = True
    free_nonce = False
    key_parts = ("nwk_s_key", "app_s_key")
    usual_ad_bytes = _FIXED_BYTES + 1

    def refusal(self, ad_length: int, message_length: int) -> str | None:
        if ad_length < (least := _FIXED_BYTES + bool(message_length)):
            return f"the associated data is the frame's header, which has at least {least} bytes, not {ad_length}"
        if ad_length + message_length > FRAME_BYTES:
            return f"header and message together have at most {FRAME_BYTES} bytes, not {ad_length + message_length}"
        return None

    def header_fault(self, nonce: bytes, ad: bytes, message_length: int) -> str | None:
        """The tag cannot tell where the header ends, so that is checked here."""
        if len(ad) < _FIXED_BYTES or (direction := _DIRECTIONS.get(ad[0] & ~_RESERVED)) is None:
            return "the associated data is not the header of a data frame"
        with_port = _FIXED_BYTES + (ad[5] & 0x0F) + 1
        if len(ad) != with_port and (message_length or len(ad) != with_port - 1):
            return f"by its FCtrl the header has {with_port} bytes with the port, but the associated data has {len(ad)}"
        if nonce[:7] != bytes([direction]) + ad[1:5] + ad[6:8]:
            return "the direction, DevAddr or counter of the nonce is not that of the header"
        return None

    def other_traffic(self, nonce: bytes, ad: bytes) -> str | None:
        """The network server has the key of port 0, and so could choose what such a frame says."""
        return _DOWNLINK if nonce[0] else None if ad[-1] else "for the network, on port 0"

    def as_header(self, nonce: bytes, ad: bytes) -> tuple[bytes, bytes]:
        options = bytes([max(0, len(ad) - self.usual_ad_bytes)])
        return b"\0" + nonce[1:], b"\x40" + nonce[1:5] + options + nonce[5:7] + ad[_FIXED_BYTES:]

    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        batch = _Batch(keys, nonce, ad)
        ciphertext = batch.add_keystream(message)
        return ciphertext, batch.tag(ciphertext)

    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        batch = _Batch(keys, nonce, ad)
        return batch.add_keystream(ciphertext), equal(batch.tag(ciphertext), tag)


class LorawanPayload(Untagged):
    """What a network server passes on, after it has checked and removed the tag. LoRaWAN 1.1 has the same."""

    key_parts = ("app_s_key",)

    def header_fault(self, nonce: bytes, ad: bytes, message_length: int) -> str | None:
        return None if nonce[:1] in (b"\0", b"\1") else "the nonce starts with the direction, which is 00 or 01"

    def other_traffic(self, nonce: bytes, ad: bytes) -> str | None:
        return _DOWNLINK if nonce[0] else None

    def as_header(self, nonce: bytes, ad: bytes) -> tuple[bytes, bytes]:
        return b"\0" + nonce[1:], ad

    def counter_blocks(self, nonce: Bits, pieces: Pieces) -> Bits:
        return _counter_blocks(nonce, pieces)
