"""The Cortex-M4 cycle model, for memory without wait states (after the Cortex-M4 TRM, section 3.3).

    ALU, shift, multiply, VMOV of one register   1
    UDIV, SDIV                                   7   (really 2 to 12, by operands)
    single load                                  2;  1 straight after a single load that does not
                                                     write back or produce its address
    single store                                 1;  2 with a register offset, unless it pipelines
                                                     behind a single load in the same way
    LDRD, STRD                                   3
    LDM, STM, PUSH, POP and their VFP forms      1 + words
    VLDR, VSTR                                   1 + words;  VMOV of two registers 2
    unaligned access                             +1 (halfword, or word on a halfword), +2 (odd word)
    branch not taken                             1
    branch taken                                 +1 (immediate), +2 (register or memory), and +1 more
                                                     onto a 32-bit instruction that straddles a word
    TBB, TBH                                     2 + the register-branch refill
    IT                                           0 after a 16-bit instruction, else 1
    instruction skipped by IT                    1

docs/how-to/device.md lists what is left out, and how the model compares with a board.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import capstone
from capstone import arm_const as arm


def _ids(names: str) -> frozenset[int]:
    return frozenset(getattr(arm, f"ARM_INS_{name}") for name in names.split())


_LOADS = _ids("LDR LDRB LDRH LDRSB LDRSH LDREX LDREXB LDREXH")
_STORES = _ids("STR STRB STRH STREX STREXB STREXH")
_DUALS = _ids("LDRD STRD")
_MULTIPLES = _ids("LDM LDMDB STM STMDB VLDMIA VLDMDB VSTMIA VSTMDB")
_STACKED = _ids("PUSH POP VPUSH VPOP")
_FLOAT_TRANSFERS = _ids("VLDR VSTR")
_TABLE_BRANCHES = _ids("TBB TBH")
_DIVISIONS = _ids("UDIV SDIV")
_DIRECT_BRANCHES = _ids("B BL CBZ CBNZ")


@dataclass(frozen=True)
class _Instruction:
    size: int
    cycles: int = 1
    refill: int = 2  # what it costs more if it branches
    guards: int = 0  # for IT, the number of instructions that it makes conditional
    address_registers: tuple[int, ...] | None = None  # set if it can pipeline behind a load
    loaded_register: int | None = None  # set if a transfer can pipeline behind it


def _words(operands: Sequence[Any]) -> int:
    return sum(2 if arm.ARM_REG_D0 <= operand.reg <= arm.ARM_REG_D31 else 1 for operand in operands)


def _classify(decoded: Any) -> _Instruction:
    kind, size = decoded.id, decoded.size
    if kind in _LOADS or kind in _STORES:
        memory = next(operand.mem for operand in decoded.operands if operand.type == arm.ARM_OP_MEM)
        if kind in _STORES and not memory.index:
            return _Instruction(size)
        loaded = decoded.operands[0].reg if kind in _LOADS and not decoded.writeback else None
        return _Instruction(size, 2, address_registers=(memory.base, memory.index), loaded_register=loaded)
    if kind in _DUALS:
        return _Instruction(size, 3)
    if kind in _MULTIPLES:
        return _Instruction(size, 1 + _words(decoded.operands[1:]))
    if kind in _STACKED:
        return _Instruction(size, 1 + _words(decoded.operands))
    if kind in _FLOAT_TRANSFERS:
        return _Instruction(size, 1 + _words(decoded.operands[:1]))
    if kind in _TABLE_BRANCHES or (kind == arm.ARM_INS_VMOV and len(decoded.operands) > 2):
        return _Instruction(size, 2)
    if kind in _DIVISIONS:
        return _Instruction(size, 7)
    if kind == arm.ARM_INS_IT:
        return _Instruction(size, guards=len(decoded.mnemonic) - 1)
    return _Instruction(size, refill=1 if kind in _DIRECT_BRANCHES else 2)


def misalignment_cycles(address: int, size: int) -> int:
    if not address & (min(size, 4) - 1):
        return 0
    return 2 if size >= 4 and address & 1 else 1


class CycleModel:
    """Prices paths through one program, whose code `read(address, size)` returns."""

    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        self._read = read
        self._decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
        self._decoder.detail = True
        self._by_address: dict[int, _Instruction] = {}
        self._by_encoding: dict[bytes, _Instruction] = {}
        self._guarded_after: dict[int, int] = {}

    def cycles(self, path: Sequence[int], after: int, before: int = 0) -> int:
        """The cost of executing these addresses between two others, unaligned accesses aside.

        An instruction's cost depends on its two neighbours alone, so each distinct step is priced once.
        """
        steps = Counter(zip(chain([before], path), path, chain(islice(path, 1, None), [after]), strict=False))
        return sum(self._step(*step) * times for step, times in steps.items())

    def _step(self, before: int, address: int, after: int) -> int:
        instruction = self._decode(address)
        cycles = instruction.cycles
        if before and before + (previous := self._decode(before)).size == address:
            if instruction.guards and previous.size == 2:
                cycles = 0
            elif instruction.address_registers and previous.loaded_register is not None:
                cycles -= previous.loaded_register not in instruction.address_registers
        following = address + instruction.size
        for _ in range(self._guarded_after.get(address, 0)):  # the emulator does not report what IT skips
            if following != after:
                following += self._decode(following).size
                cycles += 1
        if following != after:
            cycles += instruction.refill + bool(after & 2 and self._decode(after).size == 4)
        return cycles

    def _decode(self, address: int) -> _Instruction:
        if instruction := self._by_address.get(address):
            return instruction
        encoding = self._read(address, 2)
        if encoding[1] >= 0xE8:
            encoding = self._read(address, 4)
        if encoding not in self._by_encoding:
            self._by_encoding[encoding] = _classify(next(self._decoder.disasm(encoding, address, 1)))
        instruction = self._by_address[address] = self._by_encoding[encoding]
        for remaining in range(instruction.guards, 0, -1):
            self._guarded_after[address] = remaining
            address += self._decode(address).size
        return instruction
