"""What `transcipher run` and the compiler of a user's own program tell each other. All of it is public.

The compiler gets a `Request`, runs the program's Python, and sends `Notes`. If the program sealed anything, the answer
is the `Layout` and the `Inputs` of a circuit for a result of that size, and otherwise None.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mpc_programs.analysis.scaled import Scaled
from mpc_programs.mpspdz.layout import Layout

PROGRAM_MARK, SEALING_MARK = "transcipher: the program starts", "transcipher: the sealing starts"  # each ends a line


@dataclass(frozen=True)
class Request:
    layout: Layout
    fields: Mapping[str, Scaled]  # in the order in which they are handed over
    parameters: Mapping[str, Scaled]  # likewise
    lists: Mapping[str, Sequence[Any]]  # "devices", "ads" and "times", with an entry for each record
    has_owner: bool  # for whom to seal
    source: str
    arguments: Sequence[str]  # the path of the source comes first


class Entry(NamedTuple):
    """One call of `seal`."""

    name: str
    length: int | None  # None for a number, as opposed to a list
    fraction_bits: int | None  # None for integers


class Contents(NamedTuple):
    """Of a result: the entries' numbers one after the other, little-endian and in two's complement."""

    entries: list[Entry]
    integer_bytes: int

    @property
    def integers(self) -> int:
        return sum(entry.length or 1 for entry in self.entries)


class Notes(NamedTuple):
    contents: Contents | None
    lists: list[str]  # those of the request that the program looked at
    files: dict[str, str] | None  # see `Watch.files`
