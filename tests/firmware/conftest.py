import pytest

from tests.firmware.library import PROFILES, Driver


@pytest.fixture(scope="session", params=PROFILES)
def driver(request, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("driver")
    cache = getattr(request.config, "cache", None)
    return Driver(request.param, cache.mkdir("firmware") if cache else scratch, scratch)
