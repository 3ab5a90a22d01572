"""A base image that needs no registry: debootstrap from this machine's own mirror, with its own settings for pip."""

import ast
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_RELEASE = "bookworm"


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _mirror():
    """Empty if apt knows none, which leaves the choice to debootstrap."""
    found = _output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", f"Codename: {_RELEASE}")
    return found.split()[:1]


def _pip_files():
    settings = {}
    for line in _output(sys.executable, "-m", "pip", "config", "list").splitlines():
        name, _, value = line.partition("=")
        if name.startswith(":env:") or name.rpartition(".")[2] not in settings:
            settings[name.rpartition(".")[2]] = ast.literal_eval(value)
    kept = {
        name: settings[name] for name in ("index-url", "extra-index-url", "trusted-host", "proxy") if name in settings
    }
    files = {}
    if "cert" in settings:
        files["etc/pip.pem"], kept["cert"] = Path(settings["cert"]).read_text(), "/etc/pip.pem"
    return files | {"etc/pip.conf": "[global]\n" + "".join(f"{name} = {value}\n" for name, value in kept.items())}


def base_image():
    """$BASE_IMAGE if set, else one made here and kept for the next run, else None for the Dockerfile's own."""
    if os.environ.get("BASE_IMAGE") or os.geteuid() or not shutil.which("debootstrap"):
        return os.environ.get("BASE_IMAGE")
    mirror, files = _mirror(), _pip_files()
    files["etc/dpkg/dpkg.cfg.d/quick"] = "force-unsafe-io\n"
    files["etc/apt/apt.conf.d/quick"] = 'Acquire::Languages "none";\n'
    name = f"transcipher-test-base:{hashlib.sha256(repr((mirror, files)).encode()).hexdigest()[:12]}"
    if not _output("docker", "images", "-q", name):
        with tempfile.TemporaryDirectory() as scratch:
            root, archive = Path(scratch, "root"), Path(scratch, "root.tar")
            _output("debootstrap", "--variant=minbase", _RELEASE, root, *mirror)
            for path, text in files.items():
                (root / path).write_text(text)
            _output("tar", "-C", root, "--exclude=*.deb", "--exclude=./usr/share/locale/*", "-cf", archive, ".")
            _output("docker", "import", archive, name)
    return name
