"""ZAE's counter starts from the tag, so only a chosen tag makes it carry far or wrap."""

import random

import pytest

from harness.device.sources import firmware_schemes
from tests.firmware_aes.builds import TweakableCipher, call, open_key

KEYSTREAM_DOMAIN = b"\x0a"
BLOCKS = 29


@pytest.mark.parametrize("scheme", [name for name in firmware_schemes() if name.startswith("zae-")])
def test_counter_carries_and_wraps(library, scheme):
    draw = random.Random(scheme)
    secret = draw.randbytes(16)
    key, cipher = open_key(library, scheme, secret), TweakableCipher(library, scheme.removeprefix("zae-"), secret)
    n, t = cipher.block_bytes, cipher.tweak_bytes - 1
    taken = min(n, t)
    for ones in range(1, taken + 1):
        for distance in 0, 3, 7, 8, 15, 18, 26:
            start = (int.from_bytes(draw.randbytes(taken)) | 256**ones - 1) - distance
            tag = start.to_bytes(taken) + draw.randbytes(2 * n - taken)
            first = start * 256 ** (t - taken)
            tweaks = [((first + i) % 256**t).to_bytes(t) + KEYSTREAM_DOMAIN for i in range(1, BLOCKS + 1)]
            counter, stream = bytearray(32), bytearray(BLOCKS * n - 1)
            call(library.library.tc_zae_start_counter, key, tag, counter)
            call(library.library.tc_zae_keystream, key, tag, counter, stream, stream, len(stream))
            assert stream == b"".join(cipher.encrypt(tweak, tag[n:]) for tweak in tweaks)[:-1], (ones, distance)
