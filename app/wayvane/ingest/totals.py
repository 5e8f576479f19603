"""Totals and subtotals, which must not be stored beside their parts."""

from collections.abc import Sequence

import polars as pl

_WORD = r"(?:(?:grand|sub)[ -]?)?totals?|totale|totaal|(?:ins)?gesamt|(?:zwischen)?summe|[合总小共]计|[合總小]計|汇总"
_THINGS = "airports|cities|stations|hubs|ports|points|checkpoints|terminals|directions|modes|lines|routes|issuers"
LABEL = (
    rf"(?i)^\W*(?:(?:{_WORD})(?:\W.*)?|.*(?:[\s(-](?:{_WORD})|[合总小]计|[合總小]計)|sum|all|both|overall|全部|总数|"
    rf"all(?: \w+)? (?:{_THINGS}))\W*$"
)
ROUNDING = 0.005


def is_label(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.String).str.contains(LABEL).fill_null(False)


def are_labels(names: Sequence[str] | pl.Series) -> list[bool]:
    return pl.Series(names, dtype=pl.String).str.contains(LABEL).to_list()


def adds_up(total: pl.Expr, parts: pl.Expr) -> pl.Expr:
    return (total - parts).abs() <= ROUNDING * total


def unlabelled(rows: pl.DataFrame, within: list[str], label: str, value: str) -> tuple[str, int] | None:
    """The label whose row is the sum of the others in every group that it is in, and the number of those groups."""
    others, parts = pl.col(value).sum().over(within) - pl.col(value), (pl.col(value) > 0).sum().over(within) - 1
    found = (
        rows.select(label, is_sum=adds_up(pl.col(value), others), is_telling=parts > 1)
        .group_by(label)
        .agg(pl.col("is_sum").all(), pl.col("is_telling").sum())
        .filter("is_sum", pl.col("is_telling") > 0)
    )
    return found.select(label, "is_telling").row(0) if len(found) else None
