"""Dates and times in the spellings that people and spreadsheets use."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from wayvane.errors import Invalid
from wayvane.ingest.options import DateOrder

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
UNORDERED = r"^(\d{1,2})([-/.] ?| )(\d{1,2})(?:[-/.] ?| )(\d{4}|\d{2})\b"
"""A date that does not say which of its numbers is the day."""
EXCEL_EPOCH = datetime(1899, 12, 30)

_RESPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), spelling)
    for pattern, spelling in {
        r"\.0+$": "",
        r"(?<=\d)[年月](?=\d)": "-",
        r"[日号]": " ",
        r"(?<=\d)[年月]": "",
        r"\s*(?:GMT|UTC)(?=[+-])": "",
        r"^(\d{4})[ /.](\d{1,2})[ /.](\d{1,2})\b": r"\1-\2-\3",
        r"^(\d{4}-\d{1,2}-\d{1,2})\s+(\d{1,2})$": r"\1 \2:00",
    }.items()
]
_PERIODS = [
    (re.compile(pattern, re.IGNORECASE), year, month)
    for pattern, year, month in (
        (r"(\d{4})[-/. M]?(\d{1,2})", 1, 2),
        (r"(\d{1,2})[-/.](\d{4})", 2, 1),
    )
]


def settle_order(dates: Collection[str], usual: DateOrder | None, where: str) -> DateOrder:
    """The order under which most of these `UNORDERED` dates exist. Orders that tie must agree on every date."""
    readings = {order: [parse_moment(text, order, False) for text in dates] for order in ORDERS}
    failures = {order: moments.count(None) for order, moments in readings.items()}
    best = [order for order in ORDERS if failures[order] == min(failures.values())]
    if "dmy" in best and all("." in text for text in dates):
        return "dmy"
    if usual in best and not any(re.search(r"\b0", text) for text in dates):  # zeros: a spreadsheet has respelled it
        return usual
    for text, *moments in zip(dates, *(readings[order] for order in best), strict=True):
        if len(set(moments) - {None}) > 1:
            ways = " or ".join(f"{m:%d %B %Y} (--date-order {o})" for o, m in zip(best, moments, strict=True) if m)
            raise Invalid(f"In {where}, {text!r} could be {ways}, and no other date settles it.")
    return best[0]


@lru_cache(1 << 16)
def parse_moment(text: str, order: DateOrder, periods: bool) -> datetime | None:
    """With `periods`, a year, quarter or month stands for its first day."""
    try:
        moment = _parse(text, order, periods)
    except (ValueError, OverflowError):
        return None
    return moment if 1900 <= moment.year < 2200 else None


def _parse(text: str, order: DateOrder, periods: bool) -> datetime:
    if len(text) >= 8 and not re.fullmatch(r"\d{9,}(\.\d+)?", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text).strip()
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return EXCEL_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    if re.fullmatch(r"\d{10}|\d{13}", text):
        moment = datetime.fromtimestamp(int(text[:10]), UTC)
        return moment if int(text[:10]) % 86_400 else moment.replace(tzinfo=None)  # pandas writes plain dates so
    if found := re.match(UNORDERED, text):
        parts = dict(zip(order, (found[1], found[3], found[4]), strict=True))
        year = datetime.strptime(parts["y"], "%Y" if len(parts["y"]) == 4 else "%y").year
        day = datetime(year, int(parts["m"]), int(parts["d"]))
        return _parse(f"{day:%Y-%m-%d}{text[found.end() :]}", order, periods)
    if periods and (start := _period(text)):
        return start
    if re.match(r"\d{4}-(1[3-9]|[2-9]\d)", text) or re.fullmatch(r"\d{1,7}", text):
        raise ValueError(text)  # dateutil would guess another order
    return _spelled_out(text, periods)


def _period(text: str) -> datetime | None:
    if re.fullmatch(r"\d{4}", text):
        return datetime(int(text), 1, 1)
    if found := re.fullmatch(r"(?P<y>\d{4})?[- ]?Q(?P<q>[1-4])(?(y)|[- ]?(?P<after>\d{4}))", text, re.IGNORECASE):
        return datetime(int(found["y"] or found["after"]), 3 * int(found["q"]) - 2, 1)
    if re.fullmatch(r"[A-Za-z]{3}-\d\d", text):
        return datetime.strptime(text, "%b-%y")
    for pattern, year, month in _PERIODS:
        if found := pattern.fullmatch(text):
            return datetime(int(found[year]), int(found[month]), 1)
    return None


def _spelled_out(text: str, periods: bool) -> datetime:
    """dateutil fills what is missing from a default, so two defaults show whether anything was."""
    from dateutil import parser

    defaults = datetime(2000, 1, 1), datetime(2004, 3, 1 if periods else 2)
    one, other = (parser.parse(text, default=default, tzinfos=_offset) for default in defaults)
    if one != other:
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(name)  # CST is Chicago's zone and China's
    return seconds


def parse_clock(text: str) -> str | None:
    """As `HH:MM`, up to 24:00. `730`, `0730` and `730.0` are 07:30."""
    found = re.fullmatch(r"(\d{0,2}?)(\d{1,2})(?:\.0+)?()", text) or re.fullmatch(
        r"(?:\d{4}-\d\d-\d\d[T ])?(\d{1,2})[:.h](\d\d)(?::\d\d(?:\.\d+)?)?\s*(?:([ap])\.?m\.?)?", text, re.IGNORECASE
    )
    if not found:
        return None
    hours, minutes = int(found[1] or 0), int(found[2])
    if found[3]:
        hours = hours % 12 + 12 * (found[3] in "pP")
    return f"{hours:02}:{minutes:02}" if minutes < 60 and hours * 60 + minutes <= 1440 else None
