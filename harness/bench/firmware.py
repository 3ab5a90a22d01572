"""`measure: device` and `measure: host`: the C library, on the emulated Cortex-M4 and on this machine."""

import ctypes
import random
import timeit
from dataclasses import asdict

from cryptography.hazmat.backends.openssl import backend
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC

from harness.bench.points import OPENSSL_CMAC, Point, Row
from harness.bench.samples import Context, summarise
from harness.bench.workload import fresh_keys
from harness.device.binding import Call, Descriptor
from harness.device.host import HostLibrary
from harness.support.errors import EngineError
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

_LONGEST_SERIAL_CHECK = 1024  # the circuits take a serial scheme's blocks one by one, which is slow
_SECONDS_PER_SAMPLE = 0.1


def _message(scheme: str, ad_bytes: int, message_bytes: int) -> Record:
    draw = random.Random(message_bytes).randbytes
    return Record("device-0", scheme, draw(SCHEMES[scheme].nonce_sizes[0]), draw(ad_bytes), draw(message_bytes))


def _check(messages: list[Record], outputs: list[tuple[bytes, bytes]], keys: dict[str, bytes]) -> None:
    """The circuits must recover each message from the library's ciphertext and tag; or else the host's build must."""
    scheme = SCHEMES[messages[0].scheme]
    records = [
        message._replace(payload=ciphertext if scheme.kind == "aead" else message.payload, tag=tag)
        for message, (ciphertext, tag) in zip(messages, outputs, strict=True)
    ]
    if scheme.mode.serial and max(len(record.payload) for record in records) > _LONGEST_SERIAL_CHECK:
        library = HostLibrary()
        found = [library.recover(scheme.name, keys[record.device], *record.data) for record in records]
    else:
        found = clear.check(records, keys)
    if found != [message.payload for message in messages]:
        raise EngineError(f"a record that the library made with {scheme.name} does not give its message back")


def _protect(descriptor: Descriptor, call: Call, key: bytearray, message: Record) -> tuple[bytes, bytes]:
    return descriptor.protect(call, key, message.nonce, message.ad, message.payload)


def measure_device(point: Point, _: Context) -> list[Row]:
    """The cycles are modelled, so this need not wait for a quiet machine."""
    from harness.device import m4

    options = {"ad_bytes": point.ad_bytes, "encrypt_only": point.encrypt_only}
    figures = m4.measure(point.scheme, point.series, point.profile, **options)  # type: ignore[arg-type]
    keys = fresh_keys(point.scheme, 1).keys
    emulated = m4.EmulatedScheme(point.scheme, point.profile, encrypt_only=point.encrypt_only)
    key = emulated.set_up(keys["device-0"]).buffer
    messages = [_message(point.scheme, point.ad_bytes, length) for length in point.series]
    _check(messages, [_protect(emulated.descriptor, emulated.machine.call, key, each) for each in messages], keys)
    return [asdict(each) for each in figures]


def _openssl_seconds(message_bytes: int) -> float:
    """One context absorbs message after message. No set-up and no final block are timed, which favours OpenSSL."""
    cmac, message = CMAC(AES(bytes(16))), bytes(message_bytes)
    timer = timeit.Timer(lambda: cmac.update(message))
    times = max(1, int(_SECONDS_PER_SAMPLE / 5 / (timer.timeit(10) / 10)))
    return min(timer.repeat(5, times)) / times


def measure_host(point: Point, context: Context) -> list[Row]:
    """The schemes take turns within each repetition, so that a change in the machine's speed meets them all."""
    library = HostLibrary()
    for scheme in set(point.series) - {OPENSSL_CMAC}:
        keys, message = fresh_keys(scheme, 1).keys, _message(scheme, point.ad_bytes, point.message_bytes)
        output = library.protect(scheme, keys[message.device], *message[2:5])
        _check([message], [(output.ciphertext, output.tag)], keys)
    context.wait_for_turn()
    samples: dict[str, list[Row]] = {scheme: [] for scheme in point.series}
    for _ in range(point.repetitions):
        for scheme, taken in samples.items():
            if scheme == OPENSSL_CMAC:
                seconds = _openssl_seconds(point.message_bytes)
            else:
                seconds = library.seconds_per_call(scheme, point.message_bytes, point.ad_bytes, _SECONDS_PER_SAMPLE)
            taken.append({"seconds_call": seconds})
    library.library.tc_aes_backend.restype = ctypes.c_char_p
    ours, theirs = library.library.tc_aes_backend().decode(), backend.openssl_version_text()
    return [
        {"scheme": scheme, "backend": theirs if scheme == OPENSSL_CMAC else ours, **summarise(taken)}
        for scheme, taken in samples.items()
    ]
