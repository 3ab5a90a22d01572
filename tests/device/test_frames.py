"""Both frame parsers, on good frames and under a seeded fuzz."""

import random
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest

from harness.device.frames import MAX_FRAME_BYTES, Frame, FrameParser, Kind
from harness.device.images import APPS, BOARD
from harness.device.node import NodeRecord, parse_records
from harness.support.errors import EngineError
from harness.support.toolchain import compile_objects, host_compiler, link
from tests.device.support import mutate


def random_frame(rng):
    fields = (bytes(rng.choices(b"\xc0\xdb\xdc\xdd\x00ab", k=rng.randrange(24))) for _ in range(rng.randrange(7)))
    return Frame(rng.randrange(256), rng.randrange(0x10000), tuple(fields))


def with_good_checksum(body):
    data = body + zlib.crc32(body).to_bytes(4)
    return b"\xc0" + data.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"


def damage(rng):
    frame = random_frame(rng)
    return rng.choice(
        [
            rng.randbytes(rng.randrange(200)),
            mutate(rng, frame.encode()),
            with_good_checksum(mutate(rng, frame.pack()[:-4])),
        ]
    )


def test_the_documented_frame():
    assert Frame(Kind.READING, 1, (b"\xc0", b"")).encode().hex() == "c01000010001dbdc0000fbd6ccc2c0"


def test_a_frame_survives_whatever_precedes_it_and_however_it_is_cut_up():
    rng, parser = random.Random(1), FrameParser()
    for _ in range(3000):
        frame = random_frame(rng)
        stream = damage(rng) + frame.encode()
        cut = rng.randrange(len(stream))
        assert (parser.feed(stream[:cut]) + parser.feed(stream[cut:]))[-1] == frame
    assert parser.dropped > 1000


def test_no_flipped_bit_passes():
    encoded = Frame(Kind.RECORD, 7, (b"\xc0\xdb", b"reading")).encode()
    for bit in range(8 * len(encoded)):
        flipped = (int.from_bytes(encoded) ^ 1 << bit).to_bytes(len(encoded))
        assert FrameParser().feed(flipped + b"\xc0") == []


def test_an_over_long_frame_is_dropped():
    parser, short = FrameParser(), Frame(Kind.HELLO)
    assert parser.feed(Frame(Kind.RECORD, 1, (bytes(MAX_FRAME_BYTES // 2),) * 5).encode() + short.encode()) == [short]
    assert parser.dropped == 1


def test_only_well_formed_records_come_out_of_a_node_stream():
    fields = ("métér".encode(), b"scheme", b"n", b"a", b"c", b"t")
    others = [Frame(Kind.READY), Frame(Kind.RECORD, 1, fields[:5]), Frame(Kind.RECORD, 2, (b"\xff", *fields[1:]))]
    stream = b"boot noise" + b"".join(frame.encode() for frame in [*others, Frame(Kind.RECORD, 3, fields)])
    assert list(parse_records(bytes([byte]) for byte in stream)) == [NodeRecord("métér", "scheme", *fields[2:])]


@pytest.mark.skipif(not shutil.which("cc"), reason="no host C compiler")
def test_the_c_parser_accepts_exactly_what_the_python_one_does():
    capacity, compiler, sanitize = 100, host_compiler(), ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    sources = [Path(__file__).with_name("frame_echo.c"), APPS / "frame.c"]
    objects = compile_objects(compiler, sources, ["-O1", f"-DCAPACITY={capacity}", *sanitize], [APPS, BOARD])
    try:
        program = link(compiler, "frame_echo", objects, sanitize)
    except EngineError:
        pytest.skip("the host C compiler has no sanitizer libraries")
    rng = random.Random(2)
    stream = b"".join(damage(rng) if rng.random() < 0.8 else random_frame(rng).encode() for _ in range(20000))
    requests = [f for f in FrameParser().feed(stream) if f.kind < Kind.REPLY and len(f.pack()) <= capacity]
    assert len(requests) > 1000
    echoed = subprocess.run(
        [program], input=stream, capture_output=True, check=True, env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    assert echoed.stdout == b"".join(frame.encode() for frame in requests)
