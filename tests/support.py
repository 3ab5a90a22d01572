"""Helpers for tests that run the command or a cluster."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from io import TextIOWrapper
from tempfile import TemporaryFile
from threading import Thread

import pytest

from harness.engines.cluster import Cluster, local_hosts
from harness.engines.protocols import PROTOCOLS
from harness.formats.keys import Holder, KeyFile
from harness.formats.lines import Line, Lines, recut
from harness.formats.shares import deal, write_shares
from harness.workflows.decryption import Decryptor
from tests.warm import Warm

COMMAND = [sys.executable, "-m", "harness"]


def _run_warm(arguments, cwd, text, environment):
    def feed():
        with suppress(BrokenPipeError), TextIOWrapper(process.stdin) as pipe:
            pipe.write(text)

    with TemporaryFile("w+") as errors:
        process = Warm("import harness.__main__", arguments, environment, errors.fileno(), cwd)
        Thread(target=feed).start()
        with TextIOWrapper(process.stdout) as pipe:
            output, status = pipe.read(), process.wait()
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, status, output, errors.read())


def transcipher(*arguments, cwd=None, status=0, stdin=None, env=None):
    """Runs the command, and checks its exit status and that it printed no traceback."""
    arguments, text, environment = list(map(str, arguments)), stdin or "", os.environ | (env or {})
    if any(name.startswith("PYTHON") for name in env or ()):  # only a new interpreter reads these
        command = [*COMMAND, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, input=text, env=environment)
    else:
        done = _run_warm(arguments, cwd, text, environment)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_lines(path, objects):
    path.write_text("".join(json.dumps(fields) + "\n" for fields in objects))
    return path


def on(protocol, *more):
    """A parameter set that starts with a protocol, marked if that needs MP-SPDZ."""
    return pytest.param(protocol, *more, marks=[] if protocol == "embedded" else [pytest.mark.mpspdz(protocol)])


def key_file(schemes, keys=None):
    """For schemes by device: the given keys, or fresh ones."""
    result = KeyFile()
    for device, scheme in schemes.items():
        if keys:
            result.add(Holder(device, scheme), keys[device])
        else:
            result.generate(Holder(device, scheme))
    return result


def cluster(directory, keys, protocol="embedded", parties=None, **options):
    """Shares the keys in the directory, among the fewest parties that the protocol takes unless told otherwise."""
    write_shares(deal(keys, parties or PROTOCOLS[protocol].parties[0]), directory)
    return Cluster(local_hosts(directory), PROTOCOLS[protocol], **options)


def as_lines(records):
    return Lines.of(Line(number, record.device, record) for number, record in enumerate(records, 1))


def outcomes(decryptor, records):
    return [outcome for run in decryptor.decrypt(recut([as_lines(records)], decryptor.run_bytes)) for outcome in run]


def decrypt(running, records, **target):
    """Each record's message or None, and the figures of the run."""
    decryptor = Decryptor(running, running.protocol.target(**target), "plaintext")
    return [outcome.message for outcome in outcomes(decryptor, records)], decryptor.stats
