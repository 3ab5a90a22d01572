"""The table of protocols. Each but `embedded` is the MP-SPDZ machine NAME-party.x."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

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


@dataclass(frozen=True)
class Sacrifice:
    """How a malicious protocol checks AND triples in buckets. The bytes are measured peaks."""

    lanes: int  # ANDs that one triple serves
    passes: int  # a triple that has been through buckets of B is all that is left of B ** passes
    usual_batch: int  # from here on, a larger batch is no faster
    triple_bytes: int  # for each unchecked triple of a batch
    transfer_bytes: int  # for each oblivious transfer that is under way
    growth_if_kept: int  # of the peak, if the allocator returns no memory
    options: tuple[str, ...] = ()  # of the machine


@dataclass(frozen=True)
class Protocol:
    name: str
    domain: Domain
    chunk_bytes: int  # records go through in runs of about this size at most
    parties: range
    malicious: bool
    honest_majority: bool
    flags: tuple[str, ...] = ()
    representations: tuple[Representation, ...] = ("bits",)
    engine: str = MP_SPDZ
    local_shares: bool = False  # see `Target`
    word_bytes: int = 0  # what 64 secret bits take in MP-SPDZ
    sacrifice: Sacrifice | None = None

    @property
    def preprocesses(self) -> bool:
        return bool(self.sacrifice) or not (self.honest_majority or self.domain == "garbled")

    @property
    def pads_lanes(self) -> bool:
        """Whether spare lanes are so cheap that one program should serve batches of similar size."""
        return self.chunk_bytes >= _MIB

    @property
    def party_range(self) -> str:
        return " to ".join(map(str, sorted({self.parties[0], self.parties[-1]})))

    def threat_model(self, parties: int) -> str:
        corrupt = (parties - 1) // 2 if self.honest_majority else parties - 1
        return f"{corrupt} of {parties} parties {'malicious' if self.malicious else 'semi-honest'}"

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
_TWO, _THREE, _FOUR, _TWO_TO_FIVE = range(2, 3), range(3, 4), range(4, 5), range(2, 6)
_IN_WORDS = Sacrifice(64, 1, 1 << 16, 220, 0, 1)
_IN_BITS = Sacrifice(1, 2, 1 << 14, 106, 260, 2, (MachineFlag.COMPACT_TRANSFERS,))

# What families of protocols have in common.
_replicated = partial(Protocol, parties=_THREE, malicious=False, honest_majority=True, word_bytes=16)
_checked_replicated = partial(_replicated, malicious=True, sacrifice=_IN_WORDS)
_semi = partial(Protocol, parties=_TWO_TO_FIVE, malicious=False, honest_majority=False, flags=_DIRECT, word_bytes=8)
_authenticated = partial(_semi, malicious=True, word_bytes=1064, sacrifice=_IN_BITS)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in [
        _replicated("embedded", "binary", 4 * _MIB, engine=EMBEDDED, local_shares=True),
        _replicated("replicated-ring", "ring", 4 * _MIB),
        _replicated("replicated-bin", "binary", 2 * _MIB),
        _replicated("shamir", "field", 160 * _KIB, parties=range(3, 6), word_bytes=104),
        _replicated("rep4-ring", "ring", 4 * _MIB, parties=_FOUR, malicious=True, word_bytes=26),
        _checked_replicated("malicious-rep-ring", "ring", 2 * _MIB),
        _checked_replicated("malicious-rep-bin", "binary", 1 * _MIB),
        _semi("semi", "field", 1 * _MIB),
        _semi("semi2k", "ring", 1 * _MIB),
        _semi("semi-bin", "binary", 1 * _MIB),
        _semi("yao", "garbled", 80 * _KIB, parties=_TWO, flags=(), word_bytes=1064),
        _authenticated("mascot", "field", 80 * _KIB, representations=("bits", "cells", "tables")),
        _authenticated("spdz2k", "ring", 80 * _KIB),
        _authenticated("tinier", "binary", 40 * _KIB),
    ]
}
MP_SPDZ_PROTOCOLS = {name: protocol for name, protocol in PROTOCOLS.items() if protocol.engine == MP_SPDZ}


def protocol_named(name: str) -> Protocol:
    return look_up("protocol", name, PROTOCOLS)
