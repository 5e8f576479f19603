"""Raw METAR reports and TAF forecasts. A library reads the code; this gives them their dates and our units."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any

import polars as pl

from wayvane.errors import Invalid
from wayvane.store.tables import INSTANT, READINGS

KM_PER_MILE = 1.609344
KNOTS_PER = {"KT": 1, "MPS": 1.94384, "KM/H": 0.539957, "KMH": 0.539957}
MM_AN_HOUR = {"-": 0.5, "": 2.5, "+": 8}
"""What light, moderate and heavy rain or snow are taken for, since the codes give no amount."""
FALLING = r"^([-+]?)(?:SH|TS|FZ)*(?:RA|DZ|SN|SG|PL|GR|GS|UP)"
WINTRY = r"^[-+]?(?:SH|TS|BL)*(?:RA|DZ)?(?:SN|SG|PL)|FZ(?:RA|DZ)"
START = re.compile(
    r"^[ \t]*(?:(?P<stamp>\d{4}[-/]?\d\d[-/]?\d\d[ T]?\d\d:?\d\d)(?::\d\d)?Z?\s+)?"
    r"(?P<type>(?:(?:METAR|SPECI|TAF|AMD|COR)\s+)*)"
    r"(?P<code>[A-Z][A-Z0-9]{3}\s+(?P<day>\d\d)(?P<hour>\d\d)(?P<minute>\d\d)Z(?P<period>\s+\d{4}/\d{4})?)",
    re.MULTILINE,
)
UNDATED, CODE = "undated", "metar"
HEAD_BYTES = 2000


def reports_in(path: Path, now: datetime) -> pl.DataFrame | None:
    """One row for each METAR, still in code."""
    rows = [(text[:4], time, text, is_undated) for text, time, is_undated in _messages(path, now, are_forecasts=False)]
    schema = {"airport": pl.String(), "time": INSTANT, CODE: pl.String(), UNDATED: pl.Boolean()}
    return pl.DataFrame(rows, schema, orient="row") if rows else None


def forecasts_in(path: Path, now: datetime) -> pl.DataFrame | None:
    """One row for each period of each TAF."""
    rows = [
        {"airport": text[:4], "issued": issued, UNDATED: is_undated} | period
        for text, issued, is_undated in _messages(path, now, are_forecasts=True)
        for period in _periods(text, issued) or [{}]
    ]
    schema = {"airport": pl.String(), **dict.fromkeys(("issued", "time", "until"), INSTANT), **READINGS}
    return pl.DataFrame(rows, schema | dict.fromkeys(("is_tempo", UNDATED), pl.Boolean())) if rows else None


def readings_of(metars: pl.Series) -> pl.DataFrame:
    """Empty for a report that cannot be read."""
    from metar_taf_parser.parser.parser import MetarParser

    parser, rows = MetarParser(), list[dict[str, Any]]()
    for text in metars:
        rows.append({})
        with suppress(Exception):  # the library raises whatever a garbled group leads to
            report = parser.parse(re.sub(r"^((METAR|SPECI|COR)\s+)*|\sRMK\b.*", "", text))
            readings = _readings(report) | {"temp_c": report.temperature, "dewpoint_c": report.dew_point}
            if any(value is not None for value in readings.values()):
                rows[-1] = of_weather_codes([]) | readings
    return pl.DataFrame(rows, READINGS) if any(rows) else pl.Schema(READINGS).to_frame().clear(len(rows))


def of_weather_codes(codes: list[str]) -> dict[str, Any]:
    """Such as `-SHRA` and `VCTS`."""
    amounts = [MM_AN_HOUR[found[1]] for code in codes if (found := re.match(FALLING, code))]
    thunder, snow = any("TS" in code for code in codes), any(re.search(WINTRY, code) for code in codes)
    return {"precip_mm": max(amounts, default=0), "thunder": thunder, "snow": snow}


def _messages(path: Path, now: datetime, are_forecasts: bool) -> Iterator[tuple[str, datetime | None, bool]]:
    """Each one's text, its time, and whether its month had to be assumed."""
    with path.open("rb") as file:
        if not START.search(file.read(HEAD_BYTES).decode("latin-1").removeprefix("ï»¿")):
            return
    text = path.read_text("utf-8-sig", "replace")
    starts = list(START.finditer(text))
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), None], strict=True):
        if (bool(start["period"]) or "TAF" in start["type"]) != are_forecasts:
            what, kind = ("METAR reports", "weather") if are_forecasts else ("TAF forecasts", "weather-forecasts")
            raise Invalid(f"The file has {what}, such as {start['code']!r}. Import those as {kind}.")
        time = None
        with suppress(ValueError):
            stamp = start["stamp"] and datetime.strptime(re.sub(r"\D", "", start["stamp"]), "%Y%m%d%H%M")
            latest = stamp.replace(tzinfo=UTC) + timedelta(1) if stamp else now.astimezone(UTC) + timedelta(hours=2)
            time = _latest(latest, *map(int, start.group("day", "hour", "minute")))
        yield " ".join(text[start.start("code") : end].partition("=")[0].split()), time, not start["stamp"]


def _latest(limit: datetime, day: int, hour: int, minute: int = 0) -> datetime | None:
    """The last such day of a month and time, up to the limit."""
    days = (limit.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(back) for back in range(62))
    times = (each + timedelta(hours=hour, minutes=minute) for each in days if each.day == day)
    return next((time for time in times if time <= limit), None)


def _periods(text: str, issued: datetime | None) -> list[dict[str, Any]]:
    """A change with `BECMG` keeps what it does not name, and holds from its start."""
    from metar_taf_parser.parser.parser import TAFParser

    with suppress(Exception):
        assert issued
        taf, limit = TAFParser().parse("TAF " + text.partition(" RMK")[0]), issued + timedelta(3)
        end, lasting, periods = _latest(limit, taf.validity.end_day, taf.validity.end_hour), dict[str, Any](), []
        for group in [taf, *taf.trends]:
            kind, valid = "FM" if group is taf else group.type.name, group.validity
            period = _readings(group) | {"time": _latest(limit, valid.start_day, valid.start_hour)}
            if kind in ("FM", "BECMG"):
                base = of_weather_codes([]) if kind == "FM" or group.cavok else lasting
                lasting = (lasting if kind == "BECMG" else {}) | base | period
                periods.append(lasting | {"until": end, "is_tempo": False})
            else:
                periods.append(period | {"until": _latest(limit, valid.end_day, valid.end_hour), "is_tempo": True})
        return periods
    return []


def _readings(group: Any) -> dict[str, Any]:
    """Only those that it names."""
    found: dict[str, Any] = {}
    if group.wind and group.wind.speed is not None:
        knots = KNOTS_PER[group.wind.unit or "KT"]
        found |= {"wind_kt": group.wind.speed * knots, "gust_kt": group.wind.gust and group.wind.gust * knots}
    if group.visibility and group.visibility.distance:
        distance = float(sum(map(Fraction, re.findall(r"[\d/]+", group.visibility.distance))))
        found["visibility_km"] = distance * (KM_PER_MILE if group.visibility.unit.value == "SM" else 0.001)
    if group.clouds or group.vertical_visibility is not None or group.cavok:
        layers = [cloud.height for cloud in group.clouds if cloud.quantity.name in ("BKN", "OVC")]
        found["ceiling_ft"] = min(
            (each for each in [*layers, group.vertical_visibility] if each is not None), default=None
        )
    if group.weather_conditions:
        parts = ([each.intensity, each.descriptive, *each.phenomenons] for each in group.weather_conditions)
        found |= of_weather_codes(["".join(part.value for part in code if part) for code in parts])
    return found
