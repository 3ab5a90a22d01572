"""The private directory in which one party's machine runs, and its way to the other parties."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.engines.seat import Seat
from harness.engines.tls import party_name
from harness.support.scratch import scratch_directory
from harness.support.secret_files import secret_file
from mpc_programs.mpspdz.interface import PRIVATE_INPUT, TLS_FILE

HOSTS = "hosts"


@dataclass(frozen=True)
class Workspace:
    directory: Path
    descriptors: list[int]  # the machine must inherit these
    port: int  # on loopback, for the machine to listen on


def _subject_hash(common_name: str) -> str:
    """The name under which OpenSSL looks for a certificate: a hash of its subject in canonical DER."""
    name = common_name.lower().encode()
    attribute = b"\x06\x03\x55\x04\x03\x0c" + bytes([len(name)]) + name
    subject = bytes([0x31, len(attribute) + 2, 0x30, len(attribute)]) + attribute
    return hashlib.sha1(subject, usedforsecurity=False).digest()[3::-1].hex()


@contextmanager
def workspace(seat: Seat, party: int, files: Mapping[str, bytes], private_input: bytes) -> Iterator[Workspace]:
    """The private input and the TLS key are links to secret files, which on Linux never reach a disk."""
    public = dict(files)
    secret = {PRIVATE_INPUT.format(party=party): private_input}
    if seat.identity:
        secret[TLS_FILE.format(name=f"{party_name(party)}.key")] = seat.identity.private_key
        public[TLS_FILE.format(name=f"{party_name(party)}.pem")] = seat.identity.certificate
        for peer, certificate in enumerate(seat.certificates):
            public[TLS_FILE.format(name=f"{_subject_hash(party_name(peer))}.0")] = certificate
    with ExitStack() as stack:
        addresses = [*seat.addresses[:party], seat.port.getsockname(), *seat.addresses[party + 1 :]]
        if seat.identity and not seat.one_machine:
            from harness.engines.mpspdz.tunnel import tunnel  # asyncio is slow to import

            addresses = stack.enter_context(tunnel(seat, party))
        public[HOSTS] = "".join(f"{host}:{port}\n" for host, port in addresses).encode()
        directory = stack.enter_context(scratch_directory())
        for name in (*public, *secret):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
        for name, data in public.items():
            (directory / name).write_bytes(data)
        descriptors = []
        for name, data in secret.items():
            file, path = stack.enter_context(secret_file(data))
            (directory / name).symlink_to(path)
            descriptors.append(file.fileno())
        yield Workspace(directory, descriptors, addresses[party][1])
