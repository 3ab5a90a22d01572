"""Finds out what the Python of a user's program depends on, so that its bytecode can be cached.

Files are followed one by one. Anything else that may differ next time, such as the clock or the environment, rules
caching out. That is judged from what the program and the modules beside it import, and the attributes that they name.
"""

import dis
import hashlib
import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

# What these give depends only on their arguments and on files, but for the attributes below.
_STEADY = re.compile(
    "Compiler|mpc_programs|transcipher|numpy|yaml|__future__|abc|array|base64|binascii|bisect|cmath|collections|"
    "contextlib|copy|csv|dataclasses|decimal|enum|fractions|functools|hashlib|heapq|io|itertools|json|math|numbers|"
    "operator|os|pathlib|re|statistics|string|struct|sys|tomllib|typing"
)
_UNSTEADY = re.compile(
    r"(u|get)?random|datetime64|environb?|getenvb?|expand(user|vars)|home|uname|get(login|\w?[pug]id|[acm]time)|"
    r"st_\w+|access|readlink|listdir|scandir|iterdir|f?walk|r?glob|system|popen|\w*spawn\w*|modules|__import__"
)
_NAMING = ("IMPORT_NAME", "IMPORT_FROM", "LOAD_ATTR", "LOAD_METHOD")
_UNSTEADY_GLOBALS = ("__import__", "random")  # `from Compiler.library import *` brings the second
_stat, _lstat = os.stat, os.lstat


def fingerprint(path: str) -> str | None:
    """None for what may read differently every time, such as a pipe."""
    try:
        mode, link = _stat(path).st_mode, os.readlink(path) if stat.S_ISLNK(_lstat(path).st_mode) else ""
        if not stat.S_ISREG(mode):
            return f"directory {link}" if stat.S_ISDIR(mode) else None
        with open(path, "rb") as file:
            return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {link}"
    except (OSError, ValueError):
        return "unreadable"


def _is_standard(module: str) -> bool:
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or bool(_STEADY.fullmatch(package))


def _named(code: CodeType) -> Iterator[tuple[str, str]]:
    for each in dis.get_instructions(code):
        if each.opname in _NAMING or (each.opcode in dis.hasname and each.argval in _UNSTEADY_GLOBALS):
            yield each.opname, each.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _named(inner)


def _is_steady(code: CodeType) -> bool:
    for operation, name in _named(code):
        parts = name.split(".")
        if operation == "IMPORT_NAME" and _is_standard(name) and not _STEADY.fullmatch(parts[0]):
            return False
        if any(map(_UNSTEADY.fullmatch, parts)):
            return False
    return True


class _FromSource(SourceFileLoader):
    """Without a .pyc file, which misses a change of the same length in the same second."""

    def path_stats(self, path: str) -> Any:
        raise OSError


class Watch:
    """From its creation to the end of the process. The working directory is new and empty, and so is left out."""

    def __init__(self) -> None:
        self._directory, self._before = os.path.join(os.getcwd(), ""), set(sys.modules)
        self._files: dict[str, str | None] = {}
        self._code: list[CodeType] = []
        self._paused = False
        for module in list(sys.modules.values()):
            if (path := getattr(module, "__file__", None) or "").endswith(".py"):
                self._note(path)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.addaudithook(self._audit)
        os.stat, os.lstat = partial(self._look, _stat), partial(self._look, _lstat)  # these have no audit event

    def _note(self, name: Any) -> None:
        if self._paused or isinstance(name, int):
            return
        path = os.path.join(os.getcwd(), os.fsdecode(name))
        if path not in self._files and not (
            path.endswith(".pyc") or f"{os.path.normpath(path)}/".startswith(self._directory)
        ):
            self._files[path] = None  # so that our own reading passes
            self._files[path] = fingerprint(path)

    def _look(self, function: Any, path: Any, **options: Any) -> Any:
        self._note(path)
        return function(path, **options)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and isinstance(arguments[0], CodeType):
            self._code.append(arguments[0])
        elif event == "open" and not re.search(r"\.pyc\.\d+$", str(arguments[0])):  # Python is writing its cache
            self._note(arguments[0])

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """As a finder of modules. The places where one is not count too, since it may turn up there."""
        spec = PathFinder.find_spec(name, path, target)
        if _is_standard(name):
            if spec and spec.has_location:
                self._note(spec.origin)
            return spec
        for stem in (os.path.join(place, name.rpartition(".")[2]) for place in path or sys.path):
            for ending in ("", ".py", "/__init__.py"):
                self._note(stem + ending)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and "-packages/" not in spec.origin:
            spec.loader = _FromSource(name, spec.origin)
        return spec

    def files(self) -> dict[str, str] | None:
        """The fingerprint of each path that mattered, or None if they do not determine the bytecode."""
        self._paused = True
        standard = set()
        for name, module in list(sys.modules.items()):
            path = getattr(module, "__file__", None)
            if _is_standard(name):
                standard.add(path)
            elif path and name not in self._before and not isinstance(module.__loader__, _FromSource):
                return None  # an installed package, or machine code
        own = (code for code in self._code if code.co_filename not in standard and "<frozen" not in code.co_filename)
        files = {path: found for path, found in self._files.items() if found and found == fingerprint(path)}
        return files if len(files) == len(self._files) and all(map(_is_steady, own)) else None
