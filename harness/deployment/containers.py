"""The first step of `docker compose up`: fills the volumes, for the profiles that are switched on."""

import shutil
from pathlib import Path

from harness.deployment import provision
from harness.deployment.compose import BROKER_PORT, PARTY_PORT, PROFILES, VIEWER_PORT
from harness.deployment.spec import Spec, load_spec
from harness.engines.mpspdz import install as release
from harness.engines.mpspdz.installation import Installation, home
from harness.support import scratch
from harness.support.errors import UserError
from harness.support.names import look_up
from mpc_programs.mpspdz.interface import COMPILE_SCRIPT


def _install_mp_spdz() -> None:
    """Into an empty volume, which cannot be renamed as a directory could. A mounted installation is left alone."""
    root, marker = home(), COMPILE_SCRIPT
    staging = root / ".release"
    if (root / marker).exists():
        return
    if not staging.exists():
        if any(not path.name.startswith(("tmp", scratch.PREFIX)) for path in root.iterdir()):
            raise UserError("the directory that MP_SPDZ_HOME names is neither empty nor an installation of MP-SPDZ")
        release.check_platform()
        release.install(release.RELEASE_URL, release.RELEASE_SHA256, staging, lambda _: None)
    for path in sorted(staging.iterdir(), key=lambda path: path.name == marker):
        path.rename(root / path.name)
    shutil.rmtree(staging)


def fill_volumes(spec_file: Path, root: Path, parties: int, profiles: str, mp_spdz_protocol: str) -> Spec:
    """The first keys are dealt in memory, so that no volume holds them all."""
    chosen = [name.strip() for name in profiles.split(",") if name.strip()]
    for name in chosen:
        look_up("profile", name, dict.fromkeys(PROFILES))
    protocol = mp_spdz_protocol if "mp-spdz" in chosen or parties != 3 else "embedded"
    spec = load_spec(
        spec_file,
        parties=[f"party-{party}:{PARTY_PORT}" for party in range(parties)],
        via=[f"wan-{party}:{PARTY_PORT}" for party in range(parties) if "wan" in chosen],
        protocol=protocol,
        broker=f"broker:{BROKER_PORT}",
        viewer=f"0.0.0.0:{VIEWER_PORT}",
    )
    if protocol != "embedded":
        _install_mp_spdz()
        Installation.find().machine(protocol)
    if provision.exists(root):
        provision.update(spec, root)
    else:
        provision.create(spec, root, keep_dealer=False, overwrite=True)
    return spec


def build_firmware(spec_file: Path) -> None:
    """Leaves the meters' images in the cache, which a container cannot write to. Meters in existing volumes keep
    their scheme, which may be Jolteon."""
    from harness.device.images import node_image

    for scheme in {load_spec(spec_file).scheme, "jolteon-forkskinny-64-192"}:
        node_image(scheme, "fast")
