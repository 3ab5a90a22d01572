"""The manual against the product. In a page, the lines of ```console blocks that start with "$ " are run in order."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

import transcipher as tc
from harness.support import limits
from tests.support import transcipher

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def transcript(page):
    """(command, the lines shown under it), with continuation lines joined."""
    steps = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        for part in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
            command, *shown = part.splitlines()
            steps.append((command, shown))
    return steps


@pytest.mark.parametrize("page", [page for page in PAGES if transcript(page)], ids=lambda page: page.name)
def test_commands_run_and_print_what_is_shown(tmp_path, page):
    for name in ("configs", "examples"):
        shutil.copytree(ROOT / name, tmp_path / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown in transcript(page):
        shell = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(shell, cwd=tmp_path, env=environment, capture_output=True, text=True, input="")
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        for line in shown:
            pattern = ".*".join(map(re.escape, line.strip().split("...")))
            assert re.search(pattern, done.stdout + done.stderr), f"{command} did not print {line}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path, anchor) for path, anchor in targets if anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


def test_the_node_example_prints_a_record(tmp_path):
    (code,) = re.findall(r"```python\n([^`]*open_node[^`]*)```", (ROOT / "docs/how-to/device.md").read_text())
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["device"] == "meter-1"


@pytest.mark.parametrize("name", ["README.md", "docs/reference/python.md"])
def test_the_python_examples_run(tmp_path, name):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / name).read_text(), re.MULTILINE | re.DOTALL)
    shutil.copytree(ROOT / "examples/python", tmp_path, dirs_exist_ok=True)
    done = subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and done.stdout


def test_the_python_page_has_every_public_name_with_its_real_arguments():
    page = (ROOT / "docs/reference/python.md").read_text()
    assert [name for name in tc.__all__ if f"`{name}" not in page] == []
    calls = [call for call in re.findall(r"`([\w.]+)\(([\w, .]*)\)`", page) if call[0].split(".")[0] in tc.__all__]
    assert len(calls) > 20
    for name, arguments in calls:
        real = [each for each in inspect.signature(attrgetter(name)(tc)).parameters if each != "self"]
        shown = re.findall(r"\w+", arguments)
        assert (real[: len(shown)], len(real) > len(shown)) == (shown, "..." in arguments), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_files_that_are_named_exist(page):
    named = re.findall(r"`((?:harness|mpc_programs|tests)/[\w/.]*)`", page.read_text())
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_is_documented():
    listing = transcipher("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\S+)", listing, re.MULTILINE)
    reference = (ROOT / "docs/reference/commands.md").read_text()
    assert len(commands) > 10
    assert [command for command in commands if f"`{command}" not in reference] == []


def test_every_limit_is_documented():
    page = (ROOT / "docs/reference/formats.md").read_text()
    assert [name for name, value in vars(limits).items() if name.isupper() and f"| {value:,} " not in page] == []
