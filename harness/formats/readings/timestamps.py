"""Dates and times as spreadsheets spell them. Nothing is guessed: the file, or an option, must decide."""

import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Literal, TypeAlias

from harness.formats.readings.cells import LONGEST, Ambiguous, Missing, is_marker
from harness.support.names import quoted

DateOrder: TypeAlias = Literal["dmy", "mdy"]


class Repeated(ValueError):
    """The local time came twice."""

    moments: tuple[int, int]  # in Unix seconds


UNIX = "%s"  # as a format of times

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?:[ ,t]+|, at | at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_COMPACT = re.compile(r"((?:19|2\d)\d\d)(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)(z?))?")
_UNIX = re.compile(r"([0-9]{1,10}|[0-9]{13}|1[0-9]{15}|1[0-9]{18})(?:[.,][0-9]+)?")  # from seconds to nanoseconds
_DOTTED = re.compile(r"(?:[a-z]+\.?,? )?\d\d?\. ?\d\d?\.", re.IGNORECASE)
_SPREADSHEET_DAYS = (25569, 75000)  # from 1970 to 2105
_DAY = 86400


def is_dotted(cell: str) -> bool:
    return bool(_DOTTED.match(cell))


def is_spreadsheet_day(cell: str) -> bool:
    """Whether it looks like the count of days that a spreadsheet shows for a date without a format."""
    found = re.fullmatch(r"([0-9]{5})([.,][0-9]{1,20})?", cell)
    return bool(found and _SPREADSHEET_DAYS[0] <= int(found[1]) < _SPREADSHEET_DAYS[1])


def _dates(text: str) -> dict[DateOrder, tuple[int, int, int]]:
    """Year, month and day under each order that gives a month."""
    tokens = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    words = [token for token in tokens if not token.isdecimal()]
    months = [n for n, name in enumerate(_MONTHS, 1) if words and len(words[0]) > 2 and name.startswith(words[0])]
    if len(tokens) != 3 or len(words) != len(months) or ":" in text:
        raise ValueError
    numbers = [token for token in tokens if token.isdecimal()]
    year_first = len(numbers[0]) == 4
    written = numbers.pop(0 if year_first else -1)
    if len(written) not in (2, 4):
        raise ValueError
    year = int(written) + (0 if len(written) == 4 else 1900 if int(written) >= 70 else 2000)
    first, second = *months, *map(int, numbers)
    if months or year_first:
        return dict.fromkeys(("dmy", "mdy"), (year, first, second))
    readings: dict[DateOrder, tuple[int, int, int]] = {"dmy": (year, second, first), "mdy": (year, first, second)}
    return {order: date for order, date in readings.items() if date[1] <= 12}


def _split(cell: str) -> tuple[dict[DateOrder, tuple[int, int, int]], re.Match[str] | None]:
    if len(cell) > LONGEST:
        raise ValueError
    text = _WEEKDAY.sub("", " ".join(unicodedata.normalize("NFKC", cell).lower().split()))
    if compact := _COMPACT.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}{}".format(*compact.groups("00")[:6], compact[7] or "")
    clock = _CLOCK.search(text)
    return _dates(text[: clock.start()] if clock else text), clock


def orders_of(cell: str) -> list[DateOrder]:
    """The orders of day and month under which a cell can be a date."""
    try:
        return list(_split(cell)[0])
    except ValueError:
        return []


def _moment(cell: str, order: DateOrder | None, zone: tzinfo) -> datetime:
    dates, clock = _split(cell)
    if len(set(dates.values())) > 1 and order is None:
        raise Ambiguous(f"{quoted(cell)} may have the day or the month first; pass --dates dmy or --dates mdy")
    if not dates or (order and order not in dates):
        raise ValueError
    date = dates[order] if order else next(iter(dates.values()))
    if not clock:
        return datetime(*date, tzinfo=zone)
    hour, minute, second, hours, minutes = (
        int(clock[n] or 0) for n in ("hour", "minute", "second", "hours", "minutes")
    )
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if clock["utc"] or clock["sign"]:
        zone = timezone(timedelta(hours=hours, minutes=minutes) * (-1 if clock["sign"] == "-" else 1))
    if (hour, minute, second) == (24, 0, 0):
        return datetime(*date, tzinfo=zone) + timedelta(days=1)
    return datetime(*date, hour, minute, second, tzinfo=zone)


def _seconds(moment: datetime, cell: str) -> int:
    earlier, later = (math.floor(moment.replace(fold=fold).timestamp()) for fold in (0, 1))
    if not 0 <= earlier < 1 << 32:
        raise ValueError(f"{quoted(cell)} is not between 1970 and 2106")
    if earlier == later:
        return earlier
    changed, remedy = f"the clocks changed at {quoted(cell)} in {moment.tzinfo}", "add the offset, such as +01:00"
    if earlier > later:
        raise ValueError(f"{changed}, and left that time out; {remedy}")
    error = Repeated(f"{changed}, and the device's other rows do not show which of two hours it is; {remedy}")
    error.moments = earlier, later
    raise error


def _check_present(cell: str) -> None:
    if is_marker(cell):
        raise Missing(f"{quoted(cell)} is not a date" if cell else "the time is missing")


def parse_time(
    cell: str,
    order: DateOrder | None = None,
    zone: tzinfo = UTC,
    *,
    dotted: DateOrder | None = "dmy",
    in_days: bool = False,
) -> int:
    """Unix seconds, without any fraction. `dotted` is the order of dates with dots, and `in_days` says that a small
    number counts a spreadsheet's days."""
    _check_present(cell)
    unix = None if _COMPACT.fullmatch(cell) else _UNIX.fullmatch(cell)
    if in_days and is_spreadsheet_day(cell):
        days = Decimal(cell.replace(",", ".")) - _SPREADSHEET_DAYS[0]
        moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=round(days * _DAY))
    elif unix and not (in_days and len(unix[1]) < 9) and not re.match("0[0-9]{1,7}(?![0-9])", cell):
        moment = datetime.fromtimestamp(int(unix[1][:10]), UTC)
    else:
        order = dotted if is_dotted(cell) else order
        try:
            moment = _moment(cell, order, zone)
        except Ambiguous:
            raise
        except (ValueError, OverflowError):
            kind = {"dmy": " with the day first", "mdy": " with the month first", None: ""}[order]
            remedy = "write it like 2026-01-31 14:30:00, or pass --time-format"
            raise ValueError(f"{quoted(cell)} is not a date{kind}; {remedy}") from None
    return _seconds(moment, cell)


def parse_formatted(cell: str, pattern: str, zone: tzinfo = UTC) -> int:
    """As `parse_time`, by a format of `strptime` or by `UNIX`. The hour 24 is the end of its day."""
    _check_present(cell)
    if pattern == UNIX and (unix := _UNIX.fullmatch(cell)):
        return _seconds(datetime.fromtimestamp(int(unix[1][:10]), UTC), cell)
    for tried, days in (pattern.replace("%H", "24"), 1), (pattern, 0):
        if days and not ("%H" in pattern and "24" in cell):
            continue
        try:
            moment = datetime.strptime(cell, tried)
        except ValueError:
            continue
        if cell.isdecimal() and len(moment.strftime(tried)) != len(cell):  # `strptime` would take 2026111 either way
            continue
        return _seconds(moment.replace(tzinfo=moment.tzinfo or zone) + timedelta(days * (moment.year < 9999)), cell)
    raise ValueError(f"{quoted(cell)} is not a date in the format {quoted(pattern)}")
