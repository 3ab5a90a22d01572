"""The owner's secret parameters, as one record under the owner's key."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from harness.formats.analysis import load_layout
from harness.formats.config import read_yaml
from harness.formats.keys import Holder
from harness.formats.layout import Packing
from harness.formats.text import STDIN, display_name
from harness.support.errors import UserError, as_errors, refusing
from harness.support.names import quoted, suggestion
from harness.support.paths import FileName, as_path
from harness.workflows.keys import Keys, whole_keys
from harness.workflows.records import RecordFile, read_records
from harness.workflows.sealing import reserve_nonce
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES


def _ad(packing: Packing) -> bytes:
    """Binds the values to their names and types. A part of a sealed result has 32 bytes here, so it cannot pass."""
    fields = json.dumps([field.model_dump(mode="json") for field in packing.parameters], sort_keys=True)
    return b"parameters" + hashlib.sha256(fields.encode()).digest()


def _values(source: Mapping[str, Any] | FileName) -> Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if not isinstance(values := read_yaml(as_path(source)), dict):
        raise UserError(f"{display_name(as_path(source))}: write each parameter as `name: value`")
    return {str(name): value for name, value in values.items()}


@as_errors()
def encrypt_parameters(
    values: Mapping[str, Any] | FileName, keys: Keys, analysis: Packing | FileName, owner: str | None = None
) -> Record:
    """Encrypts an analysis's `parameters` under the owner's key, for `Parties.analyze` and `Parties.run`.

    `values` has a number for each, or is a file with them in YAML or JSON. `owner` chooses among several.
    """
    packing, file, given = load_layout(analysis), whole_keys(keys), _values(values)
    owners = [name for name, holder in file.holders.items() if holder.role == "owner" and owner in (None, name)]
    if len(owners) != 1:
        found = f"the owners {', '.join(map(quoted, owners))}; choose one with --for" if owners else "no such owner"
        raise UserError(f"parameters are encrypted under an owner's key, and the keys have {found}")
    if not (names := [field.name for field in packing.parameters]):
        raise UserError("the analysis has no `parameters`")
    for name in given.keys() - {*names, *(field.name for field in packing.secrets.fields)}:
        raise UserError(f"unknown parameter {quoted(name)}{suggestion(str(name), names)}; there are {', '.join(names)}")
    scheme = SCHEMES[file.holders[owners[0]].scheme]
    with refusing():
        message = packing.secrets.pack(given, unchanged=True)
        nonce = reserve_nonce(None).of_size(scheme.nonce_bytes)
        scheme.check_lengths(len(nonce), len(_ad(packing)), len(message))
    return clear.protect([Record(owners[0], scheme.name, nonce, _ad(packing), message)], file.keys)[0]


def load_parameters(source: Record | FileName | None, packing: Packing, *owners: Holder) -> Record | None:
    """Checks all that is public, and that they are of one of these owners. The parties check the tag."""
    if source is None or not packing.parameters:
        if packing.parameters:
            raise UserError("the analysis has `parameters`; encrypt them with `transcipher parameters`, and pass that")
        if source is not None:
            raise UserError("parameters were given, but the analysis has no `parameters`")
        return None
    if not isinstance(source, Record):
        path = as_path(source)
        records, name = RecordFile(path) if path == STDIN else read_records(path), display_name(path)
        try:
            (source,) = records
        except (ValueError, UserError):  # the message could show a value, if this is the file in the clear
            raise UserError(f"{name} is not what `transcipher parameters` writes") from None
    if (source.device, source.scheme) not in [(owner.device, owner.scheme) for owner in owners]:
        raise UserError(f"the parameters are under the key of {quoted(source.device)}, which is not the owner's")
    scheme = SCHEMES[source.scheme]
    with refusing():
        scheme.check_record(*source.data)
        if source.ad != _ad(packing) or scheme.mode.message_length(source.payload, source.tag) != packing.secrets.size:
            raise ValueError("these parameters were encrypted for other `parameters`; encrypt them again")
    return source
