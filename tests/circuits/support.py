"""Short ways to run one record or one cipher call, and a plain evaluator for circuits with secrets in them."""

import random

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import unpack_flags
from mpc_programs.circuit.ir.schedule import schedule
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record, grouped
from mpc_programs.schemes import SCHEMES
from tests.vectors import DEPLOYED

# Schemes over a prime field are no Boolean circuits. Like the deployed ones, they have tests of their own.
BOOLEAN = [name for name in SCHEMES if "mimc" not in name and name not in DEPLOYED]
DEFAULTS = [name for name in BOOLEAN if not SCHEMES[name].insecure]


def key_for(name, device="device"):
    return random.Random(f"{name} {device}").randbytes(SCHEMES[name].key_bytes)


def seal(name, message, ad=b"", nonce=None):
    nonce = bytes(range(1, SCHEMES[name].nonce_bytes + 1)) if nonce is None else nonce
    return clear.protect([Record("device", name, nonce, ad, message)], {"device": key_for(name)})[0]


def unseal(record):
    return clear.check([record], {"device": key_for(record.scheme)})[0]


def with_its_right_tag(name, ciphertext):
    """An Espeon record with any blocks but the last, which only the key's holder can make, and its message."""
    unchecked = seal(name, bytes(len(ciphertext)))._replace(payload=ciphertext)
    (group,) = grouped([unchecked])
    message = group.check(Keys([bits(key_for(name))], group.positions))[0].strings()[0]
    return seal(name, message), message


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def bits(*strings):
    """One public lane per string."""
    return Strings(strings).head(len(strings[0]))


def strings(value):
    return [row.tobytes() for row in value.to_bytes()]


def evaluate(circuit, secrets):
    """A circuit's outputs by label, as one row of bytes per lane. `secrets` holds the bytes behind each input name."""
    program, inputs = schedule(circuit), circuit.inputs
    files = {pool: np.zeros((slots, pool.lanes), np.bool_) for pool, slots in program.pools.items()}
    outputs = {}
    for instruction in program.instructions():
        op = instruction.op
        a, b = [*(files[pool][slots] for pool, slots in instruction.operands), None, None][:2]
        index = inputs.data.get(op.source)
        match op.code:
            case Code.INPUT:
                value = bits(*(secrets[name] for name in inputs.devices(op.source))).to_flags()[: op.size]
            case Code.PUBLIC:
                value = unpack_flags(inputs.planes(op.source), op.lanes)
            case Code.LIFT | Code.OPEN:
                value = a
            case Code.NOT:
                value = ~a
            case Code.XOR:
                value = a ^ b
            case Code.AND | Code.MASK:
                value = a & b
            case Code.TAKE:
                value = a[:, index] & (index >= 0)
            case Code.FOLD:
                value = np.zeros((op.size, op.lanes), np.bool_)
                for source in np.flatnonzero(index >= 0):
                    value[:, index[source]] ^= a[:, source]
            case Code.OUTPUT:
                outputs[op.label] = np.packbits(a.T, axis=1, bitorder="little")
                continue
            case _:
                raise AssertionError(op.code)
        files[instruction.pool][instruction.slot : instruction.slot + op.size] = value
    return outputs
