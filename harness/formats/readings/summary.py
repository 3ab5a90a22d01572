"""What was read from a table, for the user to check."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from harness.formats.analysis import TIME_FORMAT
from harness.support.names import quoted

_MOST_COLUMNS = 12  # that are listed


@dataclass
class Summary:
    rows: int = 0  # below the header, and not empty
    filtered: int = 0
    skipped: int = 0
    columns: dict[str, str] = field(default_factory=dict)  # the headers, by what they were read as
    span: tuple[int, int] | None = None  # the earliest and the latest time, in Unix seconds
    notes: list[str] = field(default_factory=list)  # on what may be a mistake

    def __str__(self) -> str:
        used = [f"{name} from {quoted(header)}" for name, header in self.columns.items()]
        if len(used) > _MOST_COLUMNS:
            used[_MOST_COLUMNS - 1 : -1] = ["..."]
        span = " to ".join(datetime.fromtimestamp(time, UTC).strftime(TIME_FORMAT) for time in self.span or ())
        counts = f"{self.rows} rows read, {self.filtered} filtered out, {self.skipped} skipped"
        notes = (f"note: {note}" for note in self.notes)
        return "\n".join([counts, f"columns: {', '.join(used) or 'none'}", f"times: {span or 'none'}", *notes])
