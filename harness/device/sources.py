"""Where the firmware's sources are, which schemes they hold, and how a profile is compiled."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from harness.errors import UserError

FIRMWARE = Path(__file__).resolve().parents[2] / "device_firmware"
INCLUDE = FIRMWARE / "include"

_PROFILE_FLAGS = {"fast": ("-O2",), "small": ("-Os", "-DTC_PROFILE_SMALL")}
_SCHEME_LIST = re.compile(r"#define TC_\w+_(AEADS|MACS)\(X\)((?:.*\\\n)*.*)")


@dataclass(frozen=True)
class FirmwareScheme:
    name: str
    is_mac: bool

    @property
    def symbol(self) -> str:
        return "tc_" + self.name.replace("-", "_")


def library_sources() -> list[Path]:
    return sorted(path for path in (FIRMWARE / "src").iterdir() if path.suffix in (".c", ".S"))


def profile_flags(profile: str) -> tuple[str, ...]:
    if profile not in _PROFILE_FLAGS:
        raise UserError(f"unknown profile {profile!r}; choose {' or '.join(_PROFILE_FLAGS)}")
    return ("-std=c99", "-g0", *_PROFILE_FLAGS[profile])


@functools.cache
def firmware_schemes() -> dict[str, FirmwareScheme]:
    """The library's registry, read from the lists in its headers so that nothing need be compiled to know it."""
    schemes = [
        FirmwareScheme(symbol.replace("_", "-"), kind == "MACS")
        for header in sorted(INCLUDE.glob("tc/*.h"))
        for kind, entries in _SCHEME_LIST.findall(header.read_text())
        for symbol in re.findall(r"X\(tc_(\w+)\)", entries)
    ]
    return {scheme.name: scheme for scheme in schemes}


def firmware_scheme(name: str) -> FirmwareScheme:
    if name not in firmware_schemes():
        raise UserError(f"the firmware has no scheme {name!r}")
    return firmware_schemes()[name]
