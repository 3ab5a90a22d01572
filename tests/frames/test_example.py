"""The files of the meter tutorial. tests/test_docs.py runs its commands."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/meters"


def test_the_script_makes_the_files_and_the_tutorial_shows_the_true_consumption(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLE / "make.py", tmp_path], capture_output=True, text=True, check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert len(made) == 5
    assert made == {name: (EXAMPLE / name).read_text() for name in made}
    shown = re.findall(
        r"^(\S+)T00:00:00\+01:00 +([\d.]+)$", (ROOT / "docs/tutorials/meters.md").read_text(), re.MULTILINE
    )
    assert set(shown) == {tuple(line.split()[:2]) for line in done.stdout.splitlines()}
