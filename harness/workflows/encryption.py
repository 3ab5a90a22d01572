"""Encrypts or tags messages, on the host or on a device."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict, Unpack

import numpy as np

from harness.device import Device, open_device
from harness.formats.keys import KeyFile, refuse_insecure
from harness.formats.lines import Line, Lines, recut
from harness.formats.records import check_field_size, check_mpc_size, message_lines, size_in_a_run
from harness.formats.text import Origin
from harness.support.batching import by_size
from harness.support.errors import Caution, UserError, as_errors
from harness.support.names import suggestion
from harness.support.paths import FileName
from harness.workflows import nonces
from harness.workflows.keys import Keys, whole_keys
from harness.workflows.outcomes import Outcome
from harness.workflows.records import Progress, Records, Source, entries_of, origin_of
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.packing import Flags
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Batch, Record
from mpc_programs.scheme import COUNTER_BYTES
from mpc_programs.schemes import SCHEMES

if TYPE_CHECKING:
    from harness.formats.layout import Packing
    from harness.formats.readings.summary import Summary

_MOST_CAUTIONS = 20  # about the entries of one input
_HOST_CHUNK_BYTES = 4 << 20
_DEVICE_CHUNK_BYTES = 4 << 10


class Protected(NamedTuple):
    """A stretch of the input, encrypted or tagged."""

    lines: Lines
    figures: Mapping[str, list[int | None]] = {}  # of a device that counts cycles, for each record


class TableOptions(TypedDict, total=False):
    """The flags of `transcipher encrypt` that say how readings are written."""

    device: str | None
    column: Mapping[str, str | Sequence[str]] | Sequence[str] | None
    where: Mapping[str, object] | Sequence[str] | None
    missing: Literal["reject", "skip"] | None
    missing_value: object
    round: bool
    decimal: Literal["point", "comma"] | None
    dates: Literal["dmy", "mdy"] | None
    time_format: str | None
    timezone: str | None


class _Chunk(NamedTuple):
    lines: Lines
    needs_nonce: Flags  # for each record


def _caution(text: str) -> None:
    warnings.warn_explicit(text, Caution, "transcipher", 0)  # at every call anew


def _with_nonces(chunk: _Chunk, key_file: Path | None) -> Lines:
    """Give the next values of the counter, big-endian, to the messages that have no nonce."""
    lines, needs_nonce = chunk
    if not needs_nonce.any():
        return lines
    values, given = nonces.reserve(int(needs_nonce.sum()), key_file), lines.batch.nonce
    counters = np.arange(values.start, values.stop).astype(">u8")[:, None].view(np.uint8)[:, -COUNTER_BYTES:]
    data, ends = np.frombuffer(given.data, np.uint8).copy(), np.cumsum(given.lengths)[needs_nonce]
    data[ends[:, None] + np.arange(-COUNTER_BYTES, 0)] = counters  # what comes before them is zero already
    return replace(lines, batch=replace(lines.batch, nonce=Strings.packed(data.tobytes(), given.lengths)))


def _on_device(device: Device, lines: Lines, keys: KeyFile) -> Protected:
    records, outputs, reasons = list(lines.batch), [], {}
    for position, (name, scheme, nonce, ad, message, *_) in enumerate(lines.batch):
        try:
            outputs.append(output := device.protect(scheme, keys.keys[name], nonce, ad, message))
        except UserError as error:
            reasons[position] = str(error)
            continue
        payload = output.ciphertext if SCHEMES[scheme].kind == "aead" else message
        records[position] = records[position]._replace(payload=payload, tag=output.tag)
    figures = {"cycles": [each.cycles for each in outputs], "setup_cycles": [each.setup_cycles for each in outputs]}
    counted = any(output.cycles is not None for output in outputs)
    return Protected(replace(lines, batch=Batch.of(records)).refusing(reasons), figures if counted else {})


def _on_host(lines: Lines, keys: KeyFile) -> Protected:
    return Protected(replace(lines, batch=clear.protect_batch(lines.batch, keys.keys)))


def _check_for_the_parties(record: Record) -> None:
    for check in (check_mpc_size, check_field_size):
        check(SCHEMES[record.scheme], len(record.ad) + len(record.payload))


def _minding_nonces(lines: Iterable[Line], origin: Origin, warn: Callable[[int, str], None]) -> Iterator[Line]:
    given: dict[tuple[str, bytes], int] = {}  # the nonces that the user chose, with their lines
    for line in lines:
        if line.record and line.record.nonce and not line.needs_nonce:
            first = given.setdefault((line.record.device, line.record.nonce), line.number)
            if first != line.number:
                warn(line.number, f"it repeats the nonce of {origin.entry(first)}, which is unsafe")
        yield line


def _message_chunks(lines: Iterable[Line], size: int) -> Iterator[_Chunk]:
    for held in by_size(lines, lambda line: size_in_a_run(line.record), size):
        yield _Chunk(Lines.of(held), np.array([line.needs_nonce for line in held if line.record], np.bool_))


def _reading_chunks(
    source: Source,
    keys: KeyFile,
    layout: "Packing | FileName",
    said: TableOptions,
    size: int,
    report: "Callable[[Summary], object] | None",
) -> Iterator[_Chunk]:
    """A file is judged as a whole, at once. Other sources are read as chunks are taken."""
    from harness.formats.analysis import load_layout
    from harness.formats.readings.options import Conventions
    from harness.formats.readings.table import Table
    from harness.formats.readings.text import scan_csv

    conventions, origin = Conventions.named(**said), origin_of(source)
    table = Table(origin, load_layout(layout), conventions)
    pieces = scan_csv(origin.path, table) if origin.path else table.of_objects(source)

    def chunks() -> Iterator[_Chunk]:
        for lines in recut((piece.as_messages(keys.holders, table.packing) for piece in pieces), size):
            yield _Chunk(lines, lines.batch.nonce.lengths > 0)
        for text in table.unmet():
            _caution(f"{origin}: {text}")
        if report:
            report(table.summary)

    return chunks()


def protect(
    source: Source,
    keys: Keys,
    kind: str,
    warn: Callable[[int, str], None],
    *,
    analysis: "Packing | FileName | None" = None,
    on: str = "host",
    allow_insecure: bool = False,
    introduce: Callable[[str], None] = lambda description: None,
    report: "Callable[[Summary], object] | None" = None,
    **said: Unpack[TableOptions],
) -> Generator[Protected, None, None]:
    """Each entry with its record or an error, a chunk at a time."""
    refuse_insecure((holder.scheme for holder in whole_keys(keys).holders.values()), allow_insecure)
    if unknown := said.keys() - TableOptions.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}{suggestion(min(unknown), Options.__optional_keys__)}")
    origin, size = origin_of(source), _HOST_CHUNK_BYTES if on == "host" else _DEVICE_CHUNK_BYTES
    if analysis is not None:
        chunks = _reading_chunks(source, keys.file, analysis, said, size, report)
    elif any(said.values()) or (origin.path and origin.path.suffix.lower() in (".csv", ".tsv") and kind == "aead"):
        raise UserError("readings in CSV need --analysis FILE, whose layout says how to pack them")
    else:
        messages = message_lines(entries_of(source), origin, keys.file.holders, kind)
        chunks = _message_chunks(_minding_nonces(messages, origin, warn), size)
    with nullcontext() if on == "host" else open_device(on) as hardware:
        if hardware:
            introduce(hardware.description)
        for chunk in chunks:
            lines = _with_nonces(chunk, keys.path)
            done = _on_device(hardware, lines, keys.file) if hardware else _on_host(lines, keys.file)
            for position, reason in sorted(done.lines.batch.refusals(_check_for_the_parties).items()):
                warn(int(done.lines.numbers[position]), f"warning: the parties will reject it: {reason}")
            yield done


class Options(TableOptions, total=False):
    """The flags of `transcipher encrypt`."""

    analysis: "Packing | FileName | None"
    on: str
    allow_insecure: bool
    report: "Callable[[Summary], object] | None"  # is told at the end which rows, columns and times were read


def _records(
    source: Source, keys: Keys, kind: str, rejected: list[Outcome] | None, progress: Progress | None, options: Options
) -> Iterator[Record]:
    origin, cautions = origin_of(source), count()

    def warn(number: int, text: str) -> None:
        if (earlier := next(cautions)) <= _MOST_CAUTIONS:
            text = text.removeprefix("warning: ") if earlier < _MOST_CAUTIONS else "further warnings are not listed"
            _caution(f"{origin.at(number)}: {text}")

    with as_errors():
        for lines, _ in protect(source, keys, kind, warn, **options):
            records, taken = iter(lines.batch), 0
            for line in lines.rejected:
                earlier = int(np.searchsorted(lines.numbers, line.number))
                yield from islice(records, earlier - taken)
                taken = earlier
                if rejected is None:
                    raise UserError(f"{origin.at(line.number)}: {line.error}")
                rejected.append(Outcome.of(line))
            yield from records
            if progress:
                progress(len(lines))


def _collected(
    source: Source, keys: Keys, kind: str, skip_bad: bool, progress: Progress | None, options: Options
) -> Records:
    records = Records()
    records.extend(_records(source, keys, kind, records.rejected if skip_bad else None, progress, options))
    return records


def encrypt(
    source: Source, keys: Keys, *, skip_bad: bool = False, progress: Progress | None = None, **options: Unpack[Options]
) -> Records:
    """Encrypts readings or messages, each under its device's key and, unless it brings one, a fresh nonce.

    `source` is a file's name, a frame, or an iterable of frames or dicts. With `analysis`, it holds readings: a device,
    a time and the layout's fields. Without, it holds messages: `device` and `message`, and maybe `ad` and `nonce`.
    The first bad entry raises UserError, unless `skip_bad` is set; then `rejected` of the result lists them.
    The options are the command's flags, such as `column={"time": "DATE+START TIME"}` and `missing="skip"`.
    """
    return _collected(source, keys, "aead", skip_bad, progress, options)


def iter_encrypt(
    source: Source,
    keys: Keys,
    *,
    rejected: list[Outcome] | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Iterator[Record]:
    """Like `encrypt`, but reads only as far as records are taken. Given `rejected`, it appends bad entries to that."""
    return _records(source, keys, "aead", rejected, progress, options)


def tag(
    source: Source,
    keys: Keys,
    *,
    skip_bad: bool = False,
    progress: Progress | None = None,
    on: str = "host",
    allow_insecure: bool = False,
) -> Records:
    """Like `encrypt` of messages, for keys of a MAC. The messages are authenticated, and stay readable."""
    return _collected(source, keys, "mac", skip_bad, progress, {"on": on, "allow_insecure": allow_insecure})
