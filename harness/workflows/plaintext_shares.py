"""The files of `decrypt --out`. Each party writes its own, and only after the last run has succeeded."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np

from harness.engines.cluster import Cluster
from harness.engines.worker import Worker
from harness.formats.jsonl import dump
from harness.formats.lines import Lines
from harness.formats.writing import Column, Only, json_lines
from harness.support.errors import PeerGone, UserError
from harness.support.secret_files import replacing
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.packing import Flags
from mpc_programs.pipeline.decryption import Readout
from mpc_programs.schemes import SCHEMES

FORMAT, VERSION = "transcipher-plaintext-shares", 1


def _path(directory: Path, party: int) -> Path:
    return directory / f"plaintext-{party}.jsonl"


class _Spool(NamedTuple):
    """With runs side by side, several processes of one party append to the same file. It has no name."""

    file: IO[bytes]
    held: list[bytes]  # the lines of the last run, until its turn comes


def _partial_path(worker: Worker, spool: str, directory: Path) -> Path:
    return directory / f".{_path(directory, worker.shares.party).name}.{spool}"


def _open(worker: Worker, spool: str, directory: Path) -> None:
    path = _partial_path(worker, spool, directory)
    worker.resources.callback(path.unlink, missing_ok=True)  # if it never comes to `_begin`
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    worker.state[spool] = _Spool(worker.resources.enter_context(open(descriptor, "a+b")), [])  # noqa: SIM115


def _begin(worker: Worker, spool: str, directory: Path) -> None:
    _partial_path(worker, spool, directory).unlink()
    header = {"format": FORMAT, "version": VERSION, "sharing": spool}
    header |= {"party": worker.shares.party, "parties": worker.shares.sharing.parties}
    _spool(worker, spool).held.append(dump(header).encode())
    _append(worker, spool)


def _spool(worker: Worker, spool: str) -> _Spool:
    if spool not in worker.state:
        raise PeerGone("it was started again, and has lost the shares of the earlier records")
    return cast(_Spool, worker.state[spool])


def _hold(
    worker: Worker, spool: str, readout: Readout, devices: list[str | None], has_record: Flags, valid: list[bool]
) -> None:
    shares, holders = Strings(readout.messages(worker.kept)), worker.shares.sharing.holders
    lengths, verdicts = np.zeros(len(devices), np.int64), np.zeros(len(devices), np.bool_)
    lengths[has_record], verdicts[has_record] = shares.lengths, valid
    share = Only(has_record.tolist(), Strings.packed(shares.data, lengths))
    untagged = {name for name in set(devices) if name in holders and SCHEMES[holders[name].scheme].untagged}
    unsure = Only((verdicts & [name in untagged for name in devices]).tolist() if untagged else [], False)
    fields: dict[str, Column | Only] = {"device": devices, "valid": verdicts.tolist()}
    lines = json_lines(len(devices), fields | {"authenticated": unsure, "share": share})
    _spool(worker, spool).held.append("".join(lines).encode())


def _append(worker: Worker, spool: str) -> None:
    file, held = _spool(worker, spool)
    file.write(held.pop())
    file.flush()


def hold_shares(cluster: Cluster, spool: str, lines: Lines, readout: Readout, valid: list[bool]) -> None:
    """Right after a run. `valid` has the verdicts of its records."""
    devices = list(lines.in_order(lines.batch.devices, (line.device for line in lines.rejected)))
    cluster.ask_all(
        partial(_hold, spool=spool, readout=readout, devices=devices, has_record=lines.has_record, valid=valid)
    )


def spool_shares(cluster: Cluster, spool: str) -> None:
    """Writes what is held, once the shares of all earlier runs are written."""
    cluster.ask_all(partial(_append, spool=spool))


def _check_free(directory: Path, party: int) -> None:
    if _path(directory, party).exists():
        raise UserError(f"{_path(directory, party)} already exists; choose another directory for --out")


def _finish(worker: Worker, spool: str, directory: Path) -> None:
    _check_free(directory, worker.shares.party)
    with _spool(worker, spool).file as spooled, replacing(_path(directory, worker.shares.party)) as file:
        spooled.seek(0)
        shutil.copyfileobj(spooled, file)


def _close(worker: Worker, spool: str) -> None:
    _spool(worker, spool).file.close()


@contextmanager
def collecting_shares(cluster: Cluster, directory: Path, others: Sequence[Cluster] = ()) -> Iterator[str]:
    """Yields the name of the parties' spool, which is the identifier of the sharing of the plaintexts."""
    for party in range(cluster.sharing.parties):
        _check_free(directory, party)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    spool, directory = secrets.token_hex(16), directory.absolute()
    for each in (cluster, *others):
        each.ask_all(partial(_open, spool=spool, directory=directory))
    cluster.ask_all(partial(_begin, spool=spool, directory=directory))
    yield spool
    for each in others:
        each.ask_all(partial(_close, spool=spool))
    cluster.ask_all(partial(_finish, spool=spool, directory=directory))
