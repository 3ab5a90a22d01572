"""One record's circuit, for other MPC software."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mpc_programs.ciphers import Keys
from mpc_programs.circuit import Bits, Circuit, SlicedText, Target
from mpc_programs.circuit.export.bristol import bristol_fashion
from mpc_programs.circuit.export.gatelist import flatten
from mpc_programs.circuit.ir.effects import publish
from mpc_programs.modes.ctr_htmac import HASH_INPUT
from mpc_programs.pipeline.records import Group
from mpc_programs.scheme import Scheme


def export(scheme: Scheme, message_bytes: int, ad_bytes: int = 0, target: Target | None = None) -> Iterator[str]:
    """The decryption or verification of one record in Bristol Fashion.

    The inputs are key, nonce, associated data, payload and tag, less those that are empty, and then the hash of a
    scheme that hashes on the host. The outputs are the verdict and, if there is one, the message, zero if rejected.
    The format has no public wires, so the file has more ANDs than `cost` counts. It leaves out the check of a
    protocol's header, which is made in the clear.
    """
    scheme.check_lengths(scheme.nonce_bytes, ad_bytes, message_bytes)
    if scheme.mode.prime:
        raise ValueError(f"{scheme.name} computes modulo a prime, so it has no circuit in Bristol Fashion")
    if target and target.representation != "bits":
        raise ValueError(f"Bristol Fashion holds Boolean gates, not {target.representation}; export it in bits")
    circuit = Circuit(replace(target or Target(), cheap_openings=False))
    sizes = [scheme.key_bytes, scheme.nonce_bytes, ad_bytes, message_bytes, scheme.tag_bytes]
    inputs = [(name, 8 * size) for name, size in zip(("key", "nonce", "ad", "payload", "tag"), sizes, strict=True)]
    key, nonce, ad, payload, tag = (
        Bits.private(circuit, rows, [name]) if rows else Bits.zeros(0, 1) for name, rows in inputs
    )
    only = np.zeros(1, np.int64)
    group = Group(scheme, only, [""], nonce, SlicedText.whole(ad), SlicedText.whole(payload), tag)
    message, verdict = group.check(Keys([key], only))
    outputs = {"verdict": verdict}
    if message is not None and message_bytes:
        outputs["message"] = message.head(message_bytes).where(verdict)
    for name, bits in outputs.items():
        publish(circuit, name, bits)
    gates = flatten(circuit)
    inputs.append((HASH_INPUT, len(gates.inputs.get(HASH_INPUT, []))))
    return bristol_fashion(gates, [(name, rows) for name, rows in inputs if rows], list(outputs))
