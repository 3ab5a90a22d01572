"""Make, CMake and the examples, as an integrator uses them."""

import subprocess

import pytest

from tests.firmware.library import CC, FIRMWARE, PROFILES, WARNINGS, make, require, run

EXAMPLES = {
    "compact": "950100118000000000016b49d200edfa30978df33f7f7cb7528a\n",
    "encrypt": "round trip: success\nchanged record: authentication failed\n",
    "stream": "stream: success\n",
    "tag": "tag: success\n",
}
CPU = ["-mcpu=cortex-m4", "-mthumb"]


def test_every_example_is_run_here():
    assert {path.stem for path in FIRMWARE.glob("examples/*.c")} == set(EXAMPLES)


def test_make_builds_a_library_for_the_examples(tmp_path):
    require("make", CC)
    archive = make(tmp_path, "small", f"CC={CC}")
    for name, output in EXAMPLES.items():
        source = FIRMWARE / "examples" / f"{name}.c"
        flags = ["-std=c99", "-pedantic", *WARNINGS, *PROFILES["small"], f"-I{FIRMWARE / 'include'}"]
        run(CC, *flags, source, archive, "-o", tmp_path / name)
        assert run(tmp_path / name) == output


def test_make_refuses_an_unknown_profile():
    require("make")
    done = subprocess.run(["make", "-n", "-C", FIRMWARE, "PROFILE=tiny"], capture_output=True, text=True)
    assert done.returncode
    assert "PROFILE must be fast or small" in done.stderr


@pytest.mark.parametrize("header", ["transcipher.h", "transcipher_compact.h"])
def test_header_compiles_as_cpp(header):
    require("c++")
    run("c++", "-fsyntax-only", "-pedantic", *WARNINGS, "-x", "c++", FIRMWARE / "include" / header)


@pytest.mark.system
@pytest.mark.parametrize("profile", PROFILES)
def test_cmake_builds_the_examples(tmp_path, profile):
    require("cmake", "make", CC)
    run("cmake", "-S", FIRMWARE / "examples", "-B", tmp_path, f"-DTC_PROFILE={profile}")
    run("cmake", "--build", tmp_path)
    assert {name: run(tmp_path / name) for name in EXAMPLES} == EXAMPLES


@pytest.mark.system
def test_cmake_builds_for_the_m4_from_the_c_flags_alone(tmp_path):
    require("cmake", "make", "arm-none-eabi-gcc")
    settings = ["SYSTEM_NAME=Generic", "C_COMPILER=arm-none-eabi-gcc", "TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"]
    settings.append(f"C_FLAGS={' '.join(CPU)} -mfloat-abi=hard -mfpu=fpv4-sp-d16 -O0")
    run("cmake", "-S", FIRMWARE, "-B", tmp_path, *(f"-DCMAKE_{setting}" for setting in settings))
    run("cmake", "--build", tmp_path)
    run("arm-none-eabi-ld", "-r", "--whole-archive", tmp_path / "libtranscipher.a", "-o", tmp_path / "linked.o")
    assert "tc_" not in run("arm-none-eabi-nm", "--undefined-only", tmp_path / "linked.o")


@pytest.mark.system
@pytest.mark.parametrize("profile", PROFILES)
def test_cross_build_stands_alone_and_links_only_what_is_used(tmp_path, profile):
    require("make", "arm-none-eabi-gcc")
    archive = make(tmp_path, profile, "CROSS=arm-none-eabi-", f"CPU={' '.join(CPU)}")

    def symbols(*link_flags):
        """Each symbol's kind, as nm gives it."""
        run("arm-none-eabi-gcc", *CPU, "-nostdlib", "-r", *link_flags, archive, "-o", tmp_path / "linked.o")
        return {
            line.split()[-1]: line.split()[-2] for line in run("arm-none-eabi-nm", tmp_path / "linked.o").splitlines()
        }

    everything = symbols("-Wl,--whole-archive")
    assert {name for name, kind in everything.items() if kind == "U"} <= {"memcpy", "memset"}
    assert not [name for name, kind in everything.items() if kind in "bBdD"], "the library has no global state"

    roots = ["tc_aead_init", "tc_compact_encrypt", "tc_jolteon_forkskinny_64_192_encrypt_only"]
    sensor = symbols("-Wl,--gc-sections", *(f"-Wl,-u,{root}" for root in roots))
    defined = [name for name, kind in sensor.items() if kind != "U"]
    assert set(roots) <= set(defined)
    assert not [name for name in defined if any(part in name for part in ("decrypt", "inverse", "128", "umbreon"))]
