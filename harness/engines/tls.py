"""Mutually authenticated TLS between parties. Certificates are self-signed, and each party pins its peers' own."""

import ssl
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness.secret_files import nameless_file, path_of


@dataclass(frozen=True)
class Identity:
    """In PEM."""

    certificate: bytes
    private_key: bytes = field(repr=False)


def party_name(party: int) -> str:
    """The common name that MP-SPDZ expects of a party."""
    return f"P{party}"


def new_identity(common_name: str, days: int, hosts: Sequence[x509.GeneralName] = ()) -> Identity:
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
    context.load_verify_locations(cadata=b"".join(trusted).decode())
    with nameless_file(identity.private_key + identity.certificate) as file:
        context.load_cert_chain(path_of(file))
    if server:
        context.num_tickets = 0  # a client that never reads would reset the connection when it closes
    return context
