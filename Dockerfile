# One image for every role of docker-compose.yml. Any base derived from Debian 12 serves, with or without Python.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

# The libraries are those that a mounted MP-SPDZ needs if it was built from source on Debian 12.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates curl mosquitto $(command -v python3 >/dev/null || echo python3-venv) \
        libboost-filesystem1.74.0 libboost-iostreams1.74.0 libgmpxx4ldbl libsodium23 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --home-dir /tmp transcipher

# A source build of MP-SPDZ names its own libraries by the path at which it was built, which a mount changes.
ENV PATH=/opt/venv/bin:$PATH \
    TRANSCIPHER_CACHE=/var/cache/transcipher \
    MP_SPDZ_HOME=/opt/mp-spdz \
    LD_LIBRARY_PATH=/opt/mp-spdz:/opt/mp-spdz/local/lib

# The dependencies have a layer of their own, which a change of the source leaves alone. Of zig's 19,000 files,
# 18,000 are C libraries for other systems; unpacking it without them makes the build several times quicker.
COPY pyproject.toml /tmp/
RUN python3 -m venv /opt/venv && cd /tmp \
 && python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
extras = project["optional-dependencies"]; \
print(*project["dependencies"], *extras["device"], *extras["report"], *extras["service"], sep="\n")' > wanted \
 && pip install --no-cache-dir $(grep -vE '^(ziglang|pandas)' wanted) \
 && pip download --no-cache-dir --no-deps $(grep ^ziglang wanted) \
 && python -c 'import sys, sysconfig, zipfile; wheel = zipfile.ZipFile(sys.argv[1]); \
unused = ("ziglang/lib/libc", "ziglang/lib/libtsan"); \
wheel.extractall(sysconfig.get_path("purelib"), [n for n in wheel.namelist() if not n.startswith(unused)])' ziglang*.whl \
 && chmod +x /opt/venv/lib/python*/site-packages/ziglang/zig \
 && rm pyproject.toml wanted ziglang*.whl

# The firmware and the kernel are built now, so that meters and parties start at once.
# A new volume takes the owner of the directory it covers.
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source \
 && mkdir /configs && cp -r /tmp/source/configs/deployment /configs/ && chmod -R a+rX /configs && rm -r /tmp/source \
 && python -c 'from pathlib import Path; from harness.deployment.containers import build_firmware; \
build_firmware(Path("/configs/deployment/demo.yaml"))' \
 && python -c 'from harness.engines.embedded import kernel; print(kernel.chosen())' \
 && find $TRANSCIPHER_CACHE/zig -mindepth 1 -delete && chown -R transcipher $TRANSCIPHER_CACHE \
 && install -d -o transcipher -m 700 $MP_SPDZ_HOME /deployment \
 && cd /deployment && install -d -o transcipher -m 700 dealer enroller broker devices owner \
        party-0 party-1 party-2 party-3 party-4

USER transcipher
