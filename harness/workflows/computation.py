"""One batch from records to sealed result, as a single circuit, so that no share of a plaintext leaves a run."""

import hashlib
import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import add

import numpy as np

from harness.formats.analysis import Analysis
from harness.formats.keys import Holder
from harness.formats.sealed import COUNTER_BYTES, MOST_BYTES, Header
from harness.support.errors import UserError
from harness.support.names import quoted
from mpc_programs.analysis.quantities import slot_bytes
from mpc_programs.analysis.readings import first_valid, gather
from mpc_programs.analysis.sealing import PART_BYTES, seal, sealed_parts
from mpc_programs.analysis.statistics import Tree, summarise
from mpc_programs.circuit import Bits, Circuit, Strings, Target
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.pipeline.decryption import (
    KEYS,
    ONLINE,
    Readout,
    check_groups,
    input_device_keys,
    input_keys,
    publish_verdicts,
)
from mpc_programs.pipeline.programs import built_anew, program_for
from mpc_programs.pipeline.records import Batch, Record, grouped, ranks
from mpc_programs.schemes import SCHEMES

_HASHED_AT_ONCE = 1 << 13  # records
_MOST_OUTLINED = 1 << 17  # records


@dataclass(frozen=True)
class Finished:
    valid: list[bool]
    counted: list[bool]  # valid, and the first such with its device and nonce
    sealed: bytes


def _head(record: Record) -> bytes:
    names = record.device.encode(), record.scheme.encode()
    return struct.pack(">6I", *map(len, (*names, *record[2:]))) + b"".join(names)


def batch_identifier(records: Sequence[Record]) -> str:
    """A hash of the records in their order: of each, the lengths of its fields and then the fields."""
    digest, whole = hashlib.sha256(b"transcipher batch"), Batch.of(records)
    kinds = ranks([whole.device_numbers[1], whole.scheme_numbers[1], *(column.lengths for column in whole.data)])
    heads = [_head(whole[at]) for at in np.unique(kinds, return_index=True)[1].tolist()]
    for part in (slice(start, start + _HASHED_AT_ONCE) for start in range(0, len(whole), _HASHED_AT_ONCE)):
        data = Strings.side_by_side([column.select(part) for column in whole.data])
        digest.update(b"".join(map(add, map(heads.__getitem__, kinds[part].tolist()), data)))
    return digest.hexdigest()


def _nonce(counter: int, salt: bytes, size: int) -> bytes:
    if not 0 <= counter < 1 << 8 * COUNTER_BYTES:
        raise ValueError(f"the nonce counter must be below 2^{8 * COUNTER_BYTES}")
    return (counter.to_bytes(COUNTER_BYTES, "big") + hashlib.sha256(b"transcipher nonce" + salt).digest())[:size]


class Computation:
    """Deterministic in its arguments. The records must be well-formed and pass `analysis.check`.

    Distinct counters give distinct nonces whatever the salts are. The salt parts counters that may have been equal.
    """

    def __init__(
        self,
        records: Sequence[Record],
        analysis: Analysis,
        owner: Holder,
        nonce_counter: int,
        target: Target,
        nonce_salt: bytes = b"",
    ) -> None:
        if owner.role != "owner":
            raise UserError(f"{quoted(owner.device)} is a device, not an owner")
        records = self._records = Batch.of(records)
        for reason in records.refusals(analysis.check).values():
            raise ValueError(reason)
        scheme, (keys, group) = SCHEMES[owner.scheme], analysis.groups_of(records)
        tree = Tree(group) if records else None
        self.header = header = Header(
            owner.device,
            owner.scheme,
            json.loads(analysis.canonical()),
            batch_identifier(records),
            [analysis.label(*key) for key in keys],
            len(tree.levels) if tree else 0,
            _nonce(nonce_counter, nonce_salt, scheme.nonce_bytes),
        )
        size = slot_bytes(analysis.quantities, header.levels)
        self._parts = parts = max(1, -(-len(keys) * size // PART_BYTES))
        if (
            parts > header.most_parts
            or len(header.dumps(b"")) + 2 * parts * (PART_BYTES + scheme.tag_bytes) > MOST_BYTES
        ):
            raise UserError(f"the result for {len(keys)} groups is too large to seal; ask for fewer groups or outputs")

        groups = list(grouped(records))

        def define(circuit: Circuit) -> Readout:
            circuit.begin_phase(KEYS)
            device_keys = input_device_keys(circuit, groups)
            owner_key = input_keys(circuit, scheme, [owner.device], role="owner")
            circuit.begin_phase(ONLINE)
            checked = check_groups(groups, device_keys)
            publish_verdicts(circuit, checked)
            slots = Bits.zeros(8 * size, 1)
            if tree:
                readings = gather(records, checked, analysis.message_bytes)
                slots = summarise(readings, tree, analysis.quantities, analysis.min_group_size)
            seal(circuit, scheme, owner_key, slots, header.nonces(parts), header.ads(parts))
            return Readout(checked)

        build = built_anew if len(records) > _MOST_OUTLINED else program_for
        self.program, self.inputs, self._readout = build(target, define)
        self.context = header.digest()

    def finish(self, outputs: Mapping[str, Planes]) -> Finished:
        """From any party's `Report.outputs`."""
        valid = self._readout.verdicts(outputs).tolist()
        return Finished(valid, first_valid(self._records, valid), self.header.dumps(sealed_parts(outputs, self._parts)))
