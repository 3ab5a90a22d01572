"""A party's configuration file. Paths in it are relative to the file."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from harness.engines import DEFAULT_TIMEOUT
from harness.engines.seat import Address, is_loopback
from harness.formats import frames
from harness.formats.config import Config, load_config
from harness.formats.fields import device_name, hex_field
from harness.formats.grouping import SECONDS
from harness.support.errors import UserError

Model = TypeVar("Model", bound=Config)

RECORDS_TOPIC, RESULTS_TOPIC = "transcipher/records", "transcipher/results"
CONTROL_TOPIC, ANSWERS_TOPIC = "transcipher/control", "transcipher/answers"


def split_address(text: str) -> Address:
    host, _, port = text.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and 0 < int(port) < 1 << 16):
        raise ValueError("expected HOST:PORT")
    return host, int(port)


def _address(text: str) -> str:
    split_address(text)
    return text


def _topic(text: str) -> str:
    if not text or set(text) & set("+#\0"):
        raise ValueError("expected a topic without wildcards")
    return text


def _duration(written: object) -> object:
    found = isinstance(written, str) and re.fullmatch(r"([0-9.]+) *([a-z]*)", written.strip())
    if found and found[2] not in SECONDS:
        raise ValueError("expected a number of seconds, or a time such as 15m, 12h or 30d")
    return float(found[1]) * SECONDS[found[2]] if found else written


HostPort = Annotated[str, AfterValidator(_address)]
Topic = Annotated[str, AfterValidator(_topic)]
Seconds = Annotated[float, BeforeValidator(_duration), Field(gt=0, le=1e9)]
Name = Annotated[str, AfterValidator(device_name)]
AnalysisName = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]
Hex32 = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]


def matches(name: str, patterns: Collection[str]) -> bool:
    """A pattern is a name, or the start of names and a star."""
    return name in patterns or any(f"{name[:length]}*" in patterns for length in range(len(name) + 1))


MqttVersion = Annotated[Literal["5", "3.1.1"], BeforeValidator(str)]


def _topic_filter(text: str) -> str:
    if not re.fullmatch(r"((\+|[^\0\n\r+#/]*)/)*(\+|#|[^\0\n\r+#/]*)", text) or not text:
        raise ValueError("expected a topic, in which + may stand for one level and a last # for all further ones")
    return text


def _hexadecimal(written: object) -> str:
    if not isinstance(written, str):
        raise ValueError("YAML has read it as a number, so put it in quotes")
    return hex_field({"title": written}, "title").hex()


class Server(Config):
    """Another broker than the deployment's own."""

    address: HostPort
    certificate: Path | None = None
    username: str = ""
    password_file: Path | None = None
    mqtt_version: MqttVersion = "3.1.1"  # The Things Stack has no other
    tls: bool = True

    @model_validator(mode="after")
    def _is_private(self) -> Self:
        if not (self.tls or is_loopback(split_address(self.address)[0])):
            raise ValueError("`tls: false` is allowed on loopback only")
        return self


class Feed(Config):
    """A topic with the frames of unmodified devices."""

    topic: Annotated[str, AfterValidator(_topic_filter)]
    format: str
    title: Annotated[str, BeforeValidator(_hexadecimal)] | None = None
    fcnt: int | None = None
    server: Server | None = None

    @property
    def options(self) -> frames.Options:
        return frames.Options(bytes.fromhex(self.title) if self.title else None, self.fcnt)

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        try:
            frames.new_reader(self.format, self.options)
        except UserError as error:
            raise ValueError(str(error).replace("--", "")) from None
        return self


class Broker(Config):
    address: HostPort
    certificate: Path | None = None  # the broker's own or its authority's; None trusts the system's authorities
    username: str
    password_file: Path
    mqtt_version: MqttVersion = "5"  # 3.1.1 is quicker, but needs a broker with a long queue
    topics: list[Feed] = Field(default_factory=list)
    records_topic: Topic = RECORDS_TOPIC
    results_topic: Topic = RESULTS_TOPIC
    control_topic: Topic = CONTROL_TOPIC  # orders and receipts
    answers_topic: Topic = ANSWERS_TOPIC  # what became of an order


class Spool(Config):
    records: Path
    results: Path


class Endpoints(Config):
    control: HostPort
    engine: HostPort


class Peer(Endpoints):
    certificate: Path


class Program(Config):
    file: Path
    sha256: Hex32
    arguments: list[str] = Field(default_factory=list)


class Allowed(Config):
    """An analysis that this party takes part in."""

    analysis: Path
    owner: Name
    devices: list[Name] = Field(default=["*"], min_length=1)
    program: Program | None = None  # it then computes each group, in place of `outputs`


class Signer(Config):
    """Who may enrol and revoke the keys of these names, and confirm the results of these owners."""

    public_key: Hex32
    devices: list[Name] = Field(default_factory=list)
    owners: list[Name] = Field(default_factory=list)


class Batching(Config):
    records: int = Field(default=5000, ge=1, le=100_000)  # the most that one party offers for a step
    wait: Seconds = 2.0  # a group is due this long after its window or its first record,
    patience: Seconds = 3600.0  # and given up after this long, if it is still too small


class Limits(Config):
    queue: int = Field(default=100_000, ge=1)  # records stored and not yet checked
    outbox: int = Field(default=1000, ge=1)  # results not yet published
    set_aside: int = Field(default=10_000, ge=0)
    record_bytes: int = Field(default=4096, ge=256, le=1 << 20)  # as JSON
    ad_bytes: int = Field(default=32, ge=0)  # every length of associated data in a batch costs a circuit of its own
    ahead: Seconds = 300.0  # by which a record's time may lie in the future
    wrong_tags: int = Field(default=100, ge=1)  # in a day, for each key whose tags are short


class Timeouts(Config):
    peer: Seconds = 10.0  # of silence, after which a peer counts as gone
    engine: Seconds = DEFAULT_TIMEOUT  # without the end of a round
    stop: Seconds = 8.0  # for the batch in progress, after SIGTERM
    progress: Seconds = 60.0  # for which due work may stand still before the party is unhealthy


class PartyConfig(Config):
    ledger: str = Field(min_length=1)
    protocol: str = "embedded"
    analysis: Path | None = None
    owner: Name | None = None
    analyses: dict[AnalysisName, Allowed] = Field(default_factory=dict)
    signers: list[Signer] = Field(default_factory=list)
    expire_after: Seconds | None = None
    shares: Path
    key_ids: Path | None = None
    private_key: Path
    database: Path
    listen: Endpoints
    status: HostPort
    parties: list[Peer]
    broker: Broker | None = None
    spool: Spool | None = None
    batch: Batching = Batching()
    limits: Limits = Limits()
    timeouts: Timeouts = Timeouts()
    engine_tls: bool = True  # False is allowed on loopback only

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.broker or self.spool):
            raise ValueError("records must come from somewhere; add `broker` or `spool`")
        if (self.analysis is None) != (self.owner is None) or not (self.analysis or self.analyses):
            raise ValueError("give `analysis` with its `owner`, or `analyses`, or both")
        return self

    @property
    def allowed(self) -> dict[str, Allowed]:
        """By name. That of `analysis` is empty."""
        first = {"": Allowed(analysis=self.analysis, owner=self.owner)} if self.analysis and self.owner else {}
        return first | self.analyses


def _anchored(value: object, directory: Path) -> object:
    if isinstance(value, Config):
        return value.model_copy(update={name: _anchored(inner, directory) for name, inner in value})
    if isinstance(value, list):
        return [_anchored(inner, directory) for inner in value]
    if isinstance(value, dict):
        return {name: _anchored(inner, directory) for name, inner in value.items()}
    return directory / value if isinstance(value, Path) else value


def load_anchored(path: Path, model: type[Model]) -> Model:
    """A configuration whose relative paths start at its file."""
    config = _anchored(load_config(path, model), path.absolute().parent)
    assert isinstance(config, model)
    return config
