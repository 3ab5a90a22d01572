"""Authenticated encryption modes, one per file, and the shapes that all schemes share.

Every method handles a whole batch. Arguments of type `Bits` have one lane per record. Any argument may be secret.
"""

from abc import ABC, abstractmethod

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text


class Mode:
    """What a mode can say about public data, beyond the sizes and limits in its table row."""

    serial = False  # whether checking a record takes more rounds with every block
    prime: int | None = None  # the modulus, for a mode that computes in a prime field
    least_full_tag = 8  # in bytes; under a shorter tag, guessing is a threat
    free_nonce = True  # whether the host may put its counter at the end of a nonce
    key_parts: tuple[str, ...] = ()  # what vendors call the equally long parts of a key
    usual_ad_bytes = 0

    @property
    def cell_degree(self) -> int:
        """The least n for which it runs in cells of GF(2^n), or 0 if it does not. By default that of its `cipher`."""
        return int(getattr(getattr(self, "cipher", None), "cell_degree", 0))

    @property
    def has_tables(self) -> bool:
        """Whether it runs with masked tables. By default it does if its `cipher` does."""
        return bool(getattr(getattr(self, "cipher", None), "has_tables", False))

    def refusal(self, ad_length: int, message_length: int) -> str | None:
        """Why these lengths are not allowed, if they are not."""
        return None

    @property
    def reads_payloads(self) -> bool:
        """Whether records of equal lengths may differ in their `message_length`, or in being well-formed."""
        return type(self).message_length is not Mode.message_length

    def message_length(self, ciphertext: bytes, tag: bytes) -> int:
        """Raises ValueError, with the reason, for a ciphertext that no encryption can give."""
        return len(ciphertext)

    def accepts_key(self, key: bytes) -> bool:
        return True


class Aead(Mode, ABC):
    @abstractmethod
    def encrypt(self, keys: Keys, nonce: Bits, ad: Text, message: Text) -> tuple[SlicedText, Bits]:
        """The ciphertext and the tag."""

    @abstractmethod
    def decrypt(self, keys: Keys, nonce: Bits, ad: Text, ciphertext: Text, tag: Bits) -> tuple[SlicedText, Bits]:
        """The message and one row of verdicts. The caller must zero the messages of rejected records."""


class Framed(Aead, ABC):
    """That of a deployed protocol, whose frames dictate the nonce and the associated data. So neither holds a time."""

    def header_fault(self, nonce: bytes, ad: bytes, message_length: int) -> str | None:
        """Why no frame has these values, if none has. They may have any lengths."""
        return None

    def other_traffic(self, nonce: bytes, ad: bytes) -> str | None:
        """What a frame without a fault is, unless it is data from the device."""
        return None

    def as_header(self, nonce: bytes, ad: bytes) -> tuple[bytes, bytes]:
        """Arbitrary bytes of allowed lengths, changed just enough to have no fault."""
        return nonce, ad


class Mac(Mode, ABC):
    @abstractmethod
    def tag(self, keys: Keys, nonce: Bits, message: Text) -> Bits: ...


def add_keystream(text: Text, pieces: Pieces, keystream: Bits) -> SlicedText:
    """For all pieces of the text, each with its lane of the keystream."""
    return SlicedText(text.lengths, [(pieces, pieces.read(text) ^ pieces.trim(keystream))] if len(pieces) else [])
