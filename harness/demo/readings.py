"""Synthetic smart-meter readings: a base load, peaks in the morning and the evening, and now and then a kettle."""

import math
import random
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

LAYOUT = [{"name": "watts", "type": "u16"}, {"name": "temp", "type": "i16", "scale": "0.1"}]
DAY = 86400


class MeterReading(NamedTuple):
    device: str
    time: int  # Unix seconds
    values: dict[str, int | Decimal]  # for `Analysis.pack` with LAYOUT


def meter_names(count: int) -> list[str]:
    return [f"meter-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def reading(device: str, time: int, seed: int = 0) -> MeterReading:
    """A function of its arguments alone, so that anyone can work out what a meter sent."""
    home, now = random.Random(f"{seed} {device}"), random.Random(f"{seed} {device} {time}")
    hour = time % DAY / 3600

    def peak(centre: float, hours: float, watts: float) -> float:
        return watts * home.uniform(0.5, 1.5) * math.exp(-(((hour - centre - home.uniform(-1, 1)) / hours) ** 2))

    load = home.uniform(80, 250) + peak(7.5, 1.2, 700) + peak(13, 3, 200) + peak(19, 2.2, 1400)
    kettle = 2000 * (6 < hour < 23 and now.random() < 0.04)
    outside = 2 + 5 * math.cos((hour - 15) * math.pi / 12) + home.uniform(-1, 1) + now.uniform(-0.3, 0.3)
    watts = round(load * now.uniform(0.8, 1.2)) + kettle
    return MeterReading(device, time, {"watts": watts, "temp": Decimal(round(10 * outside)) / 10})


def day_of_readings(devices: Sequence[str], start: int, interval: int = 900, seed: int = 0) -> Iterator[MeterReading]:
    """In order of time, with `interval` seconds between two readings of a meter."""
    return (reading(device, time, seed) for time in range(start, start + DAY, interval) for device in devices)
