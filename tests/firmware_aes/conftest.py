import pytest

from tests.firmware_aes.builds import BUILDS, build


@pytest.fixture(params=BUILDS)
def library(request):
    return build(request.param)


@pytest.fixture
def portable():
    return build("portable")
