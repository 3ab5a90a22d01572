"""Where the firmware's sources are, which schemes they hold, and how a profile is compiled."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from harness.support.errors import UserError
from mpc_programs import plugins

FIRMWARE = Path(__file__).resolve().parents[2] / "device_firmware"
INCLUDE = FIRMWARE / "include"

_PROFILE_FLAGS = {"fast": ("-O2",), "small": ("-Os", "-DTC_PROFILE_SMALL")}
_SCHEME_LIST = re.compile(r"#define TC_\w+_(AEADS|MACS)\(X\)((?:.*\\\n)*.*)")


@dataclass(frozen=True)
class FirmwareScheme:
    name: str
    is_mac: bool
    has_encrypt_only: bool

    @property
    def symbol(self) -> str:
        return "tc_" + self.name.replace("-", "_")

    def descriptor(self, encrypt_only: bool) -> str:
        """The symbol to link. Some schemes have a second descriptor, without decryption."""
        return f"{self.symbol}_encrypt_only" if encrypt_only and self.has_encrypt_only else self.symbol


def library_sources() -> list[Path]:
    return sorted(path for path in (FIRMWARE / "src").iterdir() if path.suffix in (".c", ".S"))


def profile_flags(profile: str) -> tuple[str, ...]:
    if profile not in _PROFILE_FLAGS:
        raise UserError(f"unknown profile {profile!r}; choose {' or '.join(_PROFILE_FLAGS)}")
    return ("-std=c99", "-g0", *_PROFILE_FLAGS[profile])


@functools.cache
def firmware_schemes() -> dict[str, FirmwareScheme]:
    """The library's registry, read from the lists in its headers so that nothing need be compiled to know it."""
    headers = "".join(path.read_text() for path in sorted(INCLUDE.glob("tc/*.h")))
    schemes = [
        FirmwareScheme(symbol.replace("_", "-"), kind == "MACS", f"tc_{symbol}_encrypt_only" in headers)
        for kind, entries in _SCHEME_LIST.findall(headers)
        for symbol in re.findall(r"X\(tc_(\w+)\)", entries)
    ]
    return {scheme.name: scheme for scheme in schemes}


def firmware_scheme(name: str) -> FirmwareScheme:
    if name not in firmware_schemes():
        if name in plugins.load() and not name.endswith("-artifact"):
            kind = "a plug-in" if name in plugins.ORIGINS else "for devices that bring their own encryption"
            raise UserError(
                f"{name} is {kind}, so the C library does not have it; "
                "it runs in MPC, and encrypts or tags with `--on host`"
            )
        raise UserError(f"the firmware has no scheme {name!r}")
    return firmware_schemes()[name]
