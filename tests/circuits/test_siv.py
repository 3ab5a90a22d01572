"""What the vectors leave out of the SIV modes: counters that carry or wrap, and a nonce in the associated data."""

import numpy as np
import pytest

from mpc_programs import aes
from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Strings
from mpc_programs.schemes import SCHEMES
from tests.circuits.support import bits, key_for, seal, strings

ZAE = [name for name in SCHEMES if name.startswith("zae")]
SONICAE = [name for name in SCHEMES if name.startswith("sonicae")]


def keystream(name, nonce, tag, length):
    """Decryption of zeros gives it, whatever the verdict."""
    keys = Keys([bits(key_for(name))], np.zeros(1, np.int64))
    message, _ = SCHEMES[name].mode.decrypt(keys, bits(nonce), Strings([b""]), Strings([bytes(length)]), bits(tag))
    return message.strings()[0]


@pytest.mark.parametrize("name", ZAE)
@pytest.mark.parametrize("low_bytes", [1, 4, 8, 16])
def test_zae_counter_carries_and_wraps(name, low_bytes):
    """The counter starts just below a carry out of its low bytes. With the 384-bit tweakeys, the tag gives only the
    top 16 of its 31 bytes, so no message reaches a carry there, and the zeros below must count instead."""
    cipher = SCHEMES[name].mode.cipher
    n, t = cipher.block_bytes, cipher.tweak_bytes - 1
    top = (b"\x12" * 16 + b"\xff" * (low_bytes - 1) + b"\xfd")[-min(n, t) :]
    block = bytes(range(n))
    start = int.from_bytes(top.ljust(t, b"\0"), "big")
    tweaks = [((start + i) % 256**t).to_bytes(t, "big") + b"\x0a" for i in range(1, 301)]
    expected = cipher.encrypt([bits(*[key_for(name)] * 300)], bits(*tweaks), bits(*[block] * 300))
    assert keystream(name, b"", top.ljust(n, b"\x77") + block, 300 * n) == b"".join(strings(expected))


def test_gcm_siv_counter_wraps_within_32_bits():
    name, nonce, rest = "aes-128-gcm-siv", bytes(12), bytes(range(11)) + b"\x80"
    keys = SCHEMES[name].mode.prepare(Keys([bits(key_for(name))], np.zeros(1, np.int64)), bits(nonce))
    blocks = bits(*(counter.to_bytes(4, "little") + rest for counter in (2**32 - 2, 2**32 - 1, 0, 1)))
    expected = aes.encrypt(keys.at(np.zeros(4, np.int64))[1:], blocks)
    assert keystream(name, nonce, b"\xfe\xff\xff\xff" + rest, 64) == b"".join(strings(expected))


@pytest.mark.parametrize("name", ZAE + SONICAE)
def test_the_nonce_goes_in_front_of_the_associated_data(name):
    nonce, ad, message = bytes(range(12)), b"h" * 40, b"m" * 50
    assert seal(name, message, ad, nonce)[4:] == seal(name, message, nonce + ad, b"")[4:]


@pytest.mark.parametrize("name", ZAE + SONICAE)
def test_the_nonce_counts_towards_the_limit(name):
    scheme = SCHEMES[name]
    scheme.check_lengths(0, scheme.max_ad, 0)
    scheme.check_lengths(12, scheme.max_ad - 12, 0)
    with pytest.raises(ValueError, match="counting the nonce"):
        scheme.check_lengths(12, scheme.max_ad - 11, 0)


@pytest.mark.parametrize(("name", "limit"), [*zip(SONICAE, (491_486, 753_614), strict=True)])
def test_sonicae_limits_the_sum_of_the_lengths(name, limit):
    SCHEMES[name].check_lengths(12, 1000, limit - 1012)
    with pytest.raises(ValueError, match=f"{limit} bytes together"):
        SCHEMES[name].check_lengths(12, 1000, limit - 1011)
