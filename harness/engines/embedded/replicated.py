"""Three-party replicated sharing over bits (Araki et al., CCS 2016).

A secret is s_0 ^ s_1 ^ s_2, and party i holds (s_i, s_(i+1)). A public value v is the sharing (v, v, v). For an AND,
each party computes one XOR share of the product, masks it with its share of zero, and sends it to the party before
it. Party i's share of zero is the XOR of two pseudorandom streams, i and i + 1, and that receiver lacks the second.

This file has all that leaves a party. Its gates and streams are the kernel's or NumPy's, which give the same bytes.
"""

import hashlib
import secrets
from functools import partial
from typing import Protocol

import numpy as np

from harness.engines.embedded.kernel import Kernel
from harness.engines.embedded.kernel.gates import NativeGates, NativeStream
from harness.engines.embedded.messages import VERSION, Layout, Octets, Workspace, put
from harness.engines.embedded.ring import Ring
from harness.engines.engine import aborted
from harness.formats.shares import ShareFile
from harness.support.errors import CheckFailed
from mpc_programs.circuit import Inputs
from mpc_programs.circuit.ir import packing
from mpc_programs.circuit.ir.graph import Code, Op
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.circuit.ir.program import Program
from mpc_programs.mpspdz.layout import DISAGREEMENT

_SEED_BYTES = 16


class Stream(Protocol):
    def add_to(self, octets: Octets) -> None:
        """XORs fresh bytes of AES-128 in counter mode in. Each call starts with a new block."""


class Gates(Protocol):
    def compute(self, step: int, last_message: Octets, last_reply: Octets, message: Octets) -> list[Planes]:
        """Takes in the round before, runs a step's local gates, and writes its products and openings, unmasked.

        Returns the first copy of the operand of each OUTPUT, KEEP and ABORT.
        """


class Party:
    def __init__(
        self,
        program: Program,
        inputs: Inputs,
        shares: ShareFile,
        ring: Ring,
        digest: bytes,
        kernel: Kernel | None,
        workspace: Workspace,
    ) -> None:
        self.outputs: dict[str, Planes] = {}
        self.kept: dict[str, Planes] = {}
        self._steps, self._inputs, self._shares, self._ring = program.steps, inputs, shares, ring
        self._layouts = list(map(Layout.of, program.steps))
        size = max((layout.size for layout in self._layouts), default=0)
        self._message, self._last_message, self._reply = (workspace.room(f"message {n}", size) for n in range(3))
        seed, digest = secrets.token_bytes(_SEED_BYTES), hashlib.sha256(VERSION + digest).digest()
        seeds, next_digest = (seed, self._swap(seed)), self._swap(digest)
        if {next_digest, self._swap(next_digest)} != {digest}:
            raise CheckFailed(DISAGREEMENT)
        if kernel:
            self._gates: Gates = NativeGates(kernel, program, self._layouts, inputs, workspace)
            self._streams: list[Stream] = list(map(partial(NativeStream, kernel), seeds))
        else:
            from harness.engines.embedded.reference import ReferenceGates, ReferenceStream

            self._gates = ReferenceGates(program, self._layouts, inputs)
            self._streams = list(map(ReferenceStream, seeds))

    def _swap(self, data: bytes) -> bytes:
        reply = bytearray(len(data))
        self._ring.exchange(memoryview(data), memoryview(reply))
        return bytes(reply)

    def rerandomise(self, shares: Octets) -> None:
        """Adds this party's share of zero. Every XOR share passes through here before it leaves."""
        for stream in self._streams:
            stream.add_to(shares)

    def run(self, step: int) -> None:
        """For each step of the program in turn."""
        self._message, self._last_message = self._last_message, self._message
        if values := self._gates.compute(step, self._last_message, self._reply, self._message):
            for op, value in zip((op for op, _, _ in self._steps[step].local if not op.size), values, strict=True):
                self._take_effect(op, value)
        if self._layouts[step].parts:
            self._exchange(self._layouts[step], self._message, self._reply)

    def _take_effect(self, op: Op, value: Planes) -> None:
        if op.code is Code.OUTPUT:
            self.outputs[op.label] = value
        elif op.code is Code.KEEP:
            self.rerandomise(value.reshape(-1).view(np.uint8))
            self.kept[op.label] = value
        elif packing.unpack_flags(value, op.lanes).any():
            raise aborted(op.label)(op.label)

    def _exchange(self, layout: Layout, message: Octets, reply: Octets) -> None:
        for part in layout.parts:
            if (op := part.instruction.op).code is Code.INPUT:
                put(message, part, self._shares.planes(self._inputs.devices(op.source), op.size))
        self.rerandomise(message[: layout.masked])
        if layout.size > layout.sent:
            for stream, octets in zip(self._streams, (message, reply), strict=True):
                octets[layout.sent : layout.size] = 0
                stream.add_to(octets[layout.sent : layout.size])
        if layout.sent:
            self._ring.exchange(message[: layout.sent].data, reply[: layout.sent].data)
