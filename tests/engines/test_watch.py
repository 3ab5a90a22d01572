"""What the bytecode of a user's program depends on. A watch lasts as long as its process, so each has its own."""

import json
import os
import subprocess
import sys

import pytest

from mpc_programs.mpspdz import watch

WATCHED = """
import json, runpy, sys
Watch = runpy.run_path(sys.argv[1])["Watch"]
sys.path.append(sys.argv[2])
watch = Watch()
exec(compile(sys.argv[3], "mine.mpc", "exec"), {"here": sys.argv[2]})
print(json.dumps(watch.files()))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "helper.py").write_text("import math\nprint(1)")
    (tmp_path / "clock.py").write_text("def now():\n    import time")
    (tmp_path / "data").write_text("1")

    def printed(source):
        command = [sys.executable, "-P", "-c", WATCHED, watch.__file__, tmp_path, source]
        output = subprocess.check_output(command, cwd=tmp_path / "empty", input=b"")
        return list(map(json.loads, output.splitlines()))

    return printed


PROGRAM = """
import helper, os.path
from pathlib import Path
Path(here, "data").read_text(), Path(here, "link").resolve()
open("scratch", "w").write("x"), os.path.exists("../later")
try:
    import optional
except ImportError:
    pass
"""


def test_files_and_modules_count_whether_they_are_there_or_not(tmp_path, run):
    def changed():
        return {os.path.basename(path) for path, found in files.items() if watch.fingerprint(path) != found}

    (tmp_path / "link").symlink_to("empty")
    _, files = run(PROGRAM)
    (tmp_path / "records.jsonl").touch()
    assert changed() == set()
    before = (tmp_path / "helper.py").stat()
    for name in "data", "later", "optional.py", "helper.py":
        (tmp_path / name).write_text("import math\nprint(2)" if name == "helper.py" else "2")
    os.utime(tmp_path / "helper.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to(".")
    assert changed() == {"link", "data", "later", "optional.py", "helper.py"}
    assert run("import helper")[0] == 2


@pytest.mark.parametrize(
    "source",
    [
        "import clock",
        "from os import environ",
        "import pathlib; list(pathlib.Path(here).glob('*'))",
        "exec('import random')",
        "import iniconfig",
        "open('/dev/urandom', 'rb').read(1)",
        "open(here + '/data').read(); open(here + '/data', 'w').close()",
    ],
)
def test_anything_else_that_may_differ_rules_caching_out(run, source):
    assert run(source) == [None]
