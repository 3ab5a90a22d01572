"""Sets the pieces of a long table aside, so that all of it is judged before any of it is used."""

import os
import pickle
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from harness.support.errors import UserError

T = TypeVar("T")

_IN_MEMORY = 16 << 20  # bytes


class Spool(Generic[T]):
    """Takes all pieces at once, and gives them back once. The file has no name, and its key is never stored."""

    def __init__(self, pieces: Iterable[T]) -> None:
        self._cipher, self._sizes = AESGCM(os.urandom(16)), list[int]()
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._close = weakref.finalize(self, self._file.close)
        for number, piece in enumerate(pieces):
            sealed = self._cipher.encrypt(number.to_bytes(12), pickle.dumps(piece, pickle.HIGHEST_PROTOCOL), None)
            try:
                self._sizes.append(self._file.write(sealed))
                self._file.flush()
            except OSError as error:
                with suppress(OSError):
                    self._close()
                raise UserError(f"cannot write a temporary file: {error.strerror}; set TMPDIR") from None

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for number, size in enumerate(self._sizes):
            yield pickle.loads(self._cipher.decrypt(number.to_bytes(12), self._file.read(size), None))
        self._close()
