"""Helpers for tests that run the command or a cluster."""

import json
import os
import subprocess
import sys

import pytest

from harness.engines.cluster import Cluster, local_hosts
from harness.engines.protocols import PROTOCOLS
from harness.formats.keys import Holder, KeyFile
from harness.formats.lines import Line, Lines, recut
from harness.formats.shares import deal, write_shares
from harness.workflows.decryption import Decryptor

COMMAND = [sys.executable, "-m", "harness"]


def transcipher(*arguments, cwd=None, status=0, stdin=None, env=None):
    """Runs the command, and checks its exit status and that it printed no traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        input=stdin or "",
        env=os.environ | (env or {}),
    )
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
