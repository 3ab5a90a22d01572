"""`mp-spdz install` and `check`, on an archive with the layout of the makers' release but none of its contents."""

import hashlib
import io
import re
import shlex
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from harness.engines.mpspdz.install import install
from harness.engines.mpspdz.installation import Installation
from harness.formats.shares import deal, write_shares
from harness.support.errors import UserError
from tests.support import transcipher

RELEASE = {
    "mp-spdz-0.4.4/compile.py": b"",
    "mp-spdz-0.4.4/CHANGELOG.md": b"## 0.4.4 (a date)\n\n## 0.4.3\n",
    "mp-spdz-0.4.4/bin/Linux-adx/mascot-party.x": b"",
}


def archive_of(path, files):
    with tarfile.open(path, "w:xz", preset=0) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a cache" / "mp-spdz"


@pytest.fixture
def mp_spdz(home):
    return partial(transcipher, "mp-spdz", env={"MP_SPDZ_HOME": str(home), "no_proxy": "127.0.0.1"})


@pytest.fixture
def server(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_install_from_a_server(tmp_path, mp_spdz, server):
    digest = archive_of(tmp_path / "release.tar.xz", RELEASE)
    assert "cannot download" in mp_spdz("install", "--url", f"{server}/absent", status=3).stderr
    done = mp_spdz("install", "--url", f"{server}/release.tar.xz", "--sha256", digest.upper(), status=3)
    assert "mascot              FAILED" in done.stdout and "does not work under mascot" in done.stderr
    done = mp_spdz("check")
    states = dict(line.split()[:2] for line in done.stdout.splitlines())
    assert (states["MP-SPDZ"], states["mascot"], states["semi"]) == ("0.4.4", "available", "missing")
    assert done.stderr.count("warning") == 1 and "for mascot may reuse random pads" in done.stderr
    assert "--run" in done.stderr
    assert "no semi-party.x" in mp_spdz("check", "--run", "--protocol", "semi", status=2).stderr
    assert "unknown protocol" in mp_spdz("check", "--run", "--protocol", "embedded", status=2).stderr


@pytest.mark.parametrize(
    ("changelog", "warning"),
    [(b"## 0.4.2\n", "lacks security fixes"), (b"## 0.5.0\n", "0.5.0 is not one of"), (b"", "release is unknown")],
)
def test_an_installation_is_never_overwritten_and_its_release_is_judged(tmp_path, mp_spdz, changelog, warning):
    digest = archive_of(tmp_path / "other.tar.xz", RELEASE | {"mp-spdz-0.4.4/CHANGELOG.md": changelog})
    arguments = ("install", "--archive", tmp_path / "other.tar.xz", "--sha256", digest)
    assert warning in mp_spdz(*arguments, status=3).stderr
    assert "already exists" in mp_spdz(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("changelog", "found"), [("## 0.4.2\n", "is 0.4.2"), ("## 0.3.10\n", "is 0.3.10"), ("", "unknown version")]
)
def test_rep4_is_refused_on_a_release_that_checks_too_little(tmp_path, home, mp_spdz, keys, changelog, found):
    home.mkdir(parents=True)
    (home / "compile.py").touch()
    (home / "rep4-ring-party.x").touch(0o755)
    (home / "CHANGELOG.md").write_text(changelog)
    done = mp_spdz("check")
    assert re.search(r"rep4-ring +refused", done.stdout) and found in done.stderr
    write_shares(deal(keys, 4), tmp_path / "shares")
    decrypt = ("decrypt", "-", "--shares", tmp_path / "shares", "--reveal", "--protocol", "rep4-ring")
    assert "needs MP-SPDZ 0.4.3 or later" in transcipher(*decrypt, env={"MP_SPDZ_HOME": str(home)}, status=2).stderr
    (home / "CHANGELOG.md").write_text("## 0.4.10\n")
    assert Installation(home).machine("rep4-ring") == home / "rep4-ring-party.x"


def around_the_real_one(machines):
    """A release whose compiler is the installed one, and whose machines are shell scripts that start the real ones."""
    real = Installation.find()
    sources = [real.root / "compile.py", real.root / "CHANGELOG.md", *real.root.glob("Compiler/**/*.py")]
    files = {f"release/{path.relative_to(real.root)}": path.read_bytes() for path in sources}
    for name, script in machines.items():
        call = f'{shlex.quote(str(real.machine(name)))} "$@"'
        files[f"release/bin/Linux-adx/{name}-party.x"] = f"#!/bin/bash\n{script.format(call)}\n".encode()
    return files


@pytest.mark.mpspdz("mascot", "replicated-ring", "semi", "shamir")
def test_install_and_check_show_what_really_runs(tmp_path, mp_spdz):
    machines = {
        "mascot": "exec {}",
        "replicated-ring": "exec {} 2>/dev/null",  # it works, but gives no figures
        "shamir": "{} | sed -u '/^Reg/s/1 #/3 #/'",  # it accepts the second record
        "semi": "echo 'Case not implemented' >&2; exit 1",
    }
    digest = archive_of(tmp_path / "release.tar.xz", around_the_real_one(machines))
    done = mp_spdz("install", "--archive", tmp_path / "release.tar.xz", "--sha256", digest)
    assert done.stdout.splitlines()[-1].split()[:2] == ["mascot", "works"]
    done = mp_spdz("check", "--run", status=3)
    outcomes = {line.split()[0]: " ".join(line.split()[1:]) for line in done.stdout.splitlines()[-4:]}
    assert outcomes["mascot"].startswith("works") and outcomes["replicated-ring"].startswith("works")
    assert outcomes["shamir"].startswith("FAILED the ") and outcomes["semi"].endswith("Case not implemented")
    assert "cannot be read from MP-SPDZ's log" in done.stderr


@pytest.mark.parametrize(
    ("files", "right_digest", "cause"),
    [
        (RELEASE, False, "SHA-256"),
        ({"x/README": b""}, True, "no prebuilt"),
        (RELEASE | {"../../out": b""}, True, "outside"),
    ],
)
def test_a_bad_archive_leaves_nothing(tmp_path, home, mp_spdz, files, right_digest, cause):
    digest = archive_of(tmp_path / "bad.tar.xz", files)
    done = mp_spdz("install", "--archive", tmp_path / "bad.tar.xz", *["--sha256", digest] * right_digest, status=2)
    assert cause in done.stderr
    assert list(home.parent.iterdir()) == []
    assert "mp-spdz install" in mp_spdz("check", status=2).stderr


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_unpacking_is_as_safe_on_a_python_without_tar_filters(tmp_path, home, monkeypatch):
    monkeypatch.delattr(tarfile, "data_filter", raising=False)
    monkeypatch.setattr(tarfile.TarFile, "extraction_filter", staticmethod(lambda member, _: member), raising=False)
    archive = tmp_path / "release.tar.xz"
    with pytest.raises(UserError, match="outside"):
        install(archive, archive_of(archive, RELEASE | {"../../out": b""}), home, print)
    install(archive, archive_of(archive, RELEASE), home, print)
    assert (home / "compile.py").exists()
