"""`transcipher frames`, and the same in Python."""

import io
import json
import select
import subprocess
import time

import pytest

import transcipher as tc
from harness.formats.records import record_fields
from tests.frames.invariants import SECRET
from tests.frames.support import TITLE, apdu, dlms_record, event, hdlc, lorawan_frame, mbus
from tests.support import COMMAND, parse_lines, transcipher

RECORD = dlms_record(bytes(range(60)))
(FRAME,) = hdlc(apdu(RECORD))


def test_a_live_pipe_gives_each_record_when_its_frame_is_complete():
    command, began = [*COMMAND, "frames", "-", "--from", "dlms", "--stamp"], int(time.time())
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        for data in (FRAME[50:] + FRAME, b"".join(hdlc(apdu(RECORD), 30)), b"".join(mbus(apdu(RECORD), 30))):
            for at in range(0, len(data), 7):
                process.stdin.write(data[at : at + 7])
            assert select.select([process.stdout], [], [], 120)[0]
            fields = json.loads(process.stdout.readline())
            assert began <= fields.pop("time") <= time.time()
            assert fields == record_fields(RECORD)
        output, messages = process.communicate()
    assert (process.returncode, output) == (1, b"")
    assert messages.decode().startswith("standard input, byte 0: refused: ")
    assert messages.decode().endswith("\n3 read, 1 refused\n")


def test_events_keep_their_time_and_each_warning_comes_once():
    events = [event("chirpstack", counter, key=SECRET) for counter in range(3)]
    done = transcipher("frames", "-", "--from", "chirpstack", "--stamp", stdin="\n".join(map(json.dumps, events)))
    assert [fields["time"] for fields in parse_lines(done.stdout)] == [1772366400] * 3
    assert (done.stderr.count("AppSKey in the clear"), done.stderr.count("not authenticated")) == (1, 1)
    assert SECRET[:6] not in done.stdout + done.stderr


def test_options_reach_the_readers():
    untitled = b"\xcc" + apdu(RECORD)[10:]
    done = transcipher("frames", "-", "--from", "dlms", "--title", TITLE.hex(":").upper(), stdin=untitled.hex())
    assert parse_lines(done.stdout) == [record_fields(RECORD)]
    done = transcipher("frames", "-", "--from", "lorawan", "--fcnt", 70_000, stdin=lorawan_frame(1, 70_001).hex())
    assert parse_lines(done.stdout)[0]["nonce"] == "000100000071110100"
    assert "cannot read absent" in transcipher("frames", "absent", "--from", "dlms", status=2).stderr


@pytest.mark.parametrize(
    ("source", "name", "options", "message"),
    [
        (b"", "dlsm", {}, "did you mean dlms"),
        (b"", "lorawan", {"title": TITLE}, "--title does not apply"),
        (b"", "tts", {"fcnt": 0}, "--fcnt does not apply"),
        (b"", "dlms", {"title": "584d50"}, "8 bytes, not 3"),
        (b"", "dlms", {"title": "XMP00001"}, "--title is not hexadecimal"),
        (b"", "lorawan", {"fcnt": 1 << 32}, "from 0 to 4294967295"),
        (io.StringIO("7e"), "dlms", {}, "a binary file or bytes, but found str"),
    ],
)
def test_unusable_arguments(source, name, options, message):
    with pytest.raises(tc.UserError, match=message):
        tc.read_frames(source, name, **options)


def test_python_reads_names_files_bytes_and_pieces(tmp_path):
    data, path = FRAME + b"noise" + FRAME, tmp_path / "capture.bin"
    path.write_bytes(data)
    with path.open("rb", buffering=0) as raw:
        for source in (path, str(path), data, io.BytesIO(data), raw, [data[:9], bytearray(data[9:])]):
            found = tc.read_frames(source, "dlms")
            assert found == [RECORD] * 2
            assert [(each.position, each.valid) for each in found.rejected] == [(len(FRAME), False)]


def test_iterating_reads_no_further_than_it_must_and_warns_of_refusals():
    pieces = iter([FRAME, b"noise", FRAME, FRAME])
    stream = tc.iter_frames(pieces, "dlms")
    assert next(stream) == RECORD
    with pytest.warns(tc.Caution, match=f"refused: byte {len(FRAME)}: "):
        assert next(stream) == RECORD
    assert list(pieces) == [FRAME]
