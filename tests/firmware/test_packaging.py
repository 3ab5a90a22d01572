"""The Zephyr module and the PlatformIO manifest stay in step with the library. Neither tool is run here."""

import json
import re

import pytest
import yaml

import harness
from tests.firmware.library import FIRMWARE, require, run

ROOT = FIRMWARE.parent
SOURCES = {path for path in FIRMWARE.glob("src/**/*") if path.is_file() and path.suffix != ".h"}
MANIFEST = json.loads((FIRMWARE / "library.json").read_text())
MODULE = yaml.safe_load((ROOT / "zephyr" / "module.yml").read_text())["build"]
ZEPHYR_CALLS = [
    "library_named",
    "library_sources",
    "library_compile_definitions",
    "include_directories",
    "compile_definitions",
]


def test_platformio_gets_this_version_and_all_of_the_library():
    build = MANIFEST["build"]
    assert MANIFEST["version"] == harness.__version__
    patterns = [re.fullmatch(r"\+<(.*)>", rule)[1] for rule in build["srcFilter"]]
    assert {path for pattern in patterns for path in (FIRMWARE / build["srcDir"]).glob(pattern)} == SOURCES
    assert set(MANIFEST["headers"]) == {path.name for path in (FIRMWARE / build["includeDir"]).glob("*.h")}
    assert {build["srcDir"], build["includeDir"]} <= set(MANIFEST["export"]["include"])


def zephyr_calls(directory, options):
    """What the module's CMakeLists.txt asks of Zephyr, with these Kconfig options on."""
    require("cmake", "make")
    declared = re.findall(r"^(?:menu)?config (\w+)", (ROOT / MODULE["kconfig"]).read_text(), re.MULTILINE)
    assert set(options) <= set(declared)
    lines = ["cmake_minimum_required(VERSION 3.13)", "project(recorder NONE)"]
    for call in ZEPHYR_CALLS:
        lines += [f"function(zephyr_{call})", f'file(APPEND "{directory / call}" "${{ARGV}};")', "endfunction()"]
    lines += [f"set(CONFIG_{option} y)" for option in options]
    lines.append(f'add_subdirectory("{ROOT / MODULE["cmake"]}" module)')
    (directory / "CMakeLists.txt").write_text("\n".join(lines))
    run("cmake", "-S", directory, "-B", directory / "build")
    made = [call for call in ZEPHYR_CALLS if (directory / call).exists()]
    return {call: set((directory / call).read_text().split(";")[:-1]) for call in made}


def test_zephyr_builds_nothing_unless_asked(tmp_path):
    assert zephyr_calls(tmp_path, []) == {}


@pytest.mark.parametrize(
    ("options", "everywhere", "in_library"),
    [
        (["TRANSCIPHER_PROFILE_SMALL"], {"TC_PROFILE_SMALL"}, {"TC_NO_AESNI"}),
        (["TRANSCIPHER_PROFILE_FAST", "TRANSCIPHER_PORTABLE"], None, {"TC_NO_AESNI", "TC_PORTABLE"}),
    ],
)
def test_zephyr_gets_all_of_the_library_and_its_macros(tmp_path, options, everywhere, in_library):
    calls = zephyr_calls(tmp_path, ["TRANSCIPHER", *options])
    assert calls["library_sources"] == set(map(str, SOURCES))
    assert calls["include_directories"] == {str(FIRMWARE / "include")}
    assert (calls.get("compile_definitions"), calls["library_compile_definitions"]) == (everywhere, in_library)


def test_no_name_is_one_of_tinycrypts():
    """Zephyr and NimBLE link TinyCrypt, whose functions also start with tc_."""
    theirs = r"\btc_(aes(128_\w+|_encrypt|_decrypt)|(cbc|ctr)_(mode|prng)\w*|cmac_(setup|init|update|final|erase))\("
    assert not [path.name for path in SOURCES if re.search(theirs, path.read_text())]
