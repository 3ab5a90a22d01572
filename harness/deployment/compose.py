"""Writes the Compose file, for Compose 1.29 and later."""

from typing import Any

import yaml

from harness.engines.protocols import EMBEDDED, MP_SPDZ_PROTOCOLS, protocol_named
from harness.support.errors import UserError

PARTY_PORT, BROKER_PORT, VIEWER_PORT = 7000, 8883, 8080
PROFILES = ("wan", "mp-spdz")

_ROOT = "/deployment"
_PROFILES = "${COMPOSE_PROFILES:-}"
_MP_SPDZ = "${MP_SPDZ_HOME:-mp-spdz}:/opt/mp-spdz"
_HEADER = """\
# Made by `transcipher deploy compose {options}`. docs/how-to/deployment.md lists the variables that it reads.
#
#   docker compose up                             then open http://localhost:8080/
#   COMPOSE_PROFILES=wan docker compose up        with delay between the parties
#   COMPOSE_PROFILES=mp-spdz docker compose up    on MP-SPDZ: its release, or the one at $MP_SPDZ_HOME
"""
_COMMON = {
    "image": "${TRANSCIPHER_IMAGE:-transcipher:local}",
    "read_only": True,
    "tmpfs": ["/tmp"],
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges:true"],
    "logging": {"driver": "json-file", "options": {"max-size": "10m", "max-file": "2"}},
}


class _Dumper(yaml.SafeDumper):
    def generate_anchor(self, node: yaml.Node) -> str:
        return "common"

    def ignore_aliases(self, data: object) -> bool:
        return data is not _COMMON

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar(f"tag:yaml.org,2002:{'merge' if data == '<<' else 'str'}", data)


_Dumper.add_representer(str, _Dumper.represent_str)


def _check(*command: str) -> dict[str, Any]:
    return {"test": ["CMD", *command], "interval": "5s", "timeout": "10s", "retries": 3, "start_period": "120s"}


def _answers(port: int) -> dict[str, Any]:
    return _check("curl", "-fsS", f"http://127.0.0.1:{port}/health")


def _listens(port: int) -> dict[str, Any]:
    return _check("grep", "-q", f":{port:04X} 00000000:0000 0A", "/proc/net/tcp")


def _mount(role: str) -> str:
    return f"{role}:{_ROOT}/{role}"


def _service(role: str, command: str, healthcheck: dict[str, Any], after: list[str], **more: object) -> dict[str, Any]:
    depends_on = {"provision": {"condition": "service_completed_successfully"}}
    return {
        "<<": _COMMON,
        "command": command,
        "working_dir": f"{_ROOT}/{role}",
        "volumes": [_mount(role)],
        "networks": ["mqtt"],
        "restart": "unless-stopped",
        "healthcheck": healthcheck,
        "depends_on": depends_on | {name: {"condition": "service_healthy"} for name in after},
        **more,
    }


def _of_profile(profile: str, script: str, **more: object) -> dict[str, Any]:
    """The parties learn of a profile through the variable, which the option --profile does not set."""
    advice = f"echo 'start this profile with COMPOSE_PROFILES={profile}, not --profile' >&2; exit 2"
    guard = f'case "{_PROFILES}" in *{profile}*) ;; *) {advice};; esac'
    return {"<<": _COMMON, "profiles": [profile], "command": ["sh", "-c", f"{guard}; {script}"], "init": True, **more}


def _forwarder(party: int) -> dict[str, Any]:
    relay = "python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40}"
    relays = (f"{relay} --listen 0.0.0.0:{port} --to party-{party}:{port}" for port in (PARTY_PORT, PARTY_PORT + 1))
    return _of_profile("wan", " & exec ".join(relays), networks=["mpc"], healthcheck=_listens(PARTY_PORT + 1))


def compose_file(parties: int | None = None, protocol: str | None = None) -> str:
    """`protocol` is for MP-SPDZ, on which any number of parties but three always runs. By default there are three, or
    as many as the protocol needs."""
    if parties is None:
        possible = protocol_named(protocol or EMBEDDED).parties
        parties = 3 if 3 in possible else possible[0]
    if not 2 <= parties <= 5:
        raise UserError(f"a deployment has 2 to 5 parties, not {parties}")
    chosen = protocol_named(protocol or ("replicated-ring" if parties == 3 else "semi2k"))
    chosen.check_parties(parties)
    if chosen.name not in MP_SPDZ_PROTOCOLS:
        raise UserError(f"--protocol takes a protocol of MP-SPDZ, which {chosen.name} is not")
    options = f"--parties {parties}{f' --protocol {protocol}' if protocol else ''}"
    names = [f"party-{party}" for party in range(parties)]
    roles = ["enroller", "broker", "devices", "owner", *names]
    # A change of either makes Compose restart the parties, which then read their new configuration.
    settings = {"PROFILES": _PROFILES, "PROTOCOL": f"${{TRANSCIPHER_PROTOCOL:-{chosen.name}}}"}
    services = {
        "provision": {
            "<<": _COMMON,
            "build": {"context": ".", "args": ["BASE_IMAGE"]},
            "command": f"transcipher deploy volumes /configs/deployment/demo.yaml --out {_ROOT} --parties {parties}"
            f" --profiles={settings['PROFILES']} --protocol {settings['PROTOCOL']}",
            "volumes": [*map(_mount, roles), _MP_SPDZ],
            "networks": ["download"],
        },
        "broker": _service("broker", "mosquitto -c mosquitto.conf", _listens(BROKER_PORT), []),
        **{
            name: _service(
                name,
                "transcipher party --config party.yaml",
                _answers(PARTY_PORT + 2),
                ["broker"],
                volumes=[_mount(name), f"{_MP_SPDZ}:ro"],
                networks=["mqtt", "mpc"],
                environment=settings | {"TRANSCIPHER_CACHE": f"{_ROOT}/{name}/cache"},
                init=True,
            )
            for name in names
        },
        "owner": _service(
            "owner",
            "transcipher deploy owner --config owner.yaml",
            _answers(VIEWER_PORT),
            ["broker"],
            networks=["mqtt", "browser"],
            ports=[f"127.0.0.1:${{TRANSCIPHER_PORT:-{VIEWER_PORT}}}:{VIEWER_PORT}"],
        ),
        "meters": _service(
            "devices",
            f"transcipher deploy meters --config meters.yaml --status 127.0.0.1:{VIEWER_PORT}",
            _answers(VIEWER_PORT),
            ["owner", *names],  # the broker keeps records only for those who have subscribed
        ),
        "enroller": {  # for `docker compose run`
            "<<": _COMMON,
            "profiles": ["enroller"],
            "working_dir": f"{_ROOT}/enroller",
            "volumes": [_mount("enroller")],
            "networks": ["mqtt"],
            "environment": {"XDG_STATE_HOME": f"{_ROOT}/enroller/state"},
        },
        **{f"wan-{party}": _forwarder(party) for party in range(parties)},
        "mp-spdz": _of_profile(
            "mp-spdz",
            "transcipher mp-spdz check",
            volumes=[f"{_MP_SPDZ}:ro"],
            network_mode="none",
            depends_on={"provision": {"condition": "service_completed_successfully"}},
        ),
    }
    document = {
        "x-common": _COMMON,
        "services": services,
        "networks": {"mqtt": {"internal": True}, "mpc": {"internal": True}, "browser": {}, "download": {}},
        "volumes": {name: dict[str, str]() for name in [*roles, "mp-spdz"]},
    }
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=116, default_flow_style=None)
    return _HEADER.format(options=options) + text.replace("!!merge '<<'", "<<")
