"""Emulated meters: the sensor node's firmware on a Cortex-M4 for each device, each with a login of its own."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from harness.demo.readings import reading as made_up
from harness.device.node import open_node
from harness.formats.analysis import Analysis
from harness.formats.config import Config, load_config
from harness.formats.fields import device_field, text_field
from harness.formats.jsonl import Fields, dump, read_strictly
from harness.formats.readings import Reading
from harness.formats.readings.text import read_readings
from harness.formats.text import display_name
from harness.service.config import RECORDS_TOPIC, HostPort, Topic
from harness.service.mqtt import Login, Session
from harness.service.web import health_page, serving
from harness.support.errors import UserError
from harness.support.names import quoted

_IN_FLIGHT = 64
_POLL_SECONDS = 0.002
_HOUSEHOLD_SECONDS = 900  # pass between two made-up readings, so that a day's curve takes minutes


class MetersConfig(Config):
    broker: HostPort
    certificate: Path
    logins: Path
    analysis: Path
    flash: Path  # a directory, with a file named after each login
    records_topic: Topic = RECORDS_TOPIC


def read_logins(config: MetersConfig) -> dict[str, Login]:
    """By device."""

    def parse(fields: Fields) -> tuple[str, Login]:
        credentials = text_field(fields, "username"), text_field(fields, "password")
        return device_field(fields), Login(config.broker, config.certificate, *credentials)

    return dict(read_strictly(config.logins, parse))


class _Meter:
    def __init__(self, config: MetersConfig, device: str, login: Login, resources: ExitStack) -> None:
        if not (flash := config.flash / f"{login.username}.bin").exists():
            raise UserError(f"{quoted(device)} has no flash here; deploy with `emulate: true`, or rotate its key")
        self._node, self._topic = resources.enter_context(open_node(flash)), config.records_topic
        self.session = resources.enter_context(closing(Session(login)))

    def send(self, reading: Reading, analysis: Analysis) -> Callable[[], bool]:
        when = int(time.time()) if reading.time is None else reading.time
        stamp = {"time": when} if analysis.time == "received" else {}  # as a gateway would add it
        fields = self._node.record(when, reading.message).to_json() | stamp
        return self.session.publish(self._topic, dump(fields).encode())


def _made_up(devices: Sequence[str], analysis: Analysis, interval: int) -> Iterator[list[Reading]]:
    while True:
        turn = int(time.time()) // interval + 1
        try:
            messages = [analysis.pack(made_up(device, turn * _HOUSEHOLD_SECONDS).values) for device in devices]
        except ValueError as error:
            raise UserError(f"made-up readings do not fit the layout ({error}); pass --readings") from None
        while (remaining := turn * interval - time.time()) > 0:
            time.sleep(min(remaining, 1.0))
            yield []
        yield [Reading(device, turn * interval, message) for device, message in zip(devices, messages, strict=True)]


def run_meters(config: MetersConfig, readings: Path | None, interval: int, status: str | None) -> None:
    """Prints each reading, as a line of a messages file, once the broker has its record."""
    analysis, logins = load_config(config.analysis, Analysis), read_logins(config)
    turns = _made_up(list(logins), analysis, interval)
    if readings:
        rows = list(read_readings(readings, analysis))
        if stranger := next((row for row in rows if row.device not in logins), None):
            raise UserError(f"{display_name(readings)}, line {stranger.line}: unknown device {quoted(stranger.device)}")
        logins = {row.device: logins[row.device] for row in rows}
        turns = (rows[first : first + _IN_FLIGHT] for first in range(0, len(rows), _IN_FLIGHT))
    with ExitStack() as resources:
        meters = {device: _Meter(config, device, login, resources) for device, login in logins.items()}
        if status:
            conditions = [meter.session.condition for meter in meters.values()]
            resources.enter_context(serving(status, {"/health": lambda: health_page(*conditions)}))
        for turn in turns:
            receipts = [meters[reading.device].send(reading, analysis) for reading in turn]
            for meter in meters.values():
                meter.session.poll(_POLL_SECONDS)
            for reading, delivered in zip(turn, receipts, strict=True):
                while not delivered():
                    meters[reading.device].session.poll(_POLL_SECONDS)
                fields = {"device": reading.device, "ad": reading.ad.hex(), "message": reading.message.hex()}
                print(dump(fields), end="", flush=True)
