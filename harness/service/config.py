"""A party's configuration file. Paths in it are relative to the file."""

from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, Field, model_validator

from harness.engines import DEFAULT_TIMEOUT
from harness.engines.job import Address
from harness.formats.config import Config, load_config

Model = TypeVar("Model", bound=Config)

RECORDS_TOPIC, RESULTS_TOPIC = "transcipher/records", "transcipher/results"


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


HostPort = Annotated[str, AfterValidator(_address)]
Topic = Annotated[str, AfterValidator(_topic)]
Seconds = Annotated[float, Field(gt=0, le=1e6)]


class Broker(Config):
    address: HostPort
    certificate: Path | None = None  # the broker's own or its authority's; None trusts the system's authorities
    username: str
    password_file: Path
    records_topic: Topic = RECORDS_TOPIC
    results_topic: Topic = RESULTS_TOPIC


class Spool(Config):
    records: Path
    results: Path


class Endpoints(Config):
    control: HostPort
    engine: HostPort


class Peer(Endpoints):
    certificate: Path


class Batching(Config):
    records: int = Field(default=5000, ge=1, le=100_000)  # the most that one party offers for a batch
    wait: Seconds = 2.0  # a group is due when its oldest record has waited this long,
    patience: Seconds = 3600.0  # or this long, if the group is too small to be released


class Limits(Config):
    queue: int = Field(default=100_000, ge=1)  # records stored and not yet decided
    outbox: int = Field(default=1000, ge=1)  # results not yet published
    set_aside: int = Field(default=10_000, ge=0)
    record_bytes: int = Field(default=4096, ge=256, le=1 << 20)  # as JSON
    ad_bytes: int = Field(default=32, ge=0)  # every length of associated data in a batch costs a circuit of its own


class Timeouts(Config):
    peer: Seconds = 10.0  # of silence, after which a peer counts as gone
    engine: Seconds = DEFAULT_TIMEOUT  # without the end of a round
    stop: Seconds = 8.0  # for the batch in progress, after SIGTERM


class PartyConfig(Config):
    ledger: str = Field(min_length=1)
    protocol: str = "embedded"
    analysis: Path
    owner: str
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
        return self


def _anchored(value: object, directory: Path) -> object:
    if isinstance(value, Config):
        return value.model_copy(update={name: _anchored(inner, directory) for name, inner in value})
    if isinstance(value, list):
        return [_anchored(inner, directory) for inner in value]
    return directory / value if isinstance(value, Path) else value


def load_anchored(path: Path, model: type[Model]) -> Model:
    """A configuration whose relative paths start at its file."""
    config = _anchored(load_config(path, model), path.absolute().parent)
    assert isinstance(config, model)
    return config
