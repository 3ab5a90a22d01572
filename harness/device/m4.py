"""The library on the emulated Cortex-M4: encrypting, and measuring under the cycle model."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.device import DeviceOutput
from harness.device.binding import Argument, Descriptor
from harness.device.elf import read_image
from harness.device.images import scheme_image
from harness.device.machine import BUFFERS, Cost, Machine
from harness.device.sources import firmware_scheme
from harness.support.errors import UserError
from harness.support.toolchain import cross_compiler

MAX_INPUT_BYTES = 1 << 20
"""Counting takes some microseconds an instruction, so this is already minutes."""

_POINTER_BYTES = 4
_AEAD_HANDLE_BYTES, _MAC_HANDLE_BYTES = 12, 16


@dataclass(frozen=True)
class ExpandedKey:
    buffer: bytearray
    cost: Cost


class EmulatedScheme:
    """One scheme, linked alone."""

    def __init__(self, name: str, profile: str, compiler: str | None = None, *, encrypt_only: bool = False) -> None:
        scheme = firmware_scheme(name)
        self.image = read_image(scheme_image(name, profile, compiler, encrypt_only=encrypt_only))
        self.machine = Machine(self.image)
        address = self.image.symbols[scheme.descriptor(encrypt_only)]
        fields = self.image.read(address + _POINTER_BYTES, Descriptor.FIELDS.size)
        self.descriptor = Descriptor.parse(scheme, address, fields)
        self._last_cost = Cost(0, 0)

    def set_up(self, secret: bytes) -> ExpandedKey:
        buffer = self.descriptor.new_key()
        self.descriptor.set_up(self._measure, buffer, BUFFERS, secret)
        return ExpandedKey(buffer, self._last_cost)

    def protect(self, key: ExpandedKey, nonce: bytes, ad: bytes, message: bytes) -> tuple[bytes, bytes, Cost]:
        if len(ad) + len(message) > MAX_INPUT_BYTES:
            raise UserError(f"the emulated Cortex-M4 takes {MAX_INPUT_BYTES} bytes of input at most; use --on host")
        return *self.descriptor.protect(self._measure, key.buffer, nonce, ad, message), self._last_cost

    def _measure(self, function: str, *arguments: Argument) -> int:
        result, self._last_cost = self.machine.measure(function, *arguments)
        return result


class EmulatedM4:
    def __init__(self, profile: str) -> None:
        self._profile, self._compiler = profile, cross_compiler().name
        self._schemes: dict[str, EmulatedScheme] = {}
        self._keys: dict[tuple[str, bytes], ExpandedKey] = {}
        self.description = f"emulated Cortex-M4, {profile} profile, built with {self._compiler}, modelled cycles"

    def protect(self, scheme: str, key: bytes, nonce: bytes, ad: bytes, message: bytes) -> DeviceOutput:
        if scheme not in self._schemes:
            self._schemes[scheme] = EmulatedScheme(scheme, self._profile, self._compiler)
        if (scheme, key) not in self._keys:
            self._keys[scheme, key] = self._schemes[scheme].set_up(key)
        expanded = self._keys[scheme, key]
        ciphertext, tag, cost = self._schemes[scheme].protect(expanded, nonce, ad, message)
        return DeviceOutput(ciphertext, tag, cost.cycles, expanded.cost.cycles)

    def close(self) -> None:
        self._keys.clear()
        self._schemes.clear()


@contextmanager
def open_m4(profile: str) -> Iterator[EmulatedM4]:
    device = EmulatedM4(profile)
    try:
        yield device
    finally:
        device.close()


@dataclass(frozen=True)
class Measurement:
    """Cycles are modelled. RAM is the key and static data, without the stack and the caller's buffers."""

    scheme: str
    profile: str
    compiler: str
    message_bytes: int
    ad_bytes: int
    cycles: int
    setup_cycles: int
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int


def measure(
    scheme: str,
    message_lengths: Iterable[int],
    profile: str = "fast",
    *,
    ad_bytes: int = 0,
    encrypt_only: bool = False,
    compiler: str | None = None,
) -> list[Measurement]:
    """Key set-up and one encryption or tag at each length, in an image that links this scheme alone."""
    compiler = cross_compiler(compiler).name
    emulated = EmulatedScheme(scheme, profile, compiler, encrypt_only=encrypt_only)
    descriptor, image, draw = emulated.descriptor, emulated.image, random.Random(0).randbytes
    key = emulated.set_up(draw(descriptor.key_bytes - 1) + b"\0")  # below any modulus that a key must respect
    handle = _MAC_HANDLE_BYTES if descriptor.is_mac else _AEAD_HANDLE_BYTES
    measurements = []
    for length in message_lengths:
        *_, cost = emulated.protect(key, draw(descriptor.nonce_bytes), draw(ad_bytes), draw(length))
        measurements.append(
            Measurement(
                scheme,
                profile,
                compiler,
                length,
                ad_bytes,
                cycles=cost.cycles,
                setup_cycles=key.cost.cycles,
                flash_bytes=image.flash_bytes,
                ram_bytes=image.static_ram_bytes + handle + descriptor.key_storage,
                stack_bytes=max(cost.stack_bytes, key.cost.stack_bytes),
            )
        )
    return measurements
