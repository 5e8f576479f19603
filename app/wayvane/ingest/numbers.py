"""Numbers with either decimal mark and thousands separators; money with its sign; durations."""

import re

import polars as pl

from wayvane.ingest.kind import Cell
from wayvane.ingest.options import DecimalMark
from wayvane.ingest.sheets import EXACT

OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
SIGN = r"[\p{L}\p{Sc}]{1,4}\.?"
MINUTES = r"(?i)\s*(?:min(?:ute)?s?\.?|分钟)$"
THREE_DIGITS_AFTER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
"""A number that the two marks read differently."""
WORDS_FOR_FEW = {
    0: r"non[- ]?stop|direct|zero|no|false|no bags?|(hand|cabin) (bag(gage)?|luggage) only|直飞|直达|无|否",
    1: r"one|yes|true|included|有|是|经停|中转",
    2: r"two([_ ]or[_ ]more)?",
}


def how_many(text: str) -> int | None:
    """Of stops, bags or adults: `2`, `2 stops`, `1PC`, `2x23kg`, `nonstop`. An allowance such as `23kg` is one bag."""
    text = text.removeprefix(EXACT).lower()
    if found := re.fullmatch(r"(\d+)\s*(?:kgs?|lbs?|公斤)", text):
        return min(int(found[1]), 1)
    if found := re.fullmatch(r"(\d\d?)(?:[.,]0+)?(?:\+|\s*[x*]\s*\d+\s*(?:kg|lb))?[\s-]*([^\W\d]+(?: \w+)?)?", text):
        return int(found[1])
    return next((count for count, words in WORDS_FOR_FEW.items() if re.fullmatch(words, text)), None)


def bare(text: pl.Expr, cell: Cell) -> pl.Expr:
    """Without its unit, and without spaces or apostrophes between thousands."""
    text = text.str.replace("^\N{MINUS SIGN}", "-").str.replace(r"^\(([\d.,]+)\)$", "-$1")  # as accountants write
    if cell is Cell.MONEY:
        text = text.str.replace(rf"^(-?){SIGN}\s*([\d-])", "$1$2").str.replace(rf"(\d)(?:[.,]-)?\s*(?:{SIGN})?$", "$1")
    if cell is Cell.MINUTES:
        text = text.str.replace(MINUTES, "")
    grouped = text.str.contains(r"^[+-]?\d{1,3}(?:[\s'\u2019]\d{3})+(?:[.,]\d*)?$")
    return pl.when(grouped).then(text.str.replace_all(r"[\s'\u2019]", "")).otherwise(text)


def signs(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Before and after an amount of money."""
    return text.str.extract(rf"^-?({SIGN})\s*[\d-]"), text.str.extract(rf"\d(?:[.,]-)?\s*({SIGN})$")


def parse_number(text: pl.Expr, decimal: DecimalMark) -> pl.Expr:
    """Of `bare` text. Null unless the other mark stands only between groups of digits."""
    mark, group = f"[{decimal}]", f"[{OTHER[decimal]}]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d*)"
    valid = text.str.contains(rf"^[+-]?{whole}(?:{mark}\d*)?(?:[eE][+-]?\d+)?$")
    written = pl.when(valid).then(text.str.replace_all(group, "").str.replace(",", "."))
    exact = pl.when(text.str.starts_with(EXACT)).then(text.str.strip_prefix(EXACT))
    return pl.coalesce(exact, written).cast(pl.Float64, strict=False)


def parse_duration(text: pl.Expr) -> pl.Expr:
    """The minutes in `1:20`. A workbook shows a negative time as one of the evening before, which is left unread."""
    parts = text.str.extract_groups(r"^(?<sign>[+-]?)(?<hours>\d{1,3}):(?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d))?$")
    hours, minutes, seconds = (parts.struct[name].cast(pl.Float64) for name in ("hours", "minutes", "seconds"))
    size, sign = 60 * hours + minutes + seconds.fill_null(0) / 60, parts.struct["sign"]
    return pl.when(sign == "-").then(-size).when((sign == "+") | ~hours.is_between(22, 23)).then(size)
