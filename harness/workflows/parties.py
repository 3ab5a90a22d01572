"""The parties, from the side of the program that starts them and hands them records."""

import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple, Self, get_args

from harness.engines import DEFAULT_TIMEOUT
from harness.engines.cluster import Cluster, hosts_in_memory, local_hosts
from harness.engines.protocols import protocol_named
from harness.formats.keys import refuse_insecure, schemes_of
from harness.formats.lines import Lines
from harness.support import limits
from harness.support.errors import Caution, CheckFailed, UserError, as_errors
from harness.support.names import look_up
from harness.support.overlap import overlapped
from harness.support.paths import FileName, as_path
from harness.workflows.decryption import Decryptor, device_schemes
from harness.workflows.keys import Keys, Shares
from harness.workflows.outcomes import Outcome, Outcomes, outcomes_of
from harness.workflows.plaintext_shares import collecting_shares
from harness.workflows.records import Progress, Source, lines_of, origin_of
from harness.workflows.stats import Stats
from mpc_programs.circuit.ir.graph import Optimization, Representation
from mpc_programs.pipeline.decryption import Release
from mpc_programs.pipeline.records import Record
from mpc_programs.scheme import Scheme

# What only analyses need is imported by their methods, so that `decrypt` starts sooner.
if TYPE_CHECKING:
    from harness.formats.analysis import Analysis
    from harness.formats.layout import Packing
    from harness.workflows.programs import UserProgram
    from harness.workflows.results import Sealed


class Printed(NamedTuple):
    """What a program of your own printed at party 0, which records it was given, and what it sealed for an owner."""

    output: bytes
    outcomes: Outcomes
    sealed: "Sealed | None" = None


def _unheard(records: float) -> None:
    """Progress that nobody asked for."""


def _close_all(clusters: Sequence[Cluster]) -> None:
    for cluster in clusters:
        cluster.close()


class Parties:
    """One process for each share of the keys, on this machine. They start at once, and stay up until `close`.

    `shares` is what `Keys.share` gave, or the directory that it was saved in. The command line and the benchmarks pass
    a `Cluster`, which brings its own protocol and timeout. `representation` applies to `decrypt` and `verify`. With
    `measure`, `stats` tells the phases of a run apart, which costs some protocols a short extra run. With `jobs`, that
    many sets of processes take turns at the runs of `decrypt` and `verify`, side by side.

    Records come from `encrypt` or `read_records`, or are a file's name, a frame, or any iterable of records or dicts.
    A record that is malformed or forged is rejected alone, and raises nothing. After an EngineError the next call
    starts the parties again, unless it was CheckFailed.
    """

    stats: Stats
    """Gates, traffic and time of the latest call."""

    @as_errors()
    def __init__(
        self,
        shares: Shares | FileName | Cluster,
        protocol: str = "embedded",
        *,
        representation: Representation = "bits",
        optimize: Optimization = "gates",
        timeout: float = DEFAULT_TIMEOUT,
        allow_insecure: bool = False,
        measure: bool = False,
        jobs: int = 1,
    ) -> None:
        if isinstance(shares, Keys):
            raise UserError("the parties take shares, and never whole keys; pass keys.share(3)")
        if not (isinstance(timeout, int | float) and 0 < timeout <= 1e6):
            raise UserError("the timeout is a number of seconds between 0 and a million")
        if not (isinstance(jobs, int) and 1 <= jobs <= limits.JOBS):
            raise UserError(f"jobs is a whole number from 1 to {limits.JOBS}")
        look_up("representation", representation, dict.fromkeys(get_args(Representation)))
        look_up("value of optimize", optimize, dict.fromkeys(get_args(Optimization)))
        if isinstance(shares, Cluster):
            cluster = shares
        else:
            hosts = hosts_in_memory(shares.files) if isinstance(shares, Shares) else local_hosts(as_path(shares))
            cluster = Cluster(hosts, protocol_named(protocol), timeout=timeout)
        self._cluster, self._target = cluster, cluster.protocol.target(representation, optimize)
        self._allow_insecure, self._measure = allow_insecure, measure
        self._directory = None if cluster.hosts[0].shares else cluster.hosts[0].share_file.parent.absolute()
        self._clusters = [cluster, *(cluster.twin() for _ in range(1, jobs))]
        self._close = weakref.finalize(self, _close_all, self._clusters)
        try:
            self._begin()
            for warning in () if cluster is shares else cluster.warnings:
                warnings.warn(warning, Caution, 3)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Parties: {self.description if self._close.alive else 'closed'}>"

    def close(self) -> None:
        """Ends the processes. So does the end of a `with` block, of this object, or of Python."""
        self._close()

    @property
    def description(self) -> str:
        """The engine, and what it is secure against."""
        return self._cluster.engine.describe(len(self._cluster.hosts))

    @property
    def schemes(self) -> dict[str, Scheme]:
        """The scheme that the shares fix for each device and owner."""
        return schemes_of(self._cluster.sharing.holders)

    def _start(self, cluster: Cluster) -> None:
        with cluster.lock:  # a run that is under way may yet fail a check, or be ended by `close`
            if any(each.failed_a_check for each in self._clusters):
                raise CheckFailed("a check failed in an earlier run, so these parties take no more work")
            if self._close.alive:
                cluster.start()
            if not self._close.alive:
                cluster.close()
                raise UserError("these parties have been closed; start new ones")

    def _begin(self) -> Stats:
        cluster, *others = self._clusters
        self._start(cluster)  # alone, because it may fork
        list(overlapped(self._start, others, len(others)))
        if any(other.sharing != cluster.sharing for other in others):
            raise UserError("the share files changed while the parties were being started; start new ones")
        refuse_insecure((holder.scheme for holder in cluster.sharing.holders.values()), self._allow_insecure)
        cluster.protocol.check_any_scheme(device_schemes(cluster), self._target.representation)
        self.stats = Stats()
        return self.stats

    def _lines(self, records: Source) -> Iterator[Lines]:
        return lines_of(records, self._cluster.sharing.holders)

    def _check(self, records: Source, kind: str, out: FileName | None, progress: Progress | None) -> Iterator[Outcome]:
        release: Release = "nothing" if kind == "mac" else "plaintext" if out is None else "shares"
        held: list[Outcome] = []  # the last waits for the files, because a caller such as `zip` never asks beyond it
        with as_errors():
            stats, (cluster, *others) = self._begin(), self._clusters
            with nullcontext() if out is None else collecting_shares(cluster, as_path(out), others) as spool:
                decryptor = Decryptor(
                    cluster, self._target, release, self._measure, progress or _unheard, stats, spool, others
                )
                lines = lines_of(records, cluster.sharing.holders, kind, decryptor.run_bytes)
                for outcomes in decryptor.decrypt(lines):
                    held += outcomes
                    yield from held[:-1] if spool else held
                    held = held[-1:] if spool else []
            yield from held

    def decrypt(self, records: Source, *, out: FileName | None = None, progress: Progress | None = None) -> Outcomes:
        """Checks and decrypts records, in as many runs as the protocol's memory needs, and reveals the messages.

        With `out`, only the verdicts are revealed: each party writes its shares of the messages to that directory.
        """
        return Outcomes(self.iter_decrypt(records, out=out, progress=progress))

    def iter_decrypt(
        self, records: Source, *, out: FileName | None = None, progress: Progress | None = None
    ) -> Iterator[Outcome]:
        """Like `decrypt`, but holds only a few runs' records at once. The files in `out` precede the last outcome."""
        return self._check(records, "aead", out, progress)

    def verify(self, records: Source, *, progress: Progress | None = None) -> Outcomes:
        """Checks the tags of messages under a MAC. Only the verdicts are opened."""
        return Outcomes(self.iter_verify(records, progress=progress))

    def iter_verify(self, records: Source, *, progress: Progress | None = None) -> Iterator[Outcome]:
        """Like `verify`, but holds only a few runs' records at a time."""
        return self._check(records, "mac", None, progress)

    @as_errors()
    def analyze(
        self,
        records: Source,
        analysis: "Analysis | FileName",
        owner: str,
        *,
        parameters: "Record | FileName | None" = None,
        any_size: bool = False,
        progress: Progress | None = None,
    ) -> "Sealed":
        """Computes the analysis over the valid records, reveals none of them, and seals the result for the owner.

        `parameters` is what `encrypt_parameters` gave, or a file with it. The records go through in as many runs as
        the protocol's memory needs. With `any_size` it is one run, for parties that have the memory.
        """
        from harness.formats.analysis import Analysis
        from harness.workflows import results
        from harness.workflows.analysis import analyse
        from harness.workflows.parameters import load_parameters
        from harness.workflows.runner import Runner
        from harness.workflows.sealing import Order, owner_named, reserve_nonce

        if not isinstance(analysis, Analysis):
            analysis = results.Analysis.load(analysis)
        stats, cluster = self._begin(), self._cluster
        holder = owner_named(cluster.sharing, str(owner))
        order = Order(analysis, holder, reserve_nonce(self._directory), load_parameters(parameters, analysis, holder))
        for warning in analysis.warnings:
            warnings.warn(warning, Caution, 3)
        target = cluster.protocol.target(optimize=self._target.optimize)
        runner = Runner(cluster, target, stats, self._measure, progress or _unheard)
        return results.Sealed(*analyse(runner, self._lines(records), order, any_size=any_size))

    @as_errors()
    def run(
        self,
        program: "FileName | UserProgram",
        records: Source,
        layout: "Packing | FileName",
        *,
        owner: str | None = None,
        parameters: "Record | FileName | None" = None,
        out: FileName | None = None,
        arguments: Sequence[str] = (),
        compiler_options: Sequence[str] = (),
        any_size: bool = False,
    ) -> Printed:
        """Runs an MP-SPDZ program of your own on the decrypted shares. `layout` is an analysis, or a file with one.

        With `owner`, what the program seals becomes a result for that owner. `parameters` is as for `analyze`. The
        files that the program writes are kept in the directory `out`, by party.
        """
        from harness.formats.analysis import load_layout
        from harness.workflows.analysis import one_run
        from harness.workflows.parameters import load_parameters
        from harness.workflows.program_files import make_room
        from harness.workflows.programs import Recipient, Task, UserProgram, check_arithmetic, run_program
        from harness.workflows.results import Sealed
        from harness.workflows.sealing import owner_named, reserve_nonce
        from mpc_programs.analysis.readings import first_valid

        check_arithmetic(self._cluster.protocol)
        if not isinstance(program, UserProgram):
            program = UserProgram.read(as_path(program), arguments, compiler_options)
        packing, stats, sharing = load_layout(layout), self._begin(), self._cluster.sharing
        owners, recipient = [holder for holder in sharing.holders.values() if holder.role == "owner"], None
        if owner is not None:
            owners = [owner_named(sharing, str(owner))]
            recipient = Recipient(owners[0], reserve_nonce(self._directory))
        secrets, directory = load_parameters(parameters, packing, *owners), None if out is None else as_path(out)
        if directory:
            make_room(directory, sharing.parties)
        lines = one_run(self._cluster, self._lines(records), packing, any_size=any_size)
        if not (batch := lines.batch):
            reason = "".join(f" ({origin_of(records).entry(line.number)}: {line.error})" for line in lines.rejected[:1])
            raise UserError(f"there is no well-formed record to run the program on{reason}")
        task = Task(program, batch, packing, recipient, secrets, directory, any_size)
        valid, printed, sealed = run_program(self._cluster, task, stats)
        outcomes = outcomes_of(lines, valid, counted=first_valid(batch, valid))
        return Printed(printed, outcomes, Sealed(sealed, outcomes) if sealed else None)
