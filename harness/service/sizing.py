"""The largest batch that fits a party's memory. Every party works it out alike, from public settings."""

from collections.abc import Sequence

from harness.engines.engine import Engine
from harness.formats.analysis import TIME_BYTES, Analysis
from harness.formats.shares import Sharing
from harness.workflows.computation import Computation
from harness.workflows.sealing import Order, SealingNonce
from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES

_MARGIN = 0.97  # without it, a load that does not all grow with the records would take many steps to reach 1
_SPREAD = (32 * 24 + 1) * 3600  # seconds, after which it is another month, weekday and hour


def _sample(name: str, analysis: Analysis, ad_bytes: int) -> Record | None:
    """None if no record of the scheme can take part."""
    scheme = SCHEMES[name]
    message = Record("", name, bytes(scheme.nonce_bytes), bytes(ad_bytes), bytes(analysis.message_bytes), time=0)
    try:
        (record,) = clear.protect([message], {"": bytes(scheme.key_bytes)})
        analysis.check(record)
    except ValueError:
        return None
    return record


def _costliest(sample: Record, devices: Sequence[str], analysis: Analysis, count: int) -> list[Record]:
    """From as many devices as there are, and spread over the groups."""
    grouping = analysis.group_by
    window = grouping.window if isinstance(grouping.window, int) else _SPREAD * grouping.needs_time

    def record(number: int) -> Record:
        seconds = number * window % (1 << 8 * TIME_BYTES)
        time = seconds.to_bytes(TIME_BYTES) if window and analysis.time == "ad" else b""
        nonce, ad = number.to_bytes(len(sample.nonce)), time + sample.ad[len(time) :]
        return sample._replace(device=devices[number % len(devices)], nonce=nonce, ad=ad, time=seconds)

    return list(map(record, range(count)))


def most_offered(engine: Engine, sharing: Sharing, owner: str, analysis: Analysis, ad_bytes: int, most: int) -> int:
    """`most`, or fewer, so that a batch fits even if all parties offer that many records and none of the same."""
    order = Order(analysis, sharing.holders[owner], SealingNonce(0, b""))
    holders = [holder for holder in sharing.holders.values() if holder.role == "device"]
    for name in sorted({holder.scheme for holder in holders}):
        sample = _sample(name, analysis, ad_bytes)
        devices = sorted(holder.device for holder in holders if holder.scheme == name)
        while sample and most > 1:
            records = _costliest(sample, devices, analysis, most * sharing.parties)
            program = Computation(records, order, engine.protocol.target()).program
            if (load := engine.fit(program, sharing.parties).load) <= 1:
                break
            most = max(1, int(_MARGIN * most / load))
    return most
