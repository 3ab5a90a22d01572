"""Changes the keys of running parties, with no dealer: sends them signed orders, and waits for their answers."""

import json
import os
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from pydantic import Field

from harness.formats.config import Config
from harness.formats.fields import device_name
from harness.formats.jsonl import read_strictly
from harness.formats.keys import KeyFile, read_keys
from harness.formats.text import open_text
from harness.service.config import Broker
from harness.service.signed import MOST_BYTES, Answer, Order, Signed, order_id, public_key_of
from harness.support.batching import by_size
from harness.support.errors import EngineError, UserError, refusing
from harness.support.secret_files import write_secret

if TYPE_CHECKING:
    from harness.service.mqtt import Session

_REPEAT_SECONDS = 10.0
_IN_FLIGHT = 1000


class EnrolConfig(Config):
    ledger: str
    signing_key: Path
    certificates: list[Path] = Field(min_length=2)  # of the parties, in order
    keys: Path | None = None  # an owner's key file, which gets each key that is enrolled for an owner
    broker: Broker | None = None


def read_signing_key(path: Path) -> bytes:
    with open_text(path) as file, suppress(ValueError):
        if len(key := bytes.fromhex(file.read(1000))) == 32:
            return key
    raise UserError(f"{path} is not a signing key, which is 64 hexadecimal digits")


def public_key_in(path: Path) -> str:
    """The signing key is made if there is none."""
    if not os.path.lexists(path):
        write_secret(path, f"{secrets.token_hex(32)}\n")
    return public_key_of(read_signing_key(path))


def _in_lots(names: Iterable[str]) -> Iterator[list[str]]:
    return by_size(names, lambda name: 6 * len(name) + 500, MOST_BYTES // 2)


def _signed(config: EnrolConfig, orders: Iterable[Order]) -> list[bytes]:
    key = read_signing_key(config.signing_key)
    return [Signed.by(key, config.ledger, order).dumps() for order in orders]


def enrolling(config: EnrolConfig, keys: KeyFile, *, replace: bool = False) -> list[bytes]:
    """Whole keys go no further than this process, except that an owner's key file gets the owner's."""
    certificates = [path.read_bytes() for path in config.certificates]
    try:
        orders = [Order.enrolling(keys, lot, config.ledger, certificates, replace) for lot in _in_lots(keys.keys)]
    except ValueError as error:
        raise UserError(f"cannot encrypt to a party's certificate: {error}") from None
    if config.keys and (owners := [holder for holder in keys.holders.values() if holder.role == "owner"]):
        kept = read_keys(config.keys, superseding=True) if config.keys.exists() else KeyFile()
        for holder in owners:
            kept.supersede(holder, keys.keys[holder.device])
        write_secret(config.keys, kept.dumps())
    return _signed(config, orders)


def revoking(config: EnrolConfig, names: Sequence[str]) -> list[bytes]:
    with refusing():
        lots = _in_lots(dict.fromkeys(map(device_name, names)))
    return _signed(config, (Order(time.time_ns(), revoke=lot) for lot in lots))


def _poll(session: "Session", deadline: float, failure: str) -> None:
    session.poll()
    if time.monotonic() > deadline:
        raise EngineError(session.condition.problem or failure)


def _connected(broker: Broker, topics: Sequence[str], timeout: float) -> "Session":
    from harness.service.mqtt import Login, Session

    session, deadline = Session(Login.at(broker), topics, lasting=False), time.monotonic() + timeout
    while session.condition.problem:
        _poll(session, deadline, "")
    return session


def deliver(broker: Broker, orders: Sequence[bytes], parties: int, timeout: float) -> None:
    """Returns when every party has said that they are in force. Raises UserError if one is refused."""
    with closing(_connected(broker, [broker.answers_topic], timeout)) as session:
        for order in orders:
            silent, deadline, repeat_at = set(range(parties)), time.monotonic() + timeout, 0.0
            while silent:
                if time.monotonic() >= repeat_at:
                    session.publish(broker.control_topic, order)
                    repeat_at = time.monotonic() + _REPEAT_SECONDS
                failure = f"no answer from party {min(silent)} in {timeout:g} s; the order may still take effect"
                _poll(session, deadline, failure)
                for message in session.held:
                    with suppress(msgspec.DecodeError, RecursionError):
                        if (answer := msgspec.json.decode(message, type=Answer)).order == order_id(order):
                            if answer.refusal:
                                raise UserError(f"the order was refused: {ascii(answer.refusal)[1:-1]}")
                            silent.discard(answer.party)
                session.acknowledge(len(session.held))


def send_records(broker: Broker, path: Path, timeout: float) -> int:
    """Returns their number, when the broker has them all."""
    count, lines = 0, read_strictly(path, lambda fields: json.dumps(fields).encode())
    with closing(_connected(broker, [], timeout)) as session:
        for lot in by_size(lines, lambda _: 1, _IN_FLIGHT):
            receipts = [session.publish(broker.records_topic, line) for line in lot]
            deadline = time.monotonic() + timeout
            while not all(arrived() for arrived in receipts):
                _poll(session, deadline, f"the broker has not taken record {count + 1} and the following")
            count += len(lot)
    return count
