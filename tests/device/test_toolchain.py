"""The build cache."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.support.errors import EngineError, UserError
from harness.support.toolchain import Compiler, compile_objects, cross_compiler
from tests.device.support import HAVE_ZIG


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSCIPHER_CACHE", str(tmp_path / "cache"))
    (tmp_path / "value.h").write_text("#define VALUE 1\n")
    (tmp_path / "a.c").write_text('#include "value.h"\nint a(void) { return VALUE; }\n')
    (tmp_path / "b.c").write_text("int b(void) { return 2; }\n")
    return [tmp_path / "a.c", tmp_path / "b.c"]


def test_only_what_changed_is_compiled_again(sources, monkeypatch):
    compiled, run = [], Compiler.run
    monkeypatch.setattr(Compiler, "run", lambda self, arguments: compiled.append(arguments[-3]) or run(self, arguments))
    first = compile_objects(cross_compiler(), sources, ["-O1"])
    compiled.clear()
    assert compile_objects(cross_compiler(), sources, ["-O1"]) == first
    assert compiled == []
    sources[0].with_name("value.h").write_text("#define VALUE 3\n")
    assert compile_objects(cross_compiler(), sources, ["-O1"])[0] != first[0]
    assert compiled == sources[:1]
    assert not set(compile_objects(cross_compiler(), sources, ["-O2"])) & set(first)


def test_builds_at_the_same_time_agree(sources):
    with ThreadPoolExecutor(3) as pool:
        builds = list(pool.map(lambda _: compile_objects(cross_compiler(), sources, ["-O1"]), range(3)))
    assert builds[0] == builds[1] == builds[2]
    assert sorted(builds[0][0].parent.iterdir()) == sorted(builds[0])


def test_a_failed_build_says_why_and_leaves_nothing(sources, tmp_path):
    sources[0].write_text("#error broken on purpose\n")
    with pytest.raises(EngineError, match="broken on purpose"):
        compile_objects(cross_compiler(), sources[:1], ["-O1"])
    assert list((tmp_path / "cache" / "c").iterdir()) == []


@pytest.mark.skipif(not HAVE_ZIG, reason="ziglang is not installed")
def test_zig_stands_in_for_a_missing_gcc(monkeypatch):
    which = shutil.which
    monkeypatch.delenv("TRANSCIPHER_ARM_COMPILER", raising=False)
    monkeypatch.setattr(shutil, "which", lambda name, **options: which(name, **options) if name == "zig" else None)
    assert cross_compiler().name == "zig"
    with pytest.raises(UserError, match="not on the PATH"):
        cross_compiler("gcc")
