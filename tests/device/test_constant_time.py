"""Constant time, checked on compiled code."""

import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness.device import PROFILES
from harness.device.elf import read_image
from harness.device.images import library_image
from harness.device.m4 import EmulatedScheme
from harness.device.machine import BUFFERS, Machine
from harness.device.sources import INCLUDE, library_sources, profile_flags
from harness.support.toolchain import Compiler, compile_objects, link
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Strings
from mpc_programs.pipeline.records import Record, grouped
from tests.device.support import COMPILERS, COMPILERS_BY_SUITE, SCHEMES, random_key

HERE = Path(__file__).parent


def shapes(scheme, profile):
    """Lengths of AD and message. `fast` has other kernels for long messages; MiMC has one, and it is slow."""
    if "mimc" in scheme:
        return [(1, 2)]
    return [(3, 9), (0, 141)] if profile == "fast" else [(3, 50 if "mac" in scheme or "sonic" in scheme else 18)]


def message_for(ciphertext, scheme, secret, nonce, ad):
    """A message that encrypts to this ciphertext, but for the last block."""
    (group,) = grouped([Record("device", scheme, nonce, ad, ciphertext, bytes(16))])
    message, _verdict = group.check(Keys([Strings([secret]).head(len(secret))], np.zeros(1, int)))
    return message.strings()[0]


def traces(emulated, shapes, rng):
    """Of set-up, protecting, accepting and rejecting, under a key, messages and forgeries drawn from `rng`."""
    descriptor, seen = emulated.descriptor, []

    def call(function, *arguments):
        result, trace = emulated.machine.trace(function, *arguments)
        seen.append((function, trace))
        return result

    key, nonce = descriptor.new_key(), bytes(range(descriptor.nonce_bytes))
    secret = random_key(rng, descriptor.key_bytes)
    descriptor.set_up(call, key, BUFFERS, secret)
    for index, (ad_size, size) in enumerate(shapes):
        ad, message = bytes(0 if descriptor.is_mac else ad_size), rng.randbytes(size)
        if "espeon" in descriptor.name and size > 32:  # its loop rule sorts the ciphertext, which is public
            message = message_for(random.Random(size).randbytes(size), descriptor.name, secret, nonce, ad)
        ciphertext, tag = descriptor.protect(call, key, nonce, ad, message)
        text = message if descriptor.is_mac else ciphertext
        if not descriptor.is_mac or index == 0:
            assert descriptor.recover(call, key, nonce, ad, text, tag) == message
        if index == 0:
            forged = bytearray(tag)
            forged[rng.randrange(len(tag))] ^= 1
            assert descriptor.recover(call, key, nonce, ad, text, bytes(forged)) is None
    return seen


class Zeros:
    """The secrets that a shortcut would most likely treat apart."""

    randbytes = bytes

    def randrange(self, _stop):
        return 0


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("compiler", COMPILERS_BY_SUITE)
def test_m4_traces_do_not_depend_on_secrets(compiler, profile, scheme):
    emulated = EmulatedScheme(scheme, profile, compiler)
    reference = traces(emulated, shapes(scheme, profile), Zeros())
    assert traces(emulated, shapes(scheme, profile), random.Random(scheme)) == reference


@pytest.mark.parametrize("compiler", COMPILERS)
def test_m4_traces_expose_leaky_functions(compiler):
    machine = Machine(read_image(library_image(["leaky_branch", "leaky_lookup"], "fast", compiler, [HERE / "leaky.c"])))
    secrets = [bytes(16), random.Random(0).randbytes(16)]
    first, second = (machine.trace("leaky_branch", secret)[1] for secret in secrets)
    assert first.instructions != second.instructions
    first, second = (machine.trace("leaky_lookup", secret)[1] for secret in secrets)
    assert first.instructions == second.instructions
    assert first.addresses != second.addresses


@pytest.mark.system
@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("name", ["gcc", "clang"])
def test_valgrind_reports_the_leaky_functions_and_no_scheme(name, profile):
    for tool in (name, "valgrind"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    compiler = Compiler(name, (shutil.which(name),))
    sources = [*library_sources(), HERE / "memcheck.c", HERE / "leaky.c"]
    objects = compile_objects(compiler, sources, [*profile_flags(profile), "-DTC_VALGRIND"], [INCLUDE])
    program = link(compiler, "memcheck", objects, [])
    run = subprocess.run(["valgrind", "-q", "--error-limit=no", program], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    reports = dict(line.split() for line in run.stdout.splitlines())
    assert set(reports) >= set(SCHEMES)
    assert {name for name, count in reports.items() if int(count)} == {"leaky_branch", "leaky_lookup"}, run.stderr
