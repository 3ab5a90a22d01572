"""Output that cannot be written whole never ends in success."""

import os
import resource
import subprocess

import pytest

from tests import support

KEYGEN = ["keygen", "--scheme", "ascon-aead128", "--device"]


def run(arguments, unbuffered, stdout, **options):
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    command = [*support.COMMAND, *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment, **options)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("devices", [2, 1000])
def test_a_file_that_takes_only_a_part(tmp_path, unbuffered, devices):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with (tmp_path / "keys").open("w") as file:
        done = run([*KEYGEN, *map(str, range(devices))], unbuffered, file, preexec_fn=limit)
    assert (done.returncode, done.stderr) == (2, "transcipher: File too large\n")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_pipe_that_does_not_block(unbuffered):
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    with open(source, "rb"), open(sink, "wb") as pipe:
        done = run([*KEYGEN, *map(str, range(2000))], unbuffered, pipe)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("devices", [2, 1000])
def test_a_pipe_that_nobody_reads(unbuffered, devices):
    source, sink = os.pipe()
    os.close(source)
    with open(sink, "wb") as pipe:
        done = run([*KEYGEN, *map(str, range(devices))], unbuffered, pipe)
    assert (done.returncode, done.stderr) == (2, "transcipher: Broken pipe\n")


def test_an_output_that_is_closed():
    done = run([*KEYGEN, "meter"], "", None, preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (2, "transcipher: Bad file descriptor\n")
