"""Makes and changes a deployment.

A change is saved in the dealer's directory first and then written out, so one that is cut short can be completed.
"""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from harness.deployment.dealer import Dealer
from harness.deployment.roles import DATABASE, Roles, owner_directory
from harness.deployment.spec import Spec
from harness.engines.protocols import protocol_named
from harness.formats.fields import device_name
from harness.formats.keys import Holder
from harness.formats.shares import read_shares
from harness.service.config import PartyConfig, load_anchored
from harness.service.database import Database
from harness.service.questions import check_analysis
from harness.service.recovery import carry_over
from harness.service.steps import FirstFormat, Step
from harness.service.store import identity_of, unfinished_step
from harness.support.errors import Caution, UserError, refusing
from harness.support.names import quoted
from mpc_programs.schemes import SCHEMES


def _check(spec: Spec, holders: dict[str, Holder]) -> None:
    protocol = protocol_named(spec.protocol)
    protocol.check_parties(len(spec.parties))
    for scheme in sorted({holder.scheme for holder in holders.values()}):
        protocol.check_scheme(SCHEMES[scheme], "bits")
    for owner in spec.owners:
        if owner in holders and holders[owner].role != "owner":
            raise UserError(f"{quoted(owner)} is a device, and cannot be the owner")
    if spec.analysis:
        check_analysis("the analysis", spec.analysis, protocol, for_program=False)
    for name, asked in spec.analyses.items():
        check_analysis(f"the analysis {name}", asked.analysis, protocol, for_program=asked.program is not None)


def _write_out(dealer: Dealer) -> Dealer:
    _check(dealer.spec, dealer.keys.holders)
    for directory in (dealer.root / f"party-{party}" for party in range(len(dealer.spec.parties))):
        if dealer.shared and not (directory / "party.key").exists():
            text = f"{directory} lacked its party.key and gets a new one, which cannot read shares that were enrolled"
            warnings.warn(f"{text}; if the party has only moved, bring its directory back and repeat this", Caution, 2)
    dealer.save()
    Roles(dealer.root, dealer.spec, dealer.ledger, dealer).write()
    dealer.save()
    return dealer


def _databases(root: Path) -> list[Path]:
    return sorted(root.glob(f"party-*/{DATABASE}"))


def _refuse_unfinished(root: Path) -> None:
    """Only a party whose database is here can be asked. One elsewhere refuses to go on with the changed files."""
    for database in _databases(root):
        if number := unfinished_step(database):
            raise UserError(f"{database} has begun step {number}; run the parties until it is finished, then try again")


def _add_missing(dealer: Dealer) -> Dealer:
    spec, known = dealer.spec, dealer.keys.holders
    dealer.add([name for name in dict.fromkeys(spec.devices) if name not in known], spec.scheme)
    dealer.add([name for name in spec.owners if name not in known], spec.owner_scheme, "owner")
    return _write_out(dealer)


def _require_empty(root: Path) -> None:
    if any(path.is_file() for path in root.rglob("*")):
        hint = ", or change this one with `transcipher deploy update`" if exists(root) else ""
        raise UserError(f"{root} is not empty; choose another directory{hint}")


def exists(root: Path) -> bool:
    return Dealer.exists(root) or (root / "party-0" / "party.yaml").exists()


def create(spec: Spec, root: Path, *, keep_dealer: bool = True, overwrite: bool = False) -> Dealer:
    if not overwrite:
        _require_empty(root)
    return _add_missing(Dealer(root, spec, kept=keep_dealer))


def _check_parties(spec: Spec, parties: int) -> None:
    if len(spec.parties) != parties:
        raise UserError("the number of parties is fixed; `transcipher deploy reshare` makes a deployment with others")


def _update_without_dealer(spec: Spec, root: Path) -> None:
    if not exists(root):
        raise UserError(f"{root} holds no deployment; make one with `transcipher deploy init`")
    config = load_anchored(root / "party-0" / "party.yaml", PartyConfig)
    _check_parties(spec, len(config.parties))
    holders = read_shares(config.shares).sharing.holders
    for name in spec.devices:
        if name not in holders:
            raise UserError(f"no dealer is here to make a key for {quoted(name)}; leave it out, and use `deploy enrol`")
    directories = [f"party-{party}" for party in range(len(config.parties))]
    if config.signers:  # or a role that has moved to its own host would get new secrets, and lose its rights to them
        owners = {allowed.owner for allowed in config.allowed.values()}
        directories += ["enroller", *(owner_directory(spec, owner) for owner in spec.owners if owner in owners)]
    for directory in directories:
        if not (root / directory).is_dir():
            raise UserError(f"{root / directory} is missing; without every role's directory, edit each party.yaml")
    _check(spec, holders)
    Roles(root, spec, config.ledger, None).write()


def update(spec: Spec, root: Path) -> None:
    """Keeps the keys, the certificates and the ledger. If there is a dealer, a device that is new gets a key."""
    if not Dealer.exists(root):
        _update_without_dealer(spec, root)
        return
    dealer = Dealer.load(root)
    earlier = dealer.spec
    _check_parties(spec, len(earlier.parties))
    if (spec.analysis and earlier.analysis and (spec.analysis, spec.owner) != (earlier.analysis, earlier.owner)) or any(
        asked != earlier.analyses.get(name, asked) for name, asked in spec.analyses.items()
    ):
        _refuse_unfinished(root)
    dealer.spec = spec.after(earlier)
    _add_missing(dealer)


def add_devices(root: Path, names: Sequence[str], scheme: str | None = None) -> Dealer:
    dealer = Dealer.load(root)
    dealer.add(names, scheme or dealer.spec.scheme)
    return _write_out(dealer)


def rotate(root: Path, names: Sequence[str]) -> Dealer:
    dealer = Dealer.load(root)
    _refuse_unfinished(root)
    with refusing():
        dealer.rotate([device_name(name) for name in names])
    return _write_out(dealer)


def reshare(root: Path, spec: Spec, destination: Path) -> tuple[Dealer, int]:
    """The same keys in a new deployment. It goes on from the databases that are here, whose number is returned too."""
    earlier = Dealer.load(root)
    _require_empty(destination)
    fresh = Dealer(destination, spec.after(earlier.spec), earlier.keys)
    # A second flash would repeat nonces.
    flashed = [f"device-{earlier.key_id(name)}" for name in earlier.keys.holders]
    dealer = replace(fresh, flashed=flashed, retired=earlier.retired, carry=earlier.carry, id_secret=earlier.id_secret)
    with ExitStack() as resources:
        sources = [resources.enter_context(closing(Database.copy_of(path))) for path in _databases(root)]
        for source in sources:
            step = source.rows("SELECT steps.* FROM steps, facts WHERE name = 'done' AND number > value")
            if step and isinstance(Step.stored(*step[0]).task, FirstFormat):
                _refuse_unfinished(root)  # a batch of format 1 is bound to its ledger's name
        _check(dealer.spec, dealer.keys.holders)
        for party in range(len(spec.parties)) if sources else ():
            path = destination / f"party-{party}" / DATABASE
            path.parents[1].mkdir(mode=0o700, parents=True)
            with closing(Database.own(path, identity_of(dealer.ledger, party))) as db:
                carry_over(sources, db)
    return _add_missing(dealer), len(sources)
