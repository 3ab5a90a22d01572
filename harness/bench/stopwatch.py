"""Runs a command, and writes its time and the peak memory of its largest process: stopwatch.py FILE COMMAND...

A process inherits its parent's peak memory, so the parent must be as small as this one.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.Popen(sys.argv[2:]).wait()
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    Path(sys.argv[1]).write_text(json.dumps({"seconds_latency": seconds, "peak_memory": peak}))
    sys.exit(status)
