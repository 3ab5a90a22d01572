"""What became of each entry of an input."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from operator import gt
from typing import TYPE_CHECKING, Any, NamedTuple

from harness.formats.jsonl import Fields, dump
from harness.formats.lines import Line, Lines
from harness.formats.records import WRONG_TAG
from harness.support.errors import require_extra
from mpc_programs.schemes import SCHEMES

if TYPE_CHECKING:
    from pandas import DataFrame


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
