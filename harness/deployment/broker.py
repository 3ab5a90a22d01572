"""Mosquitto's directory: its certificate, the logins, and who may use which topic."""

import base64
import hashlib
import ipaddress
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from cryptography import x509

from harness.engines.tls import Identity, new_identity
from harness.service.config import ANSWERS_TOPIC, CONTROL_TOPIC, RECORDS_TOPIC, RESULTS_TOPIC
from harness.support.errors import UserError
from harness.support.names import quoted
from harness.support.secret_files import write_secret

CERTIFICATE_DAYS = 3650

_HASH_ROUNDS = 101  # the passwords are 128 random bits, so stretching them adds nothing
_DATA_RIGHTS = {
    "device": [f"write {RECORDS_TOPIC}"],
    "party": [f"read {RECORDS_TOPIC}", f"write {RESULTS_TOPIC}"],
    "owner": [f"read {RESULTS_TOPIC}"],
    "enroller": [f"write {RECORDS_TOPIC}"],
}
_CONTROL_RIGHTS = {
    "party": [f"read {CONTROL_TOPIC}", f"write {ANSWERS_TOPIC}"],
    "owner": [f"write {CONTROL_TOPIC}"],
    "enroller": [f"write {CONTROL_TOPIC}", f"read {ANSWERS_TOPIC}"],
}
ADDED = "device-added-"  # starts the logins that no dealer knows of
_CONFIGURATION = """\
# Start Mosquitto in this directory: mosquitto -c mosquitto.conf
user {user}
listener {port} {interface}
certfile broker.pem
keyfile broker.key
password_file passwords
acl_file rights
allow_anonymous false
# Nobody can take over, and so erase, another's session.
use_username_as_clientid true
retain_available false
persistence true
persistence_location ./
autosave_interval 5
max_inflight_messages 1000
max_queued_messages 1000000
max_packet_size 33554432
log_type error
log_type warning
log_type notice
"""


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _new_identity(host: str) -> Identity:
    """Self-signed. Unlike a party's it names its hosts, which MQTT clients check."""
    hosts = map(_alternative_name, dict.fromkeys([host, "localhost", "127.0.0.1"]))
    return new_identity("transcipher broker", CERTIFICATE_DAYS, list(hosts))


def _is_for(certificate: Path, host: str) -> bool:
    extensions = x509.load_pem_x509_certificate(certificate.read_bytes()).extensions
    return _alternative_name(host) in extensions.get_extension_for_class(x509.SubjectAlternativeName).value


def _hashed(password: str) -> str:
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _HASH_ROUNDS)
    return f"$7${_HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _read_logins(directory: Path) -> dict[str, str]:
    lines = path.read_text().split() if (path := directory / "passwords").exists() else []
    return dict(line.partition(":")[::2] for line in lines)


def write_topics(directory: Path, topics: Sequence[str]) -> None:
    """Those with frames, which devices may write and parties read. It takes effect with the next change of logins."""
    write_secret(directory / "topics", "".join(f"{topic}\n" for topic in topics))


def _write_logins(directory: Path, hashes: Mapping[str, str]) -> None:
    """A user name is a role, or a role, a hyphen and more."""
    topics = path.read_text().split("\n")[:-1] if (path := directory / "topics").exists() else []
    frames = {"device": [f"write {topic}" for topic in topics], "party": [f"read {topic}" for topic in topics]}
    rights = (
        f"user {user}\n" + "".join(f"topic {right}\n" for right in table[role])
        for table in (_DATA_RIGHTS, _CONTROL_RIGHTS, frames if topics else {})
        for user in hashes
        if (role := user.partition("-")[0]) in table
    )
    write_secret(directory / "rights", "".join(rights))
    write_secret(directory / "passwords", "".join(f"{user}:{hashed}\n" for user, hashed in hashes.items()))


def change_login(directory: Path, device: str, *, remove: bool) -> tuple[str, str]:
    """Returns the user name, and its new password unless it is removed."""
    if not (hashes := _read_logins(directory)):
        raise UserError(f"{directory} is not the broker's directory that `transcipher deploy init` wrote")
    user, password = ADDED + hashlib.sha256(device.encode()).hexdigest()[:32], secrets.token_hex(16)
    if not hashes.pop(user, None) and remove:
        raise UserError(f"`transcipher deploy login` has made no login for {quoted(device)}")
    _write_logins(directory, hashes if remove else hashes | {user: _hashed(password)})
    return user, password


def write_broker(
    directory: Path, host: str, interface: str, port: int, passwords: Mapping[str, str], keeps: Callable[[str], bool]
) -> bytes:
    """Returns the certificate. Of the other logins that it has, those stay that it `keeps`."""
    certificate = directory / "broker.pem"
    if not (certificate.exists() and _is_for(certificate, host)):
        identity = _new_identity(host)
        write_secret(directory / "broker.key", identity.private_key)
        write_secret(certificate, identity.certificate)
    hashes = {user: hashed for user, hashed in _read_logins(directory).items() if user in passwords or keeps(user)}
    _write_logins(directory, hashes | {user: _hashed(password) for user, password in passwords.items()})
    try:
        account = directory.owner()  # whom Mosquitto becomes if root starts it
    except KeyError:
        account = "mosquitto"
    write_secret(directory / "mosquitto.conf", _CONFIGURATION.format(user=account, port=port, interface=interface))
    return certificate.read_bytes()
