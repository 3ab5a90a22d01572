"""Keys as the makers of devices give them: in two parts, under their own names, and for an address in hexadecimal.

No message quotes a value, because any of them may be a key in the wrong place.
"""

import re
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from harness.formats.fields import hex_field
from harness.formats.jsonl import Fields
from harness.support.errors import Caution
from mpc_programs.scheme import Scheme

BTHOME = "aes-128-ccm-n13-t4"

_SPELLINGS = {  # in lower case, without spaces or punctuation
    "device": "device deviceid enddeviceid devicename meter meterid id name",
    "system_title": "systemtitle systitle serversystemtitle title",
    "dev_addr": "devaddr deviceaddress deviceaddr",
    "mac": "mac macaddress",
    "scheme": "scheme",
    "role": "role",
    "retired": "retired",
    "key": "key",
    "encryption_key": "encryptionkey ek guek blockcipherkey unicastkey globalunicastkey globalunicastencryptionkey",
    "authentication_key": "authenticationkey ak gak guak authkey globalauthenticationkey",
    "nwk_s_key": "nwkskey networksessionkey",
    "app_s_key": "appskey applicationsessionkey",
    "bind_key": "bindkey",
    "app_key": "appkey applicationkey",
    "dev_eui": "deveui deviceeui",
}
_FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
KEY_FIELDS = ("key", "encryption_key", "authentication_key", "nwk_s_key", "app_s_key", "bind_key", "app_key")
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)
_NUMBER = re.compile(r"\d[\d.,]*|(0x)?[\da-f][\da-f :-]{5,}", re.IGNORECASE)
_REVERSED = re.compile(r"lsb|lsf|little|revers|\ble\b", re.IGNORECASE)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_AS_TEXT = "import the column as text, and export the original again"


class Address(NamedTuple):
    """What the frames of a protocol call a device."""

    field: str
    name: str
    size: int


_TITLE, _DEV_ADDR = Address("system_title", "system title", 8), Address("dev_addr", "DevAddr", 4)
_MAC = Address("mac", "MAC address", 6)


@lru_cache(maxsize=256)
def field_named(heading: str) -> str | None:
    """A remark such as (hex) does not count."""
    letters = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading[:100].casefold())
    return _FIELDS.get(letters.removesuffix("hex"))


def _address_of(scheme: Scheme) -> Address | None:
    parts = scheme.mode.key_parts
    return _TITLE if "encryption_key" in parts else _DEV_ADDR if parts else _MAC if scheme.name == BTHOME else None


def _as_address(text: str, address: Address) -> str | None:
    with suppress(ValueError):
        if len(value := hex_field({"device": text}, "device")) == address.size:
            return value.hex()
    return None


def as_in_frames(device: str, scheme: Scheme) -> str:
    """An address of the scheme's protocol, in lower case and without separators. Any other name stays as it is."""
    return (_as_address(device, address) if (address := _address_of(scheme)) else None) or device


def recognised(fields: Fields) -> tuple[Fields, Fields]:
    """The filled fields that are known, under our names, and the unknown ones. `device` wins over other names."""
    known: Fields = {}
    for heading in sorted(fields, key=lambda heading: heading.casefold() != "device"):
        name, value = field_named(heading), fields[heading]
        if not name or value in (None, ""):
            continue
        if known.setdefault(name, value) != value and name != "device":
            raise ValueError(f"`{name}` is given twice, with different values")
        if _REVERSED.search(heading):
            raise ValueError(f"the heading of `{name}` says that it is reversed; export it with its highest byte first")
    return known, {heading: value for heading, value in fields.items() if not field_named(heading)}


def _part(fields: Fields, name: str) -> bytes:
    _check_not_rounded(fields, name)
    return hex_field(fields, name)


def _check_not_rounded(fields: Fields, name: str) -> None:
    if isinstance(value := fields.get(name), str) and _ROUNDED.fullmatch(value):
        raise ValueError(f"a spreadsheet has rounded `{name}` to a number like 1.23E+15; {_AS_TEXT}")


def is_retired(cell: str) -> bool:
    if cell.lower() not in _TRUTH:
        raise ValueError("`retired` is neither true nor false")
    return _TRUTH[cell.lower()]


def implied_scheme(fields: Fields) -> str:
    """From the keys that are there. A missing one never leads to a scheme without a tag."""
    if "mac" in fields and "encryption_key" in fields and not fields.keys() & {"authentication_key", "system_title"}:
        return BTHOME
    if "encryption_key" in fields or "authentication_key" in fields:
        size = len(_part(fields, "encryption_key")) if "encryption_key" in fields else 0
        return "dlms-aes-256" if size == 32 else "dlms-aes-128"
    if fields.keys() & {"nwk_s_key", "app_s_key", "app_key"}:
        return "lorawan-1.0"
    if "bind_key" in fields:
        return BTHOME
    raise ValueError("`scheme` is missing" if "key" in fields else "it has no key")


def _missing(name: str, fields: Fields, scheme: Scheme) -> ValueError:
    if "app_key" in fields:
        return ValueError(
            f"`{name}` is missing; the AppKey only serves to join, so export the session keys from the network server"
        )
    without = {
        "authentication_key": "; only for a meter that sends no tag, name the scheme dlms-aes-128-ctr",
        "nwk_s_key": "; for a network server's events, which have no tag, name the scheme lorawan-payload",
    }
    return ValueError(f"`{name}` is missing, and {scheme.name} needs it{without.get(name, '')}")


def whole_key(fields: Fields, scheme: Scheme) -> bytes:
    """A part that the scheme does not use is passed over."""
    names = scheme.mode.key_parts or [next(filter(fields.__contains__, ("encryption_key", "bind_key")), "key")]
    size = scheme.key_bytes // len(names)
    if "key" in fields:
        key = _part(fields, "key")
        if len(names) == 1 or len(key) != size:
            given = {at: _part(fields, name) for at, name in enumerate(names) if name != "key" and name in fields}
            if any(part != key[at * size :][:size] for at, part in given.items()):
                raise ValueError(f"give either `key` or {' and '.join(f'`{name}`' for name in names)}")
            return key
        fields = {"encryption_key": fields["key"]} | fields
    parts = []
    for name in names:
        if name not in fields:
            raise _missing(name, fields, scheme)
        parts.append(_part(fields, name))
        if len(parts[-1]) != size:
            raise ValueError(f"{scheme.name} takes {size} bytes as `{name}`, not {len(parts[-1])}")
    return b"".join(parts)


def device_of(fields: Fields, scheme: Scheme, *, in_a_sheet: bool) -> object:
    """The protocol's address wins over a name. In a sheet, a name that looks like a spoilt address is refused."""
    address = _address_of(scheme)
    name = address.field if address and address.field in fields else "device"
    if name not in fields and address:
        hint = ", not by its DevEUI" if "dev_eui" in fields else ""
        raise ValueError(f"`device` is missing; frames name a device by its {address.name}{hint}")
    if in_a_sheet:
        _check_not_rounded(fields, name)
    if not (address and isinstance(text := fields[name], str)):
        return fields.get(name)
    if found := _as_address(text, address):
        return found
    if name == address.field or (in_a_sheet and _NUMBER.fullmatch(text)):
        cause = (
            f"`{name}` is not a {address.name} of {2 * address.size} hexadecimal digits, by which frames name devices"
        )
        if re.fullmatch(r"[\d.,]+", text):
            cause += f"; if a spreadsheet took it for a number and dropped zeros, {_AS_TEXT}"
        raise ValueError(cause)
    if in_a_sheet:
        warnings.warn(
            Caution(f"frames name a device by its {address.name}, which some of these keys lack"), stacklevel=1
        )
    return text
