"""Runs Python code in a fork of a server that has imported the product, since imports are most of a short run.

The server holds no secret and no state of any test. The docs' commands, the service's parties and the tests with
the `cold_start` fixture start a new interpreter, as users do.
"""

import fcntl
import gc
import multiprocessing
import os
import pkgutil
import sys
import tempfile
from functools import cache
from multiprocessing.connection import Connection

import harness
import transcipher


@cache
def _server():
    context = multiprocessing.get_context("forkserver")
    found = (pkgutil.walk_packages(package.__path__, f"{package.__name__}.") for package in (harness, transcipher))
    names = [module.name for modules in found for module in modules if not module.name.endswith("__main__")]
    context.set_forkserver_preload([__name__, *names])
    return context


def _become(code, arguments, directory, environment, descriptors):
    os.setsid()
    gc.freeze()
    moved = {number: fcntl.fcntl(end, fcntl.F_DUPFD, max(descriptors) + 1) for number, end in descriptors.items()}
    for end in descriptors.values():
        end.close()
    for number, descriptor in moved.items():
        os.dup2(descriptor, number)
        os.close(descriptor)
    sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:], tempfile.tempdir = arguments, None
    exec(code, {})


class Warm:
    """What `subprocess.Popen` gives for `python -c CODE ARGUMENTS` in a new session, with binary pipes."""

    def __init__(self, code, arguments, environment, stderr, cwd=None, inherit=()):
        (its_input, ours_out), (ours_in, its_output) = os.pipe(), os.pipe()
        numbers = {0: its_input, 1: its_output, 2: os.dup(stderr)} | {number: os.dup(number) for number in inherit}
        ends = {number: Connection(descriptor) for number, descriptor in numbers.items()}
        setting = code, arguments, cwd or os.getcwd(), environment, ends
        self._process = _server().Process(target=_become, args=setting, daemon=True)
        self._process.start()
        for end in ends.values():
            end.close()
        self.pid, self.stdin, self.stdout = self._process.pid, open(ours_out, "wb"), open(ours_in, "rb")  # noqa: SIM115

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()
