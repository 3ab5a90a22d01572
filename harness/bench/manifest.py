"""What is recorded about the software and the machine behind a set of results."""

import contextlib
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

import harness
from harness.engines.mpspdz.installation import Installation
from harness.support.errors import UserError

_ROOT = Path(harness.__file__).parents[1]
_MEASURED_CODE = ("transcipher", "harness", "mpc_programs", "device_firmware")


def commit() -> str | None:
    """Of the checkout that this code runs from, with "-modified" if the measured code differs from it."""
    if not (_ROOT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(_ROOT), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        return git("rev-parse", "--short=12", "HEAD") + "-modified" * bool(git("status", "-s", "--", *_MEASURED_CODE))
    except (OSError, subprocess.CalledProcessError):
        return None


def _processor() -> str:
    """With its family and model, because a virtual machine may give several generations one name."""
    with contextlib.suppress(OSError, KeyError):
        facts = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
        return "{model name} (family {cpu family}, model {model})".format_map(facts)
    return platform.processor() or platform.machine()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _mp_spdz() -> dict[str, Any] | None:
    try:
        found = Installation.find()
    except UserError:
        return None
    return {"version": found.version, "build_options": found.build_options, "warnings": found.warnings()}


def machine() -> dict[str, Any]:
    return {
        "version": harness.__version__,
        "commit": commit(),
        "processor": _processor(),
        "cores": cores(),
        "memory_bytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "load": round(os.getloadavg()[0], 2),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "mp_spdz": _mp_spdz(),
    }
