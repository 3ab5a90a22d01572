"""Encrypts or tags messages, on the host or on a device."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from harness.device import Device, open_device
from harness.formats.jsonl import Fields
from harness.formats.keys import KeyFile, refuse_insecure
from harness.formats.lines import Line
from harness.formats.objects import tables
from harness.formats.records import check_field_size, check_mpc_size, chunked, message_lines
from harness.support.errors import Caution, UserError, as_errors
from harness.support.paths import FileName
from harness.workflows import nonces
from harness.workflows.keys import Keys, whole_keys
from harness.workflows.records import Outcome, Progress, Records, Source, entries_of, origin_of
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

if TYPE_CHECKING:
    from harness.formats.layout import Packing

_MOST_CAUTIONS = 20  # about the entries of one input
_HOST_CHUNK_BYTES = 4 << 20
_DEVICE_CHUNK_BYTES = 4 << 10


def with_nonces(lines: Sequence[Line], key_file: Path | None) -> list[Line]:
    """Give the next values of the counter, big-endian, to the messages that have no nonce."""
    if not (count := sum(line.needs_nonce for line in lines)):
        return list(lines)
    values = iter(nonces.reserve(count, key_file))
    return [
        line._replace(record=line.record._replace(nonce=next(values).to_bytes(len(line.record.nonce), "big")))
        if line.record and line.needs_nonce
        else line
        for line in lines
    ]


def _on_device(device: Device, line: Line, keys: KeyFile) -> tuple[Line, Fields]:
    """The line with its record or an error, and the figures of the device."""
    if not line.record:
        return line, {}
    name, scheme, nonce, ad, message, _ = line.record
    try:
        output = device.protect(scheme, keys.keys[name], nonce, ad, message)
    except UserError as error:
        return line._replace(record=None, error=str(error)), {}
    payload = output.ciphertext if SCHEMES[scheme].kind == "aead" else message
    figures = {} if output.cycles is None else {"cycles": output.cycles, "setup_cycles": output.setup_cycles}
    return line._replace(record=Record(name, scheme, nonce, ad, payload, output.tag)), figures


def _on_host(lines: Sequence[Line], keys: KeyFile) -> list[tuple[Line, Fields]]:
    records = iter(clear.protect([line.record for line in lines if line.record], keys.keys))
    return [(line._replace(record=next(records)) if line.record else line, {}) for line in lines]


def _refusal_by_the_parties(record: Record) -> str | None:
    try:
        for check in (check_mpc_size, check_field_size):
            check(SCHEMES[record.scheme], len(record.ad) + len(record.payload))
    except ValueError as error:
        return str(error)
    return None


def _messages(
    source: Source, keys: KeyFile, kind: str, layout: "Packing | FileName | None", said: Mapping[str, str | None]
) -> Iterable[Line]:
    origin = origin_of(source)
    if layout is None:
        if any(said.values()) or (origin.path and origin.path.suffix.lower() in (".csv", ".tsv") and kind == "aead"):
            raise UserError("readings in CSV need --analysis FILE, whose layout says how to pack them")
        return message_lines(entries_of(source), origin, keys.holders, kind)
    from harness.formats.analysis import load_layout
    from harness.formats.readings import Conventions, Evidence, Sheet, as_message, scan
    from harness.formats.readings_csv import scan_csv

    conventions, packing = Conventions.named(**said), load_layout(layout)
    if origin.path:
        pieces = iter([scan_csv(origin.path, packing, conventions)])
    else:
        seen = Evidence()
        pieces = (scan(Sheet(head, rows.copy), origin, packing, conventions, seen) for head, rows in tables(source))
    return (as_message(row, keys.holders) for piece in pieces for row in piece)


def protect(
    source: Source,
    keys: Keys,
    kind: str,
    warn: Callable[[int, str], None],
    *,
    analysis: "Packing | FileName | None" = None,
    on: str = "host",
    device: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    timezone: str | None = None,
    allow_insecure: bool = False,
    introduce: Callable[[str], None] = lambda description: None,
) -> Generator[list[tuple[Line, Fields]], None, None]:
    """Each entry with its record or an error, and with the figures of the hardware, a chunk at a time."""
    refuse_insecure((holder.scheme for holder in whole_keys(keys).holders.values()), allow_insecure)
    said = {"decimal": decimal, "dates": dates, "zone": timezone, "device": device}
    lines, origin = _messages(source, keys.file, kind, analysis, said), origin_of(source)
    given: dict[tuple[str, bytes], int] = {}  # the nonces that the user chose, with their lines
    with nullcontext() if on == "host" else open_device(on) as hardware:
        if hardware:
            introduce(hardware.description)
        for chunk in chunked(lines, _DEVICE_CHUNK_BYTES if hardware else _HOST_CHUNK_BYTES):
            for line in chunk:
                if line.record and line.record.nonce and not line.needs_nonce:
                    first = given.setdefault((line.record.device, line.record.nonce), line.number)
                    if first != line.number:
                        warn(line.number, f"it repeats the nonce of {origin.entry(first)}, which is unsafe")
            chunk = with_nonces(chunk, keys.path)
            done = [_on_device(hardware, line, keys.file) for line in chunk] if hardware else _on_host(chunk, keys.file)
            for line, _ in done:
                if line.record and (reason := _refusal_by_the_parties(line.record)):
                    warn(line.number, f"warning: the parties will reject it: {reason}")
            yield done


class Options(TypedDict, total=False):
    """The flags of `transcipher encrypt`."""

    analysis: "Packing | FileName | None"
    on: str
    device: str | None
    decimal: Literal["point", "comma"] | None
    dates: Literal["dmy", "mdy"] | None
    timezone: str | None
    allow_insecure: bool


def _records(
    source: Source, keys: Keys, kind: str, rejected: list[Outcome] | None, progress: Progress | None, options: Options
) -> Iterator[Record]:
    origin, cautions = origin_of(source), count()

    def warn(number: int, text: str) -> None:
        if (earlier := next(cautions)) <= _MOST_CAUTIONS:
            text = text.removeprefix("warning: ") if earlier < _MOST_CAUTIONS else "further warnings are not listed"
            warnings.warn_explicit(f"{origin.at(number)}: {text}", Caution, "transcipher", 0)  # at every call anew

    with as_errors():
        for chunk in protect(source, keys, kind, warn, **options):
            for line, _ in chunk:
                if line.record:
                    yield line.record
                elif rejected is None:
                    raise UserError(f"{origin.at(line.number)}: {line.error}")
                else:
                    rejected.append(Outcome.of(line))
            if progress:
                progress(len(chunk))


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
