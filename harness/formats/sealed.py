"""Sealed results: one line of JSON with a public header, and parts that only the owner's key opens.

The associated data of a part is a hash of the whole header, the part's position and the number of parts.
"""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from harness.formats.analysis import Analysis
from harness.formats.config import validate
from harness.formats.fields import Hex, convert
from harness.formats.jsonl import Fields, parse_document
from harness.formats.keys import Holder, KeyFile
from harness.formats.outputs import Value
from harness.formats.text import decode, open_text
from harness.support import limits
from harness.support.errors import InvalidTag, UserError
from harness.support.names import quoted
from mpc_programs.analysis.quantities import Quantity, read_slot, slot_bytes
from mpc_programs.analysis.sealing import PART_BYTES
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

FORMAT, VERSION = "transcipher-sealed-result", 1
COUNTER_BYTES = 4  # a nonce starts with them; the number of a part is XORed into the rest
MOST_BYTES = 4 * limits.LINE_CHARACTERS
_BLANK = "\ufeff\x1a \t\r\n"


class Tampered(InvalidTag):
    def __init__(self, reason: str) -> None:
        super().__init__(f"the sealed result was altered, or is for another key: {reason}")


@dataclass(frozen=True)
class Header:
    owner: str
    scheme: str
    analysis: Fields
    batch: str  # SHA-256 of the records
    groups: list[str]  # those with a well-formed record, whether it counted or not
    levels: int  # no group has more than 2^levels records
    nonce: bytes
    parameters: str | None = None  # SHA-256 of their record
    program: Fields | None = None  # a user's own, and what it sealed; `analysis` is then only the layout
    name: str | None = None  # of the analysis, in a deployment that has several
    given_up: dict[str, int] | None = None  # by group, valid records that a deployment will never count

    def fields(self) -> Fields:
        used = {name: value for name in self.__match_args__ if (value := getattr(self, name)) is not None}
        return {"format": FORMAT, "version": VERSION} | used | {"nonce": self.nonce.hex()}

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(json.dumps(self.fields(), sort_keys=True).encode()).digest()

    @property
    def number(self) -> int:
        """In a deployment, that of the batch."""
        return int.from_bytes(self.nonce[:COUNTER_BYTES])

    @property
    def most_parts(self) -> int:
        return 1 << 8 * (len(self.nonce) - COUNTER_BYTES)

    def nonces(self, parts: range) -> list[bytes]:
        first = int.from_bytes(self.nonce, "big")
        return [(first ^ part).to_bytes(len(self.nonce), "big") for part in parts]

    def ads(self, parts: range, count: int) -> list[bytes]:
        return [hashlib.sha256(b"%s %d of %d" % (self.digest, part, count)).digest() for part in parts]

    def dumps(self, parts: bytes) -> bytes:
        return json.dumps(self.fields() | {"ciphertext": parts.hex()}).encode() + b"\n"


@dataclass(frozen=True)
class Opened:
    header: Header
    analysis: Analysis | None  # None for the result of a user's own program, which is one group
    groups: dict[str, dict[str, Value]]  # without those that were withheld
    totals: dict[str, dict[Quantity, int]] = field(default_factory=dict)  # what those values are worked out from

    @property
    def withheld(self) -> int:
        return len(self.header.groups) - len(self.groups)

    @property
    def result(self) -> dict[str, Any]:
        if self.analysis is None:
            return self.groups.get("", self.groups)
        return self.groups if self.analysis.grouped else self.groups.get("", dict.fromkeys(self.analysis.outputs))


def _split(text: str) -> list[tuple[int, str]]:
    """Each result in a text with its line number, or just the text unless it holds several."""
    if entries := parse_document(text):
        found = [(line, json.dumps(fields) if isinstance(fields, dict) else "") for line, fields in entries]
    else:  # then a damaged line costs only itself
        found = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(_BLANK)]
    return found if sum(FORMAT in part for _, part in found) > 1 else [(1, text)]


def read_sealed(path: Path) -> list[tuple[int, bytes]]:
    """The one or more results in a file, each with its line number, for `unseal`."""
    with open_text(path) as file:
        text = file.read(MOST_BYTES + 1)
    if len(text) > MOST_BYTES:
        raise UserError(f"a file of sealed results has at most {MOST_BYTES} bytes")
    return [(line, part.encode(errors="replace")) for line, part in _split(text)]


class _Stored(msgspec.Struct):
    owner: str
    scheme: str
    analysis: Fields
    batch: Hex
    groups: list[str]
    levels: int
    nonce: Hex
    ciphertext: Hex
    parameters: str | None = None
    program: Fields | None = None
    name: str | None = None
    given_up: dict[str, int] | None = None


def _parse(data: bytes) -> tuple[Header, bytes]:
    if len(data) > MOST_BYTES:
        raise UserError(f"a sealed result has at most {MOST_BYTES} bytes")
    text = decode(data).strip(_BLANK)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        if len(_split(text)) > 1:
            raise UserError("these are several sealed results; open them one at a time") from None
        if FORMAT in text:
            raise Tampered("it is not one JSON object") from None
        fields = None
    if isinstance(fields, list) and len(fields) == 1:
        fields = fields[0]
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise UserError("this is not a sealed result; `transcipher analyze` makes those")
    if type(version := fields.get("version")) is not int or version != VERSION:
        raise UserError(f"format version {quoted(version)} is unknown; a newer transcipher may read it")
    try:
        line = convert(fields, _Stored)
        header = Header(
            line.owner,
            line.scheme,
            line.analysis,
            line.batch.hex(),
            line.groups,
            line.levels,
            bytes(line.nonce),
            line.parameters,
            line.program,
            line.name,
            line.given_up,
        )
        header.digest  # noqa: B018 - a header that cannot be hashed was altered
        return header, bytes(line.ciphertext)
    except ValueError as error:
        raise Tampered(str(error)) from None
    except RecursionError:
        raise Tampered("it is nested too deeply") from None


def header_of(data: bytes) -> Header:
    """Only opening the result shows that it is genuine."""
    return _parse(data)[0]


def _decrypt_with(holder: Holder, key: bytes, header: Header, ciphertext: bytes) -> bytes:
    scheme = SCHEMES[holder.scheme]
    size = PART_BYTES + scheme.tag_bytes
    count, rest = divmod(len(ciphertext), size)
    if header.scheme != scheme.name or len(header.nonce) != scheme.nonce_bytes:
        raise Tampered(f"the owner's key is for {scheme.name}")
    if rest or not 0 < count <= header.most_parts:
        raise Tampered("its length is wrong")
    parts = (ciphertext[start : start + size] for start in range(0, len(ciphertext), size))
    records = [
        Record(holder.device, scheme.name, nonce, ad, part[:PART_BYTES], part[PART_BYTES:])
        for nonce, ad, part in zip(header.nonces(range(count)), header.ads(range(count), count), parts, strict=True)
    ]
    messages = clear.check(records, {holder.device: key})
    if None in messages:
        raise Tampered("a tag is wrong")
    return b"".join(filter(None, messages))


def _decrypt(header: Header, ciphertext: bytes, keys: KeyFile) -> bytes:
    failures = []
    for holder, key in keys.ever_of(header.owner):
        if holder.role == "owner":
            try:
                return _decrypt_with(holder, key, header, ciphertext)
            except Tampered as failure:
                failures.append(failure)
    if failures:
        raise failures[0]
    raise UserError(f"the result is sealed for {quoted(header.owner)}, and the key file has no such owner")


def _program_values(program: Fields, data: bytes) -> dict[str, Value]:
    size = program["integer_bytes"]
    stored = (int.from_bytes(data[at : at + size], "little", signed=True) for at in range(0, len(data), size))
    values: dict[str, Value] = {}
    for value in program["values"]:
        length, shift = value["length"], value["fraction_bits"]
        numbers = [number if shift is None else number / (1 << shift) for number in islice(stored, length or 1)]
        values[value["name"]] = numbers[0] if length is None else numbers
    return values


def unseal(data: bytes, keys: KeyFile) -> Opened:
    """Nothing in the header is interpreted before every tag has been checked."""
    header, ciphertext = _parse(data)
    slots = _decrypt(header, ciphertext, keys)
    if header.program is not None:
        return Opened(header, None, {header.groups[0]: _program_values(header.program, slots)})
    analysis = validate(header.analysis, Analysis, "the result is genuine, but its analysis cannot be read here")
    size, totals = slot_bytes(analysis.quantities, header.levels), {}
    for number, label in enumerate(header.groups):
        if known := read_slot(slots[number * size : (number + 1) * size], analysis.quantities, header.levels):
            totals[label] = known
    return Opened(header, analysis, {label: analysis.values(known) for label, known in totals.items()}, totals)


def open_sealed(data: bytes, keys: KeyFile) -> dict[str, Any]:
    """The values by output or, if the analysis has groups, such an object by group.

    A group below the minimum size is left out; without groups, every value is then None. Raises `Tampered`, or another
    UserError for what is no sealed result for these keys.
    """
    return unseal(data, keys).result
