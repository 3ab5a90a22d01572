"""The owner's secret parameters, which the parties decrypt like a reading."""

from collections.abc import Mapping

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.circuit.ir.packing import Planes, unpack_flags
from mpc_programs.pipeline.records import Record, grouped

PARAMETERS_ALTERED = "the parameters were altered, or are for another key"
_LABEL = "parameters"


def decrypt_parameters(circuit: Circuit, record: Record, key: Bits, size: int) -> tuple[Bits, Bits]:
    """The message and its verdict, in one lane. The verdict is published. Nothing may count unless it is set."""
    (group,) = grouped([record])
    message, verdict = group.check(Keys([key], np.zeros(1, np.int64)))
    assert message is not None
    publish(circuit, _LABEL, verdict)
    return message.head(size), verdict


def parameters_genuine(outputs: Mapping[str, Planes]) -> bool:
    """Also if there were none."""
    return _LABEL not in outputs or bool(unpack_flags(outputs[_LABEL], 1)[0][0])
