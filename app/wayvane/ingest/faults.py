"""What makes a parsed row a bad one."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

import polars as pl

from wayvane.ingest import currencies
from wayvane.ingest.cells import FIRST_DAY, LAST_DAY
from wayvane.ingest.headers import Matched, currency_in
from wayvane.ingest.kind import Cell, Check, Column, Kind
from wayvane.ingest.sheets import EXACT, SPILL, as_text

FAULT = "#fault"
"""Null, or the `column`, `value` and `cause` of a row's first fault."""
NO_FAULT = pl.lit(None, pl.Struct(dict.fromkeys(("column", "value", "cause"), pl.String)))


def faults_of(
    kind: Kind,
    matched: Matched,
    cells: pl.DataFrame,
    parsed: Mapping[str, pl.DataFrame],
    rows: pl.DataFrame,
    now: datetime,
) -> pl.Expr:
    """`parsed` is what `Parser` made of the `cells`, and `rows` has its values."""
    spill = pl.lit(cells[SPILL].str.contains(r"\S"))
    checks = [Check(SPILL, "is a cell too many: is a separator in the row not quoted?", spill)]
    for column in matched.found:
        checks += _of_column(column, parsed[column.name], now)
        if column.cell is Cell.MONEY and "currency" in rows.columns:
            checks += _of_money(column.name, parsed[column.name], matched.headers.get(column.name, ""))
    checks += [check for check in kind.checks if check.column in cells.columns]
    checks += [
        Check(
            each.needs, f"gives no {each.column}", ~pl.col(each.column).is_between(FIRST_DAY, LAST_DAY).fill_null(False)
        )
        for each in matched.derived
    ]

    failed = rows.select(pl.coalesce(pl.when(check.fails).then(n) for n, check in enumerate(checks))).to_series()
    faults = [NO_FAULT]
    for n in failed.drop_nulls().unique():
        name, cause, _ = checks[n]
        header, value = (
            matched.sources.get(name, "after the last"),
            as_text(cells[name]).str.head(80).str.strip_prefix(EXACT),
        )
        faults.append(
            pl.when(pl.lit(failed) == n).then(pl.struct(column=pl.lit(header), value=value, cause=pl.lit(cause)))
        )
    return pl.coalesce(faults).alias(FAULT)


def _of_column(column: Column, parsed: pl.DataFrame, now: datetime) -> list[Check]:
    name, empty = column.name, pl.lit(parsed["is_empty"])
    checks = [Check(name, f"is not {column.cell.value}", pl.col(name).is_null() & ~empty)]
    if column.required and not column.may_be_empty:
        checks.append(Check(name, "is empty", empty))
    if column.past:  # a day's grace: the place may lie in another time zone
        limit = (now if column.cell is Cell.SEEN_DAY else now.astimezone(UTC)).replace(tzinfo=None) + timedelta(1)
        checks.append(Check(name, "is in the future", pl.col(name).cast(pl.Datetime("us")) > limit))
    return checks


def _of_money(name: str, parsed: pl.DataFrame, header: str) -> list[Check]:
    code, checks = pl.col("currency"), []
    if sign := currency_in(header):
        cause = f"is in {sign} by its header, which is not the row's currency"
        checks.append(Check(name, cause, ~code.is_in(currencies.codes_of(sign))))
    if "before" in parsed.columns:
        for signs in (parsed["before"], parsed["after"]):
            for sign in signs.drop_nulls().unique().head(200):
                cause = "is not in the row's currency" if currencies.is_sign(sign) else f"is not {Cell.MONEY.value}"
                agrees = code.is_in(currencies.codes_of(sign)).fill_null(currencies.is_sign(sign))
                checks.append(Check(name, cause, (pl.lit(signs) == sign) & ~agrees))
        cause = "has three decimals by this file's decimal mark, which its currency has not"
        checks.append(Check(name, cause, pl.lit(parsed["is_too_exact"]) & ~code.is_in(currencies.THREE_DECIMALS)))
    return checks
