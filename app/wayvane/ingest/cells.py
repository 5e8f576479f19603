"""Parsing the cells of a sheet, in the spelling that the whole sheet shows."""

import string
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, Self

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import dates, numbers
from wayvane.ingest.headers import Matched
from wayvane.ingest.kind import Cell, Column
from wayvane.ingest.options import DateOrder, DecimalMark, ReadOptions
from wayvane.ingest.sheets import Sheet

TEXTS, NUMBERS = (Cell.NAME, Cell.CODE), (Cell.NUMBER, Cell.COUNT)
MOMENTS: dict[Cell, pl.DataType] = dict.fromkeys((Cell.DAY, Cell.SEEN_DAY, Cell.PERIOD), pl.Date()) | {
    Cell.LOCAL_TIME: pl.Datetime("us"),
    Cell.INSTANT: pl.Datetime("us", "UTC"),
}
NOTHING = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "--", "\N{EM DASH}", "\N{EN DASH}", "\\n"]
FLAGS = dict.fromkeys(["1", "1.0", "1.00", "1,0", "1,00", "true", "t", "yes", "y", "是"], True) | dict.fromkeys(
    ["0", "0.0", "0.00", "0,0", "0,00", "false", "f", "no", "n", "否"], False
)
FULL_WIDTH = {chr(ord(each) + 0xFEE0): each for each in string.ascii_letters + string.digits + "."}
LARGEST = 1e15


@dataclass(frozen=True)
class Spelling:
    date_order: DateOrder
    decimals: dict[str, DecimalMark]
    zone: tzinfo

    @classmethod
    def of(cls, sheet: Sheet, matched: Matched, options: ReadOptions, zone: tzinfo) -> Self:
        schema = matched.rows.collect_schema()
        written = [column for column in matched.columns if schema.get(column.name) == pl.String]
        dated = [column.name for column in written if column.cell in MOMENTS]
        numeric = [column for column in written if column.cell in NUMBERS]
        telling = [
            pl.col(n).unique().str.strip_chars().str.extract(dates.UNORDERED, 0).unique().implode() for n in dated
        ]
        # `evidence` compares several readings of its cells, so each must get them in the same order.
        telling += [numbers.evidence(pl.col(c.name).unique(maintain_order=True)).alias(c.name) for c in numeric]
        seen = matched.rows.select(telling).collect(engine="streaming").row(0, named=True) if telling else {}

        unordered = {name: sorted(filter(None, seen[name])) for name in dated}
        where = f"column {' and '.join(repr(matched.sources[n]) for n in dated if unordered[n])} of {sheet.name}"
        usual = matched.layout.date_order if matched.layout and sheet.separator == "," else None
        order = options.date_order or dates.settle_order([t for name in dated for t in unordered[name]], usual, where)

        in_file = numbers.favoured(*(sum(seen[c.name][count] for c in numeric) for count in ("dots", "commas")))
        decimals = {}
        for name, cell, *_ in numeric:
            shown, where = seen[name], f"column {matched.sources[name]!r} of {sheet.name}"
            if len(shown["signs"]) > 1 and matched.sources.get("currency", "").startswith("always"):
                raise Invalid(f"The {where} mixes {' and '.join(sorted(shown['signs']))}. Add a currency column.")
            decimals[name] = (
                options.decimal
                or numbers.favoured(shown["dots"], shown["commas"])
                or in_file
                or numbers.settle_mark(shown["doubtful"], cell is Cell.COUNT, sheet.separator, where)
            )
        return cls(order, decimals, zone)

    def parse(self, cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
        """The values, and which cells were empty. A null that was not empty could not be read."""
        if column.cell is Cell.ANY:
            return cells, cells.is_null()
        if cells.dtype.is_nested():
            raise Invalid(f"The column {column.name} holds lists or objects, not single values.")
        if cells.dtype.is_numeric():
            cells = cells.cast(pl.Float64).fill_nan(None) if not cells.dtype.is_integer() else cells
            if column.cell in NUMBERS:
                return pl.select(_bounded(pl.lit(cells).cast(pl.Float64), column)).to_series(), cells.is_null()
        # Most columns have few distinct cells, and each is parsed once.
        distinct = cells.unique()
        text = distinct.cast(pl.String).str.strip_chars().str.replace_many(FULL_WIDTH)
        if distinct.dtype.is_float():
            text = text.str.strip_suffix(".0")
        nothing = [""] if column.cell in TEXTS and (column.required or column.name == "calendars") else NOTHING
        empty = text.is_null() | text.str.to_lowercase().is_in(nothing)
        values = self._values(pl.select(pl.when(~pl.lit(empty)).then(text)).to_series(), column)
        known = pl.DataFrame({"cell": distinct, "value": values, "empty": empty})
        parsed = cells.to_frame("cell").join(known, on="cell", how="left", nulls_equal=True, maintain_order="left")
        return parsed["value"], parsed["empty"]

    def _values(self, text: pl.Series, column: Column) -> pl.Series:
        def each(parse: Callable[[str], Any], dtype: pl.DataType) -> pl.Series:
            return pl.Series([None if cell is None else parse(cell) for cell in text], dtype=dtype)

        if column.cell in NUMBERS:
            number = numbers.parse_number(numbers.bare(pl.lit(text)), self.decimals.get(column.name, "."))
            return pl.select(_bounded(number, column)).to_series()
        if column.cell in MOMENTS:
            return each(lambda cell: self._moment(cell, column.cell), pl.Datetime("us")).cast(MOMENTS[column.cell])
        if column.cell is Cell.FLAG:
            return each(lambda cell: FLAGS.get(cell.lower()), pl.Boolean())
        if column.cell is Cell.CLOCK:
            return each(dates.parse_clock, pl.String())
        return each(_name, pl.String()).str.to_uppercase() if column.cell is Cell.CODE else each(_name, pl.String())

    def _moment(self, text: str, cell: Cell) -> datetime | None:
        moment = dates.parse_moment(text, self.date_order, cell in (Cell.PERIOD, Cell.LOCAL_TIME))
        if moment and moment.tzinfo and cell in (Cell.SEEN_DAY, Cell.INSTANT):
            moment = moment.astimezone(self.zone if cell is Cell.SEEN_DAY else UTC)
        return moment and moment.replace(tzinfo=None, microsecond=0)


def _bounded(number: pl.Expr, column: Column) -> pl.Expr:
    return pl.when(number.is_between(0 if column.cell is Cell.COUNT else -LARGEST, LARGEST)).then(number)


@lru_cache(1 << 16)
def _name(text: str) -> str | None:
    if text.startswith(("'=", "'+", "'-", "'@")):  # as `writing` guards it from spreadsheets
        text = text[1:]
    name = " ".join(unicodedata.normalize("NFC", text).split())
    return name if len(name) <= 200 and "\0" not in name else None
