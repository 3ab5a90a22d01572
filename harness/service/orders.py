"""Whether this party can and may carry an order out."""

from harness.formats.keys import Holder
from harness.service.config import matches
from harness.service.entries import ORDER, Entry, Refusal
from harness.service.keyring import Key
from harness.service.signed import Order, Signed
from harness.service.terms import Terms
from harness.support.errors import UserError
from harness.support.names import quoted
from mpc_programs.pipeline import keycheck
from mpc_programs.schemes import SCHEMES


def _check_rights(terms: Terms, order: Order, signer: str) -> None:
    keys, rights = terms.keys, terms.rights_of(signer)
    roles = {key.device: key.role for key in order.enrol} | {name: keys.roles.get(name) for name in order.revoke}
    if len(roles) < len(order.names):
        raise ValueError("it has a name twice")
    for name, held in roles.items():
        if not held:
            raise ValueError(f"{quoted(name)} has no key here")
        if not matches(name, rights.owners if held == "owner" else rights.devices):
            raise ValueError(f"its signer may not change the key of the {held} {quoted(name)}")
        if keys.serials.get(name, -1) >= order.serial:
            raise ValueError(f"a later order for {quoted(name)} is in force")


def _check_key(terms: Terms, key: Key) -> None:
    name, scheme = key.holder.device, key.holder.scheme
    if Holder.parse(vars(key.holder)) != key.holder:
        raise ValueError(f"the name {quoted(name)} or its scheme is not in its normal form")
    if SCHEMES[scheme].kind != "aead" or len(key.share) != SCHEMES[scheme].key_bytes + keycheck.CODE_BYTES:
        raise ValueError(f"the key of {quoted(name)} is not one for an AEAD")
    owns = any(name == each.owner for each in terms.questions.values())
    if (role := "owner" if owns else terms.keys.roles.get(name, key.holder.role)) != key.holder.role:
        raise ValueError(f"{quoted(name)} has the role {role} here")


def check_order(terms: Terms, body: bytes, now: float) -> tuple[Order, list[Key]]:
    """Returns it with the keys that it enrols, or raises ValueError with the reason."""
    if not (isinstance(entry := terms.admit(body), Entry) and entry[:2] == (body, ORDER)):
        raise ValueError(entry.reason if isinstance(entry, Refusal) else "it is no order")
    message, keys = Signed.parse(body), terms.keys
    order = message.content
    assert isinstance(order, Order)
    if order.serial > 1e9 * (now + terms.config.limits.ahead):
        raise ValueError("it is dated in the future; check the signer's clock")
    if (shares := keys.shares_in(order)) is None:
        raise ValueError("its shares are not encrypted to this party's certificate")
    new = [keys.enrolled(key, share) for key, share in zip(order.enrol, shares, strict=True)]
    for key in new:
        _check_key(terms, key)
    try:
        terms.check_schemes(sorted({key.scheme for key in order.enrol}))
    except UserError as error:
        raise ValueError(str(error)) from None
    _check_rights(terms, order, message.signer)
    in_circuits = {key.name: key.holder.device for key in keys.by_tag.values()}
    for key in new:
        if in_circuits.setdefault(key.name, name := key.holder.device) != name:
            raise ValueError(f"the key of {quoted(name)} could be taken for one of {quoted(in_circuits[key.name])}")
        if keys.present.get(name, key).tag != key.tag and not order.replace:
            raise ValueError(f"{quoted(name)} has a key already; if this one is new, pass --replace")
    return order, new
