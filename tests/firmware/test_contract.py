"""The promises of transcipher.h, for every scheme. The checks are in aead_checks.c and mac_checks.c."""

import pytest

from tests.firmware.library import AEADS, MACS

pytestmark = pytest.mark.parametrize("name", AEADS + MACS)


def test_forgeries_are_rejected_with_nothing_written(driver, name):
    assert driver("check", name, "forgeries") == ["ok"]


def test_buffers_may_be_shared_or_misaligned(driver, name):
    assert driver("check", name, "buffers") == ["ok"]


def test_bad_arguments_are_refused_with_nothing_written(driver, name):
    assert driver("check", name, "arguments") == ["ok"]


def test_streams_match_one_shot_calls_and_survive_misuse(driver, name):
    assert driver("check", name, "streams") == ["ok"]
