"""The library compiled for this machine, through ctypes."""

import ctypes
import time
from pathlib import Path

from harness.device import DeviceOutput
from harness.device.binding import Argument, Descriptor
from harness.device.sources import INCLUDE, firmware_scheme, library_sources, profile_flags
from harness.support.toolchain import compile_objects, host_compiler, link

_SIZE_FUNCTION = "tc_aead_ciphertext_size"
_TIMING_BATCHES = 5


def _address(buffer: bytearray) -> int:
    return ctypes.addressof((ctypes.c_char * len(buffer)).from_buffer(buffer))


def _to_c(argument: Argument) -> object:
    if isinstance(argument, bytes):
        return argument
    return ctypes.c_void_p(argument if isinstance(argument, int) else _address(argument))


class HostLibrary:
    """A `Device` that counts nothing. It can also decrypt, verify and time itself."""

    def __init__(self, profile: str = "fast") -> None:
        compiler = host_compiler()
        sources = [*library_sources(), Path(__file__).with_name("repeat.c")]
        objects = compile_objects(compiler, sources, (*profile_flags(profile), "-fPIC"), [INCLUDE])
        self.library = ctypes.CDLL(str(link(compiler, "libtranscipher.so", objects, ["-shared"])))
        self.library.tc_aead_ciphertext_size.restype = ctypes.c_size_t
        self.description = f"this machine, {profile} profile, built with {compiler.name}, no cycle counter"
        self._keys: dict[tuple[str, bytes], bytearray] = {}

    def descriptor(self, scheme: str) -> Descriptor:
        known = firmware_scheme(scheme)
        address = ctypes.addressof(ctypes.c_char.in_dll(self.library, known.symbol))
        fields = ctypes.string_at(address + ctypes.sizeof(ctypes.c_void_p), Descriptor.FIELDS.size)
        return Descriptor.parse(known, address, fields)

    def protect(self, scheme: str, key: bytes, nonce: bytes, ad: bytes, message: bytes) -> DeviceOutput:
        ciphertext, tag = self.descriptor(scheme).protect(self._call, self._key(scheme, key), nonce, ad, message)
        return DeviceOutput(ciphertext, tag, None, None)

    def recover(self, scheme: str, key: bytes, nonce: bytes, ad: bytes, text: bytes, tag: bytes) -> bytes | None:
        """The message, or None if the record is not authentic. The text is the ciphertext, or a MAC's message."""
        return self.descriptor(scheme).recover(self._call, self._key(scheme, key), nonce, ad, text, tag)

    def seconds_per_call(self, scheme: str, message_bytes: int, ad_bytes: int = 0, budget: float = 0.25) -> float:
        """The time to encrypt or tag, key set-up aside: the best of five native loops, in about `budget` seconds."""
        descriptor = self.descriptor(scheme)
        key = self._key(scheme, bytes(descriptor.key_bytes))
        inputs = bytes(descriptor.nonce_bytes), bytes(ad_bytes), bytes(message_bytes)

        def seconds(times: int) -> float:
            elapsed = 0.0

            def timed(function: str, *arguments: Argument) -> int:
                nonlocal elapsed
                if function == _SIZE_FUNCTION:
                    return self._call(function, *arguments)
                start = time.perf_counter()
                status = self._call(f"repeat_{function}", times, *arguments)
                elapsed = time.perf_counter() - start
                return status

            descriptor.protect(timed, key, *inputs)
            return elapsed

        times = 1
        while seconds(times) < budget / (2 * _TIMING_BATCHES):
            times *= 2
        return min(seconds(times) for _ in range(_TIMING_BATCHES)) / times

    def _key(self, scheme: str, secret: bytes) -> bytearray:
        if (scheme, secret) not in self._keys:
            descriptor = self.descriptor(scheme)
            key = descriptor.new_key()
            descriptor.set_up(self._call, key, _address(key), secret)
            self._keys[scheme, secret] = key
        return self._keys[scheme, secret]

    def _call(self, function: str, *arguments: Argument) -> int:
        return int(getattr(self.library, function)(*map(_to_c, arguments)))
