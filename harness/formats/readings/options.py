"""What the user says about a table: the options of `encrypt`, checked."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any

from harness.formats.clock import zone_named
from harness.formats.readings import cells, timestamps
from harness.support.errors import UserError, refusing
from harness.support.names import look_up, quoted

_MARKS: dict[str, cells.Mark] = {"point": ".", "comma": ","}
_ORDERS: dict[str, timestamps.DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_MISSING = {"reject": False, "skip": True}


def _several(given: object) -> list[Any]:
    return (
        [] if given is None else list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )


def _pairs(given: object, flag: str, form: str) -> Iterator[tuple[str, Any]]:
    """From a mapping, or from words such as `A=B`."""
    if isinstance(given, Mapping):
        yield from ((cells.tidy(str(name)), value) for name, value in given.items())
        return
    for word in _several(given):
        name, equals, value = str(word).partition("=")
        if not equals:
            raise UserError(f"write {flag} {form}, not {quoted(word)}")
        yield cells.tidy(name), value


def _columns(given: object) -> dict[str, str]:
    columns: dict[str, str] = {}
    for name, header in _pairs(given, "--column", "NAME=HEADER"):
        if name in columns:
            raise UserError(f"--column {name} is given twice")
        columns[name] = "+".join(cells.tidy(str(part)) for part in _several(header))
    return columns


def _conditions(given: object) -> Iterator[tuple[str, tuple[str, ...]]]:
    for header, values in _pairs(given, "--where", "HEADER=VALUE"):
        either = values.split("|") if isinstance(values, str) else _several(values)
        yield header, tuple(cells.label(cells.cell_of(value)) for value in either)


def _time_format(written: str | None) -> str | None:
    """Refuses what `strptime` cannot use, and what it would read and then ignore."""
    if written is None or written == timestamps.UNIX:
        return written
    sample, directives = datetime(2026, 11, 23, 14, tzinfo=UTC), set(re.findall("%.", written))
    try:
        found = datetime.strptime(sample.strftime(written), written)
    except (ValueError, re.error):
        raise UserError(f"--time-format {quoted(written)} is not a format of strptime, such as '%Y%m%d%H'") from None
    for wrong, reason in (
        (found.year != sample.year, "has no year, %Y or %y; --column time=A+B joins a date and a clock"),
        (("%I" in directives) != ("%p" in directives), "needs both %I and %p, or neither"),
        ("%Z" in directives, "has %Z, which fixes no offset; write the zone's letters instead, and pass --timezone"),
    ):
        if wrong:
            raise UserError(f"--time-format {quoted(written)} {reason}")
    return written


@dataclass(frozen=True)
class Conventions:
    decimal: cells.Mark | None = None
    dates: timestamps.DateOrder | None = None
    zone: tzinfo | None = None  # of times without an offset
    device: str | None = None  # of a file without that column
    columns: Mapping[str, str] = field(default_factory=dict)  # headers, by `device`, `time` or a field's name
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a header, and the values that pass
    skip_missing: bool = False
    missing_values: tuple[str, ...] = ()
    time_format: str | None = None
    round: bool = False

    @staticmethod
    def named(
        *,
        decimal: str | None = None,
        dates: str | None = None,
        timezone: str | None = None,
        device: str | None = None,
        column: object = None,
        where: object = None,
        missing: str | None = None,
        missing_value: object = None,
        time_format: str | None = None,
        round: bool = False,
    ) -> "Conventions":
        with refusing():
            zone = None if timezone is None else zone_named(timezone)
        return Conventions(
            None if decimal is None else look_up("decimal mark", decimal, _MARKS),
            None if dates is None else look_up("order of dates", dates, _ORDERS),
            zone,
            device,
            _columns(column),
            tuple(_conditions(where)),
            missing is not None and look_up("treatment of missing values", missing, _MISSING),
            tuple(map(cells.cell_of, _several(missing_value))),
            _time_format(time_format),
            round,
        )
