"""Dates, periods and timestamps, each under a given reading. `spelling` chooses the reading."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple

from wayvane.ingest import clocks
from wayvane.ingest.options import ClockStyle, DateOrder, PeriodUnit
from wayvane.ingest.sheets import EXACT

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
UNITS: tuple[PeriodUnit, ...] = ("month", "week", "quarter", "year")
EXCEL_EPOCH, FIRST_SERIAL = datetime(1899, 12, 30), 25_569
"""Five digits are a day since the epoch only from 1970 on. Below that lie periods such as 20261."""

ISO = r"^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,]\d+)?\s*(Z|[+-]\d\d:\d\d)?)?$"
DATED = r"\d[-/.年] ?\d+[-/.月] ?\d+\D+\d|^\D?(\d{8}|\d{5}[.,]\d)|[A-Za-z]{3}.*\d:\d"
"""Tells a timestamp from a time of day alone."""
UNORDERED = re.compile(r"(\d{1,2})(?:[-/.] ?| )(\d{1,2})(?:[-/.] ?| )(\d{4}|\d{1,2})\.?")
"""A date that does not say which of its numbers is the day."""
NUMBERED = re.compile(r"(?P<year>\d{4})(?P<mark>[-/. ]?)(?P<n>\d{1,2})|(?P<first>\d{1,2})[-/. ](?P<last>\d{4})")
"""A period that does not say what its number counts."""
_NAMED_PERIODS: dict[str, PeriodUnit] = {
    r"(?P<y>\d{4})[- ]?(?:Q|第)(?P<n>\d)(?:季度)?|Q(?P<m>\d)[-/ ]?(?P<z>\d{4})": "quarter",
    r"(?P<y>\d{4})[- ]?(?:W|第)(?P<n>\d\d?)周?|(?:W|KW|week) ?(?P<m>\d\d?)[-/, ]+(?P<z>\d{4})": "week",
    r"(?P<y>\d{4})[- ]?M(?P<n>\d\d?)|(?P<z>\d{4})年(?P<m>\d\d?)月份?": "month",
}
_DAY_AND_TIME = re.compile(
    r"(\d{1,4}(?:[-/.年] ?| )\d{1,2}(?:[-/.月] ?| )\d{1,4}(?:[日号]|\.(?!\d))?|\d{8}|"
    r".*?[A-Za-z]{3}.*?\b\d{4}(?![:.]\d))"
    r"(?:(?:[T ,_]+|(?<=[日号]))(\D?\D?\d.*))?|(.+?)[ ,]+(\d{1,2}:\d\d.*)|(\d{8})(\d{4}|\d{6})"
)
_ZONE = re.compile(r"\s*(?:(Z|UTC|GMT)|(?:UTC|GMT)?([+-])(0?\d|1[0-4]):?([0-5]\d)?)$")


class Reading(NamedTuple):
    order: DateOrder = "dmy"
    unit: PeriodUnit | None = None
    """None if the column holds no periods. A period stands for its first day."""
    clock: ClockStyle = "hours"


def split(text: str) -> tuple[str, str]:
    """A timestamp's day and its time of day, which may be empty."""
    text = text.replace(EXACT, "")
    found = _DAY_AND_TIME.fullmatch(text)
    if found and found[5]:
        return found[5], ":".join(re.findall(r"\d\d", found[6]))
    return (found[1] or found[3], found[2] or found[4] or "") if found else (text, "")


def rank_of_length(text: str) -> int | None:
    """From how it is written: 0 for a day or a time, 1 for a week or month, 2 for a quarter and 3 for a year."""
    day = split(text)[0]
    if parse_day(day, "dmy", None) or parse_day(day, "mdy", None) or parse_day(day, "ymd", None):
        return 0
    if not any(parse_day(day, "dmy", unit) for unit in UNITS):
        return None
    return 3 if re.fullmatch(r"\d{4}(\.0+|年)?", day) else 2 if re.search("[Qq季]", day) else 1


def parse_moment(text: str, reading: Reading) -> datetime | None:
    if found := re.fullmatch(rf"{EXACT}?(\d{{5}}(?:[.,]\d+)?|\d{{9,10}}(?:\.\d+)?|1\d{{12}})", text):
        number = float(found[1].replace(",", "."))
        if number > 1e8:
            moment = datetime.fromtimestamp(int(number / 1000 if number > 1e11 else number), UTC)
            return moment if moment.timestamp() % clocks.DAY else moment.replace(tzinfo=None)  # as pandas writes dates
        if number >= FIRST_SERIAL:
            return EXCEL_EPOCH + timedelta(seconds=round(number * clocks.DAY))
    written, time = split(text)
    if (day := parse_day(written, reading.order, reading.unit)) is None:
        return None
    zone = None
    if found := _ZONE.search(time):  # a zone's name is refused: CST is Chicago's and China's
        offset = timedelta(hours=int(found[3] or 0), minutes=int(found[4] or 0))
        zone, time = timezone(-offset if found[2] == "-" else offset), time[: found.start()]
    if re.fullmatch(r"\d{6}", time):
        time = ":".join(re.findall(r"\d\d", time))
    seconds = clocks.seconds_of(time, reading.clock) if time else 0
    return None if seconds is None else datetime(day.year, day.month, day.day, tzinfo=zone) + timedelta(seconds=seconds)


@lru_cache(1 << 16)
def parse_day(text: str, order: DateOrder, unit: PeriodUnit | None) -> date | None:
    with suppress(ValueError, OverflowError):
        day = (_period(text, unit) if unit else None) or _day(text, order, unit)
        return day if 1900 < day.year < 2200 else None
    return None


def _day(text: str, order: DateOrder, unit: PeriodUnit | None) -> date:
    text = re.sub(r"(?<=\d{8})\.0+$", "", text)
    if found := re.fullmatch(r"(\d{4})(?:[-/.年] ?| )(\d\d?)(?:[-/.月] ?| )(\d\d?)[日号.]?|(\d{4})(\d\d)(\d\d)", text):
        return date(*map(int, filter(None, found.groups())))
    if found := UNORDERED.fullmatch(text):
        parts = dict(zip(order, found.groups(), strict=True))
        year = datetime.strptime(parts["y"], "%Y" if len(parts["y"]) == 4 else "%y").year
        return date(year, int(parts["m"]), int(parts["d"]))
    if re.fullmatch(r"\d{4}-W\d\d-\d", text):
        return date.fromisoformat(text)
    if not re.search("[A-Za-z]{3}", text):
        raise ValueError(text)
    from dateutil import parser

    # dateutil fills what is missing from a default, so two defaults show whether anything was.
    defaults = datetime(2000, 1, 1), datetime(2004, 3, 1 if unit else 2, 1)
    one, other = (parser.parse(text, default=default, yearfirst=False, ignoretz=True) for default in defaults)
    if one.date() != other.date() or one.time() == other.time():
        raise ValueError(text)
    return one.date()


def _period(text: str, unit: PeriodUnit) -> date | None:
    if found := re.fullmatch(r"(\d{4})(?:\.0+|年|[-/](\d{4}))?", text):
        return date(int(found[1]), 1, 1) if int(found[2] or int(found[1]) + 1) == int(found[1]) + 1 else None
    if re.fullmatch(r"[A-Za-z]{3}[- ]\d\d", text):
        return datetime.strptime(text.replace(" ", "-"), "%b-%y").date()
    if found := NUMBERED.fullmatch(re.sub(r"(?<=\d{5})\.0+$", "", text)):
        return _start(int(found["year"] or found["last"]), int(found["n"] or found["first"]), unit)
    for pattern, named in _NAMED_PERIODS.items():
        if found := re.fullmatch(pattern, text.replace("年第", "第"), re.IGNORECASE):
            with suppress(ValueError):
                return _start(int(found["y"] or found["z"]), int(found["n"] or found["m"]), named)
    return None


def _start(year: int, number: int, unit: PeriodUnit) -> date:
    if unit == "week":
        return date.fromisocalendar(year, number, 1)
    if unit == "year":  # such as 2008-09
        if number != (year + 1) % 100:
            raise ValueError(number)
        return date(year, 1, 1)
    return date(year, 3 * number - 2 if unit == "quarter" else number, 1)
