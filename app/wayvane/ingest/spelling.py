"""How a sheet spells its dates, times and numbers: one reading for each column, from all that tells of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import clocks, dates, numbers
from wayvane.ingest.headers import Matched
from wayvane.ingest.kind import CLOCKS, PERIODS, Cell, Column, Kind
from wayvane.ingest.options import ClockStyle, DateOrder, DecimalMark, PeriodUnit, ReadOptions
from wayvane.ingest.readings import Candidates, R
from wayvane.ingest.sheets import Sheet
from wayvane.ingest.survey import Survey

IN_UTC = re.compile("utc|gmt|zulu", re.IGNORECASE)
UNIT_WORDS: dict[PeriodUnit, str] = {
    "week": r"week|woche|semaine|semana|\b(wk|kw|yyyyww)\b|周(?!期)",
    "quarter": r"quarter|quartal|trimestre|\bqtr\b|季",
    "month": r"month|monat|mois|\bm[eê]s\b|yyyy.?mm|月",
    "year": r"year|jahr|année|\bfy\b|年",
}


@dataclass
class Spelling:
    moments: dict[str, dates.Reading] = field(default_factory=dict)
    clock: ClockStyle = "hhmm"
    decimals: dict[str, DecimalMark] = field(default_factory=dict)
    whole_cents: list[str] = field(default_factory=list)
    """The prices in which three decimals are a misplaced thousands separator."""
    in_utc: list[str] = field(default_factory=list)
    """The columns whose header says so."""
    settled: dict[str, str] = field(default_factory=dict)
    """The choices that were not the user's, as the options that would make them."""


@dataclass
class Speller:
    sheet: Sheet
    kind: Kind
    matched: Matched
    survey: Survey
    options: ReadOptions
    today: date

    def spelling(self) -> Spelling:
        self.settled: dict[str, str] = {}
        order = self.options.date_order or self._date_order()
        clock = self._clock_style([column for column in self.matched.found if column.cell in CLOCKS], "hhmm")
        readings = {
            column.name: dates.Reading(
                order, self._unit(column), clock if column.cell in CLOCKS else self._clock_style([column], "hours")
            )
            for column in self.survey.dated
        }
        in_utc = [name for name, header in self.matched.headers.items() if IN_UTC.search(header)]
        decimals = {
            column.name: self._decimal_mark(column)
            for column in self.matched.found
            if column.name in self.survey.numbers
        }
        whole_cents = [name for name in decimals if not (self.options.decimal or self._has_long_decimals(name))]
        return Spelling(readings, clock, decimals, whole_cents, in_utc, self.settled)

    def _date_order(self) -> DateOrder:
        """All of a sheet's dates have one order."""
        days = {column: self._days(column, dates.UNORDERED) for column in self.survey.dated}
        if not (cells := sum(days.values(), Counter[str]())):
            return "dmy"
        columns = [column for column in days if days[column]]
        self._refuse_half_converted(columns)
        past = {cell for column in columns if column.past for cell in days[column]}
        orders = [order for order in dates.ORDERS if order != "mdy" or not all("." in cell for cell in cells)]
        contest = Candidates.of(
            "date_order", cells, dates.ORDERS, lambda cell, order: dates.parse_day(cell, order, None)
        )
        values = contest.values
        contest.prefer(lambda order: any(order == _order_in(self._header(column)) for column in columns))
        contest.prefer(
            lambda order: all((values[order][cell] or date.min) <= self.today + timedelta(1) for cell in past)
        )
        contest.prefer(self._passes_checks)
        contest.prefer(lambda order: order in orders)
        contest.prefer(lambda order: not _is_yearly_on_an_odd_day(values[order].values()))
        if self.matched.layout and self.sheet.separator == "," and not any(re.search(r"\b0", cell) for cell in cells):
            usual = self.matched.layout.date_order  # with leading zeros, a spreadsheet has respelled the dates
            contest.prefer(lambda order: order == usual)
        if columns[0].cell in PERIODS:
            steps = {order: _step(values[order].values()) for order in dates.ORDERS}
            unit = _unit_in(self._header(columns[0]))
            contest.prefer(lambda order: steps[order])
            contest.prefer(lambda order: unit and steps[order] == unit)
            if not steps[contest.left[0]]:  # one mistyped day must not turn a run of days into something else
                contest.left += [
                    o for o in orders if steps[o] == "day" and len(contest.failures[o]) == 1 < len(cells) - 3
                ]
        return self._winner(contest, columns, lambda day: f"{day.day} {day:%B %Y}")

    def _refuse_half_converted(self, columns: list[Column]) -> None:
        """A spreadsheet of another country makes dates of those that it can misread, and leaves the others as text."""
        for column in columns if self.sheet.is_workbook else ():
            texts, real = self._days(column, dates.UNORDERED), self._days(column, re.compile(dates.ISO))
            left_over = all(max(map(int, re.findall(r"\d+", text)[:2])) > 12 for text in texts)
            if left_over and all(int(day[8:10]) <= 12 for day in real) and any(day[5:7] != day[8:10] for day in real):
                raise Invalid(
                    f"In {self._where([column])}, the spreadsheet has made dates of some cells ({min(real)}) and left "
                    f"others as text ({min(texts)!r}), so it may have swapped day and month. Import the original file."
                )

    def _passes_checks(self, order: DateOrder) -> bool:
        """Such as that no quote is from after its departure."""
        names = [column.name for column in self.survey.dated]
        days = [[dates.parse_day(dates.split(text)[0], order, None) for text in row] for row in self.survey.date_rows]
        rows = pl.DataFrame(days, dict.fromkeys(names, pl.Date), orient="row")
        checks = [check.fails for check in self.kind.checks if set(check.fails.meta.root_names()) <= set(names)]
        return rows.filter(pl.any_horizontal(False, *checks)).is_empty()

    def _unit(self, column: Column) -> PeriodUnit | None:
        if column.cell not in PERIODS:
            return None
        cells, named = self._days(column, dates.NUMBERED), _unit_in(self._header(column))
        if self.options.periods or not self.survey.days[column.name]:
            return self.options.periods or "month"
        if named not in (None, "year") and (years := self._days(column, re.compile(r"\d{4}"))):
            raise Invalid(f"In {self._where([column])}, {min(years)!r} is no {named}. Write it with its full year.")
        if any(re.fullmatch(r"\d{4}\.1", cell) for cell in cells) and any(".0" in cell for cell in cells):
            raise Invalid(
                f"In {self._where([column])}, the 10 of a period such as 2026.10 has lost its 0. Write 2026-10."
            )
        if not cells:
            return "month"
        contest = Candidates.of("periods", cells, dates.UNITS, lambda cell, unit: dates.parse_day(cell, "dmy", unit))
        if named and (named != "year" or not contest.failures["year"]):
            contest.left = [named]
            contest.failures[named] = []  # what the header rules out is a bad row
        elif not contest.failures["year"] and (len(cells) > 1 or contest.failures["month"]):
            contest.left = ["year"]
        elif len(contest.failures["month"]) < len(cells):  # without a word from the header, a number is a month's
            quarters = [day for day in contest.values["quarter"].values() if day]
            never_over_four = len(quarters) == len(cells) > 4
            contest.left = ["month", "quarter"] if never_over_four else ["month"]
        return self._winner(contest, [column], lambda day: f"the period from {day}")

    def _clock_style(self, columns: list[Column], usual: ClockStyle) -> ClockStyle:
        cells = sum((self.survey.times[column.name] for column in columns), Counter[str]())
        if self.options.clock or not cells:
            return self.options.clock or usual
        contest = Candidates.of("clock", cells, clocks.STYLES, lambda cell, style: clocks.parse_clock(cell, style))
        if self.matched.layout:
            contest.prefer(lambda style: style == "hhmm")
        if usual == "hours" and not any("." in cell for cell in cells):
            contest.prefer(lambda style: style == "hours")
        if all(re.fullmatch(r"\d\d?\.\d\d", cell) for cell in cells):
            contest.prefer(lambda style: style == "h.mm")
        if any(re.search(r"0\.\d{4}", cell) for cell in cells):
            contest.prefer(lambda style: style == "days")
        return self._winner(contest, columns)

    def _decimal_mark(self, column: Column) -> DecimalMark:
        if self.options.decimal:
            return self.options.decimal
        contest = _marks(cells := self.survey.numbers[column.name])
        doubtful = [cell for cell in cells if re.match(numbers.THREE_DIGITS_AFTER, cell)]
        too_exact = self.survey.too_exact[column.name].intersection(doubtful)
        in_sheet = _marks(sum(self.survey.numbers.values(), Counter[str]())).left
        contest.prefer(lambda mark: not any(mark in cell for cell in too_exact))
        contest.prefer(lambda mark: mark in in_sheet)
        if column.cell is Cell.COUNT:  # whole numbers, unless the file's separator leaves a decimal point likely
            contest.prefer(
                lambda mark: (
                    not any(mark in cell for cell in doubtful)
                    and (mark == "." or self.sheet.separator == ";" or self.sheet.is_workbook)
                )
            )
        return self._winner(contest, [column], "{:.15g}".format)

    def _has_long_decimals(self, name: str) -> bool:
        """As converted prices have."""
        long = (cell for cell in self.survey.numbers[name] if re.fullmatch(r"\d*[.,]\d{3,}", cell))
        return any(not re.match(numbers.THREE_DIGITS_AFTER, cell) for cell in long)

    def _days(self, column: Column, form: re.Pattern[str]) -> Counter[str]:
        return Counter(sorted(filter(form.fullmatch, self.survey.days[column.name])))

    def _header(self, column: Column) -> str:
        return self.matched.headers.get(column.name, "")

    def _where(self, columns: list[Column]) -> str:
        return (
            f"column {' and '.join(repr(self.matched.sources[column.name]) for column in columns)} of {self.sheet.name}"
        )

    def _winner(self, contest: Candidates[R], columns: list[Column], show: Callable[[Any], str] = str) -> R:
        winner = contest.winner(self._where(columns), self.options, show)
        self.settled[contest.option] = str(winner)
        return winner


def _marks(cells: Counter[str]) -> Candidates[DecimalMark]:
    text = pl.lit(pl.Series(list(cells), dtype=pl.String))
    values = {mark: pl.select(numbers.parse_number(text, mark)).to_series() for mark in numbers.OTHER}
    return Candidates("decimal", cells, {mark: dict(zip(cells, read, strict=True)) for mark, read in values.items()})


def _unit_in(header: str) -> PeriodUnit | None:
    return next((unit for unit, words in UNIT_WORDS.items() if re.search(words, header, re.IGNORECASE)), None)


def _order_in(header: str) -> str:
    """As in `date (dd/mm/yyyy)` or `year + month + day`."""
    parts = re.findall(r"dd|tt|mm|yy+|jj+|day(?:ofmonth)?|month|year|[年月日]", header.lower())[:3]
    return "".join(part[0] for part in parts).translate(str.maketrans("tj年月日", "dyymd"))


def _step(days: Iterable[date | None]) -> str | None:
    """What lies between each day and the next, if that is the same throughout."""
    known = sorted({day for day in days if day})
    in_days = {(later - earlier).days for earlier, later in pairwise(known)}
    in_months = {
        12 * (b.year - a.year) + b.month - a.month if abs(a.day - b.day) < 4 else 0 for a, b in pairwise(known)
    }
    if len(known) < 3:
        return None
    if len(in_months) == 1 and 0 not in in_months:
        return {1: "month", 3: "quarter", 12: "year"}.get(min(in_months), "months")
    return {1: "day", 7: "week"}.get(min(in_days), "days") if len(in_days) == 1 else None


def _is_yearly_on_an_odd_day(days: Iterable[date | None]) -> bool:
    """So days in a row look when they are taken for years."""
    known = {day for day in days if day}
    return len({day.year for day in known}) == len(known) > 2 and any(1 < day.day < 28 for day in known)
