"""The files of `run --out`. Each party writes its own, and only after the run has succeeded."""

import os
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.engines.cluster import Cluster
from harness.engines.job import Report
from harness.engines.worker import Worker
from harness.support.errors import Caution, UserError
from harness.support.scratch import scratch_directory

_PRINTED = "printed.txt"
_MOST_NAMED = 4


def _place(directory: Path, party: int) -> Path:
    return directory / f"party-{party}"


def _check_free(directory: Path, party: int) -> None:
    if os.path.lexists(place := _place(directory, party)):
        raise UserError(f"{place} already exists; choose another directory for --out")


def make_room(directory: Path, parties: int) -> None:
    """Before the work, so that it is not done in vain."""
    for party in range(parties):
        _check_free(directory, party)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(directory, os.W_OK):
        raise UserError(f"{directory} cannot be written to; choose another directory for --out")


def _write(worker: Worker, directory: Path, printed: bytes) -> None:
    """A party's directory appears whole or not at all. Any of its files may be a secret of that party."""
    files, worker.files = worker.files | ({_PRINTED: printed} if printed else {}), {}
    if not files:
        return
    with scratch_directory(directory) as scratch:
        (whole := scratch / "whole").mkdir(0o700)
        for name, data in files.items():
            (whole / name).parent.mkdir(parents=True, exist_ok=True)
            with open(whole / name, "xb", opener=partial(os.open, mode=0o600)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        _check_free(directory, worker.shares.party)
        whole.rename(_place(directory, worker.shares.party))


def _discard(worker: Worker) -> None:
    worker.files = {}


def keep_files(cluster: Cluster, reports: Sequence[Report], directory: Path | None) -> None:
    """Right after the run of a user's program. Without a directory, warns of what is lost."""
    if directory:
        for party in range(len(reports)):
            _check_free(directory, party)
        cluster.ask_each([partial(_write, directory=directory.absolute(), printed=each.printed) for each in reports])
        return
    lost = [name for report in reports for name in report.files]
    lost += [f"what party {n} printed" for n, each in enumerate(reports) if each.printed != reports[0].printed]
    if lost:
        cluster.ask_all(_discard)
        named = ", ".join(lost[:_MOST_NAMED]) + f" and {len(lost) - _MOST_NAMED} more" * (len(lost) > _MOST_NAMED)
        warnings.warn(f"the program's files were discarded ({named}); keep them with --out", Caution, 5)
