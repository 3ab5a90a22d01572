"""Host builds of the library on each AES path, and access to what lies below its public calls."""

import ctypes
import functools
from unittest import mock

import pytest

from harness.device import host
from harness.support.errors import UserError
from harness.support.toolchain import compile_objects, host_compiler, with_headers

BUILDS = {
    "aes-ni": ("fast", ()),
    "aes-ni-no-avx": ("fast", ("TC_NO_AVX",)),
    "portable": ("fast", ("TC_NO_AESNI",)),
    "portable-small-no-multiplier": ("small", ("TC_NO_AESNI", "TC_NO_MULTIPLIER")),
}


@functools.cache
def _compile(name):
    profile, macros = BUILDS[name]

    def compile_with_macros(compiler, sources, flags, include):
        """A source gets only the macros that it mentions, so most objects are those of the ordinary build."""
        objects = []
        for source in sources:
            own = [text for path, text in with_headers(source, include).items() if path.parent == source.parent]
            defines = [f"-D{macro}" for macro in macros if any(macro.encode() in text for text in own)]
            objects += compile_objects(compiler, [source], (*flags, *defines), include)
        return objects

    with mock.patch.object(host, "compile_objects", compile_with_macros):
        return host.HostLibrary(profile)


def backend(library):
    library.library.tc_aes_backend.restype = ctypes.c_char_p
    return library.library.tc_aes_backend().decode()


def build(name):
    try:
        host_compiler()
    except UserError as error:
        pytest.skip(str(error))
    library = _compile(name)
    if name.startswith("aes-ni") and backend(library) != "aes-ni":
        pytest.skip("this machine has no AES-NI")
    assert name.startswith(backend(library))
    return library


def call(function, *arguments):
    """Passes integers as size_t, and bytearrays as buffers that the function may write."""

    def to_c(argument):
        if isinstance(argument, bytearray):
            return (ctypes.c_char * len(argument)).from_buffer(argument)
        return ctypes.c_size_t(argument) if isinstance(argument, int) else argument

    return function(*map(to_c, arguments))


def caller(library):
    return lambda name, *arguments: call(getattr(library.library, name), *arguments)


def address(buffer):
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def open_key(library, scheme, secret):
    descriptor = library.descriptor(scheme)
    key = descriptor.new_key()
    descriptor.set_up(caller(library), key, address(key), secret)
    return key


class _Tbc(ctypes.Structure):
    _fields_ = (
        ("block_bytes", ctypes.c_uint8),
        ("tweak_bytes", ctypes.c_uint8),
        ("setup", ctypes.CFUNCTYPE(None)),
        ("encrypt", ctypes.CFUNCTYPE(None)),
    )


class TweakableCipher:
    """A tc_tbc under one key."""

    def __init__(self, library, name, secret):
        self._cipher = _Tbc.in_dll(library.library, "tc_" + name.replace("-", "_"))
        self.block_bytes, self.tweak_bytes = self._cipher.block_bytes, self._cipher.tweak_bytes
        self._key = bytearray(library.descriptor(f"zmac-{name}").key_storage)
        call(self._cipher.setup, self._key, secret)

    def encrypt(self, tweak, block):
        output = bytearray(self.block_bytes)
        call(self._cipher.encrypt, self._key, tweak, block, output, 1)
        return bytes(output)
