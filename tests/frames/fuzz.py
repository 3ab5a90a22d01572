"""Fuzzes all readers of frames in one process, guided by coverage. It needs `pip install atheris`.

    python -m tests.frames.fuzz CORPUS_DIRECTORY -max_total_time=3600

The arguments are libFuzzer's. It stops at the first exception, at an input that takes ten seconds, or at 1 GB of
memory, and saves that input as crash-*, timeout-* or oom-*. Give such a file as the argument to run it again.
"""

import sys
from pathlib import Path


def main():
    import atheris

    with atheris.instrument_imports(include=["harness.formats.frames"]):
        from tests.frames.invariants import check, seeds

    for directory in (Path(name) for name in sys.argv[1:2] if not name.startswith("-") and not Path(name).is_file()):
        directory.mkdir(exist_ok=True)
        for number, seed in enumerate(seeds()):
            (directory / f"seed-{number}").write_bytes(seed)
    defaults = ["-timeout=10", "-rss_limit_mb=1024", "-max_len=8192", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *defaults, *sys.argv[1:]], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
