"""The commands, Python names, modules and C declarations of release 0.1.0."""

import inspect
import json
import pkgutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harness.device.sources import INCLUDE
from harness.support.toolchain import host_compiler
from tests.released.support import FILES, HERE, python, stored, unpacked
from tests.support import parse_lines, transcipher


def test_every_command_takes_what_it_took_and_demands_no_more():
    now = json.loads(python(HERE / "help_pages.py"))
    for command, then in json.loads((FILES / "commands.json").read_text()).items():
        assert set(then["offers"].split()) <= set(now[command]["offers"].split()), command
        assert set(then["demands"].split()) >= set(now[command]["demands"].split()), command


@pytest.mark.parametrize("line", (FILES / "names.txt").read_text().splitlines(), ids=lambda line: line.split("(")[0])
def test_python_names_take_their_released_arguments(line):
    name, callable_, arguments = line.partition("(")
    found = pkgutil.resolve_name(name)
    if callable_:
        then = inspect.signature(eval(f"lambda {arguments[:-1]}: None")).parameters
        now = inspect.signature(found).parameters
        for place, old in enumerate(then.values()):
            new = now[old.name]
            assert old.default in (old.empty, new.default)
            assert old.kind == old.KEYWORD_ONLY or (list(now).index(old.name), new.kind) == (place, old.kind)
        assert [new for new in now.values() if new.name not in then and new.default is new.empty] == []


@pytest.mark.parametrize(("kind", "protect", "check"), [("aead", "encrypt", "decrypt"), ("mac", "tag", "verify")])
def test_a_scheme_written_against_the_released_names(tmp_path, kind, protect, check):
    place, command = unpacked("own", tmp_path), HERE / "own_scheme.py"
    messages, records = stored(f"own/{kind}-messages.jsonl"), stored(f"own/{kind}-records.jsonl")
    assert parse_lines(python(command, protect, f"{kind}-messages.jsonl", "--keys", "keys.jsonl", cwd=place)) == records
    (place / "batch").write_text(json.dumps([*records, records[0] | {"tag": records[1]["tag"]}]))
    reveal = ["--reveal"] if kind == "aead" else []
    outcomes = parse_lines(python(command, check, "batch", "--shares", "shares", *reveal, cwd=place, status=1))
    assert [outcome["valid"] for outcome in outcomes] == [True, True, True, False]
    assert [outcome.get("message") for outcome in outcomes[:3]] == [m["message"] if reveal else None for m in messages]


PROGRAM = """
from mpc_programs.mpspdz.batch import decrypted

batch = decrypted()
assert (len(batch), batch.devices[0], batch.times[0], batch.ads[0].hex()) == (6, "m1", 1768464000, "69689e80")
vectors = batch.valid(), batch.counted(), batch.sint(name="watts"), batch.sfix(name="temp", unit=1)
print_ln("%s %s %s %s", *(vector.sum().reveal() for vector in vectors))
"""


@pytest.mark.mpspdz("replicated-ring")
def test_a_program_of_ones_own_gets_the_batch(tmp_path):
    place = unpacked("pipeline", tmp_path)
    (place / "own.mpc").write_text(PROGRAM)
    options = "--shares", "shares", "--layout", "totals.yaml"
    done = transcipher("run", "own.mpc", "records.jsonl", *options, cwd=place, status=1)
    assert list(map(float, done.stdout.split())) == pytest.approx([5, 5, 1250, 45], abs=0.01)


def started(*arguments):
    return subprocess.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_the_relay_forwards():
    shape = "--network", "wan-40", "--rtt-ms", "1", "--jitter-ms", "0", "--mbit-per-s", "100"
    with socket.create_server(("127.0.0.1", 0)) as server:
        ends = "--listen", "127.0.0.1:0", "--to", f"127.0.0.1:{server.getsockname()[1]}"
        with started("-m", "harness.network.relay", *ends, *shape, "--until-eof") as relay:
            port = int(relay.stdout.readline().removeprefix("listening on 127.0.0.1:"))
            server.settimeout(30)
            with socket.create_connection(("127.0.0.1", port)) as caller, server.accept()[0] as callee:
                caller.sendall(b"x")
                assert callee.recv(1) == b"x"
    assert relay.returncode == 0


def test_the_remote_module_describes_its_machine_and_holds_a_share():
    (run,) = json.loads((FILES / "bench/results/manifest.json").read_text())["runs"]
    assert json.loads(python("-m", "harness.bench.remote")).keys() >= run["machine"].keys()
    with started("-m", "harness.bench.remote", "hold") as remote:
        print(json.dumps("a share\n"), file=remote.stdin, flush=True)
        held = Path(remote.stdout.readline().strip())
        assert held.read_text() == "a share\n"
    assert not held.exists()


@pytest.mark.parametrize(
    "arguments", [("-m", "harness.engines.worker"), ("-c", "from harness.engines.worker import main; main()")]
)
def test_a_worker_ends_quietly_with_its_input(arguments):
    done = subprocess.run([sys.executable, *arguments], input="", capture_output=True, text=True, timeout=120)
    assert done.returncode in (0, 128 + signal.SIGTERM) and done.stderr == ""


def test_the_header_declares_what_it_did(tmp_path):
    """A name is used first, which shows that it exists, and then declared again, which shows its type."""
    then = json.loads((FILES / "declarations.json").read_text())
    lines = ["#include <transcipher.h>"]
    for number, declaration in enumerate(then["declarations"]):
        name = declaration.split("(")[0].split()[-1].strip("*;")
        lines += [f"enum {{ used_{number} = sizeof &{name} }};", declaration]
    lines += [f'_Static_assert({name} == {value}, "{name}");' for name, value in then["constants"].items()]
    lines += [f"{name} a_{name};" for name in then["types"]]
    lines += [f"#ifndef {name}\n#error {name}\n#endif" for name in then["macros"]]
    for struct, fields in then["fields"].items():
        for field in fields:
            name = field.split()[-1].lstrip("*")
            lines.append(f'_Static_assert(_Generic(a_{struct}.{name}, {field.removesuffix(name)}: 1), "{name}");')
    (source := tmp_path / "released.c").write_text("\n".join(lines) + "\n")
    host_compiler().run(["-std=c11", f"-I{INCLUDE}", "-c", source, "-o", tmp_path / "released.o"])
    assert (tmp_path / "released.o").exists()
