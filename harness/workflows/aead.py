"""One message at a time, under a whole key."""

from harness.formats.keys import scheme_named
from harness.support.errors import InvalidTag, UserError, refusing
from harness.workflows.keys import Keys, as_bytes
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme

_NAME = "key"


class Aead:
    """A scheme in the clear, with the interface of pyca/cryptography's AEADs: the tag ends the ciphertext.

    It is for tests and experiments, and is not constant-time. `scheme` has the sizes of key, nonce and tag.
    """

    def __init__(self, scheme: str | Scheme, key: bytes, *, allow_insecure: bool = False) -> None:
        self.scheme, self._keys = scheme_named(scheme), Keys()
        if self.scheme.kind != "aead":
            raise UserError(f"{self.scheme.name} is a MAC, not an AEAD; use `tag` for it")
        self._keys.add(_NAME, self.scheme, as_bytes(key, "a key"), allow_insecure=allow_insecure)

    def __repr__(self) -> str:
        return f"<Aead {self.scheme.name}>"

    @staticmethod
    def generate_key(scheme: str | Scheme) -> bytes:
        """A fresh key of the right size."""
        return Keys.generate(scheme, [_NAME], allow_insecure=True).key_of(_NAME)

    def _record(self, nonce: bytes, data: bytes, ad: bytes | None) -> Record:
        ad = b"" if ad is None else as_bytes(ad, "the associated data")
        return Record(_NAME, self.scheme.name, as_bytes(nonce, "a nonce"), ad, as_bytes(data, "the data"))

    def encrypt(self, nonce: bytes, data: bytes, associated_data: bytes | None = None) -> bytes:
        """The ciphertext and the tag. Never use a nonce twice under one key."""
        with refusing():
            (record,) = clear.protect([self._record(nonce, data, associated_data)], self._keys.file.keys)
        return record.payload + record.tag

    def decrypt(self, nonce: bytes, data: bytes, associated_data: bytes | None = None) -> bytes:
        """The message. Raises InvalidTag unless `encrypt` gave `data` for this key, nonce and associated data.

        A scheme without a tag cannot tell, and returns noise.
        """
        record, size = self._record(nonce, data, associated_data), self.scheme.tag_bytes
        end = max(0, len(record.payload) - size)
        record = record._replace(payload=record.payload[:end], tag=record.payload[end:])
        try:
            (message,) = clear.check([record], self._keys.file.keys)
        except ValueError as error:
            kind = InvalidTag if len(record.nonce) in self.scheme.nonce_sizes else UserError
            raise kind(str(error)) from None
        if message is None:
            raise InvalidTag("the tag is wrong: the data was altered, or is for another key, nonce or associated data")
        return message
