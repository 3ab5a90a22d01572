"""The one table of schemes. Sizes and limits are in bytes; the limits keep every counter from wrapping."""

from dataclasses import replace

from mpc_programs.forkskinny import FORKSKINNY_64_192, FORKSKINNY_128_256, FORKSKINNY_128_384
from mpc_programs.modes import Aead, artifact
from mpc_programs.modes.ctr_htmac import CtrHtmac
from mpc_programs.modes.ctr_pmac import CtrPmac
from mpc_programs.modes.espeon import Espeon
from mpc_programs.modes.jolteon import Jolteon
from mpc_programs.modes.umbreon import Umbreon
from mpc_programs.scheme import LONGEST, Scheme
from mpc_programs.skinny import SKINNY_128_256

# name, mode, key, nonces, tag, bits of security, longest message, longest associated data, misuse-resistant
_DEFAULTS = [
    Scheme("umbreon-forkskinny-64-192", Umbreon(FORKSKINNY_64_192), 16, (6,), 8, 64, 262136, 262120, True),
    Scheme("umbreon-forkskinny-128-256", Umbreon(FORKSKINNY_128_256), 16, (14,), 16, 128, 524272, 524240, True),
    Scheme("jolteon-forkskinny-64-192", Jolteon(FORKSKINNY_64_192), 16, (6,), 8, 64, 131064, 131048),
    Scheme("jolteon-forkskinny-128-256", Jolteon(FORKSKINNY_128_256), 16, (14,), 16, 128, 262128, 262096),
    Scheme("espeon-forkskinny-128-256", Espeon(FORKSKINNY_128_256), 16, (13,), 16, 60, LONGEST, 1048512, True),
    Scheme("espeon-forkskinny-128-384", Espeon(FORKSKINNY_128_384), 16, (16,), 16, 124, LONGEST, 1048512, True),
    Scheme("ctr-pmac-skinny-128-256", CtrPmac(SKINNY_128_256), 16, (16,), 16, 64),
    Scheme("ctr-htmac-skinny-128-256", CtrHtmac(SKINNY_128_256), 16, (16,), 16, 64),
]


def _artifact(name: str, mode: Aead, max_message: int = LONGEST, max_ad: int = LONGEST) -> Scheme:
    default = next(scheme for scheme in _DEFAULTS if scheme.name == name)
    limits = replace(default, max_message=max_message, max_ad=max_ad)
    return replace(limits, name=f"{name}-artifact", mode=mode, security_bits=0, misuse_resistant=False)


_ARTIFACTS = [
    _artifact("jolteon-forkskinny-64-192", artifact.JolteonArtifact(FORKSKINNY_64_192), 262136, 0),
    _artifact("jolteon-forkskinny-128-256", artifact.JolteonArtifact(FORKSKINNY_128_256), 524272, 0),
    _artifact("espeon-forkskinny-128-256", artifact.EspeonArtifact(FORKSKINNY_128_256), max_ad=0),
    _artifact("espeon-forkskinny-128-384", artifact.EspeonArtifact(FORKSKINNY_128_384), max_ad=0),
    _artifact("ctr-pmac-skinny-128-256", artifact.CtrPmacArtifact(SKINNY_128_256)),
    _artifact("ctr-htmac-skinny-128-256", artifact.CtrHtmacArtifact(SKINNY_128_256)),
]

SCHEMES = {scheme.name: scheme for scheme in [*_DEFAULTS, *_ARTIFACTS]}
