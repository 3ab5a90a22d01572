"""Figures that others published, to put beside ours. README.md in this directory credits them."""

import csv
from functools import cache
from pathlib import Path

EEVEE_MPC = Path(__file__).with_name("eevee-mpc.csv")
EEVEE_DEVICE = Path(__file__).with_name("eevee-device.csv")


@cache
def _batches() -> list[dict[str, str]]:
    with EEVEE_MPC.open() as file:
        return list(csv.DictReader(file))


def paper_batch(scheme: str, message_bytes: int, parties: int, rtt_ms: float) -> int:
    """The batch size of the nearest experiment in the Eevee paper."""

    def distance(row: dict[str, str]) -> tuple[float, ...]:
        wanted = {"message_bytes": message_bytes, "parties": parties, "rtt_ms": rtt_ms}
        return row["scheme"] != scheme, *(abs(float(row[name]) - value) for name, value in wanted.items())

    return int(min(_batches(), key=distance)["batch"])
