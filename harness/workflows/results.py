"""An analysis, and its result before and after the owner opens it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from harness.formats import analysis
from harness.formats.config import explain, load_config
from harness.formats.sealed import Opened, read_sealed, unseal
from harness.formats.shipped import ANALYSES, locate
from harness.support.errors import UserError, as_errors
from harness.support.paths import FileName, as_path
from harness.support.secret_files import replacing
from harness.workflows.keys import Keys, whole_keys
from harness.workflows.outcomes import Outcome, Outcomes, data_frame

if TYPE_CHECKING:
    from pandas import DataFrame


class Analysis(analysis.Analysis):
    """How readings are packed, and what to compute from them. The arguments are the keys of an analysis file."""

    def __init__(self, *, layout: Sequence[Mapping[str, Any]] = (), outputs: Sequence[str] = (), **more: Any) -> None:
        settings: dict[str, Any] = {"layout": layout, "outputs": outputs, **more}
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise UserError(explain(Analysis, error)) from None

    @classmethod
    @as_errors()
    def load(cls, path: FileName) -> Self:
        """Reads a YAML file, or the shipped analysis of that name."""
        return cls(**load_config(locate(as_path(path), ANALYSES), analysis.Analysis).model_dump())


class Result(Opened):
    """A genuine result. `withheld` counts the groups that were left out for having too few valid records."""

    def __repr__(self) -> str:
        return f"<Result: {len(self.groups):,} groups, {self.withheld:,} withheld>"

    @property
    def batch(self) -> str:
        """A hash of the records that it was computed from."""
        return self.header.batch

    def to_dict(self) -> dict[str, Any]:
        """What `transcipher open` prints: the values by output or, if there are groups, such a dict for each group."""
        return self.result

    def to_pandas(self) -> "DataFrame":
        """A row for each group that was not withheld, indexed by what `group_by` names, and a column per output."""
        if self.analysis is None:
            return data_frame([self.result], self.result)
        index = self.analysis.group_by.names
        rows = (self.analysis.parts_of(label) | values for label, values in self.groups.items())
        frame = data_frame(rows, [*index, *self.analysis.parsed])
        return frame.set_index(index) if index else frame


class Sealed:
    """A result that only its owner's key opens."""

    def __init__(self, data: bytes, outcomes: Iterable[Outcome] = ()) -> None:
        self.data, self._outcomes = data, outcomes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sealed) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"<Sealed: {len(self.data):,} bytes>"

    def __reduce__(self) -> tuple[type[Self], tuple[bytes, Outcomes]]:
        return type(self), (self.data, self.outcomes)

    @cached_property
    def outcomes(self) -> Outcomes:
        """Which records counted. It is not saved."""
        return Outcomes(self._outcomes)

    def iter_outcomes(self) -> Iterator[Outcome]:
        """Like `outcomes`, but those of a large input are read one at a time."""
        return iter(self._outcomes)

    @classmethod
    @as_errors()
    def load(cls, path: FileName) -> Self:
        """Reads a file with one result."""
        if len(found := cls.load_all(path)) > 1:
            raise UserError(f"{path} has {len(found)} sealed results; use Sealed.load_all")
        return found[0]

    @classmethod
    @as_errors()
    def load_all(cls, path: FileName) -> list[Self]:
        """Reads a file with one or more results."""
        return [cls(data) for _, data in read_sealed(as_path(path))]

    @as_errors()
    def save(self, path: FileName) -> None:
        """Writes what `transcipher open` reads, in place of any file of that name."""
        with replacing(as_path(path), 0o644) as file:
            file.write(self.data)

    def open(self, keys: Keys) -> Result:
        """Raises InvalidTag if the result was altered, or is for another key."""
        return Result(**vars(unseal(self.data, whole_keys(keys))))
