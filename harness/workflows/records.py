"""Records, in memory and in files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from harness.formats import objects
from harness.formats.jsonl import Entry, Fields, read_blocks, read_entries, read_strictly
from harness.formats.keys import Holder
from harness.formats.lines import OVERHEAD_BYTES, Lines
from harness.formats.records import parse_record, record_fields, record_lines, size_in_a_run
from harness.formats.text import Origin
from harness.formats.writing import dump_records
from harness.support.batching import by_size
from harness.support.errors import as_errors, of_type
from harness.support.paths import FileName, as_path
from harness.support.secret_files import replacing
from harness.workflows.outcomes import Outcomes, data_frame
from mpc_programs.pipeline.records import Batch, Record
from mpc_programs.schemes import SCHEMES

if TYPE_CHECKING:
    from pandas import DataFrame

_WRITTEN_AT_ONCE = 1 << 16  # bytes of records
_READ_AT_ONCE = 1 << 17  # characters

Progress: TypeAlias = Callable[[float], object]  # is told how many more records are done, maybe from another thread
Source: TypeAlias = "FileName | DataFrame | Iterable[Record | Mapping[str, Any] | DataFrame]"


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
