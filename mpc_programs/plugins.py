"""Adds users' own schemes to the table. A plug-in that cannot be used costs only itself."""

import hashlib
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import cache, partial
from importlib import import_module, metadata, util
from pathlib import Path
from typing import Any

from mpc_programs.errors import Caution
from mpc_programs.scheme import Scheme
from mpc_programs.schemes import SCHEMES
from mpc_programs.table import Table

GROUP, VARIABLE = "transcipher.schemes", "TRANSCIPHER_PLUGINS"

ORIGINS: dict[str, str] = {}  # by scheme, the plug-in that gave it
FAULTS: list[str] = []  # why plug-ins, or some of their schemes, were left out

_tried: set[str] = set()
_lock = threading.RLock()


def _named(setting: str) -> list[str]:
    """Modules, and files by their absolute paths."""
    names = filter(None, map(str.strip, re.split(f"[,{os.pathsep}]", setting)))
    return [str(Path(name).expanduser().resolve()) if name.endswith(".py") else name for name in names]


def _listed_in(name: str) -> object:
    if not name.endswith(".py"):
        return import_module(name).SCHEMES
    spec = util.spec_from_file_location(f"transcipher_plugin_{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}", name)
    assert spec and spec.loader
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.SCHEMES


def _sources(setting: str) -> Iterator[tuple[str, Callable[[], Any]]]:
    for entry in sorted(metadata.entry_points(group=GROUP), key=lambda entry: entry.value):
        yield entry.value, entry.load
    for name in _named(setting):
        yield name, partial(_listed_in, name)


def _taken(name: str) -> bool:
    return name in SCHEMES or any(name == family.name for family in SCHEMES.families)


def _faults_of_adding(source: str, read: Callable[[], Any]) -> Iterator[str]:
    try:
        with redirect_stdout(sys.stderr):  # standard output may be a key file
            found = read()
        schemes: list[Scheme] = list(found) if isinstance(found, list | tuple) else [found]
        for scheme in schemes:
            if not isinstance(scheme, Scheme):
                raise TypeError(f"it gives a {type(scheme).__name__}, not a Scheme or a list of them")
            scheme.check_definition()
    except (Exception, SystemExit) as error:
        yield f"the plug-in {source} is broken: {type(error).__name__}: {' '.join(str(error).split())[:300]}"
        return
    for scheme in schemes:
        if not _taken(scheme.name):
            SCHEMES[scheme.name], ORIGINS[scheme.name] = scheme, source
        elif SCHEMES.get(scheme.name) is not scheme:
            holder = f"the plug-in {ORIGINS[scheme.name]}" if scheme.name in ORIGINS else "a built-in scheme"
            yield f"the name {scheme.name} is taken by {holder}, so the plug-in {source} must use another"


@cache
def _load(setting: str) -> None:
    for source, read in _sources(setting):
        if source not in _tried:
            _tried.add(source)
            for fault in list(_faults_of_adding(source, read)):
                FAULTS.append(fault)
                warnings.warn(fault, Caution, 1)


def load() -> Table:
    """The table, with the installed plug-ins and those that TRANSCIPHER_PLUGINS names now. Each is read once."""
    with _lock:
        _load(os.environ.get(VARIABLE, ""))
    return SCHEMES


def add(scheme: Scheme) -> None:
    """For this process alone. Raises ValueError for a scheme that cannot be used, or a name that is taken."""
    with _lock:
        if load().get(scheme.name) is scheme:
            return
        scheme.check_definition()
        if _taken(scheme.name):
            raise ValueError(f"the name {scheme.name} is taken by another scheme")
        SCHEMES[scheme.name] = scheme


def environment() -> dict[str, str]:
    """What a child process needs to find the same plug-ins from another directory."""
    if not (names := _named(os.environ.get(VARIABLE, ""))):
        return {}
    return {VARIABLE: os.pathsep.join(names), "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
