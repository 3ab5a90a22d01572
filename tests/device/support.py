"""What the device tests share."""

import importlib.util
import random
import shutil

import pytest

from harness.device.sources import firmware_schemes
from tests import vectors

SCHEMES = sorted(firmware_schemes())
JOLTEON = "jolteon-forkskinny-64-192"

HAVE_GCC = bool(shutil.which("arm-none-eabi-gcc"))
HAVE_ZIG = bool(importlib.util.find_spec("ziglang"))

COMPILERS = [
    pytest.param("gcc", marks=pytest.mark.skipif(not HAVE_GCC, reason="arm-none-eabi-gcc is not installed")),
    pytest.param("zig", marks=pytest.mark.skipif(not HAVE_ZIG, reason="ziglang is not installed")),
]

# The compiler that the product would pick runs in the quick suite, and the other one in `system`.
COMPILERS_BY_SUITE = [
    COMPILERS[0],
    pytest.param("zig", marks=[*COMPILERS[1].marks, *([pytest.mark.system] if HAVE_GCC else [])]),
]

needs_qemu = pytest.mark.skipif(not shutil.which("qemu-system-arm"), reason="qemu-system-arm is not installed")


def random_key(rng, size):
    """A key that every scheme accepts: MiMC's must be below a prime just over 2^127."""
    return rng.randbytes(size - 1) + bytes([rng.randrange(128)])


def sample(scheme, count, longest):
    """Some valid vectors, among them the longest one that is not over `longest` bytes."""
    usable = [v for v in vectors.for_scheme(scheme) if v.valid and len(v.ad) + len(v.message) <= longest]
    assert usable, f"no vectors for {scheme}"
    return [max(usable, key=lambda v: len(v.message)), *random.Random(scheme).sample(usable, count - 1)]


def mutate(rng, data):
    """Flips, cuts, repeats or inserts, with a liking for the bytes that SLIP reserves."""
    start = rng.randrange(len(data) + 1)
    end = rng.randint(start, min(len(data), start + 6))
    middle = rng.choice(
        [b"", data[start:end] * 2, rng.randbytes(end - start), bytes(rng.choices(b"\xc0\xdb\xdc\xdd\x00\xff", k=2))]
    )
    return data[:start] if rng.random() < 0.2 else data[:start] + middle + data[end:]
