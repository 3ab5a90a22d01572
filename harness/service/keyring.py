"""The keys that a party has shares of: those of its share file, as changed by the orders in the ledger."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from harness.formats.fields import device_field, text_field
from harness.formats.jsonl import read_strictly
from harness.formats.keys import Holder, Role
from harness.formats.shares import ShareFile
from harness.service.entries import KEY_TAG_BYTES, digest_of
from harness.service.signed import Enrolled, Order, Signed
from harness.support.errors import UserError


class Key(NamedTuple):
    holder: Holder
    name: str  # in a circuit
    tag: bytes  # changes when the key does
    share: bytes

    def __repr__(self) -> str:
        return f"<Key of {self.holder}>"


def read_key_ids(path: Path) -> dict[str, str]:
    return dict(read_strictly(path, lambda fields: (device_field(fields), text_field(fields, "id"))))


def _tag(holder: Holder, key_id: str) -> bytes:
    return digest_of(holder.device.encode(), holder.scheme.encode(), key_id.encode())[:KEY_TAG_BYTES]


class Keyring:
    """A key that was replaced or revoked stays in `by_tag`, for the valid records that still wait under it."""

    def __init__(self, shares: ShareFile, ids: Mapping[str, str], ledger: str, private_key: bytes) -> None:
        self._reader = ledger, shares.party, private_key
        self.dealt = [
            Key(holder, name, _tag(holder, ids.get(name, "")), shares.shares[name])
            for name, holder in shares.sharing.holders.items()
        ]
        self.load([])

    def load(self, orders: Iterable[bytes]) -> None:
        self.present: dict[str, Key] = {}
        self.holders: dict[str, Holder] = {}
        self.by_tag: dict[bytes, Key] = {}
        self.roles: dict[str, Role] = {}  # a name keeps its role for good
        self.serials: dict[str, int] = {}
        for key in self.dealt:
            self._add(key)
        for body in orders:
            self.apply(body)

    def _add(self, key: Key) -> None:
        name = key.holder.device
        self.present[name] = self.by_tag[key.tag] = key
        self.holders[name], self.roles[name] = key.holder, key.holder.role

    def enrolled(self, key: Enrolled, share: bytes) -> Key:
        """A key that is known keeps its share, so no order can spoil the records that wait under it."""
        holder = Holder(key.device, key.scheme, key.role)
        return self.by_tag.get(tag := _tag(holder, key.id)) or Key(holder, key.key_name, tag, share)

    def shares_in(self, order: Order) -> list[bytes] | None:
        return order.shares_of(*self._reader) if order.enrol else []

    def apply(self, body: bytes) -> None:
        """What was enrolled in an earlier deployment has no share here, but the key that it replaced stays out."""
        message = Signed.parse(body)
        order, inherited = message.content, message.ledger != self._reader[0]
        assert isinstance(order, Order)
        if not inherited:
            if (shares := self.shares_in(order)) is None:
                raise UserError("keys were enrolled for another `private_key` than this party has; put that one back")
            for key, share in zip(order.enrol, shares, strict=True):
                self._add(self.enrolled(key, share))
        for name in order.names if inherited else order.revoke:
            self.present.pop(name, None)
            self.holders.pop(name, None)
        self.serials |= dict.fromkeys(order.names, order.serial)
