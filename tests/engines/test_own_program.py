"""`transcipher.mpspdz.decrypt` in programs that MP-SPDZ's own compile.py compiles and its own machines run."""

import json
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent

import pytest

from harness.engines.mpspdz.bytecode import compiled_files
from harness.engines.mpspdz.installation import Installation
from harness.engines.mpspdz.process import execute
from harness.engines.mpspdz.workspace import HOSTS, workspace
from harness.engines.seat import Seat, reserve_port
from harness.engines.tls import new_identity, party_name
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import DEFAULT_SCHEME, SCHEMES
from tests.support import on, parse_lines, transcipher, write_lines

pytestmark = pytest.mark.mpspdz

ROOT = Path(__file__).parents[2]
RING, BINARY = ["-R", "64"], ["-B", "64"]
PRELUDE = """
import sys
from transcipher.mpspdz import decrypt

def show(decrypted):
    message, valid = decrypted
    rows = [[bit.reveal() for bit in row.bit_decompose()] for row in [valid, *message.v]]
    for bits in zip(*rows):
        print_ln("%s" * len(bits), *bits)

def at_run_time(data):
    return regint.Array(len(data)).assign(list(data)) if data else []
"""


def compile_file(directory, *arguments, env=None):
    command = [sys.executable, Installation.find().root / "compile.py", *arguments]
    outside_the_installation = {"PYTHONPYCACHEPREFIX": str(directory.parent / "pyc"), "PYTHONDONTWRITEBYTECODE": ""}
    environment = os.environ | outside_the_installation | {"PYTHONPATH": str(ROOT)} | (env or {})
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def compile_source(directory, source, options=RING, env=None):
    """Returns what the compiler printed."""
    (directory / "own.mpc").write_text(f"{PRELUDE}{dedent(source)}\nassert 'harness' not in sys.modules\n")
    done = compile_file(directory, *options, "own.mpc", env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(directory, protocol, inputs):
    """The lines that party 0 prints. The harness only keeps the machines on loopback, and gives them certificates."""
    files = {f"Programs/{name}": data for name, data in compiled_files(directory / "Programs").items()}
    (schedule,) = (directory / "Programs/Schedules").iterdir()
    identities = [new_identity(party_name(party), 1) for party in range(len(inputs))]
    with ExitStack() as stack, ThreadPoolExecutor(len(inputs)) as pool:
        ports = [stack.enter_context(reserve_port("127.0.0.1")) for _ in inputs]
        addresses, certificates = [port.getsockname() for port in ports], [each.certificate for each in identities]

        def play(party):
            seat = Seat(ports[party], addresses, identities[party], certificates, one_machine=True)
            command = [str(Installation.find().machine(protocol)), "-p", str(party), "-ip", HOSTS, schedule.stem]
            with workspace(seat, party, files, " ".join(map(str, [*inputs[party], ""])).encode()) as place:
                return execute(command, place, 60, lambda: None)

        parties = list(pool.map(play, range(len(inputs))))
    assert [party.status for party in parties] == [0] * len(inputs), [party.log for party in parties]
    return parties[0].output.decode().splitlines()


def batch(name, lengths, keys=1):
    """Keys as integers, records of which the second is forged, and the lines that `show` must print for them."""
    scheme, generator = SCHEMES[name], random.Random(name)
    secrets = {str(n): generator.randbytes(scheme.key_bytes) for n in range(keys)}
    plain = [
        Record(str(n % keys), name, *map(generator.randbytes, (scheme.nonce_bytes, min(n % 4, scheme.max_ad), length)))
        for n, length in enumerate(lengths)
    ]
    records = clear.protect(plain, secrets)
    records[1:2] = [forged._replace(tag=bytes([forged.tag[0] ^ 1]) + forged.tag[1:]) for forged in records[1:2]]
    messages = clear.check(records, secrets)
    assert messages == [None if n == 1 else record.payload for n, record in enumerate(plain)]
    rows = [(message is not None) + 2 * number(message or b"") for message in messages]
    lines = [f"{row:0{1 + 8 * max(lengths)}b}"[::-1] for row in rows]
    return list(map(number, secrets.values())), [record.data for record in records], lines


def number(data):
    return int.from_bytes(data, "little")


@pytest.mark.parametrize(
    ("protocol", "options", "parties"),
    [on("replicated-ring", RING, 3), on("replicated-bin", BINARY, 3), on("malicious-rep-ring", RING, 3)],
)
def test_several_schemes_and_forms_of_key_in_one_program(tmp_path, protocol, options, parties):
    calls = [
        (batch(DEFAULT_SCHEME, [9, 4, 0, 17]), DEFAULT_SCHEME, "sbits.get_type(128).get_input_from(0)"),
        (batch("aes-128-gcm", [3, 18, 16], 3), "aes-128-gcm", "sbitvec.get_type(128).get_input_from(0, size=3)"),
        (batch("ascon-aead128", [5, 5], 2), "ascon-aead128", "[sbits.get_type(128).get_input_from(0) for _ in 'ab']"),
        (batch("cmac-aes-128", [4, 4]), "cmac-aes-128", "sbits.get_type(128).get_input_from(0).bit_decompose()"),
    ]
    source = "".join(f"show(decrypt({name!r}, {key}, {records}))\n" for (_, records, _), name, key in calls)
    assert "double write" not in compile_source(tmp_path, source, options)
    inputs = [[key for (keys, _, _), _, _ in calls for key in keys], *[[]] * (parties - 1)]
    assert run(tmp_path, protocol, inputs) == [line for (_, _, lines), _, _ in calls for line in lines]


@pytest.mark.parametrize(
    ("protocol", "options", "name"),
    [on("malicious-rep-bin", BINARY, "espeon-forkskinny-128-256"), on("replicated-ring", RING, "aes-128-gcm-siv")],
)
def test_records_of_several_lengths_at_run_time(tmp_path, protocol, options, name):
    keys, records, lines = batch(name, [33, 7, 0, 16])
    source = f"""
        records = [(at_run_time(n), ad, list(at_run_time(c)), at_run_time(t)) for n, ad, c, t in {records}]
        show(decrypt({name!r}, sbits.get_type(128).get_input_from(1), records))
    """
    compile_source(tmp_path, source, options)
    assert run(tmp_path, protocol, [[], keys, []]) == lines


@pytest.mark.mpspdz("replicated-ring")
def test_a_loop_decrypts_public_input_that_is_written_after_compiling(tmp_path):
    keys, records, lines = batch(DEFAULT_SCHEME, [2] * 6)
    source = f"""
        key = sbits.get_type(128).get_input_from(0)

        @for_range(3)
        def _(i):
            record = read(6), read(1), [public_input(), public_input()], read(8)
            show(decrypt({DEFAULT_SCHEME!r}, key, [record]))
    """
    (read,) = re.findall(
        r"^def read\(.*?return field\n", (ROOT / "docs/how-to/own-programs.md").read_text(), re.M | re.S
    )
    compile_source(tmp_path, read + dedent(source), [*RING, "--dead-code-elimination"])
    data = b"".join(field for n in (5, 1, 5) for field in records[n])
    (tmp_path / "Programs/Public-Input/own").write_text("".join(f"{byte}\n" for byte in data))
    assert run(tmp_path, "replicated-ring", [keys, [], []]) == [lines[n] for n in (5, 1, 5)]


@pytest.mark.mpspdz("replicated-bin")
def test_more_records_and_keys_than_a_word_holds(tmp_path):
    keys, records, lines = batch("ctr-htmac-skinny-128-256", [1] * 70, 70)
    source = f"""
        keys = [sbits.get_type(128).get_input_from(2) for _ in range(70)]
        show(decrypt("ctr-htmac-skinny-128-256", keys, {records}))
    """
    compile_source(tmp_path, source, BINARY)
    assert run(tmp_path, "replicated-bin", [[], [], keys]) == lines


@pytest.mark.mpspdz("replicated-bin")
def test_a_plug_in_by_name_and_a_scheme_that_no_table_holds(tmp_path):
    env = {"TRANSCIPHER_PLUGINS": str(ROOT / "examples/gift-plugin/transcipher_gift.py")}
    keys = transcipher("keygen", "--scheme", "gift-128-gcm", "--device", "d", env=env).stdout
    (tmp_path / "keys").write_text(keys)
    message = json.dumps({"device": "d", "message": "03"})
    (line,) = parse_lines(transcipher("encrypt", "-", "--keys", tmp_path / "keys", stdin=message, env=env).stdout)
    record = [bytes.fromhex(line.get(name, "")) for name in ("nonce", "ad", "ciphertext", "tag")]
    source = f"""
        from dataclasses import replace
        from mpc_programs.schemes import SCHEMES

        key = sbitvec.from_hex({json.loads(keys)["key"]!r})
        show(decrypt("gift-128-gcm", key, [{record}]))
        show(decrypt(replace(SCHEMES["gift-128-gcm"], name="mine"), key, [{record}]))
    """
    compile_source(tmp_path, source, BINARY, env)
    assert run(tmp_path, "replicated-bin", [[], [], []]) == ["111000000"] * 2


@pytest.mark.mpspdz("malicious-rep-ring")
def test_the_example_on_the_files_of_the_command_line(tmp_path):
    (tmp_path / "keys").write_text(transcipher("keygen", "--scheme", DEFAULT_SCHEME, "--device", "meter-1").stdout)
    transcipher("share", "keys", "--parties", 3, "--out", "shares", cwd=tmp_path)
    readings = [{"device": "meter-1", "message": w.to_bytes(2, "little").hex()} for w in (1500, 800, 40000, 2000)]
    write_lines(tmp_path / "messages", readings)
    records = parse_lines(transcipher("encrypt", "messages", "--keys", "keys", cwd=tmp_path).stdout)
    records[3]["tag"] = records[0]["tag"]
    write_lines(tmp_path / "records.jsonl", records)
    done = compile_file(tmp_path, *RING, ROOT / "examples/decrypt.mpc", "records.jsonl")
    assert done.returncode == 0, done.stderr
    shares = [parse_lines((tmp_path / f"shares/party-{party}.jsonl").read_text())[1]["share"] for party in range(3)]
    inputs = [[number(bytes.fromhex(share)[:16])] for share in shares]
    inputs[0].append(1000)
    assert run(tmp_path, "malicious-rep-ring", inputs) == ["3 valid readings, 42300 W in total, 2 above the limit"]


REFUSALS = {
    "'aes', key, [good]": "unknown scheme 'aes'; `transcipher schemes` lists them",
    "'ctr-ppmac-mimc-128', key, [good]": "computes modulo a prime",
    "'aes-128-gcm-siv-artifact', key, [good]": "pass allow_insecure=True",
    "'aes-128-gcm-siv-artifact', key, [good], allow_insecure=True": "accepted",
    "gcm, key.bit_decompose()[:120], [good]": "takes a key of 128 bits, not 120",
    "gcm, bytes(16), [good]": "a key is an sbits, an sbitvec or a list of sbit, not bytes",
    "gcm, sint(1), [good]": "not sint",
    "gcm, [sint(1)] * 128, [good]": "not sint",
    "gcm, [0] * 128, [good]": "must be secret",
    "gcm, [key, key], [good] * 3": "2 keys for 3 records",
    "gcm, [sbitvec([key, key])], [good] * 2": "must hold one key",
    "gcm, key, []": "at least one record",
    "gcm, key, good": "record 0: give a list of records",
    "gcm, key, [good, (bytes(11), b'', b'', bytes(16))]": "record 1: aes-128-gcm takes a nonce of 12 bytes, not 11",
    "gcm, key, [(bytes(12), b'', b'', regint.Array(8))]": "record 0: aes-128-gcm has a tag of 16 bytes, not 8",
    "gcm, key, [(bytes(12), '', b'', bytes(16))]": "the ad must be bytes",
    "gcm, key, [(bytes(12), b'', sint.Array(2), bytes(16))]": "the ciphertext must be bytes",
    "'zae-skinny-64-192', key, [good, (b'', b'', b'', bytes(16))]": "record 1: the nonces in one call",
    "'ctr-htmac-skinny-128-256', key, [(regint.Array(16), b'', b'', bytes(16))]": "must be bytes at compile time",
}


def test_bad_arguments_are_compiler_errors(tmp_path):
    source = f"""
        from Compiler.exceptions import CompilerError

        gcm, key, good = "aes-128-gcm", sbits.get_type(128).get_input_from(0), (bytes(12), b"", b"", bytes(16))
        for arguments in {list(REFUSALS)}:
            try:
                eval(f"decrypt({{arguments}})")
                print("outcome: accepted")
            except CompilerError as error:
                print("outcome:", error)
    """
    outcomes = [line for line in compile_source(tmp_path, source).splitlines() if line.startswith("outcome:")]
    assert [(want, got) for want, got in zip(REFUSALS.values(), outcomes, strict=True) if want not in got] == []


@pytest.mark.parametrize(
    ("options", "start", "reason"),
    [([*BINARY, "-G"], "body(0)", "garbled circuits"), (RING, "for_range_multithread(2, 1, 2)(body)", "threads")],
)
def test_places_where_it_cannot_run(tmp_path, options, start, reason):
    call = "decrypt('aes-128-gcm', sbits.get_type(128)(0), [(bytes(12), b'', b'', bytes(16))])"
    (tmp_path / "own.mpc").write_text(f"{PRELUDE}\ndef body(i):\n    {call}\n{start}\n")
    done = compile_file(tmp_path, *options, "own.mpc")
    assert done.returncode and reason in done.stderr.splitlines()[-1]
