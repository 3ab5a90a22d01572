"""Numbers and times as spreadsheets spell them. Nothing is guessed: the rest of the file, or an option, must decide."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from harness.formats.jsonl import device_name
from harness.formats.layout import Field, exact
from harness.support.names import quoted

Mark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy"]


class Ambiguous(ValueError):
    """The cell can be read in two ways."""


class Missing(ValueError):
    """The cell is empty, or says that there is no value."""


class Repeated(ValueError):
    """The local time came twice."""

    moments: tuple[int, int]  # in Unix seconds


class Exact(str):
    """A cell that held a number and not text. It has one reading, and says nothing about the marks in other cells."""


UNIX = "%s"  # as a format of times
NOISE_IN_A_VALUE, NOISE_IN_A_STEP = 5_000_000, 1000  # one part in so many, at most

_MARKERS = {"", "na", "nan", "?", "null", "unavailable", "unknown"}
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
_UNIX = re.compile(r"([0-9]{1,10}|[0-9]{13}|1[0-9]{15}|1[0-9]{18})(?:[.,][0-9]+)?")  # from seconds to nanoseconds
_DOTTED = re.compile(r"(?:[a-z]+\.?,? )?\d\d?\. ?\d\d?\.", re.IGNORECASE)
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


def cell_of(value: object) -> str:
    """One of Python's objects as a cell."""
    if isinstance(value, float):  # 15 digits, as a spreadsheet shows it, so that 0.1 + 0.2 is 0.3
        return "" if math.isnan(value) else Exact(f"{value:.15g}")
    if isinstance(value, bool | np.bool_):
        return Exact(int(value))
    if isinstance(value, int | Decimal | np.integer | np.floating):
        return Exact(value)
    return "" if value is None else tidy(str(value))


def label(cell: str) -> str:
    """For comparing: in one Unicode spelling, and without the `="007"` that makes a spreadsheet see text."""
    return unicodedata.normalize("NFC", cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell)


def is_marker(cell: str) -> bool:
    return cell.lower() in _MARKERS


def parse_device(cell: str) -> str:
    if not cell:
        raise Missing("the device is missing")
    return device_name(label(cell) if cell.startswith("=") else cell)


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
        kind = Missing if is_marker(cell) else ValueError
        raise kind(f"{quoted(cell)} is not a number" if cell else "the value is missing")
    if len(marks) == 1 or not {".", ","} & set(_plain(cell)):
        mark = marks[0]
    elif mark is None:
        raise Ambiguous(f"{cell} may have decimals or thousands; pass --decimal point or --decimal comma")
    digits = re.sub(rf"[^-+0-9eE{mark}]", "", _plain(cell))
    return Decimal(digits.replace(",", "."))


class Absent(NamedTuple):
    """The user's own markers of a missing value."""

    words: frozenset[str]
    numbers: frozenset[Decimal]

    @staticmethod
    def of(markers: Sequence[str]) -> "Absent":
        numbers = (parse_number(text, marks[0]) for text in map(str, markers) if (marks := marks_of(text)))
        return Absent(frozenset(map(str.lower, markers)), frozenset(numbers))

    def number(self, cell: str, mark: Mark | None) -> Decimal:
        """As `parse_number`."""
        if cell.lower() in self.words or (number := parse_number(cell, mark)).is_nan() or number in self.numbers:
            raise Missing(f"{quoted(cell)} marks a missing value")
        return number


def _is_noise(number: Decimal, nearest: Fraction, step: Fraction) -> bool:
    """Whether floats made the one of the other. A small share of the value is not enough: 12345.6789 is not noise."""
    error = abs(Fraction(number) - nearest)
    if error * NOISE_IN_A_VALUE > abs(nearest) and (nearest or error > 1e-12):
        return False
    if error * NOISE_IN_A_STEP < step:
        return True
    single, last_digit = float(np.float32(float(abs(nearest)))), Fraction(10) ** int(number.as_tuple().exponent)
    return 100 * last_digit <= step and 2 * abs(abs(Fraction(number)) - Fraction(single)) <= last_digit


def pack(number: Decimal, field: Field, rounding: bool = False) -> bytes:
    """As `Field.pack`, but float noise, or with `rounding` any value, becomes the nearest multiple of the scale."""
    try:
        steps = exact(number) / field.step
    except ValueError as error:
        raise ValueError(f"{field.name}: {error}") from None
    if field.type != "f32" and steps.denominator != 1 and field.lowest <= (nearest := round(steps)) <= field.highest:
        if not (rounding or _is_noise(number, nearest * field.step, field.step)):
            raise ValueError(f"{field.name}: {number} is not a multiple of its scale, {field.scale:f}; pass --round")
        number = Context(MAX_PREC).multiply(nearest, field.scale)
    return field.pack(number)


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
