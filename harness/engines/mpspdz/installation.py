"""An installation of MP-SPDZ, which is an outside program. Nothing is ever written into it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from harness.engines.protocols import Protocol
from harness.support.errors import UserError
from mpc_programs.mpspdz.interface import (
    BUILD_SETTINGS,
    BUILT_MACHINE,
    CHANGELOG,
    COMPILE_SCRIPT,
    KOS_SETTING,
    NEWEST_RELEASE,
    PREBUILT_MACHINE,
    RELEASES,
)

# (the first release with the fix, what it fixes)
_SECURITY_FIXES = [
    ((0, 4, 1), "a MAC key stays in use after a failed check"),
    ((0, 4, 3), "a party is not bound to one MAC key"),
    ((0, 4, 4), "bugs in commitments and in malicious replicated sharing"),
]
# Protocols that earlier releases have a machine for, which does not catch a cheating party.
_SOUND_FROM = {"rep4-ring": (0, 4, 3)}


def _dotted(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def home() -> Path:
    return Path(os.environ.get("MP_SPDZ_HOME") or Path.home() / ".cache" / "transcipher" / "mp-spdz").absolute()


@dataclass(frozen=True)
class Installation:
    root: Path

    @staticmethod
    def find() -> "Installation":
        root = home()
        if not (root / COMPILE_SCRIPT).is_file():
            raise UserError(
                f"MP-SPDZ is not at {root}; run `transcipher mp-spdz install`, set MP_SPDZ_HOME, "
                "or use --protocol embedded"
            )
        return Installation(root)

    def _text(self, name: str) -> str:
        path = self.root / name
        return path.read_text(errors="replace") if path.is_file() else ""

    @property
    def version(self) -> str | None:
        found = re.search(NEWEST_RELEASE, self._text(CHANGELOG))
        return found[1] if found else None

    def _is_at_least(self, release: tuple[int, ...]) -> bool:
        return self.version is not None and tuple(map(int, self.version.split("."))) >= release

    @property
    def build_options(self) -> list[str]:
        """The local settings of an installation built from source."""
        return [line.strip() for line in self._text(BUILD_SETTINGS).splitlines() if line.strip()[:1] not in ("", "#")]

    def release_warnings(self) -> list[str]:
        """Why runs may not work at all."""
        if self.version in RELEASES:
            return []
        what = f"release {self.version} is not one" if self.version else "the release is unknown, and may not be one"
        return [f"{what} of {', '.join(RELEASES)}; `transcipher mp-spdz check --run` shows whether it works"]

    def security_warnings(self) -> list[str]:
        """Why a protocol with checks or oblivious transfer may fall short of its threat model."""
        if self.version is None:
            return ["the version is unknown, so it may lack security fixes"]
        found = []
        if lacking := [what for fixed, what in _SECURITY_FIXES if not self._is_at_least(fixed)]:
            newest = _dotted(_SECURITY_FIXES[-1][0])
            found.append(f"{self.version} lacks security fixes ({'; '.join(lacking)}); upgrade to {newest} or later")
        if any(re.fullmatch(KOS_SETTING, option) for option in self.build_options):
            found.append("it is built with KOS oblivious transfer, which its makers allow for benchmarks only")
        return found

    def protocol_warnings(self, protocol: Protocol) -> list[str]:
        """Faults that no release is known to have mended."""
        if protocol.honest_majority or not protocol.malicious:
            return []
        return [
            f"its preprocessing for {protocol.name} may reuse random pads, from which a party can learn about keys; "
            "use it to measure, and not for real keys (see docs/threat-model.md)"
        ]

    def warnings(self) -> list[str]:
        return self.release_warnings() + self.security_warnings()

    def find_machine(self, protocol: str) -> Path | None:
        built, prebuilt = (place.format(protocol=protocol) for place in (BUILT_MACHINE, PREBUILT_MACHINE))
        candidates = [self.root / built, *sorted(self.root.glob(prebuilt))]
        return next((path for path in candidates if os.access(path, os.X_OK)), None)

    def refusal(self, protocol: str) -> str | None:
        """Why this release must not run the protocol, even if it has the machine."""
        if protocol not in _SOUND_FROM or self._is_at_least(_SOUND_FROM[protocol]):
            return None
        return (
            f"{protocol} needs MP-SPDZ {_dotted(_SOUND_FROM[protocol])} or later, as earlier releases do not check "
            f"enough to catch a cheating party, and {self.root} is {self.version or 'of unknown version'}; "
            "upgrade it, or use malicious-rep-ring among three parties"
        )

    def machine(self, protocol: str) -> Path:
        if refusal := self.refusal(protocol):
            raise UserError(refusal)
        if path := self.find_machine(protocol):
            return path
        raise UserError(f"{self.root} has no {protocol}-party.x; `transcipher mp-spdz check` lists what it has")
