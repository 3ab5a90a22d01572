"""Numbers and times as spreadsheets spell them. Nothing is guessed: the rest of the file, or an option, must decide."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Literal, TypeAlias

from harness.support.names import quoted

Mark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy"]


class Ambiguous(ValueError):
    """The cell can be read in two ways."""


class Exact(str):
    """A cell that held a number and not text. It has one reading, and says nothing about the marks in other cells."""


_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '\u2019][0-9]{{2,3}})*[{group} '\u2019][0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_TO_ASCII = {0xFF00 + code: 0x20 + code for code in range(1, 0x20)} | {0x2212: ord("-")}
_LONGEST = 100

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?:[ ,t]+|, at | at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_COMPACT = re.compile(r"((?:19|2\d)\d\d)(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)(z?))?")
_SPREADSHEET_DAYS = (25569, 75000)  # from 1970 to 2105
_DAY = 86400


def tidy(cell: str) -> str:
    cell = cell.rstrip("\0").strip()
    if not cell.isascii():
        cell = re.sub("[\u200b\ufeff]", "", re.sub(r"\s", " ", cell)).strip()
    return cell


def tidy_all(column: list[str]) -> list[str]:
    text = "".join(column)
    return list(map(str.strip if text.isascii() and "\0" not in text else tidy, column))


def _plain(number: str) -> str:
    """With ASCII digits and a leading minus, where it had wide ones or an accountant's (5) or 5-."""
    number = number.translate(_TO_ASCII)
    negative = _NEGATIVE.fullmatch(number)
    return f"-{negative[1] or negative[2]}" if negative else number


def marks_of(cell: str) -> list[Mark]:
    """The decimal marks under which a cell of text is a number."""
    if isinstance(cell, Exact):
        return []
    cell = _plain(cell)
    marks: list[Mark] = [".", ","]
    return [mark for mark in marks if len(cell) <= _LONGEST and _NUMBER[mark].fullmatch(cell)]


def parse_number(cell: str, mark: Mark | None) -> Decimal:
    """`mark` decides cells such as 1,234, and no others."""
    if isinstance(cell, Exact) or (cell.isascii() and cell.isdecimal() and len(cell) <= _LONGEST):
        return Decimal(cell)
    marks = marks_of(cell)
    if not marks:
        raise ValueError(f"{quoted(cell)} is not a number" if cell else "the value is missing")
    if len(marks) == 1 or not {".", ","} & set(_plain(cell)):
        mark = marks[0]
    elif mark is None:
        raise Ambiguous(f"{cell} may have decimals or thousands; pass --decimal point or --decimal comma")
    digits = re.sub(rf"[^-+0-9eE{mark}]", "", _plain(cell))
    return Decimal(digits.replace(",", "."))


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
    if "." in text and second <= 12:  # nobody who writes dots puts the month first
        return dict.fromkeys(("dmy", "mdy"), (year, second, first))
    readings: dict[DateOrder, tuple[int, int, int]] = {"dmy": (year, second, first), "mdy": (year, first, second)}
    return {order: date for order, date in readings.items() if date[1] <= 12}


def _split(cell: str) -> tuple[dict[DateOrder, tuple[int, int, int]], re.Match[str] | None]:
    if len(cell) > _LONGEST:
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


def parse_time(cell: str, order: DateOrder | None = None, zone: tzinfo = UTC, *, in_days: bool = False) -> int:
    """Unix seconds, without any fraction. `in_days` says that the column holds spreadsheet days."""
    if not cell:
        raise ValueError("the time is missing")
    if in_days and is_spreadsheet_day(cell):
        days = Decimal(cell.replace(",", ".")) - _SPREADSHEET_DAYS[0]
        moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=round(days * _DAY))
    elif (unix := re.fullmatch(r"([0-9]{1,10}|[0-9]{13})(?:[.,][0-9]+)?", cell)) and not _COMPACT.fullmatch(cell):
        moment = datetime.fromtimestamp(int(unix[1][:10]), UTC)  # thirteen digits are milliseconds
    else:
        try:
            moment = _moment(cell, order, zone)
        except Ambiguous:
            raise
        except (ValueError, OverflowError):
            kind = {"dmy": " with the day first", "mdy": " with the month first", None: ""}[order]
            raise ValueError(f"{quoted(cell)} is not a date{kind}; write it like 2026-01-31 14:30:00") from None
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(f"the clocks changed at {quoted(cell)} in {zone}; add the offset, such as +01:00")
    if not 0 <= (seconds := int(moment.timestamp())) < 1 << 32:
        raise ValueError(f"{quoted(cell)} is not between 1970 and 2106")
    return seconds
