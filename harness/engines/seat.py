"""A party's place in the network."""

import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from harness.engines.tls import Identity

Address: TypeAlias = tuple[str, int]


@dataclass(frozen=True)
class Seat:
    """One party's place in the network."""

    port: socket.socket  # from `reserve_port`
    addresses: Sequence[Address]  # where this party reaches each party; its own entry is not used
    identity: Identity | None  # None turns TLS off, which is allowed on loopback only
    certificates: Sequence[bytes] = ()
    one_machine: bool = False  # all parties are on loopback, so MP-SPDZ needs no tunnel
    links: Sequence[socket.socket] = ()  # of the embedded engine, in place of the network: outgoing and incoming


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def reserve_port(host: str, port: int = 0) -> socket.socket:
    """A bound socket. Where MP-SPDZ listens on the same port, it just keeps others off."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind((host, port))
    return reserved
