"""The kernel's C: free of warnings, constant-time under Valgrind, and the same on AArch64 as here."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness.engines.embedded import kernel
from harness.engines.embedded.kernel.gates import bound_data
from harness.engines.embedded.kernel.plan import Plan
from harness.engines.embedded.messages import Layout
from harness.support.toolchain import Compiler, compile_objects, host_compiler, link
from tests.kernel.support import assert_equals_reference, instruction_sets, random_program

SOURCES = [*sorted(kernel.DIRECTORY.glob("*.c")), Path(__file__).with_name("driver.c")]
FLAGS = *kernel.FLAGS, "-Wall", "-Wextra", "-Werror"
CROSS = "aarch64-linux-gnu-gcc"
SETS = instruction_sets()

pytestmark = [pytest.mark.system, pytest.mark.skipif(not SETS, reason="there is no kernel for this machine")]


def driver(compiler, name, *flags):
    objects = compile_objects(compiler, SOURCES, (*FLAGS, f"-DSET={name}", *flags), [kernel.DIRECTORY])
    return link(compiler, "driver", objects, ["-static"] if compiler.name == CROSS else [])


def image(seed, *, secret_inputs=False):
    """As driver.c reads it."""
    program, inputs = random_program(seed)
    layouts = list(map(Layout.of, program.steps))
    plan, noise, message = (
        Plan(program, layouts).sized(program, layouts),
        np.random.default_rng(seed).bytes,
        max(x.size for x in layouts),
    )
    bound = [datum.tobytes() for datum in bound_data(plan, inputs)]
    public = [plan.segments, plan.code, plan.places, *bound]
    secret = [noise(plan.memory_bytes), *(noise(message) for _ in range(3)), noise(plan.table_bytes), bytes(24)]
    whole, offsets = bytearray(1 << 14), []
    for part in map(bytes, public + secret):
        offsets.append(len(whole))
        whole += part + bytes(-len(part) % 64)
    (segments, code, places, *entries), (memory, *buffers, stream) = offsets[: len(public)], offsets[len(public) :]
    header = [entries[0] if secret_inputs else memory, segments, code, places, memory, stream, message, len(layouts)]
    header += [5 + len(entries), *(first for first, _ in plan.steps), 0, *buffers, *entries]
    whole[: 8 * len(header)] = np.array(header, np.uint64).tobytes()
    return bytes(whole)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
@pytest.mark.parametrize("name", [name for name in SETS if name not in ("avx512", "vaes")])  # unknown to Valgrind
def test_no_secret_decides_a_branch_or_an_address(name):
    command = ["valgrind", "--quiet", "--error-exitcode=9", driver(host_compiler(), name, "-DWITH_VALGRIND")]
    for seed in range(3):
        done = subprocess.run(command, input=image(seed), capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
    assert subprocess.run(command, input=image(0, secret_inputs=True), capture_output=True).returncode == 9


@pytest.mark.skipif(not (shutil.which(CROSS) and shutil.which("qemu-aarch64")), reason=f"needs {CROSS} and QEMU")
def test_aarch64_gives_the_same_bytes():
    commands = (
        [driver(host_compiler(), SETS[0])],
        ["qemu-aarch64", driver(Compiler(CROSS, (shutil.which(CROSS),)), "neon")],
    )
    for before in map(image, range(5)):
        here, there = (subprocess.run(each, input=before, capture_output=True, check=True).stdout for each in commands)
        assert here == there != before


def test_zig_builds_it_where_there_is_no_other_compiler(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert host_compiler().name == "zig"
    assert_equals_reference(kernel.Kernel(kernel.supported()[0]), range(3))
