import pytest

from harness.device.host import HostLibrary


@pytest.fixture(scope="session")
def host():
    return HostLibrary("fast")
