"""`mp-spdz install` and `check`, on an archive with the layout of the makers' release but none of its contents."""

import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from harness.engines.mpspdz.install import install
from harness.errors import UserError
from tests.support import transcipher

RELEASE = {
    "mp-spdz-0.4.4/compile.py": b"",
    "mp-spdz-0.4.4/CHANGELOG.md": b"## 0.4.4 (a date)\n\n## 0.4.3\n",
    "mp-spdz-0.4.4/bin/Linux-adx/mascot-party.x": b"",
}


def archive_of(path, files):
    with tarfile.open(path, "w:xz") as archive:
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
    mp_spdz("install", "--url", f"{server}/release.tar.xz", "--sha256", digest.upper())
    done = mp_spdz("check")
    states = dict(line.split()[:2] for line in done.stdout.splitlines())
    assert (states["MP-SPDZ"], states["mascot"], states["semi"], done.stderr) == ("0.4.4", "available", "missing", "")


def test_an_installation_is_never_overwritten_and_an_old_one_is_flagged(tmp_path, mp_spdz):
    digest = archive_of(tmp_path / "old.tar.xz", RELEASE | {"mp-spdz-0.4.4/CHANGELOG.md": b"## 0.4.2\n"})
    arguments = ("install", "--archive", tmp_path / "old.tar.xz", "--sha256", digest)
    assert "lacks security fixes" in mp_spdz(*arguments).stderr
    assert "already exists" in mp_spdz(*arguments, status=2).stderr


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
