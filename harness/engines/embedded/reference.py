"""A party's wires and streams in NumPy: what the kernel is tested against, and what runs where there is no kernel.

A pool is an array [slot, copy, word], with two copies of a secret wire and one of a clear one.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from harness.engines.embedded.messages import Layout, Octets, Part, get, pieces, put
from harness.support.errors import EngineError
from mpc_programs.circuit import Inputs
from mpc_programs.circuit.ir import packing
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import Planes
from mpc_programs.circuit.ir.program import Instruction, Program

_WIDE_WORDS = 128  # from here on, looping over slices beats gathering rows

_ROW_BY_ROW: dict[Code, Callable[..., Any]] = {
    Code.LIFT: np.positive,
    Code.XOR: np.bitwise_xor,
    Code.NOT: np.invert,
    Code.MASK: np.bitwise_and,
}


class ReferenceStream:
    def __init__(self, seed: bytes) -> None:
        self._cipher = Cipher(algorithms.AES(seed), modes.CTR(bytes(16))).encryptor()

    def add_to(self, octets: Octets) -> None:
        octets[:] = np.frombuffer(self._cipher.update(octets.data), np.uint8)
        self._cipher.update(bytes(-len(octets) % 16))


class ReferenceGates:
    def __init__(self, program: Program, layouts: Sequence[Layout], inputs: Inputs) -> None:
        self._steps, self._layouts, self._inputs = program.steps, layouts, inputs
        self._pools = {
            pool: np.zeros((slots, 1 if pool.clear else 2, packing.words_for(pool.lanes)), np.uint64)
            for pool, slots in program.pools.items()
        }

    def compute(self, step: int, last_message: Octets, last_reply: Octets, message: Octets) -> list[Planes]:
        for part in self._layouts[step - 1].parts if step else ():
            self._receive(part, last_message, last_reply)
        effects = []
        for instruction in self._steps[step].local:
            if instruction.op.code in (Code.OUTPUT, Code.KEEP, Code.ABORT):
                effects.append(np.ascontiguousarray(self._operands(instruction)[0][:, 0]))
            else:
                self._local(instruction)
        for part in self._layouts[step].parts:
            self._send(part, message)
        return effects

    def _result(self, instruction: Instruction) -> Planes:
        return self._pools[instruction.pool][instruction.slot : instruction.slot + instruction.op.size]

    def _operands(self, instruction: Instruction) -> list[Planes]:
        return [self._pools[pool][slots] for pool, slots in instruction.operands]

    def _stretches(self, instruction: Instruction) -> Iterator[list[Planes]]:
        """[result, operands...] for all rows of an instruction, at once or piece by piece."""
        pools = [self._pools[instruction.pool], *(self._pools[operand.pool] for operand in instruction.operands)]
        if pools[0].shape[2] < _WIDE_WORDS:
            yield [self._result(instruction), *self._operands(instruction)]
        else:
            for rows, *slots in instruction.runs():
                yield [pool[slot : slot + rows] for pool, slot in zip(pools, slots, strict=True)]

    def _local(self, instruction: Instruction) -> None:
        op = instruction.op
        if op.code in _ROW_BY_ROW:
            for result, *operands in self._stretches(instruction):
                _ROW_BY_ROW[op.code](*operands, out=result)
        elif op.code is Code.PUBLIC:
            self._result(instruction)[:, 0] = self._inputs.planes(op.source)
        elif op.code is Code.CARRYLESS:
            (secret, clear), result = self._operands(instruction), self._result(instruction)
            result[:] = 0
            for power, coefficient in enumerate(clear):
                result[power : power + len(secret)] ^= secret & coefficient
        elif op.code in (Code.TAKE, Code.FOLD):
            (source,), result = self._operands(instruction), self._result(instruction)
            rows, index = source.reshape(2 * op.size, -1), self._inputs.index(op.source)
            if op.code is Code.TAKE:
                result[:] = packing.take(rows, instruction.operands[0].pool.lanes, index).reshape(result.shape)
            else:
                result[:] = packing.fold(rows, index, op.lanes).reshape(result.shape)
        else:
            raise EngineError(f"the embedded engine cannot run {op.code.name}")

    def _send(self, part: Part, message: Octets) -> None:
        instruction = part.instruction
        if instruction.op.code is Code.OPEN:
            (value,) = self._operands(instruction)
            self._result(instruction)[:, 0] = value[:, 0] ^ value[:, 1]
            put(message, part, value[:, 1])
        elif instruction.op.code is Code.AND:
            for product, x, y in self._stretches(instruction):
                own, scratch = product[:, 0], product[:, 1]
                np.bitwise_xor(y[:, 0], y[:, 1], out=own)
                own &= x[:, 0]
                own ^= np.bitwise_and(x[:, 1], y[:, 0], out=scratch)
            put(message, part, self._result(instruction)[:, 0])

    def _receive(self, part: Part, message: Octets, reply: Octets) -> None:
        result = self._result(part.instruction)
        if part.instruction.op.code is Code.OPEN:
            for received, known in pieces(reply, part, result[:, 0]):
                known ^= received
        else:
            get(message, part, result[:, 0])
            get(reply, part, result[:, 1])
