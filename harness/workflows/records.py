"""Records, in memory and in files, and what became of each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from operator import gt
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from harness.formats import objects
from harness.formats.jsonl import Entry, Fields, dump, read_blocks, read_entries, read_strictly
from harness.formats.keys import Holder
from harness.formats.lines import OVERHEAD_BYTES, Line, Lines
from harness.formats.records import WRONG_TAG, parse_record, record_fields, record_lines, size_in_a_run
from harness.formats.text import Origin
from harness.formats.writing import dump_records
from harness.support.batching import by_size
from harness.support.errors import as_errors, of_type, require_extra
from harness.support.paths import FileName, as_path
from harness.support.secret_files import replacing
from mpc_programs.pipeline.records import Batch, Record
from mpc_programs.schemes import SCHEMES

if TYPE_CHECKING:
    from pandas import DataFrame

_WRITTEN_AT_ONCE = 1 << 16  # bytes of records
_READ_AT_ONCE = 1 << 17  # characters

Progress: TypeAlias = Callable[[float], object]  # is told how many more records are done, maybe from another thread
Source: TypeAlias = "FileName | DataFrame | Iterable[Record | Mapping[str, Any] | DataFrame]"


def data_frame(rows: Iterable[Any], columns: Iterable[str]) -> "DataFrame":
    require_extra("pandas", "pandas")
    from pandas import DataFrame

    return DataFrame(list(rows), columns=list(columns))


class Outcome(NamedTuple):
    """What became of one entry of the input."""

    position: int  # its line in a file, or else its index
    device: str | None
    valid: bool
    message: bytes | None = None  # if it is valid, and was revealed
    error: str | None = None  # why it took no part; an invalid record without one has a wrong tag
    repeated: bool = False  # in an analysis: left out for the device and nonce of an earlier valid record

    @staticmethod
    def of(line: Line) -> "Outcome":
        """Of an entry without a record."""
        return Outcome(line.number, line.device, False, None, line.error)

    @property
    def reason(self) -> str | None:
        """Why it is not valid."""
        return None if self.valid else self.error or WRONG_TAG

    @property
    def authenticated(self) -> bool:
        """Whether a tag vouches for it. Under a scheme without one, `valid` only says that it is well-formed."""
        return self.valid

    def fields(self) -> Fields:
        """As `transcipher decrypt` prints it."""
        fields: Fields = {"device": self.device, "valid": self.valid}
        if self.valid and not self.authenticated:
            fields["authenticated"] = False
        if self.message is not None:
            fields["message"] = self.message.hex()
        elif self.error:
            fields["error"] = f"line {self.position}: {self.error}"
        return fields

    def dumps(self) -> str:
        """Its `fields` as a line of JSON."""
        if self.message is None:
            return dump(self.fields())
        return f'{_before_the_message(self.device)}{self.message.hex()}"}}\n'


class Unauthenticated(Outcome):
    """Of a record that has no tag to check."""

    __slots__ = ()

    @property
    def authenticated(self) -> bool:
        return False

    def dumps(self) -> str:
        return dump(self.fields())


def outcome_type(scheme: str) -> type[Outcome]:
    return Unauthenticated if SCHEMES[scheme].untagged else Outcome


@lru_cache(maxsize=1 << 16)
def _before_the_message(device: str) -> str:
    return dump(Outcome(0, device, True, b"").fields()).removesuffix('"}\n')


def outcomes_of(
    lines: Lines, valid: Sequence[bool], messages: Sequence[bytes] | None = None, counted: Sequence[bool] | None = None
) -> "Outcomes":
    """From a value for each record."""
    shown = (
        repeat(None)
        if messages is None
        else [text if good else None for text, good in zip(messages, valid, strict=True)]
    )
    repeated = repeat(False) if counted is None else map(gt, valid, counted)
    rows = zip(lines.numbers.tolist(), lines.batch.devices, valid, shown, repeat(None), repeated)
    types = {name: outcome_type(name) for name in lines.batch.scheme_numbers[0]}
    made: Iterator[Any] = map(tuple.__new__, map(types.__getitem__, lines.batch.schemes), rows)
    return Outcomes(lines.in_order(made, map(Outcome.of, lines.rejected)))


class Outcomes(list[Outcome]):
    """A list with one outcome for each entry of the input, in order."""

    def __repr__(self) -> str:
        valid = sum(outcome.valid for outcome in self)
        unsure = valid - sum(outcome.authenticated for outcome in self)
        untagged = f"{unsure:,} not authenticated, " if unsure else ""
        return f"<Outcomes: {valid - unsure:,} valid, {untagged}{len(self) - valid:,} rejected>"

    def to_pandas(self) -> "DataFrame":
        """A row for each outcome, indexed by its position. If some had no tag, `authenticated` is a column."""
        columns = ["position", "device", "valid", "message", "reason", "repeated"]
        columns += ["authenticated"] * any(each.valid and not each.authenticated for each in self)
        return data_frame(([getattr(each, name) for name in columns] for each in self), columns).set_index("position")


class Records(list[Record]):
    """A list of records. `rejected` has the entries that `skip_bad` left out."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        super().__init__(records)
        self.rejected = Outcomes()

    def __repr__(self) -> str:
        return f"<Records: {len(self):,}{f', and {len(self.rejected):,} rejected' if self.rejected else ''}>"

    def save(self, path: FileName) -> None:
        """Writes them as `write_records` does."""
        write_records(self, path)

    def to_pandas(self) -> "DataFrame":
        """A row for each record, with the fields of a file of records. The parties take such a frame too."""
        fields = [record_fields(record) for record in self]
        return data_frame(fields, dict.fromkeys(name for each in fields for name in each))


def _parse_alone(fields: Fields) -> Record:
    holder = Holder.parse({name: fields.get(name) for name in ("device", "scheme")})
    return parse_record(fields, {holder.device: holder}, SCHEMES[holder.scheme].kind)


@dataclass(frozen=True)
class RecordFile:
    path: Path

    def __iter__(self) -> Iterator[Record]:
        with as_errors():
            yield from read_strictly(self.path, _parse_alone)


@as_errors()
def read_records(path: FileName) -> Iterable[Record]:
    """The records of a file, which is read anew, a line at a time, whenever they are used.

    The parties reject a malformed line alone. In a loop of your own, it raises UserError.
    """
    as_path(path).stat()
    return RecordFile(as_path(path).absolute())


@as_errors()
def write_records(records: Iterable[Record], path: FileName) -> None:
    """Streams them into a file of JSON Lines, which appears whole or not at all, in place of any file of that name."""

    def size_of(record: Record) -> int:
        return size_in_a_run(of_type(record, Record, "a record"))

    with replacing(as_path(path), 0o644) as file:
        file.writelines(dump_records(Batch.of(some)).encode() for some in by_size(records, size_of, _WRITTEN_AT_ONCE))


def origin_of(source: Source) -> Origin:
    if isinstance(source, RecordFile):
        return Origin(source.path)
    return Origin(as_path(source) if isinstance(source, str | PathLike) else None)


def entries_of(source: Source) -> Iterator[Entry]:
    return read_entries(path) if (path := origin_of(source).path) else objects.entries(source)


def lines_of(source: Source, holders: Mapping[str, Holder], kind: str = "aead", size: int = 1 << 20) -> Iterator[Lines]:
    """As `record_lines`. Less than a stretch is read ahead."""

    def characters(entry: Entry) -> int:
        texts = entry[1].values() if isinstance(entry[1], dict) else ()
        return OVERHEAD_BYTES + sum(len(text) for text in texts if isinstance(text, str))

    path, block = origin_of(source).path, min(size, _READ_AT_ONCE)
    blocks = read_blocks(path, block) if path else by_size(objects.entries(source), characters, block)
    return record_lines(blocks, holders, kind, size)
