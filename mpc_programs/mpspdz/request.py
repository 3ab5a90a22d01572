"""What a user's own program is told when `transcipher run` compiles it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mpc_programs.analysis.scaled import Scaled
from mpc_programs.mpspdz.layout import Layout

PROGRAM_MARK = "transcipher: the program starts"  # printed on a line of its own


@dataclass(frozen=True)
class Request:
    """Everything in it is public."""

    layout: Layout
    fields: Mapping[str, Scaled]  # in the order in which they are handed over
    devices: Sequence[str]
    ads: Sequence[bytes]
    source: str
    arguments: Sequence[str]  # the path of the source comes first
