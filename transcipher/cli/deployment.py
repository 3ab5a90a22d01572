"""`deploy`: provisioning, and the programs that run around the parties."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.support.errors import require_extra
from transcipher.cli.app import app
from transcipher.cli.console import say

if TYPE_CHECKING:
    from harness.deployment.dealer import Dealer
    from harness.deployment.spec import Spec

commands = typer.Typer(no_args_is_help=True, help="Make, change and run a deployment of parties as services.")
app.add_typer(commands, name="deploy")

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A description in YAML, or a shipped one such as demo.")]
Root = Annotated[Path, typer.Argument(metavar="DIR", help="The directory that `deploy init` wrote.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Gets a directory for each role.")]
ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="As `deploy init` wrote it.")]
Names = Annotated[list[str], typer.Argument(metavar="NAME...")]

_RESTART = "copy the directories to their hosts again, and restart the broker and all parties"


def _report(root: Path, spec: "Spec", advice: str, dealer: "Dealer | None" = None) -> None:
    from harness.engines.protocols import protocol_named
    from harness.engines.registry import engine_for

    devices = f"{len(dealer.named('device'))} devices, " if dealer else ""
    say(f"{root}: {devices}{len(spec.parties)} parties")
    say(engine_for(protocol_named(spec.protocol)).describe(len(spec.parties)))
    say(advice)


def _report_new(dealer: "Dealer") -> None:
    advice = f", and erase {dealer.root / 'dealer'} or keep it offline: it holds every key" * dealer.kept
    _report(dealer.root, dealer.spec, f"give each role its own directory{advice}", dealer)


@commands.command()
def init(
    spec: SpecFile,
    out: Out,
    dealer: Annotated[bool, typer.Option(help="Keep every key in DIR/dealer, for add, rotate and reshare.")] = True,
) -> None:
    """Make keys, shares, certificates, logins and configuration. Each role gets a directory."""
    from harness.deployment import provision
    from harness.deployment.spec import load_spec

    _report_new(provision.create(load_spec(spec), out, keep_dealer=dealer))


@commands.command()
def update(root: Root, spec: SpecFile) -> None:
    """Apply a changed description. Analyses, protocol, addresses and limits may change; keys and ledger stay."""
    from harness.deployment import provision
    from harness.deployment.spec import load_spec

    provision.update(loaded := load_spec(spec), root)
    _report(root, loaded, _RESTART)


@commands.command()
def add(
    root: Root,
    names: Names,
    scheme: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the deployment's.")] = None,
) -> None:
    """Add devices through the dealer. `enrol` needs none, and no restart."""
    from harness.deployment import provision

    dealer = provision.add_devices(root, names, scheme)
    _report(root, dealer.spec, _RESTART, dealer)


@commands.command()
def rotate(root: Root, names: Names) -> None:
    """Replace the keys of devices, or of the owner. The old ones go to dealer/retired.jsonl."""
    from harness.deployment import provision

    dealer = provision.rotate(root, names)
    _report(root, dealer.spec, _RESTART, dealer)


@commands.command()
def reshare(root: Root, spec: SpecFile, out: Out) -> None:
    """Share the same keys among other parties. Queues and used nonces move along, if their databases are in DIR."""
    from harness.deployment import provision
    from harness.deployment.spec import load_spec

    dealer, databases = provision.reshare(root, load_spec(spec), out)
    _report_new(dealer)
    if databases:
        say(f"it goes on from {databases} databases, so never start the old parties again; enrol enrolled keys again")
    else:
        say(f"no party's `state` is in {root}, so old records would count again")


@commands.command()
def compose(
    parties: Annotated[
        int | None, typer.Option(metavar="N", help="2 to 5; by default 3, or what the protocol needs.")
    ] = None,
    protocol: Annotated[str | None, typer.Option(metavar="P", help="The protocol to use on MP-SPDZ.")] = None,
) -> None:
    """Print a Compose file, for use at the top of the source tree."""
    from harness.deployment.compose import compose_file

    sys.stdout.write(compose_file(parties, protocol))


@commands.command(hidden=True)
def volumes(spec: SpecFile, out: Out, parties: int = 3, profiles: str = "", protocol: str = "replicated-ring") -> None:
    """Make or update the deployment in the volumes of the Compose file."""
    from harness.deployment.containers import fill_volumes

    _report(out, fill_volumes(spec, out, parties, profiles, protocol), "each role's directory is a volume of its own")


@commands.command()
def meters(
    config: ConfigFile,
    readings: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Send these and stop. By default, made-up ones without end.")
    ] = None,
    interval: Annotated[int, typer.Option(metavar="SECONDS", min=1, help="Between made-up readings.")] = 2,
    status: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve /health here.")] = None,
) -> None:
    """Run the firmware on an emulated Cortex-M4 for each device. Records are published and readings printed."""
    require_extra("service", "paho")
    from harness.deployment.meters import MetersConfig, run_meters
    from harness.service.config import load_anchored

    run_meters(load_anchored(config, MetersConfig), readings, interval, status)


@commands.command()
def owner(config: ConfigFile) -> None:
    """Open, keep and print each result once, and serve a live chart."""
    require_extra("service", "paho")
    require_extra("report", "matplotlib")
    from harness.deployment.viewer import OwnerConfig, run_viewer
    from harness.service.config import load_anchored

    run_viewer(load_anchored(config, OwnerConfig))


@commands.command()
def bench(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets service.csv and service.json.")],
    seconds: Annotated[int, typer.Option(metavar="N", min=1)] = 300,
    rate: Annotated[int, typer.Option(metavar="N", min=1, help="Records per second.")] = 1000,
    devices: Annotated[int, typer.Option(metavar="N", min=1)] = 1000,
    scheme: Annotated[str, typer.Option(metavar="NAME")] = "jolteon-forkskinny-64-192",
) -> None:
    """Measure the service's rate and memory, as CSV. Mosquitto and three embedded parties get 16-byte records."""
    require_extra("service", "paho")
    from harness.deployment.benchmark import run_benchmark
    from harness.engines.protocols import protocol_named
    from harness.engines.registry import engine_for

    say(engine_for(protocol_named("embedded")).describe(3))
    say(json.dumps(run_benchmark(out, seconds, rate, devices, scheme, typer.echo)))
