"""The one table of schemes. Sizes and limits are in bytes; the limits keep every counter from wrapping."""

from dataclasses import replace

from mpc_programs.aes import AES_128
from mpc_programs.aes.aes256 import AES_256
from mpc_programs.aes.fork import AES_FORK, AES_FORK_WIDE
from mpc_programs.ciphers import BlockCipher
from mpc_programs.deoxys import DEOXYS_BC_256, DEOXYS_BC_384
from mpc_programs.forkskinny import FORKSKINNY_64_192, FORKSKINNY_128_256, FORKSKINNY_128_384
from mpc_programs.macs.babysonic import BabySonic
from mpc_programs.macs.cmac import Cmac
from mpc_programs.macs.darksonic import DarkSonic
from mpc_programs.macs.mt_mac import MtMac
from mpc_programs.macs.pc_mac import PcMac
from mpc_programs.macs.pmac1 import Pmac1
from mpc_programs.macs.pmac2x import Pmac2x
from mpc_programs.macs.supersonic import SuperSonic
from mpc_programs.macs.zmac import Zmac
from mpc_programs.modes import Aead, artifact
from mpc_programs.modes.ascon_aead import AsconAead
from mpc_programs.modes.ccm import Ccm
from mpc_programs.modes.ctr_htmac import CtrHtmac
from mpc_programs.modes.ctr_mimc import CtrHtmacMimc, CtrPpmacMimc
from mpc_programs.modes.ctr_pmac import CtrPmac
from mpc_programs.modes.dlms import Dlms, DlmsCtr
from mpc_programs.modes.espeon import Espeon
from mpc_programs.modes.gcm import Gcm
from mpc_programs.modes.gcm_siv import GcmSiv
from mpc_programs.modes.jolteon import Jolteon
from mpc_programs.modes.lorawan import Lorawan, LorawanPayload
from mpc_programs.modes.sonicae import SonicAe
from mpc_programs.modes.umbreon import Umbreon
from mpc_programs.modes.zae import Zae
from mpc_programs.scheme import LONGEST, Scheme
from mpc_programs.skinny import SKINNY_64_192, SKINNY_128_256, SKINNY_128_384
from mpc_programs.table import Family, Table


class _NonceInAd(Scheme):
    """A deterministic scheme. A record's nonce goes in front of its associated data, and counts towards the limits."""

    def check_lengths(self, nonce: int, ad: int, message: int) -> None:
        super().check_lengths(nonce, ad, message)
        try:
            super().check_lengths(nonce, nonce + ad, message)
        except ValueError as error:
            raise ValueError(f"{error}, counting the nonce") from None


def _gcm(cipher: BlockCipher, key_bytes: int) -> Family:
    def make(name: str, nonce: int, tag: int) -> Scheme:
        return Scheme(name, Gcm(cipher, tag), key_bytes, (nonce,), tag, min(64, 8 * tag))

    return Family(f"aes-{8 * key_bytes}-gcm", range(1, 1025), (4, 8, 12, 13, 14, 15, 16), make, (12, 16))


def _ccm(cipher: BlockCipher, key_bytes: int) -> Family:
    def make(name: str, nonce: int, tag: int) -> Scheme:
        longest = min(LONGEST, 256 ** (15 - nonce) - 1)
        return Scheme(name, Ccm(cipher, tag), key_bytes, (nonce,), tag, min(64, 8 * tag), longest)

    return Family(f"aes-{8 * key_bytes}-ccm", range(7, 14), range(4, 17, 2), make)


_GCM_128, _GCM_256 = _gcm(AES_128, 16), _gcm(AES_256, 32)
_FAMILIES = [_GCM_128, _GCM_256, _ccm(AES_128, 16), _ccm(AES_256, 32)]

# name, mode, key, nonces, tag, bits of security, longest message, longest associated data, misuse-resistant
_DEFAULTS = [
    Scheme("umbreon-forkskinny-64-192", Umbreon(FORKSKINNY_64_192), 16, (6,), 8, 64, 262136, 262120, True),
    Scheme("umbreon-forkskinny-128-256", Umbreon(FORKSKINNY_128_256), 16, (14,), 16, 128, 524272, 524240, True),
    Scheme("umbreon-aes-128", Umbreon(AES_FORK), 32, (14,), 16, 64, 524272, 524240, True),
    Scheme("jolteon-forkskinny-64-192", Jolteon(FORKSKINNY_64_192), 16, (6,), 8, 64, 131064, 131048),
    Scheme("jolteon-forkskinny-128-256", Jolteon(FORKSKINNY_128_256), 16, (14,), 16, 128, 262128, 262096),
    Scheme("jolteon-aes-128", Jolteon(AES_FORK), 32, (14,), 16, 64, 262128, 262096),
    Scheme("espeon-forkskinny-128-256", Espeon(FORKSKINNY_128_256), 16, (13,), 16, 60, LONGEST, 1048512, True),
    Scheme("espeon-forkskinny-128-384", Espeon(FORKSKINNY_128_384), 16, (16,), 16, 124, LONGEST, 1048512, True),
    Scheme("espeon-aes-128", Espeon(AES_FORK_WIDE), 32, (16,), 16, 64, LONGEST, 1048512, True),
    Scheme("ctr-pmac-skinny-128-256", CtrPmac(SKINNY_128_256), 16, (16,), 16, 64),
    Scheme("ctr-htmac-skinny-128-256", CtrHtmac(SKINNY_128_256), 16, (16,), 16, 64),
    Scheme("ctr-ppmac-mimc-128", CtrPpmacMimc(), 16, (15,), 16, 0),
    Scheme("ctr-htmac-mimc-128", CtrHtmacMimc(), 16, (15,), 16, 0),
    _GCM_128.member(12, 16),
    Scheme("aes-128-gcm-siv", GcmSiv(), 16, (12,), 16, 64, LONGEST, LONGEST, True),
    Scheme("ascon-aead128", AsconAead(), 16, (16,), 16, 128),
    _NonceInAd("zae-skinny-64-192", Zae(SKINNY_64_192), 16, (0, 12), 16, 60, 2**29 - 1, 2**29 - 1, True),
    _NonceInAd("zae-skinny-128-256", Zae(SKINNY_128_256), 16, (0, 12), 32, 124, LONGEST, LONGEST, True),
    _NonceInAd("zae-skinny-128-384", Zae(SKINNY_128_384), 16, (0, 12), 32, 128, LONGEST, LONGEST, True),
    _NonceInAd("zae-deoxys-bc-256", Zae(DEOXYS_BC_256), 16, (0, 12), 32, 124, LONGEST, LONGEST, True),
    _NonceInAd("zae-deoxys-bc-384", Zae(DEOXYS_BC_384), 16, (0, 12), 32, 128, LONGEST, LONGEST, True),
    _NonceInAd("sonicae-forkskinny-64-192", SonicAe(FORKSKINNY_64_192), 16, (0, 12), 16, 63, 491486, 491486, True),
    _NonceInAd("sonicae-forkskinny-128-256", SonicAe(FORKSKINNY_128_256), 16, (0, 12), 32, 127, 753614, 753614, True),
]

# What devices bring with them. Like the families, these have no C.
_DEPLOYED = [
    _GCM_256.member(12, 16),
    Scheme("dlms-aes-128", Dlms(AES_128, b"\x30\x31"), 32, (12,), 12, 64, LONGEST, 1),
    Scheme("dlms-aes-256", Dlms(AES_256, b"\x32"), 64, (12,), 12, 64, LONGEST, 1),
    Scheme("dlms-aes-128-ctr", DlmsCtr(), 16, (12,), 0, 0, LONGEST, 0),
    Scheme("lorawan-1.0", Lorawan(), 32, (9,), 4, 32, 246, 24),
    Scheme("lorawan-payload", LorawanPayload(), 16, (9,), 0, 0, 255, 0),
]

_MACS = [
    Scheme("zmac-skinny-64-192", Zmac(SKINNY_64_192), 16, (0,), 16, 60, LONGEST, 0),
    Scheme("zmac-skinny-128-256", Zmac(SKINNY_128_256), 16, (0,), 32, 124, LONGEST, 0),
    Scheme("zmac-skinny-128-384", Zmac(SKINNY_128_384), 16, (0,), 32, 128, LONGEST, 0),
    Scheme("zmac-deoxys-bc-256", Zmac(DEOXYS_BC_256), 16, (0,), 32, 124, LONGEST, 0),
    Scheme("zmac-deoxys-bc-384", Zmac(DEOXYS_BC_384), 16, (0,), 32, 128, LONGEST, 0),
    Scheme("babysonic-forkskinny-128-256", BabySonic(FORKSKINNY_128_256), 16, (0,), 24, 96, LONGEST, 0),
    Scheme("darksonic-forkskinny-64-192", DarkSonic(FORKSKINNY_64_192), 16, (8,), 16, 62, LONGEST, 0),
    Scheme("darksonic-forkskinny-128-256", DarkSonic(FORKSKINNY_128_256), 16, (16,), 32, 126, LONGEST, 0),
    Scheme("supersonic-forkskinny-64-192", SuperSonic(FORKSKINNY_64_192), 16, (0,), 16, 63, 491490, 0),
    Scheme("supersonic-forkskinny-128-256", SuperSonic(FORKSKINNY_128_256), 16, (0,), 32, 127, 753618, 0),
    Scheme("mt-mac-aes-128", MtMac(), 16, (0,), 16, 56, LONGEST, 0),
    Scheme("pc-mac-aes-128-d1", PcMac(1), 32, (0,), 16, 56, LONGEST, 0),
    Scheme("pc-mac-aes-128-d5", PcMac(5), 32, (0,), 16, 56, LONGEST, 0),
    Scheme("pc-mac-aes-128-d17", PcMac(17), 32, (0,), 16, 56, LONGEST, 0),
    Scheme("pmac1-skinny-128-256", Pmac1(SKINNY_128_256), 16, (0,), 16, 64, 1048560, 0),
    Scheme("pmac1-deoxys-bc-256", Pmac1(DEOXYS_BC_256), 16, (0,), 16, 64, 1048560, 0),
    Scheme("pmac2x-skinny-64-192", Pmac2x(SKINNY_64_192), 16, (0,), 16, 60, LONGEST, 0),
    Scheme("pmac2x-skinny-128-256", Pmac2x(SKINNY_128_256), 16, (0,), 32, 124, LONGEST, 0),
    Scheme("cmac-aes-128", Cmac(), 16, (0,), 16, 64, LONGEST, 0),
]


def _artifact(name: str, mode: Aead, max_message: int = LONGEST, max_ad: int = LONGEST) -> Scheme:
    default = next(scheme for scheme in _DEFAULTS if scheme.name == name)
    limits = replace(default, max_message=max_message, max_ad=max_ad)
    return replace(limits, name=f"{name}-artifact", mode=mode, security_bits=0, misuse_resistant=False)


_ARTIFACTS = [
    _artifact("jolteon-forkskinny-64-192", artifact.JolteonArtifact(FORKSKINNY_64_192), 262136, 0),
    _artifact("jolteon-forkskinny-128-256", artifact.JolteonArtifact(FORKSKINNY_128_256), 524272, 0),
    _artifact("jolteon-aes-128", artifact.JolteonAesArtifact(AES_FORK), 262128, 0),
    _artifact("espeon-forkskinny-128-256", artifact.EspeonArtifact(FORKSKINNY_128_256), max_ad=0),
    _artifact("espeon-forkskinny-128-384", artifact.EspeonArtifact(FORKSKINNY_128_384), max_ad=0),
    _artifact("espeon-aes-128", artifact.EspeonAesArtifact(AES_FORK_WIDE), 16, 0),
    _artifact("ctr-pmac-skinny-128-256", artifact.CtrPmacArtifact(SKINNY_128_256)),
    _artifact("ctr-htmac-skinny-128-256", artifact.CtrHtmacArtifact(SKINNY_128_256)),
    _artifact("ctr-ppmac-mimc-128", artifact.CtrPpmacMimcArtifact()),
    _artifact("ctr-htmac-mimc-128", artifact.CtrHtmacMimcArtifact()),
    replace(_artifact("aes-128-gcm-siv", artifact.GcmSivArtifact()), security_bits=64),
]

DEFAULT_SCHEME = "umbreon-forkskinny-64-192"  # for new devices: unlike Jolteon, it survives a repeated nonce
SCHEMES = Table([*_DEFAULTS, *_DEPLOYED, *_MACS, *_ARTIFACTS], _FAMILIES)
