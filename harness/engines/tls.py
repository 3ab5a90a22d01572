"""Mutually authenticated TLS between parties. Certificates are self-signed, and each party pins its peers' own."""

import ssl
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from harness.support.errors import UserError
from harness.support.secret_files import secret_file

if TYPE_CHECKING:
    from cryptography.x509 import GeneralName


@dataclass(frozen=True)
class Identity:
    """In PEM."""

    certificate: bytes
    private_key: bytes = field(repr=False)


def party_name(party: int) -> str:
    """The common name that MP-SPDZ expects of a party."""
    return f"P{party}"


def new_identity(common_name: str, days: int, hosts: Sequence["GeneralName"] = ()) -> Identity:
    from cryptography import x509  # slow to import, and parties on links need none
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    start = datetime.now(UTC) - timedelta(days=1)  # for peers whose clocks are behind
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), start, start + timedelta(days=days + 1)
    )
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
    pem = serialization.Encoding.PEM
    return Identity(
        builder.sign(key, hashes.SHA256()).public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )


def pinned_context(identity: Identity, trusted: Iterable[bytes], *, server: bool) -> ssl.SSLContext:
    """A context that presents an identity and accepts only holders of the trusted certificates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    try:
        context.load_verify_locations(cadata=b"".join(trusted).decode())
        with secret_file(identity.private_key + identity.certificate) as (_, path):
            context.load_cert_chain(path)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot load the TLS key and certificates: {error}") from None
    if server:
        context.num_tickets = 0  # a client that never reads would reset the connection when it closes
    return context


def handshake_failure(error: OSError) -> str:
    """To append to the message of a wait that ran out: why TLS failed, or nothing for another kind of error."""
    return f" (TLS failed: {getattr(error, 'reason', None) or error})" if isinstance(error, ssl.SSLError) else ""
