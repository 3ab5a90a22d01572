"""The MPC program: key input and check, then decryption or verification of a batch, then its output."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from operator import xor
from typing import Literal, TypeAlias

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit, Inputs, Program, SlicedText, Target
from mpc_programs.circuit.gadgets.cells import forced_to_bits
from mpc_programs.circuit.gadgets.logic import all_set
from mpc_programs.circuit.ir.effects import abort_if, keep_shares, publish
from mpc_programs.circuit.ir.packing import Flags, Planes, unpack_flags
from mpc_programs.pipeline import keycheck
from mpc_programs.pipeline.programs import program_for
from mpc_programs.pipeline.records import Group, Record, grouped, numbered
from mpc_programs.scheme import Scheme

KEYS, TABLES, ONLINE, OUTPUT = "keys", "tables", "online", "output"  # the phases
KEY_CHECK_FAILED = "the key check failed: a party's share of a key was altered"

Release: TypeAlias = Literal["nothing", "shares", "plaintext"]


class KeyInput:
    """From `key_phase`. No key may be input twice, or its two residues would cancel."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self.residues: list[Bits] = []

    def of(self, scheme: Scheme, devices: Sequence[str], role: str = "device") -> Bits:
        """Keys with one lane per device."""
        circuit, rows = self._circuit, 8 * scheme.key_bytes
        scheme.check_representation(circuit.target.representation)
        if not circuit.target.malicious:
            return Bits.private(circuit, rows, devices)
        encoded = Bits.private(circuit, rows + 8 * keycheck.CODE_BYTES, devices)
        if circuit.field:
            encoded = forced_to_bits(encoded)
        residue = keycheck.residue(encoded, keycheck.context(devices, scheme.name, role))
        self.residues.append(residue.fold(np.zeros(len(devices), np.int64), 1))
        return encoded[:rows]

    def of_groups(self, groups: Sequence[Group]) -> list[Keys]:
        """The keys of each group's records."""
        members = defaultdict(list)
        for number, group in enumerate(groups):
            members[group.scheme].append(number)
        found = {}
        for scheme, numbers in members.items():
            devices, index = numbered([device for number in numbers for device in groups[number].device_numbers[0]])
            key = self.of(scheme, devices)
            for number in numbers:
                own, places = groups[number].device_numbers
                found[number], index = Keys([key], index[places]), index[len(own) :]
        return [found[number] for number in range(len(groups))]


@contextmanager
def key_phase(circuit: Circuit) -> Iterator[KeyInput]:
    """Begins the phase KEYS. One bit is opened for all keys, so that a cheat cannot test many guesses in a run."""
    circuit.begin_phase(KEYS)
    yield (keys := KeyInput(circuit))
    if keys.residues:
        abort_if(circuit, KEY_CHECK_FAILED, ~all_set(~reduce(xor, keys.residues)))


@dataclass(frozen=True)
class Checked:
    """A group after its tag check. The verdicts are still secret, and the messages of rejected records not yet zero."""

    group: Group
    message: SlicedText | None  # None for a MAC
    verdict: Bits


def check_groups(groups: Sequence[Group], keys: Sequence[Keys]) -> list[Checked]:
    return [Checked(group, *group.check(key)) for group, key in zip(groups, keys, strict=True)]


def publish_verdicts(circuit: Circuit, checked: Sequence[Checked]) -> list[Bits]:
    """Open the verdicts, for `Readout.verdicts`. Returns them as opened, so that masking with them is free."""
    return [publish(circuit, f"verdict {number}", result.verdict) for number, result in enumerate(checked)]


def zero_rejected(message: SlicedText, verdict: Bits) -> SlicedText:
    """The verdict is opened once more for each block, in the same round and with no new information. That saves
    an AND for every bit of plaintext."""
    parts = [(pieces, blocks.where(verdict.take(pieces.record).opened())) for pieces, blocks in message.parts]
    return SlicedText(message.lengths, parts)


class Readout:
    """Puts what an engine reports back into the order of the batch. It holds no wires and no data."""

    def __init__(self, checked: Sequence[Checked]) -> None:
        self._positions = [result.group.positions for result in checked]
        self._size = sum(map(len, self._positions))
        self._messages = {
            number: (result.message.lengths, [pieces for pieces, _ in result.message.parts])
            for number, result in enumerate(checked)
            if result.message is not None
        }

    def verdicts(self, outputs: Mapping[str, Planes]) -> Flags:
        verdicts = np.zeros(self._size, np.bool_)
        for number, positions in enumerate(self._positions):
            verdicts[positions] = unpack_flags(outputs[f"verdict {number}"], len(positions))[0]
        return verdicts

    def messages(self, outputs: Mapping[str, Planes]) -> list[bytes]:
        """Plaintexts, or one party's shares of them."""
        messages = [b""] * self._size
        for number, (lengths, layout) in self._messages.items():
            parts = [
                (pieces, Bits.public(outputs[f"message {number} {part}"], len(pieces)))
                for part, pieces in enumerate(layout)
            ]
            texts = SlicedText(lengths, parts).strings()
            if len(texts) == self._size:
                return texts
            for position, text in zip(self._positions[number].tolist(), texts, strict=True):
                messages[position] = text
        return messages


def build_decryption(records: Sequence[Record], target: Target, release: Release) -> tuple[Program, Inputs, Readout]:
    """For one batch of well-formed records."""
    groups = list(grouped(records))
    target = replace(target, cell_degree=max((group.scheme.mode.cell_degree for group in groups), default=0))
    return program_for(target, lambda circuit: _decryption(circuit, groups, release))


def _decryption(circuit: Circuit, groups: Sequence[Group], release: Release) -> Readout:
    with key_phase(circuit) as shared:
        keys = shared.of_groups(groups)
    if circuit.target.representation == "tables":
        circuit.begin_preparation(TABLES)
    circuit.begin_phase(ONLINE)
    checked = check_groups(groups, keys)
    publish_verdicts(circuit, checked)
    messages = {
        number: zero_rejected(result.message, result.verdict)
        for number, result in enumerate(checked)
        if result.message is not None and release != "nothing"
    }
    circuit.begin_phase(OUTPUT)
    # Where shares come for free, a plaintext is left to its recipient to combine, so that no party sees it.
    output = publish if release == "plaintext" and not circuit.target.local_shares else keep_shares
    for number, message in messages.items():
        for part, (_, blocks) in enumerate(message.parts):
            output(circuit, f"message {number} {part}", blocks)
    return Readout(checked)
