"""The bit-sliced interface that every cipher and mode is written against."""

from mpc_programs.circuit.bits import Bits
from mpc_programs.circuit.graph import Circuit, Target
from mpc_programs.circuit.text import Pieces, SlicedText, Strings, Text

__all__ = ["Bits", "Circuit", "Pieces", "SlicedText", "Strings", "Target", "Text"]
