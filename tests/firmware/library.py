"""Builds the C library with its own Makefile, and talks to it through driver.c."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FIRMWARE = HERE.parents[1] / "device_firmware"
CC = os.environ.get("CC", "cc")
PROFILES = {"fast": [], "small": ["-DTC_PROFILE_SMALL"]}
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

OK, ERR_AUTH, ERR_SIZE, ERR_LENGTH, ERR_UNSUPPORTED = 0, -1, -2, -3, -8


def _declared(kind):
    """The names in the headers' X-macros, which pytest needs before anything is compiled."""
    text = "".join(path.read_text() for path in sorted(FIRMWARE.glob("include/tc/*.h"))).replace("\\\n", " ")
    lists = re.findall(rf"#define TC_\w+_{kind}\(X\)(.*)", text)
    return [name.replace("_", "-") for name in re.findall(r"X\(tc_(\w+)\)", " ".join(lists))]


AEADS, MACS = _declared("AEADS"), _declared("MACS")


def require(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-4000:] or done.stdout[-4000:]
    return done.stdout


def make(directory, profile, *settings):
    """The library's archive. Settings of a make that runs the tests do not reach this one."""
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "CFLAGS")}
    ours = f"BUILD={directory}", f"PROFILE={profile}", f"WARNINGS={' '.join(WARNINGS)}"
    run("make", "--jobs=2", "-C", FIRMWARE, *ours, *settings, env=environment)
    return directory / "libtranscipher.a"


class Driver:
    """The library under ASan and UBSan. Objects are kept in `cache`, and make renews the stale ones."""

    def __init__(self, profile, cache, scratch):
        require("make", CC)
        probe = [CC, *SANITIZED, "-x", "c", "-", "-o", scratch / "probe"]
        if subprocess.run(probe, input=b"int main(void) { return 0; }", capture_output=True).returncode:
            pytest.skip(f"{CC} has no sanitizer runtime")
        identity = repr([run(CC, "--version"), SANITIZED, WARNINGS, sorted(FIRMWARE.glob("src/*"))])
        directory = cache / f"{profile}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
        self.program = scratch / "driver"
        with open(cache / f"{profile}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            archive = make(directory, profile, f"CC={CC}", f"CFLAGS={' '.join(SANITIZED)}")
            flags = ["-std=c99", *WARNINGS, *SANITIZED, "-O0", *PROFILES[profile], f"-I{FIRMWARE / 'include'}"]
            run(CC, *flags, *HERE.glob("*.c"), archive, "-o", self.program)

    def ask(self, commands):
        """One list of words, numbers and byte strings for each command."""
        lines = (" ".join(f"x{part.hex()}" if isinstance(part, bytes) else part for part in c) for c in commands)
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # the library has no heap
        output = run(self.program, input="".join(f"{line}\n" for line in lines), env=environment)
        return [[_parse(word) for word in line.split()] for line in output.splitlines()]

    def __call__(self, *command):
        return self.ask([command])[0]


def _parse(word):
    if word.lstrip("-").isdigit():
        return int(word)
    return bytes.fromhex(word[1:]) if word.startswith("x") else word
