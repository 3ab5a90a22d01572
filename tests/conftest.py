import gc
import os
import signal
import sys

import pytest

from harness.engines import worker
from harness.engines.mpspdz.installation import Installation
from harness.support.children import Child
from harness.support.errors import UserError
from mpc_programs import plugins
from tests.firmware.library import PROFILES, Driver
from tests.warm import Warm

_SPAWN = Child._spawn

# A background job ignores Ctrl-C, and the commands whose reaction to it is tested would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk through all modules and tests
    gc.set_threshold(20_000)


def _spawn_warm(child, command, log, inherit):
    if list(command) != [sys.executable, *worker.ARGUMENTS] or plugins.environment():
        return _SPAWN(child, command, log, inherit)
    return Warm(command[-1], [], os.environ | {"TMPDIR": str(child.scratch)}, 2, inherit=inherit)


@pytest.fixture(scope="session", autouse=True)
def _own_nonce_counter_and_warm_parties(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.setattr(Child, "_spawn", _spawn_warm)
        yield


@pytest.fixture
def cold_start(monkeypatch):
    """For a test of the parties' processes themselves."""
    monkeypatch.setattr(Child, "_spawn", _SPAWN)


def pytest_runtest_setup(item):
    """`@pytest.mark.mpspdz("mascot")` skips unless MP-SPDZ and the machines named are installed."""
    for marker in item.iter_markers("mpspdz"):
        try:
            installation = Installation.find()
            for protocol in marker.args:
                installation.machine(protocol)
        except UserError as error:
            pytest.skip(f"needs MP-SPDZ: {error}")


@pytest.fixture(scope="session", params=PROFILES)
def driver(request, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("driver")
    cache = getattr(request.config, "cache", None)
    return Driver(request.param, cache.mkdir("firmware") if cache else scratch, scratch)
