"""The records that a point decrypts: seeded random messages, really encrypted under fresh keys."""

import random
from collections.abc import Iterable, Iterator

from harness.bench.points import Point
from harness.engines.protocols import PROTOCOLS
from harness.engines.registry import engine_for
from harness.formats.keys import Holder, KeyFile
from harness.formats.records import size_in_a_run
from harness.support.batching import by_size
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.decryption import Release, build_decryption
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES


def fresh_keys(scheme: str, devices: int) -> KeyFile:
    keys = KeyFile()
    for number in range(devices):
        keys.generate(Holder(f"device-{number}", scheme))
    return keys


def messages(point: Point, seed: int = 0) -> Iterator[Record]:
    draw, lengths, scheme = random.Random(seed), point.message_lengths, SCHEMES[point.scheme]
    for number in range(point.batch):
        nonce = (number % 256**scheme.nonce_bytes).to_bytes(scheme.nonce_bytes, "big")
        ad, message = draw.randbytes(point.ad_bytes), draw.randbytes(draw.choice(lengths))
        yield Record(f"device-{number % point.devices}", point.scheme, *scheme.as_header(nonce, ad), message)


def runs(point: Point, keys: KeyFile, seed: int = 0) -> Iterator[list[Record]]:
    """The protected records, cut as the protocol cuts them into runs."""
    size = PROTOCOLS[point.protocol].chunk_for([SCHEMES[point.scheme]], point.representation, point.optimize)

    def cut(records: Iterable[Record]) -> Iterator[list[Record]]:
        return by_size(records, size_in_a_run, size)

    # Twice, because a ciphertext may be longer than its message.
    return cut(record for chunk in cut(messages(point, seed)) for record in clear.protect(chunk, keys.keys))


def release(point: Point) -> Release:
    return "plaintext" if SCHEMES[point.scheme].kind == "aead" else "nothing"


class Precompiler:
    """Builds and compiles the programs of the runs that it is shown, so that no timed run compiles."""

    def __init__(self, point: Point) -> None:
        self._point, self._seen = point, set[int]()
        self.seconds: float | None = None  # None if nothing had to be compiled

    def add(self, records: list[Record]) -> None:
        if len(records) in self._seen and self._point.lengths == 1:
            return
        self._seen.add(len(records))
        program = build_decryption(records, self._point.target, release(self._point))[0]
        engine = engine_for(PROTOCOLS[self._point.protocol])
        if (parts := min(len(records), engine.fit(program, self._point.parties).runs)) > 1:
            size = -(-len(records) // parts)
            for start in range(0, len(records), size):
                self.add(records[start : start + size])
        elif (seconds := engine.compile(program, self._point.parties).compile_seconds) is not None:
            self.seconds = (self.seconds or 0.0) + seconds
