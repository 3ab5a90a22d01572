"""Decrypt and analyse sensor records in MPC, under keys that no single server holds.

Make `Keys`, `encrypt` readings, start `Parties` on shares of the keys, and let them `decrypt` or `analyze`. Nothing
here prints or exits: what goes wrong raises a subclass of `Error`. docs/reference/python.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Aead",
    "Analysis",
    "Caution",
    "CheckFailed",
    "EngineError",
    "Error",
    "InvalidTag",
    "KeyShareWrong",
    "Keys",
    "LimitPassed",
    "Outcome",
    "Parties",
    "PeerGone",
    "Record",
    "Result",
    "Scheme",
    "Sealed",
    "Shares",
    "UserError",
    "decrypt",
    "encrypt",
    "encrypt_parameters",
    "iter_decrypt",
    "iter_encrypt",
    "iter_frames",
    "read_frames",
    "read_records",
    "tag",
    "write_records",
]

# A name is imported at its first use: commands start sooner, and plug-ins and MP-SPDZ programs load no harness.
if TYPE_CHECKING:
    from harness.support.errors import (
        Caution,
        CheckFailed,
        EngineError,
        Error,
        InvalidTag,
        KeyShareWrong,
        LimitPassed,
        PeerGone,
        UserError,
    )
    from harness.workflows.aead import Aead
    from harness.workflows.clear_decryption import decrypt, iter_decrypt
    from harness.workflows.encryption import encrypt, iter_encrypt, tag
    from harness.workflows.frames import iter_frames, read_frames
    from harness.workflows.keys import Keys, Shares
    from harness.workflows.outcomes import Outcome
    from harness.workflows.parameters import encrypt_parameters
    from harness.workflows.parties import Parties
    from harness.workflows.records import read_records, write_records
    from harness.workflows.results import Analysis, Result, Sealed
    from mpc_programs.pipeline.records import Record
    from mpc_programs.scheme import Scheme
else:
    _HOMES = {
        "harness.workflows.aead": "Aead",
        "harness.workflows.clear_decryption": "decrypt iter_decrypt",
        "harness.workflows.encryption": "encrypt iter_encrypt tag",
        "harness.workflows.frames": "iter_frames read_frames",
        "harness.workflows.keys": "Keys Shares",
        "harness.workflows.outcomes": "Outcome",
        "harness.workflows.parameters": "encrypt_parameters",
        "harness.workflows.parties": "Parties",
        "harness.workflows.records": "read_records write_records",
        "harness.workflows.results": "Analysis Result Sealed",
        "mpc_programs.pipeline.records": "Record",
        "mpc_programs.scheme": "Scheme",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'transcipher' has no attribute {name!r}")
        home = next((module for module, names in _HOMES.items() if name in names.split()), "harness.support.errors")
        return getattr(import_module(home), name)

    def __dir__() -> list[str]:
        return __all__
