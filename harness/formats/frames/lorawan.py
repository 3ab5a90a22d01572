"""LoRaWAN 1.0 data frames, as a gateway receives them."""

from cachetools import LRUCache

from harness.formats.frames.reader import Options, Reader
from harness.formats.frames.text import LineReader
from harness.support import limits
from mpc_programs.pipeline.records import Record

UP = 0
LONGEST = 255  # bytes of a frame

_HEADER, _MIC = 8, 4  # bytes, the first without FOpts and FPort
_OTHER_TYPES = {0: "a join request", 1: "a join accept", 6: "a rejoin request", 7: "a proprietary frame"}


def nonce(direction: int, address: int, counter: int) -> bytes:
    return bytes([direction]) + address.to_bytes(4, "little") + counter.to_bytes(4, "little")


def full_counter(low: int, reference: int) -> int:
    """The 32-bit counter nearest to the reference that has these low 16 bits."""
    value = reference + (low - reference + 0x8000) % 0x10000 - 0x8000
    return value + 0x10000 if value < 0 else value - 0x10000 if value >> 32 else value


class _Frames:
    def __init__(self, options: Options) -> None:
        self._start, self._reference = options.fcnt or 0, options.reference
        self._highest: LRUCache[tuple[str, int], int] = LRUCache(limits.LORAWAN_COUNTERS)

    def _counter(self, device: str, direction: int, low: int) -> int:
        if self._reference:
            given = self._reference(device, direction)
            return full_counter(low, self._start if given is None else given)
        reference = self._highest.get((device, direction), self._start)
        counter = full_counter(low, reference)
        self._highest[device, direction] = max(reference, counter)
        return counter

    def record(self, frame: bytes) -> Record:
        if frame and (kind := _OTHER_TYPES.get(frame[0] >> 5)):
            raise ValueError(f"by its first byte this is {kind}, and not a data frame")
        if not _HEADER + _MIC <= len(frame) <= LONGEST:
            raise ValueError(f"a LoRaWAN data frame has {_HEADER + _MIC} to {LONGEST} bytes, not {len(frame)}")
        if frame[0] & 3:
            raise ValueError("the frame has an unknown major version of LoRaWAN")
        body, port_at = frame[:-_MIC], _HEADER + (frame[5] & 0x0F)
        if port_at > len(body):
            raise ValueError("the frame ends inside its FOpts")
        direction, address = frame[0] >> 5 & 1, int.from_bytes(frame[1:5], "little")
        device = f"{address:08x}"
        counter = self._counter(device, direction, int.from_bytes(frame[6:8], "little"))
        header, payload = body[: port_at + 1], body[port_at + 1 :]
        return Record(device, "lorawan-1.0", nonce(direction, address, counter), header, payload, frame[-_MIC:])


def reader(options: Options) -> Reader:
    return LineReader.of_bytes(_Frames(options).record)
