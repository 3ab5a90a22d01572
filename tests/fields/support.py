"""A plain evaluator for programs with fields in them, so that their circuits are tested without MP-SPDZ."""

import random
import re
from dataclasses import replace

import numpy as np

from mpc_programs.circuit import Strings, Target
from mpc_programs.circuit.ir.graph import Code, is_binary
from mpc_programs.circuit.ir.packing import pack_flags, unpack_flags
from mpc_programs.pipeline import clear, keycheck
from mpc_programs.pipeline.decryption import build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests.support import key_file
from tests.vectors import batches

CELLS = Target("cells", malicious=True, cheap_openings=False, local_shares=False)
TABLES = replace(CELLS, representation="tables")
MIMC = [name for name, scheme in SCHEMES.items() if scheme.mode.prime]
WITH_TABLES = [name for name, scheme in SCHEMES.items() if scheme.mode.has_tables]

_MODULI = {0: 0b11, 40: 1 << 40 | 1 << 20 | 1 << 15 | 1 << 10 | 1, 128: 1 << 128 | 0x87}


class Aborted(Exception):
    pass


def _product(a, b, field):
    if not is_binary(field):
        return a * b % field
    a, b, total = max(a, b), min(a, b), 0
    while b:
        total ^= a * (b & -b)
        b &= b - 1
    while (excess := total.bit_length() - _MODULI[field].bit_length()) >= 0:
        total ^= _MODULI[field] << excess
    return total


_products = np.frompyfunc(_product, 3, 1)


def _sum(a, b, field):
    return a ^ b if is_binary(field) else (a + b) % field


def after_layer(words, box, weights):
    """What the entries of a layer's tables must add up to."""
    cells = [np.array(box)[(words >> 4 * cell & 15).astype(int)] for cell in range(16)]
    terms = [(cells[row % 16] >> row // 16 & 1).astype(np.uint64) * np.uint64(w) for row, w in enumerate(weights)]
    return np.bitwise_xor.reduce(terms).astype(object)


def _masks(op, rng):
    """In place of the maker, which is too slow here and has tests of its own."""
    words = np.array([rng.getrandbits(64) for _ in range(op.lanes)], object)
    return np.array([words, *(words >> 4 * (row % 16) + row // 16 & 1 for row in range(op.size - 1))])


def evaluate(program, inputs, secrets=None, seed=0, tamper=lambda op, value: value):
    """The outputs by label. `secrets` holds each device's bytes, and `tamper` sees and may alter every result."""
    rng = random.Random(seed)
    files = {pool: np.zeros((slots, pool.lanes), object) for pool, slots in program.pools.items()}
    outputs, recipes = {}, {}
    for instruction in program.instructions():
        op = instruction.op
        a, b = [*(files[pool][slots] for pool, slots in instruction.operands), None, None][:2]
        index = inputs.data.get(op.source)
        match op.code:
            case Code.INPUT:
                flags = Strings([secrets[device] for device in inputs.devices(op.source)]).head(op.size // 8).to_flags()
                value = flags.astype(int).astype(object)
            case Code.PUBLIC:
                value = unpack_flags(inputs.planes(op.source), op.lanes).astype(int).astype(object)
            case Code.CONSTANT:
                value = np.array([[value] * op.lanes for value in op.values], object)
            case Code.RANDOM_BIT | Code.DABIT:
                value = np.array([[rng.getrandbits(1) for _ in range(op.lanes)] for _ in range(op.size)], object)
            case Code.PUBLIC_WORD:
                value = inputs.planes(op.source).astype(object)[None]
            case Code.PREPARED:
                value, recipes[instruction.pool, instruction.slot] = _masks(op, rng), (op.values[1:17], op.values[17:])
            case Code.LOOKUP:
                pool, (slot,) = instruction.operands[1]
                value = after_layer(a ^ b, *recipes.pop((pool, slot)))
            case Code.KEEP:
                outputs[op.label] = a
                continue
            case Code.LIFT | Code.OPEN | Code.OPEN_WORD | Code.OPEN_MASKED | Code.EMBED | Code.TWIN:
                value = a
            case Code.NOT:
                value = a ^ 1
            case Code.XOR:
                value = _sum(a, b, op.field)
            case Code.AND | Code.MASK:
                value = _products(a, b, np.array(op.field, object))
            case Code.SPLIT:
                value = np.concatenate([a >> bit & 1 for bit in range(op.size // len(a))])
            case Code.TAKE:
                value = np.where(index >= 0, a[:, index], 0)
            case Code.FOLD:
                value = np.zeros((op.size, op.lanes), object)
                for source in np.flatnonzero(index >= 0):
                    value[:, index[source]] = _sum(value[:, index[source]], a[:, source], op.field)
            case Code.OUTPUT:
                assert a.max() <= 1
                outputs[op.label] = pack_flags(a.astype(np.bool_))
                continue
            case Code.ABORT:
                if a.any():
                    raise Aborted(op.label)
                continue
            case _:
                raise AssertionError(op.code)
        files[instruction.pool][instruction.slot : instruction.slot + op.size] = tamper(op, value)
    return outputs


def encoded_keys(records, keys):
    """What the dealer shares."""
    encoded = {}
    for device, name in {record.device: record.scheme for record in records}.items():
        key, x = (Strings([data]).head(len(data)) for data in (keys[device], b"random"))
        encoded[device] = keycheck.encode(key, x, keycheck.context([device], name, "device")).to_bytes().tobytes()
    return encoded


def simulate(records, keys, target=CELLS, **options):
    """Each record's message or None, and the plaintexts as they were opened."""
    program, inputs, readout = build_decryption(records, target, "plaintext")
    outputs = evaluate(program, inputs, encoded_keys(records, keys), **options)
    opened = readout.messages(outputs)
    return [text if valid else None for text, valid in zip(opened, readout.verdicts(outputs), strict=True)], opened


def sample(name, lengths, seed=0):
    """Keys of two devices, and for each (associated data, message) length a record and its message."""
    rng, scheme = random.Random(f"{name} {seed}"), SCHEMES[name]
    keys = {f"{name}-{n}": rng.randbytes(scheme.key_bytes - 1) + b"\x01" for n in range(2)}
    messages = [
        Record(f"{name}-{n % 2}", name, rng.randbytes(scheme.nonce_bytes), rng.randbytes(ad), rng.randbytes(size))
        for n, (ad, size) in enumerate(lengths)
    ]
    return keys, clear.protect(messages, keys), [message.payload for message in messages]


def keys_for(records, keys):
    return key_file({record.device: record.scheme for record in records}, keys)


def forged(record):
    return record._replace(tag=bytes([record.tag[0] ^ 1]) + record.tag[1:])


def vectors_and_a_forgery(name, keep=lambda vector: True):
    """Keys, records, and what decrypting each must give. Vectors with one key share a device, and so a key check."""
    keys, records, expected = batches.batch(name, keep)
    records = [record._replace(device=f"{name}-{keys[record.device].hex()}") for record in records]
    valid = next(record for record, message in zip(records, expected, strict=True) if message is not None)
    results = expected if SCHEMES[name].kind == "aead" else [message and b"" for message in expected]
    return {f"{name}-{key.hex()}": key for key in keys.values()}, [*records, forged(valid)], [*results, None]


def reported(log, what):
    """A line of the preprocessing that MP-SPDZ says a program took."""
    return int(re.search(rf"^ +(\d+) +{what}$", log, re.MULTILINE)[1])
