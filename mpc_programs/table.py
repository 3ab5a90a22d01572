"""The kind of table that holds the schemes: names, and families whose names spell out two lengths."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from mpc_programs.scheme import Scheme

_LENGTHS = re.compile(r"(?:-n([1-9][0-9]{0,8}))?(?:-t([1-9][0-9]{0,8}))?")


@dataclass(frozen=True)
class Family:
    """The schemes STEM-nN-tT, with a nonce of N bytes and a tag of T."""

    stem: str
    nonce_sizes: range
    tag_sizes: Sequence[int]
    make: Callable[[str, int, int], Scheme]  # from a name, N and T
    defaults: tuple[int, int] | tuple[None, None] = None, None  # which a member's own name leaves out
    _members: dict[str, Scheme] = field(default_factory=dict, repr=False, compare=False)

    @property
    def name(self) -> str:
        return f"{self.stem}-nN-tT"

    @property
    def rule(self) -> str:
        *some, last = self.tag_sizes
        return f"N is {self.nonce_sizes[0]} to {self.nonce_sizes[-1]} and T is {', '.join(map(str, some))} or {last}"

    def member(self, nonce: int, tag: int) -> Scheme:
        """The same object at every call."""
        lengths = zip("nt", (nonce, tag), self.defaults, strict=True)
        name = self.stem + "".join(f"-{letter}{size}" for letter, size, usual in lengths if size != usual)
        return self._members.get(name) or self._members.setdefault(name, self.make(name, nonce, tag))

    def find(self, name: str) -> Scheme | None:
        if not (name.startswith(self.stem) and (match := _LENGTHS.fullmatch(name, len(self.stem)))):
            return None
        nonce, tag = (int(text or usual or 0) for text, usual in zip(match.groups(), self.defaults, strict=True))
        return self.member(nonce, tag) if nonce in self.nonce_sizes and tag in self.tag_sizes else None


class Table(dict[str, Scheme]):
    """Looking up a name also finds the members of the families, by any of their names. A loop does not meet them.

    Keep the `name` of what was found, not the name that found it: only the first is bound to a key.
    """

    def __init__(self, schemes: Iterable[Scheme], families: Sequence[Family]) -> None:
        super().__init__((scheme.name, scheme) for scheme in schemes)
        self.families = families

    def __missing__(self, name: str) -> Scheme:
        for family in self.families if isinstance(name, str) else ():
            if member := family.find(name):
                return member
        raise KeyError(name)

    def get(self, name: Any, default: Any = None, /) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def __contains__(self, name: object) -> bool:
        return self.get(name) is not None
