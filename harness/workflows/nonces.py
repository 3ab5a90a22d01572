"""The counter behind the nonces that the host chooses. One serves all keys of a user on a machine.

It belongs to no key file, so neither a copy of one nor a key that is only in memory can repeat a nonce. A second
counter, beside the key file, keeps apart the users and containers that share that file.
"""

import fcntl
import os
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from platformdirs import user_state_path

from harness.support.errors import Caution, UserError
from harness.support.secret_files import replacing
from mpc_programs.scheme import COUNTER_BYTES

# The counter never falls behind the clock. So a counter file that is lost or restored from a backup repeats nothing,
# unless a burst has run ahead of the clock and the clock has not caught up yet. It lasts until the year 2106.
_NONCES_PER_SECOND = 1 << 15
_END = 1 << (8 * COUNTER_BYTES - 1)  # a sensor node takes the upper half of the shortest nonces
_START_AGAIN = "delete it, and make new keys unless the clock has always been right"


def counter_path() -> Path:
    return user_state_path("transcipher") / "nonces"


@contextmanager
def _keeping(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = (
            "set XDG_STATE_HOME to a lasting directory of your own"
            if path == counter_path()
            else "all who share these keys must be able to read and replace that file"
        )
        raise UserError(f"cannot keep a nonce counter at {path}: {error.strerror}; {remedy}") from None


def _stored(path: Path) -> int:
    with _keeping(path):
        text = path.read_bytes().strip() if path.exists() else b"0"
    if not text.isdigit() or len(text) > 20:
        raise UserError(f"the nonce counter {path} is damaged; {_START_AGAIN}")
    return int(text)


def _advance(paths: list[Path], count: int) -> range:
    stored = {path: _stored(path) for path in paths}
    first = max(*stored.values(), int(time.time() * _NONCES_PER_SECOND))
    if first + count > _END:
        raise UserError(f"the nonce counter {max(paths, key=stored.__getitem__)} is exhausted; {_START_AGAIN}")
    for path in paths:
        if path == counter_path() or os.access(path.parent, os.W_OK):
            with _keeping(path), replacing(path, 0o644) as file:
                file.write(b"%d\n" % (first + count))
        elif stored[path]:
            warnings.warn(f"{path} is read-only here, so others who use these keys may repeat your nonces", Caution, 1)
    return range(first, first + count)


def reserve(count: int, key_file: Path | None = None) -> range:
    """Counter values that no other call gets, in this or any other process. They are on disk before they are used.

    They are above the user's counter and above KEYS.nonces, and both move on. A counter file is replaced, so it cannot
    carry its own lock: that of KEYS.nonces is on the key file.
    """
    paths = [own := counter_path()]
    with ExitStack() as locks:
        with _keeping(own):
            own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            fcntl.flock(locks.enter_context(own.with_suffix(".lock").open("ab")), fcntl.LOCK_EX)
        if key_file and (named := key_file.resolve()).is_file():
            paths.append(beside := Path(f"{named}.nonces"))
            with _keeping(beside):
                fcntl.flock(locks.enter_context(named.open("rb")), fcntl.LOCK_EX)
        return _advance(paths, count)
