"""What `ssh.py` runs on another host: it describes the machine, or holds a share until its input ends."""

import json
import sys
import tempfile

from harness.bench.manifest import machine
from harness.stopping import stop_on_signals


def hold() -> None:
    stop_on_signals()
    with tempfile.NamedTemporaryFile("w", prefix="transcipher-") as file:
        file.write(json.loads(sys.stdin.readline()))
        file.flush()
        print(file.name, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    if sys.argv[1:] == ["hold"]:
        hold()
    else:
        print(json.dumps(machine()))
