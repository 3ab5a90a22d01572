"""A scheme's vectors as one batch, in which every vector is a device of its own."""

from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests import vectors


def as_record(name, vector):
    payload = vector.ciphertext if SCHEMES[name].kind == "aead" else vector.message
    return Record(vector.origin, name, vector.nonce, vector.ad, payload, vector.tag)


def well_formed(name, vector):
    try:
        SCHEMES[name].check_key(vector.key)
        SCHEMES[name].check_record(*as_record(name, vector).data)
    except ValueError:
        return False
    return True


def expected_message(name, vector):
    """None if the record must be rejected. Two MiMC forms cannot tell the length, and return trailing zeros."""
    if not vector.valid:
        return None
    record = as_record(name, vector)
    return vector.message.ljust(SCHEMES[name].mode.message_length(record.payload, record.tag), b"\0")


def batch(name, keep=lambda vector: True):
    """Keys by device, records, and the expected result of each, for the well-formed vectors."""
    chosen = [vector for vector in vectors.for_scheme(name) if well_formed(name, vector) and keep(vector)]
    return (
        {vector.origin: vector.key for vector in chosen},
        [as_record(name, vector) for vector in chosen],
        [expected_message(name, vector) for vector in chosen],
    )
