"""The multi-block SKINNY kernels at every counter position and run length. The checks are in kernel_checks.c."""

import pytest

from tests.device.support import COMPILERS_BY_SUITE
from tests.firmware.library import HERE


def test_runs_match_single_blocks_on_the_host(driver):
    assert driver("kernels") == [0]


@pytest.mark.parametrize("compiler", COMPILERS_BY_SUITE)
def test_runs_match_single_blocks_in_assembly(compiler):
    pytest.importorskip("unicorn")
    from harness.device.elf import read_image
    from harness.device.images import library_image
    from harness.device.machine import Machine

    image = library_image(["check_kernels"], "fast", compiler, [HERE / "kernel_checks.c"])
    assert Machine(read_image(image)).call("check_kernels") == 0
