"""Numbers with either decimal mark, thousands separators and currency signs."""

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest.options import DecimalMark

CURRENCY = r"(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}|zł|Kč|Ft|kr\.?|lei|元|円)"
OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


def bare(text: pl.Expr) -> pl.Expr:
    """Without spaces, apostrophes and a currency."""
    signless = text.str.replace_all(r"[\s'\u2019]", "").str.replace(r"^\u2212", "-")
    return signless.str.replace(f"^(-?){CURRENCY}", "$1").str.replace(f"([0-9]){CURRENCY}$", "$1")


def parse_number(text: pl.Expr, decimal: DecimalMark) -> pl.Expr:
    """Of `bare` text. Null unless the other mark stands only between groups of digits."""
    mark, group = f"[{decimal}]", f"[{OTHER[decimal]}]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d*)"
    valid = text.str.contains(rf"^[+-]?{whole}(?:{mark}\d*)?(?:[eE][+-]?\d+)?$")
    return pl.when(valid).then(text.str.replace_all(group, "").str.replace(",", ".").cast(pl.Float64, strict=False))


def evidence(text: pl.Expr) -> pl.Expr:
    """How many cells are numbers under one decimal mark alone, one that two marks read differently, and the signs."""
    dot, comma = (parse_number(bare(text), mark) for mark in OTHER)
    return pl.struct(
        dots=(dot.is_not_null() & comma.is_null()).sum(),
        commas=(comma.is_not_null() & dot.is_null()).sum(),
        doubtful=text.filter(dot != comma).first(),
        signs=text.filter(dot.is_not_null() | comma.is_not_null())
        .str.extract(CURRENCY, 0)
        .drop_nulls()
        .unique()
        .implode(),
    )


def favoured(dots: int, commas: int) -> DecimalMark | None:
    return None if dots == commas else "." if dots > commas else ","


def settle_mark(doubtful: str | None, is_count: bool, separator: str | None, where: str) -> DecimalMark:
    """For a file in which no number shows the decimal mark."""
    if doubtful is None or (is_count and "," in doubtful):
        return "."
    if is_count and separator == ";":
        return ","
    raise Invalid(
        f"In {where}, {doubtful!r} could have a decimal mark or a thousands separator, and no other number settles it. "
        "Name the decimal mark with --decimal . or --decimal ,"
    )
