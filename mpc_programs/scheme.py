"""A row of the table of schemes, and the checks of public data that follow from it."""

import re
from dataclasses import dataclass
from os import PathLike
from typing import Literal, Self, Unpack

from mpc_programs import bristol
from mpc_programs.circuit.ir.graph import Representation
from mpc_programs.modes import Aead, Framed, Mac

LONGEST = 2**32 - 1  # the project's cap, where a scheme has no lower limit
_KEY_BYTES = range(8, 65)  # the key check is weaker for each further 6 bytes
COUNTER_BYTES = 6  # of the nonces that the host chooses


@dataclass(frozen=True)
class Scheme:
    """A mode on a cipher, under a name, with its sizes and limits in bytes. docs/how-to/plugins.md shows one."""

    name: str
    mode: Aead | Mac
    key_bytes: int
    nonce_sizes: tuple[int, ...]  # the last is the size of the nonces that the host chooses
    tag_bytes: int
    security_bits: int  # intended strength with fresh nonces; 0 where none is claimed
    max_message: int = LONGEST
    max_ad: int = LONGEST
    misuse_resistant: bool = False

    @classmethod
    def from_bristol(
        cls,
        path: str | PathLike[str],
        name: str,
        *,
        mode: str | None = None,
        security_bits: int = 0,
        **options: Unpack[bristol.Options],
    ) -> Self:
        """A mode on the cipher in a Bristol Fashion file: by default `eax`, or `ctr-pmac` if it has a tweak.

        The options are those of `BristolCipher`. Raises UserError for a file that is malformed or does not fit.
        """
        return cls(name, security_bits=security_bits, **bristol.row(bristol.BristolCipher(path, **options), mode))

    @property
    def kind(self) -> Literal["aead", "mac"]:
        return "aead" if isinstance(self.mode, Aead) else "mac"

    @property
    def nonce_bytes(self) -> int:
        return self.nonce_sizes[-1]

    @property
    def untagged(self) -> bool:
        """Whether every well-formed record is accepted, so that none is known to be authentic."""
        return not self.tag_bytes

    @property
    def short_tag(self) -> bool:
        """Whether enough guesses could pass the tag check, so that failures must be counted."""
        return 0 < self.tag_bytes < self.mode.least_full_tag

    @property
    def own_ad(self) -> bool:
        """Whether a protocol dictates the associated data, which is then never a time."""
        return isinstance(self.mode, Framed)

    @property
    def insecure(self) -> bool:
        return self.untagged or self.name.endswith("-artifact")

    @property
    def weakness(self) -> str:
        """Of an insecure scheme, as a clause."""
        if self.untagged:
            return f"{self.name} has no tag, so a changed or forged record cannot be told from a genuine one"
        return f"{self.name} is for compatibility only and is not safe to rely on"

    def as_header(self, nonce: bytes, ad: bytes) -> tuple[bytes, bytes]:
        """The nonce and the associated data of a made-up record, from any bytes of allowed lengths."""
        return self.mode.as_header(nonce, ad) if isinstance(self.mode, Framed) else (nonce, ad)

    @property
    def default_ad(self) -> bytes:
        """For a message that brings none."""
        size = self.mode.usual_ad_bytes if self.mode.free_nonce else 0
        return self.as_header(bytes(self.nonce_bytes), bytes(size))[1] if size else b""

    def host_nonce_bytes(self) -> int:
        """The size of the nonces that the host chooses. Raises ValueError if it cannot choose any."""
        if not self.mode.free_nonce or 0 < self.nonce_bytes < COUNTER_BYTES:
            raise ValueError(f"a nonce of {self.name} has no room for a counter, so each message needs its `nonce`")
        return self.nonce_bytes

    def check_definition(self) -> None:
        """Raises ValueError for a row that the rest of the product could not use."""
        if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,63}", self.name, re.ASCII) or self.name == "all":
            raise ValueError(f"a name has up to 64 letters, digits and .+-_ and is not `all`, unlike {self.name!r}")
        if not isinstance(self.mode, Aead | Mac):
            raise ValueError(f"the mode of {self.name} must be an object of a subclass of Aead or Mac")
        if not (isinstance(self.nonce_sizes, tuple) and self.nonce_sizes):
            raise ValueError(f"the nonce sizes of {self.name} must be a tuple, such as (12,)")
        sizes = self.key_bytes, self.tag_bytes, self.max_message, self.max_ad, self.security_bits, *self.nonce_sizes
        if not all(type(size) is int and size >= 0 for size in sizes) or not self.tag_bytes:
            raise ValueError(f"the sizes of {self.name} must be whole numbers, and it needs a tag")
        if self.key_bytes not in _KEY_BYTES:
            raise ValueError(f"a key has {_KEY_BYTES[0]} to {_KEY_BYTES[-1]} bytes, unlike that of {self.name}")
        if 0 < self.nonce_bytes < COUNTER_BYTES:
            raise ValueError(f"the last nonce size of {self.name} must be 0, or {COUNTER_BYTES} or more for a counter")

    def check_representation(self, representation: Representation) -> None:
        if not {"bits": True, "cells": self.mode.cell_degree, "tables": self.mode.has_tables}[representation]:
            raise ValueError(f"{self.name} has no form in {representation}; use the representation bits")

    def check_key(self, key: bytes) -> None:
        """Like the other checks, this raises ValueError with a reason that quotes no secret."""
        if len(key) != self.key_bytes:
            raise ValueError(f"{self.name} takes a key of {self.key_bytes} bytes, not {len(key)}")
        if not self.mode.accepts_key(key):
            raise ValueError(f"the key is out of range for {self.name}")

    def check_lengths(self, nonce: int, ad: int, message: int) -> None:
        if nonce not in self.nonce_sizes:
            raise ValueError(
                f"{self.name} takes a nonce of {' or '.join(map(str, self.nonce_sizes))} bytes, not {nonce}"
            )
        if message > self.max_message:
            raise ValueError(f"{self.name} takes messages of at most {self.max_message} bytes, not {message}")
        if ad > self.max_ad:
            limit = f"at most {self.max_ad} bytes of" if self.max_ad else "no"
            raise ValueError(f"{self.name} takes {limit} associated data, not {ad} bytes")
        if reason := self.mode.refusal(ad, message):
            raise ValueError(f"{self.name}: {reason}")

    def check_message(self, nonce: bytes, ad: bytes, length: int) -> None:
        self.check_lengths(len(nonce), len(ad), length)
        if isinstance(self.mode, Framed) and (fault := self.mode.header_fault(nonce, ad, length)):
            raise ValueError(f"{self.name}: {fault}")

    def check_record(self, nonce: bytes, ad: bytes, payload: bytes, tag: bytes) -> None:
        """`payload` is the ciphertext, or for a MAC the message."""
        if len(tag) != self.tag_bytes:
            wanted = f"a tag of {self.tag_bytes} bytes, not" if self.tag_bytes else "no tag, but this one's length is"
            raise ValueError(f"{self.name} has {wanted} {len(tag)}")
        self.check_message(nonce, ad, self.mode.message_length(payload, tag))
