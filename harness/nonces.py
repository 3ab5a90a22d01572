"""The counter behind the nonces that the host chooses. One file beside the key file serves all its keys."""

import fcntl
import time
from pathlib import Path

from harness.errors import UserError
from harness.secret_files import replacing

# The counter never falls behind the clock. So a counter file that is lost or restored from a backup repeats nothing,
# unless a burst has run ahead of the clock and the clock has not caught up yet. It lasts until the year 2106.
_NONCES_PER_SECOND = 1 << 15
_END = 1 << 47  # the shortest nonce has six bytes, and a sensor node takes the upper half of those


def counter_path(key_file: Path) -> Path:
    key_file = key_file.resolve()
    return key_file.with_name(f"{key_file.name}.nonces")


def reserve(key_file: Path, count: int) -> range:
    """Counter values that no other call gets, on this or any other process. They are on disk before they are used."""
    path = counter_path(key_file)
    try:
        with key_file.open("rb") as lock:  # the counter file itself is replaced, so it cannot carry the lock
            fcntl.flock(lock, fcntl.LOCK_EX)
            stored = path.read_bytes().strip() if path.exists() else b"0"
            if not stored.isdigit() or len(stored) > 20:
                raise UserError(
                    f"the nonce counter {path} is damaged; make new keys, or delete it if the clock is right"
                )
            first = max(int(stored), int(time.time() * _NONCES_PER_SECOND))
            values = range(first, first + count)
            if values.stop > _END:
                raise UserError(f"the nonce counter {path} is exhausted; make new keys")
            with replacing(path) as file:
                file.write(b"%d\n" % values.stop)
    except OSError as error:
        raise UserError(
            f"cannot keep a nonce counter at {path}: {error.strerror}; or give each message a nonce"
        ) from None
    return values
