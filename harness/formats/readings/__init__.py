"""Readings in a table: a column for the device, one for the time and one for each field."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.formats.analysis import TIME_BYTES
from harness.formats.keys import Holder, device_scheme, name_among
from harness.formats.layout import Packing
from harness.formats.lines import Line, Lines
from mpc_programs.circuit import Strings
from mpc_programs.circuit.ir.packing import ByteMatrix, Indices
from mpc_programs.pipeline.records import Batch


class Reading(NamedTuple):
    device: str
    time: int | None  # Unix seconds
    message: bytes
    line: int = 0

    @property
    def ad(self) -> bytes:
        return b"" if self.time is None else self.time.to_bytes(TIME_BYTES, "big")


@dataclass(frozen=True, eq=False)
class Readings:
    """Consecutive rows of a table."""

    numbers: Indices  # of the good rows, to which the next three belong
    devices: list[str]
    times: Indices | None
    messages: ByteMatrix
    rejected: list[Line]

    def __iter__(self) -> Iterator[Reading]:
        times = [None] * len(self.devices) if self.times is None else self.times.tolist()
        return map(Reading, self.devices, times, map(bytes, self.messages), self.numbers.tolist())

    def as_messages(self, holders: Mapping[str, Holder], packing: Packing) -> Lines:
        """What `message_lines` gives for the same readings in a messages file."""
        count, ad, received = len(self.devices), self.messages[:, :0], None
        if self.times is not None and packing.time == "received":
            received = self.times.tolist()
        elif self.times is not None:
            ad = self.times.astype(f">u{TIME_BYTES}")[:, None].view(np.uint8)
        names = {device: name_among(holders, device) for device in set(self.devices)}
        devices = self.devices if holders.keys() >= names.keys() else list(map(names.__getitem__, self.devices))
        schemes, nonce_sizes, reasons, own_ads = {}, {}, {}, {}
        for device in names.values():
            try:
                scheme = device_scheme(holders, device, "aead")
                size = scheme.host_nonce_bytes()
                if scheme.own_ad and ad.shape[1]:
                    raise ValueError(f"{scheme.name} has no room for a time; write `time: received` in the analysis")
                scheme.check_lengths(size, ad.shape[1] + len(scheme.default_ad), self.messages.shape[1])
                if scheme.default_ad:
                    own_ads[device] = scheme.default_ad
                schemes[device], nonce_sizes[device] = scheme.name, scheme.nonce_bytes
            except ValueError as error:
                schemes[device], nonce_sizes[device], reasons[device] = "", 0, str(error)
        sizes = np.fromiter(map(nonce_sizes.__getitem__, devices), np.int64, count)
        nonces = Strings.packed(bytes(int(sizes.sum())), sizes)
        ads = Strings([own_ads.get(device, b"") for device in devices]) if own_ads else Strings.of_rows(ad)
        data = ads, Strings.of_rows(self.messages), Strings.of_rows(self.messages[:, :0])
        batch = Batch(devices, list(map(schemes.__getitem__, devices)), nonces, *data).received_at(received)
        refused = {at: reasons[device] for at, device in enumerate(devices) if device in reasons}
        return Lines.by_number(self.numbers, batch, self.rejected).refusing(refused)
