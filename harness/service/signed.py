"""The signed messages that parties take beside records: orders that change keys, and owners' receipts."""

import hashlib
import hmac
import json
import time
from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias

import msgspec
from cryptography import x509
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from harness.formats.jsonl import Fields
from harness.formats.keys import Holder, KeyFile, Role
from harness.formats.shares import split
from harness.service.entries import digest_of

FORMAT = "transcipher-signed"
MOST_BYTES = 1 << 20

_SUITE = hpke.Suite(hpke.KEM.P256, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_Number: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=(1 << 63) - 1)]


def key_id(name: str, key: bytes, secret: str = "") -> str:
    """A public name for a key. Used nonces are kept under it, so enrolling a key again does not free them."""
    return hmac.digest(secret.encode(), json.dumps(["key id", name, key.hex()]).encode(), "sha256")[:16].hex()


class Enrolled(msgspec.Struct, frozen=True):
    device: str
    scheme: str
    role: Role
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]

    @property
    def key_name(self) -> str:
        """What circuits call the key. One run may need several keys of a device, but only one of an owner."""
        return self.device if self.role == "owner" else f"{self.device} {self.id}"


class Order(msgspec.Struct, tag="order"):
    serial: _Number  # nanoseconds since 1970; for each name, it must rise from order to order
    enrol: list[Enrolled] = []
    shares: list[bytes] = []  # for each party, encrypted to its certificate's key
    revoke: list[str] = []
    replace: bool = False  # whether a name may have another key already

    @property
    def names(self) -> list[str]:
        return [*(key.device for key in self.enrol), *self.revoke]

    def _binding(self, ledger: str, party: int) -> bytes:
        """Nobody can pass another's encrypted shares off as those of a key of their own."""
        return digest_of(FORMAT.encode(), msgspec.json.encode([ledger, party, self.serial, self.enrol]))

    @staticmethod
    def enrolling(
        keys: KeyFile, names: Sequence[str], ledger: str, certificates: Sequence[bytes], replace: bool = False
    ) -> "Order":
        enrol = [Enrolled(id=key_id(name, keys.keys[name]), **vars(keys.holders[name])) for name in names]
        holders = [Holder(key.key_name, key.scheme, key.role) for key in enrol]
        shares = split(holders, {key.key_name: keys.keys[key.device] for key in enrol}, len(certificates))
        order = Order(time.time_ns(), enrol, replace=replace)
        for party, (own, certificate) in enumerate(zip(shares, certificates, strict=True)):
            public = x509.load_pem_x509_certificate(certificate).public_key()
            if not isinstance(public, ec.EllipticCurvePublicKey):
                raise ValueError("it is not for an elliptic curve")
            plaintext = msgspec.msgpack.encode([own[key.key_name] for key in enrol])
            order.shares.append(_SUITE.encrypt(plaintext, public, order._binding(ledger, party)))
        return order

    def shares_of(self, ledger: str, party: int, private_key: bytes) -> list[bytes] | None:
        """One for each key. None if they are not for this party."""
        key = serialization.load_pem_private_key(private_key, None)
        if party >= len(self.shares) or not isinstance(key, ec.EllipticCurvePrivateKey):
            return None
        try:
            plaintext = _SUITE.decrypt(self.shares[party], key, self._binding(ledger, party))
            shares = msgspec.msgpack.decode(plaintext, type=list[bytes])
        except (InvalidTag, ValueError, msgspec.DecodeError):
            return None
        return shares if len(shares) == len(self.enrol) else None


class Receipt(msgspec.Struct, tag="receipt"):
    results: list[tuple[_Number, bytes]]  # the batch's number, and the `mark_of` the result


class Signed(msgspec.Struct):
    format: Literal["transcipher-signed"]
    version: Literal[1]
    ledger: str
    content: Order | Receipt
    signer: str
    signature: bytes

    def _covered(self) -> bytes:
        return msgspec.json.encode([self.format, self.version, self.ledger, self.content])

    def dumps(self) -> bytes:
        return msgspec.json.encode(self)

    @staticmethod
    def by(signing_key: bytes, ledger: str, content: Order | Receipt) -> "Signed":
        signed = Signed("transcipher-signed", 1, ledger, content, public_key_of(signing_key), b"")
        signed.signature = Ed25519PrivateKey.from_private_bytes(signing_key).sign(signed._covered())
        return signed

    @staticmethod
    def parse(message: bytes | Fields) -> "Signed":
        """Raises ValueError unless the signature is that of `signer`, whoever that is."""
        try:
            signed = msgspec.json.decode(message if isinstance(message, bytes) else json.dumps(message), type=Signed)
            Ed25519PublicKey.from_public_bytes(bytes.fromhex(signed.signer)).verify(signed.signature, signed._covered())
        except (msgspec.DecodeError, RecursionError) as error:
            raise ValueError(str(error)) from None
        except InvalidSignature:
            raise ValueError("its signature is wrong") from None
        return signed


class Answer(msgspec.Struct):
    """What a party says became of an order. Only the broker vouches for it."""

    order: str
    party: int
    refusal: str


def order_id(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:32]


def public_key_of(signing_key: bytes) -> str:
    return Ed25519PrivateKey.from_private_bytes(signing_key).public_key().public_bytes_raw().hex()
