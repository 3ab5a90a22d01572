"""The table of protocols. Each but `embedded` is the MP-SPDZ machine NAME-party.x."""

from collections.abc import Iterable
from dataclasses import dataclass

from harness.support.errors import UserError
from harness.support.names import look_up
from mpc_programs.circuit import Target
from mpc_programs.circuit.ir.graph import Optimization, Representation
from mpc_programs.mpspdz.interface import MachineFlag
from mpc_programs.mpspdz.layout import Domain
from mpc_programs.scheme import Scheme

EMBEDDED, MP_SPDZ = "embedded", "MP-SPDZ"  # the engines

_KIB, _MIB = 1 << 10, 1 << 20
FIELD_CHUNK = 16 * _KIB  # an authenticated field element takes 32 bytes, whatever it holds
MOST_TABLES = 1_080_000  # in a run. One takes 768 bytes in MP-SPDZ.


@dataclass(frozen=True)
class Protocol:
    name: str
    parties: range
    malicious: bool
    honest_majority: bool
    domain: Domain
    chunk_bytes: int  # records go through in runs of about this size, which bounds a party's memory
    flags: tuple[str, ...] = ()
    representations: tuple[Representation, ...] = ("bits",)
    engine: str = MP_SPDZ
    local_shares: bool = False  # see `Target`

    @property
    def preprocesses(self) -> bool:
        """Whether an AND takes a triple. With under a third of the parties corrupt, two honest ones know each message,
        so that comparing them is check enough."""
        if not self.honest_majority:
            return self.domain != "garbled"
        return self.malicious and 3 * self._corrupt(self.parties[0]) >= self.parties[0]

    @property
    def pads_lanes(self) -> bool:
        """Whether spare lanes are so cheap that one program should serve batches of similar size."""
        return self.chunk_bytes >= _MIB

    @property
    def party_range(self) -> str:
        return " to ".join(map(str, sorted({self.parties[0], self.parties[-1]})))

    def _corrupt(self, parties: int) -> int:
        return (parties - 1) // 2 if self.honest_majority else parties - 1

    def threat_model(self, parties: int) -> str:
        return f"{self._corrupt(parties)} of {parties} parties {'malicious' if self.malicious else 'semi-honest'}"

    def check_parties(self, parties: int) -> None:
        if parties not in self.parties:
            others = ", ".join(other.name for other in PROTOCOLS.values() if parties in other.parties)
            raise UserError(
                f"{self.name} takes {self.party_range} parties, not {parties}; "
                f"share the keys again{f' or use one of {others}' if others else ''}"
            )

    def check_scheme(self, scheme: Scheme, representation: Representation = "bits") -> None:
        """Raises UserError unless this protocol can run the scheme in this representation."""
        self.target(representation)
        try:
            scheme.check_representation(representation)
        except ValueError as error:
            raise UserError(str(error)) from None
        if scheme.mode.prime and self.domain != "field":
            others = ", ".join(other.name for other in PROTOCOLS.values() if other.domain == "field")
            raise UserError(
                f"{scheme.name} computes modulo a prime, which the protocol {self.name} cannot; use one of {others}"
            )

    def check_any_scheme(self, schemes: Iterable[Scheme], representation: Representation = "bits") -> None:
        """Raises the first scheme's UserError if there are schemes and none of them can run."""
        refusals = []
        for scheme in schemes:
            try:
                return self.check_scheme(scheme, representation)
            except UserError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]
        return None

    def chunk_for(
        self, schemes: Iterable[Scheme], representation: Representation = "bits", optimize: Optimization = "gates"
    ) -> int:
        """`chunk_bytes`, or less where these schemes are computed in a field, or all masks are held at once."""
        in_field = representation != "bits" or (self.domain == "field" and any(s.mode.prime for s in schemes))
        size = self.chunk_bytes // (16 if optimize == "rounds" and self.target().cheap_openings else 1)
        return min(size, FIELD_CHUNK) if in_field else size

    def target(self, representation: Representation = "bits", optimize: Optimization = "gates") -> Target:
        if representation not in self.representations:
            others = " or ".join(other.name for other in PROTOCOLS.values() if representation in other.representations)
            raise UserError(f"--representation {representation} runs under {others} only, not {self.name}")
        # Malicious protocols check all earlier work before an opening, and a garbled circuit must stop for one.
        cheap_openings = not self.malicious and self.domain != "garbled"
        return Target(
            representation,
            optimize,
            self.malicious,
            cheap_openings,
            local_shares=self.local_shares,
            carryless=self.engine == EMBEDDED,
        )


_DIRECT = (MachineFlag.DIRECT,)  # one round for an AND layer, not two
# The smallest bucket for checking triples. MP-SPDZ takes it only for runs of a million ANDs or more, where it is as
# secure as the default. That saves two fifths of the preprocessing, and takes 1.3 GB.
_SMALL_BUCKETS = (MachineFlag.BUCKET_SIZE, "3")
_TWO, _THREE, _FOUR, _TWO_TO_FIVE = range(2, 3), range(3, 4), range(4, 5), range(2, 6)

# name, parties, malicious, honest majority, domain, chunk, flags, representations
PROTOCOLS = {
    protocol.name: protocol
    for protocol in [
        Protocol("embedded", _THREE, False, True, "binary", 4 * _MIB, engine=EMBEDDED, local_shares=True),
        Protocol("replicated-ring", _THREE, False, True, "ring", 4 * _MIB),
        Protocol("replicated-bin", _THREE, False, True, "binary", 2 * _MIB),
        Protocol("shamir", range(3, 6), False, True, "field", 160 * _KIB),
        Protocol("rep4-ring", _FOUR, True, True, "ring", 4 * _MIB),
        Protocol("malicious-rep-ring", _THREE, True, True, "ring", 2 * _MIB),
        Protocol("malicious-rep-bin", _THREE, True, True, "binary", 1 * _MIB),
        Protocol("semi", _TWO_TO_FIVE, False, False, "field", 1 * _MIB, _DIRECT),
        Protocol("semi2k", _TWO_TO_FIVE, False, False, "ring", 1 * _MIB, _DIRECT),
        Protocol("semi-bin", _TWO_TO_FIVE, False, False, "binary", 1 * _MIB, _DIRECT),
        Protocol("yao", _TWO, False, False, "garbled", 80 * _KIB),
        Protocol(
            "mascot",
            _TWO_TO_FIVE,
            True,
            False,
            "field",
            80 * _KIB,
            _DIRECT + _SMALL_BUCKETS,
            ("bits", "cells", "tables"),
        ),
        Protocol("spdz2k", _TWO_TO_FIVE, True, False, "ring", 80 * _KIB, _DIRECT + _SMALL_BUCKETS),
        Protocol("tinier", _TWO_TO_FIVE, True, False, "binary", 40 * _KIB, _DIRECT + _SMALL_BUCKETS),
    ]
}
MP_SPDZ_PROTOCOLS = {name: protocol for name, protocol in PROTOCOLS.items() if protocol.engine == MP_SPDZ}


def protocol_named(name: str) -> Protocol:
    return look_up("protocol", name, PROTOCOLS)
