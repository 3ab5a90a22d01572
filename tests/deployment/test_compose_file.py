from pathlib import Path

import pytest
import yaml

from harness.deployment import containers
from harness.deployment.compose import compose_file
from harness.service.config import PartyConfig, load_anchored
from harness.support.errors import UserError

TREE = Path(__file__).parents[2]
DEMO = TREE / "configs" / "deployment" / "demo.yaml"


def test_the_committed_file_is_the_generated_one():
    assert (TREE / "docker-compose.yml").read_text() == compose_file()


@pytest.mark.parametrize("parties", range(2, 6))
def test_every_party_has_its_own_volume_and_no_other(parties):
    services = yaml.safe_load(compose_file(parties))["services"]
    names = [name for name in services if name.startswith("party-")]
    assert len(names) == parties
    for name in names:
        assert [volume for volume in services[name]["volumes"] if not volume.endswith(":ro")] == [
            f"{name}:/deployment/{name}"
        ]
        assert name in (TREE / "Dockerfile").read_text()
    assert all(service["read_only"] and service["cap_drop"] == ["ALL"] for service in services.values())


@pytest.mark.parametrize(("protocol", "parties"), [("rep4-ring", 4), ("mascot", 3), ("yao", 2)])
def test_a_protocol_brings_its_number_of_parties(protocol, parties):
    services = yaml.safe_load(compose_file(protocol=protocol))["services"]
    assert sum(name.startswith("party-") for name in services) == parties
    assert f"--parties {parties} " in services["provision"]["command"]
    assert services["provision"]["command"].endswith(f":-{protocol}}}")


@pytest.mark.parametrize("arguments", [(1,), (6,), (3, "embedded"), (3, "rep4-ring"), (4, "replicated-ring")])
def test_what_cannot_run_is_refused(arguments):
    with pytest.raises(UserError):
        compose_file(*arguments)


def test_a_profile_changes_the_routes_and_keeps_the_keys(tmp_path):
    containers.fill_volumes(DEMO, tmp_path, 3, "wan", "semi")
    kept = {path: path.read_bytes() for path in [*tmp_path.glob("*/*.jsonl"), *tmp_path.glob("*/*.key")]}
    assert load_anchored(tmp_path / "party-0" / "party.yaml", PartyConfig).parties[1].engine == "wan-1:7001"
    containers.fill_volumes(DEMO, tmp_path, 3, "", "semi")
    assert kept == {path: path.read_bytes() for path in kept} and not (tmp_path / "dealer").exists()
    assert load_anchored(tmp_path / "party-0" / "party.yaml", PartyConfig).parties[1].engine == "party-1:7001"


def test_a_release_is_moved_into_an_empty_volume_once(tmp_path, monkeypatch):
    def unpack(url, sha256, destination, progress):
        downloads.append(url)
        (destination / "bin" / "any").mkdir(parents=True)
        (destination / "compile.py").touch()
        (destination / "bin" / "any" / "semi-party.x").touch(0o755)

    downloads = []
    (volume := tmp_path / "volume").mkdir()
    monkeypatch.setenv("MP_SPDZ_HOME", str(volume))
    monkeypatch.setattr(containers.release, "check_platform", lambda: None)
    monkeypatch.setattr(containers.release, "install", unpack)
    for _ in range(2):
        assert containers.fill_volumes(DEMO, tmp_path / "site", 3, "wan,mp-spdz", "semi").protocol == "semi"
    assert (len(downloads), sorted(path.name for path in volume.iterdir())) == (1, ["bin", "compile.py"])
