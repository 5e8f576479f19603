"""Times of day. `7:30` has one reading; `7.30` and `7` have several."""

import re

from wayvane.ingest.options import ClockStyle
from wayvane.ingest.sheets import EXACT

STYLES: tuple[ClockStyle, ...] = ("hhmm", "h.mm", "hours", "days")
BARE = re.compile(rf"{EXACT}?(\d{{1,4}})(?:[.,](\d+))?")
"""A time whose reading depends on its column's style."""
_PLAIN = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ]|\+)?(?P<before>上午|下午)?\s*(\d{1,2})"
    r"(?:[:.h时点](\d\d)分?(?:[:.](\d\d)(?:[.,]\d+)?)?|[h时点])?\s*(?:(?P<after>[ap])\.?m\.?)?"
    r"(?:(?<=:\d\d|\.\d\d|\d\d\d)[+-](?!00:00)\d\d:\d\d)?",  # a time in UTC may not be the local one
    re.IGNORECASE,
)
DAY = 86_400


def parse_clock(text: str, style: ClockStyle = "hhmm") -> str | None:
    """As `HH:MM`, up to 24:00."""
    seconds = seconds_of(text, style)
    return None if seconds is None else "{:02}:{:02}".format(*divmod((seconds + 1) // 60, 60))


def seconds_of(text: str, style: ClockStyle) -> int | None:
    if found := BARE.fullmatch(text):
        seconds = _of_bare(found[1], found[2] or "", style)
    elif found := _PLAIN.fullmatch(text):
        hours, half = int(found[2]), (found["after"] or found["before"] or "").lower()
        if half:
            hours = hours % 12 + 12 * (half in ("p", "下午")) if hours <= 12 or half in ("p", "下午") else 99
        seconds = _total(hours, int(found[3] or 0), int(found[4] or 0))
    else:
        return None
    return seconds if seconds is not None and seconds <= DAY else None


def _of_bare(whole: str, fraction: str, style: ClockStyle) -> int | None:
    if style == "hhmm":  # pandas writes 730.0
        return None if fraction.strip("0") else _total(*divmod(int(whole), 100))
    if len(whole) > 2:
        return None
    if style == "h.mm":  # a spreadsheet drops the last zero of 7.30
        return None if len(fraction) > 2 else _total(int(whole), int(fraction.ljust(2, "0")))
    minutes = float(f"{whole}.{fraction}") * (60 if style == "hours" else 1440)
    if style == "days":
        return 60 * round(minutes) if abs(minutes - round(minutes)) < 0.1 and minutes < 1440 else None
    step = 5 if len(fraction) <= 2 else 1  # 7.33 is 07:20, but 8.05 is hardly 08:03
    return 60 * round(minutes) if abs(minutes - step * round(minutes / step)) < 0.06 * step else None


def _total(hours: int, minutes: int, seconds: int = 0) -> int | None:
    return 3600 * hours + 60 * minutes + seconds if minutes < 60 and seconds < 60 else None
