"""The counter behind the nonces that the host chooses. One serves all keys of a user on a machine.

It belongs to no key file, so neither a copy of one nor a key that is only in memory can repeat a nonce.
"""

import fcntl
import os
import time
from contextlib import ExitStack
from pathlib import Path

from platformdirs import user_state_path

from harness.errors import UserError
from harness.secret_files import replacing

# The counter never falls behind the clock. So a counter file that is lost or restored from a backup repeats nothing,
# unless a burst has run ahead of the clock and the clock has not caught up yet. It lasts until the year 2106.
_NONCES_PER_SECOND = 1 << 15
_END = 1 << 47  # the shortest nonce has six bytes, and a sensor node takes the upper half of those


def counter_path() -> Path:
    return user_state_path("transcipher") / "nonces"


def _stored(path: Path) -> int:
    text = path.read_bytes().strip() if path.exists() else b"0"
    if not text.isdigit() or len(text) > 20:
        raise UserError(f"the nonce counter {path} is damaged; make new keys, or delete it if the clock is right")
    return int(text)


def _advance(paths: list[Path], count: int) -> range:
    stored = {path: _stored(path) for path in paths}
    first = max(*stored.values(), int(time.time() * _NONCES_PER_SECOND))
    if first + count > _END:
        raise UserError(f"the nonce counter {max(paths, key=stored.__getitem__)} is exhausted; make new keys")
    for path in paths:
        if path == paths[0] or os.access(path.parent, os.W_OK):
            with replacing(path) as file:
                file.write(b"%d\n" % (first + count))
    return range(first, first + count)


def reserve(count: int, key_file: Path | None = None) -> range:
    """Counter values that no other call gets, in this or any other process. They are on disk before they are used.

    If KEYS.nonces exists beside the key file, the values are above that counter too, and it moves on with them. It is
    locked through the key file, so others who use that file with its counter get none of them.
    """
    own = counter_path()
    locks = {own: own.with_suffix(".lock")}  # a counter file is replaced, so it cannot carry the lock itself
    if key_file and key_file.is_file() and (beside := Path(f"{key_file.resolve()}.nonces")).exists():
        locks[beside] = key_file
    try:
        own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks[own].touch(0o600)
        with ExitStack() as stack:
            for lock in locks.values():
                fcntl.flock(stack.enter_context(lock.open("rb")), fcntl.LOCK_EX)
            return _advance(list(locks), count)
    except OSError as error:
        raise UserError(
            f"cannot keep a nonce counter ({error.filename or own}: {error.strerror}); "
            "set XDG_STATE_HOME to a lasting directory of your own"
        ) from None
