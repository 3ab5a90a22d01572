"""Authenticated encryption modes, one per file, and the shapes that all schemes share.

Every method handles a whole batch. Arguments of type `Bits` have one lane per record. Any argument may be secret.
"""

from abc import ABC, abstractmethod

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, SlicedText, Text


class Mode:
    """What a mode can say about public data, beyond the sizes and limits in its table row."""

    serial = False  # whether checking a record takes more rounds with every block
    prime: int | None = None  # the modulus, for a mode that computes in a prime field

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


class Mac(Mode, ABC):
    @abstractmethod
    def tag(self, keys: Keys, nonce: Bits, message: Text) -> Bits: ...
