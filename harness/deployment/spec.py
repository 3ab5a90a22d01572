"""The description of a deployment, from which all its configuration is made."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from harness.formats.analysis import Analysis
from harness.formats.config import Config, read_yaml, validate
from harness.formats.keys import OWNER_SCHEME
from harness.formats.shipped import DEPLOYMENTS, locate
from harness.service.config import (
    AnalysisName,
    Batching,
    Feed,
    Limits,
    MqttVersion,
    Name,
    Seconds,
    Signer,
    Timeouts,
    split_address,
)
from harness.service.questions import for_a_program
from harness.support.names import quoted
from harness.workflows.programs import UserProgram
from mpc_programs.schemes import DEFAULT_SCHEME

PORTS_PER_PARTY = 3  # control, engine, status


def _reachable(text: str) -> str:
    host, port = split_address(text)
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9._-]*", host) or port + PORTS_PER_PARTY > 1 << 16:
        raise ValueError("expected a host name or an IPv4 address, a colon and a port")
    return text


Reachable = Annotated[str, AfterValidator(_reachable)]


class Asked(Config):
    """One of several analyses."""

    analysis: Analysis
    owner: Name
    devices: list[Name] = Field(default=["*"], min_length=1)
    program: str | None = None  # its text
    arguments: list[str] = Field(default_factory=list)


class Spec(Config):
    analysis: Analysis | None = None
    analyses: dict[AnalysisName, Asked] = Field(default_factory=dict)
    parties: list[Reachable] = Field(min_length=2, max_length=5)
    via: list[Reachable] = Field(default_factory=list)  # where the others dial each party, if that is a forwarder
    protocol: str = "embedded"
    broker: Reachable | None = None  # without one, each party has a spool directory
    mqtt_version: MqttVersion = "5"
    topics: list[Feed] = Field(default_factory=list)
    viewer: Reachable = "127.0.0.1:8080"
    scheme: str = DEFAULT_SCHEME
    devices: list[Name] = Field(default_factory=list)
    emulate: bool = False  # whether devices get the flash of an emulated node
    owner: Name = "owner"
    owner_scheme: str = OWNER_SCHEME
    signers: list[Signer] = Field(default_factory=list)  # beside those that are made here
    expire_after: Seconds | None = None
    batch: Batching = Batching()
    limits: Limits = Limits()
    timeouts: Timeouts = Timeouts()

    @field_validator("parties")
    @classmethod
    def _ports_are_apart(cls, parties: list[str]) -> list[str]:
        ports = [(host, port + k) for host, port in map(split_address, parties) for k in range(PORTS_PER_PARTY)]
        if len(set(ports)) < len(ports):
            raise ValueError(
                f"a party uses {PORTS_PER_PARTY} ports in a row, so those on one host must be that far apart"
            )
        return parties

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.via and len(self.via) != len(self.parties):
            raise ValueError("`via` needs one address for each party")
        if self.topics and not self.broker:
            raise ValueError("`topics` needs a `broker`")
        if not (self.analysis or self.analyses):
            raise ValueError("give `analysis`, or `analyses`, or both")
        for owner in set(self.owners) & set(self.devices):
            raise ValueError(f"{quoted(owner)} is both the owner and a device")
        return self

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys([self.owner] * bool(self.analysis) + [each.owner for each in self.analyses.values()]))

    @property
    def first_analysis(self) -> Analysis:
        return self.analysis or next(iter(self.analyses.values())).analysis

    def after(self, earlier: "Spec") -> "Spec":
        """A deployment keeps its scheme unless its description names one, whatever the default has become."""
        return self if "scheme" in self.model_fields_set else self.model_copy(update={"scheme": earlier.scheme})


def _read_files(written: object, directory: Path) -> None:
    if not isinstance(written, dict):
        return
    if isinstance(program := written.get("program"), str):
        written["program"] = UserProgram.read(directory / program).source
    if isinstance(analysis := written.get("analysis"), str):
        analysis = read_yaml(path := directory / analysis)
        written["analysis"] = validate(for_a_program(analysis) if program else analysis, Analysis, str(path))
    elif program and analysis:
        written["analysis"] = for_a_program(analysis)


def load_spec(path: Path, **changes: object) -> Spec:
    """An `analysis` is the analysis itself, or the name of its file. `demo` or `hosts` is a shipped description."""
    path = locate(path, DEPLOYMENTS)
    data = read_yaml(path)
    if isinstance(data, dict):
        data |= changes
        for written in [data, *(others.values() if isinstance(others := data.get("analyses"), dict) else ())]:
            _read_files(written, path.parent)
    return validate(data, Spec, str(path))
