"""Deployments on loopback, records for them, and what their owner gets."""

import json
import socket
import threading
from contextlib import suppress

import yaml

from harness.deployment import provision
from harness.deployment.local import free_ports
from harness.deployment.spec import Spec
from harness.formats.records import record_fields
from harness.formats.sealed import header_of, open_sealed
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

DEVICES = ["kitchen", "../#/+'; DROP TABLE used; --", "<b>caf\u00e9</b>\0"]
ANALYSIS = {"layout": [{"name": "watts", "type": "u16"}], "outputs": ["count", "sum(watts)"]}


def description(parties=3, broker=False, **changes):
    ports = free_ports(3 * parties + 2)
    return {
        "analysis": ANALYSIS,
        "parties": [f"127.0.0.1:{port}" for port in ports[:-2:3]],
        "broker": f"127.0.0.1:{ports[-1]}" if broker else None,
        "viewer": f"127.0.0.1:{ports[-2]}",
        "devices": DEVICES,
        "owner_scheme": "umbreon-forkskinny-64-192",
        "batch": {"wait": 0.3},
    } | changes


def deploy(root, **changes):
    return provision.create(Spec.model_validate(description(**changes)), root)


def edit(path, change):
    config = yaml.safe_load(path.read_text())
    change(config)
    path.write_text(yaml.safe_dump(config))


def encrypt(dealer, readings):
    """Lines of JSON for (device, nonce, watts) or (device, nonce, watts, time)."""
    messages = []
    for device, nonce, watts, *time in readings:
        scheme = SCHEMES[dealer.keys.holders[device].scheme]
        ad, message = sum(time).to_bytes(4), watts if isinstance(watts, bytes) else watts.to_bytes(2, "little")
        messages.append(Record(device, scheme.name, nonce.to_bytes(scheme.nonce_bytes), ad, message))
    return [json.dumps(record_fields(record)).encode() for record in clear.protect(messages, dealer.keys.keys)]


def forged(line):
    fields = json.loads(line)
    return json.dumps(fields | {"tag": fields["tag"][::-1]}).encode()


class Ledger:
    """Makes records, and remembers what they add up to."""

    def __init__(self, dealer):
        self.dealer, self.count, self.sum = dealer, 0, 0

    def more(self, count):
        readings = [(DEVICES[n % 3], n // 3, n * 7919 % 65536) for n in range(self.count, self.count + count)]
        self.count += count
        self.sum += sum(reading[2] for reading in readings)
        return encrypt(self.dealer, readings)

    def check(self, published):
        """Copies of a batch's result are identical, no nonce serves two results, and the totals are right."""
        distinct = set(published)
        assert len({header_of(sealed).batch for sealed in distinct}) == len(distinct)
        assert len({json.loads(sealed)["nonce"][:8] for sealed in distinct}) == len(distinct)
        opened = [open_sealed(sealed, self.dealer.keys) for sealed in distinct]
        assert [sum(result[name] for result in opened) for name in ANALYSIS["outputs"]] == [self.count, self.sum]


def spool(root, party, lines):
    directory = root / party / "spool" / "records"
    (directory / "partial").write_bytes(b"\n".join(lines) + b"\n")
    (directory / "partial").rename(directory / f"{abs(hash(tuple(lines)))}.jsonl")


def spooled_results(root):
    return [path.read_bytes() for path in root.glob("party-*/spool/results/*.sealed")]


def settle(local, counted):
    def done():
        pages = [local.page(party) for party in local.parties]
        return all(p["counted"] >= counted and not (p["queue"] or p["outbox"] or p["unfinished"]) for p in pages)

    local.wait(f"{counted} records to be counted", done)
    assert [local.page(party)["counted"] for party in local.parties] == [counted] * len(local.parties)


class Cable:
    """Forwards a port on loopback. `alter(offset, data)` may change, or hold up, what a caller sends."""

    def __init__(self, to, alter=lambda offset, data: data):
        self.alter, self.passing = alter, threading.Event()
        self.passing.set()
        self._to, self._listener = ("127.0.0.1", int(to.split(":")[1])), socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.passing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, caller):
        with caller:
            for _ in range(500):  # MP-SPDZ would retry a refused connection, but cannot know that this one was
                with suppress(ConnectionRefusedError), socket.create_connection(self._to) as callee:
                    back = threading.Thread(target=self._pump, args=[callee, caller, False], daemon=True)
                    back.start()
                    self._pump(caller, callee, True)
                    return back.join()
                threading.Event().wait(0.02)
        return None

    def _pump(self, source, sink, altered):
        offset = 0
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self.passing.wait()
                sink.sendall(self.alter(offset, data) if altered else data)
                offset += len(data)
        self.passing.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)


def wire(root, parties, stack):
    """Puts a cable on every path between parties. They are listed by (caller, callee, "control" or "engine")."""
    cables = {}
    for caller in range(parties):

        def reroute(config, caller=caller):
            for callee, peer in enumerate(config["parties"]):
                for kind in ("control", "engine") if callee != caller else ():
                    cables[caller, callee, kind] = cable = Cable(peer[kind])
                    stack.callback(cable.close)
                    peer[kind] = cable.address

        edit(root / f"party-{caller}" / "party.yaml", reroute)
    return cables
