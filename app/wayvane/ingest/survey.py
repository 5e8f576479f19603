"""A first pass over a sheet, which keeps of each column the few cells that tell how it is spelled."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

import polars as pl

from wayvane.ingest import clocks, currencies, dates, numbers, totals
from wayvane.ingest.headers import Matched
from wayvane.ingest.kind import CLOCKS, MOMENTS, NUMBERS, TEXTS, Cell, Column
from wayvane.ingest.rows import FILLED
from wayvane.ingest.sheets import EXACT, ROW, as_text

FULL_WIDTH = {chr(ord(each) + 0xFEE0): each for each in string.ascii_letters + string.digits + ".,:+-"}
FULL_WIDTH |= {"\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " "}
MAX_DATE_ROWS = 20_000
PLAIN_TIME = r"[T ,]+\d{1,2}:\d\d.*$"
SECONDS_SINCE_1970 = rf"^{EXACT}?(\d{{9,10}}|1\d{{12}}|\d{{5}}[.,]\d+)(\.\d+)?$"


def tidied(cells: pl.Series) -> pl.Series:
    """As text, without padding and direction marks."""
    text = as_text(cells)
    if text.str.len_bytes().sum() > text.str.len_chars().sum():
        text = text.str.replace_all(r"[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", "").str.replace_many(FULL_WIDTH)
    return text.str.strip_chars()


class Survey:
    def __init__(self, matched: Matched, wants_foreign_name: bool) -> None:
        self.matched, self.wants_foreign_name = matched, wants_foreign_name
        self.days: dict[str, Counter[str]] = defaultdict(Counter)
        """The distinct days of each column that has any in another form than ISO's."""
        self.times: dict[str, Counter[str]] = defaultdict(Counter)
        """Times of day that are bare numbers."""
        self.numbers: dict[str, Counter[str]] = defaultdict(Counter)
        """One for each arrangement of digits and marks, with the number of cells like it."""
        self.too_exact: dict[str, set[str]] = defaultdict(set)
        """The prices among them that would have more decimals than their currency, were their mark a decimal one."""
        self.date_rows: set[tuple[str, ...]] = set()
        """Days that share a row, in the order of `dated`."""
        self.dated = [column for column in matched.found if column.cell in MOMENTS]
        self.with_real_names: set[str] = set()
        """The columns of hubs or cities in which some name is no total's."""
        self.foreign_name: str | None = None
        """The first that is not ASCII."""
        self.last_full_row = 0

    def note(self, cells: pl.DataFrame) -> None:
        self.last_full_row = max(self.last_full_row, cells.select(pl.col(ROW).filter(FILLED).max()).item() or 0)
        for column in self.matched.found:
            if column.cell in TEXTS:
                self._note_names(column, cells[column.name])
            elif column.cell in CLOCKS and not cells.schema[column.name].is_temporal():
                self._note_times(column, tidied(cells[column.name].unique()).drop_nulls())
            elif column.cell in NUMBERS and cells.schema[column.name] == pl.String:
                self._note_numbers(column, cells)
        self._note_days(cells)

    def is_plain(self) -> bool:
        """Whether dates are ISO's, times have a colon or are `hhmm`, and no number depends on the decimal mark."""
        times, amounts = (chain.from_iterable(seen.values()) for seen in (self.times, self.numbers))
        return (
            not any(self.days.values())
            and all(re.fullmatch(r"\d{3,4}", time) for time in times)
            and not any(re.match(numbers.THREE_DIGITS_AFTER, amount) for amount in amounts)
        )

    def _note_names(self, column: Column, names: pl.Series) -> None:
        if column.is_place and not all(totals.are_labels(as_text(names.unique().drop_nulls()))):
            self.with_real_names.add(column.name)
        if self.wants_foreign_name and not self.foreign_name and column.name in self.matched.places:
            texts = as_text(names.unique(maintain_order=True)).drop_nulls()
            self.foreign_name = next((text for text in texts if not text.replace(EXACT, "").isascii()), None)

    def _note_times(self, column: Column, texts: Iterable[str]) -> None:
        self.times[column.name].update(text for text in texts if clocks.BARE.fullmatch(text))

    def _note_days(self, cells: pl.DataFrame) -> None:
        written = [column for column in self.dated if not cells.schema[column.name].is_temporal()]
        distinct = {column: tidied(cells[column.name].unique()).drop_nulls() for column in written}
        distinct = {
            column: texts.filter(texts.str.contains(dates.DATED)) if column.cell is Cell.TIME else texts
            for column, texts in distinct.items()
        }
        if all(texts.str.contains(dates.ISO).all() for texts in distinct.values()):
            return
        for column, texts in distinct.items():
            texts = texts.filter(~texts.str.contains(SECONDS_SINCE_1970)).str.replace(PLAIN_TIME, "").unique().sort()
            parts = [dates.split(text) for text in texts]
            self.days[column.name].update({day for day, _ in parts})
            self._note_times(column, (time for _, time in parts))
        if (
            sum(len(texts) > 0 for texts in distinct.values()) + len(self.dated) - len(written) > 1
            and len(self.date_rows) < MAX_DATE_ROWS
        ):
            rows = cells.select(column.name for column in self.dated).unique().head(MAX_DATE_ROWS)
            self.date_rows.update(
                zip(*(tidied(days).str.replace(PLAIN_TIME, "").fill_null("") for days in rows), strict=True)
            )

    def _note_numbers(self, column: Column, cells: pl.DataFrame) -> None:
        text, name = pl.col("text"), column.name
        has_currency = column.cell is Cell.MONEY and "currency" in cells.columns
        currency = pl.col("currency").cast(pl.String) if has_currency else pl.lit(None, pl.String)
        marked = cells.group_by(text=name, currency=currency).len().filter(text.str.contains("[.,]"))
        if marked.is_empty():
            return
        shapes = (
            marked.with_columns(tidied(marked["text"]))
            .filter(~text.str.starts_with(EXACT))
            .with_columns(numbers.bare(text, column.cell))
            .group_by(
                shape=text.str.replace_all("[1-9]", "9").str.replace_all(r"\B0", "9"),
                is_coarse=~pl.col("currency").str.strip_chars().str.to_uppercase().is_in(currencies.THREE_DECIMALS),
            )
            .agg(text.min(), pl.sum("len"))
            .sort("text")
        )
        for example, count, is_coarse in shapes.select("text", "len", "is_coarse").rows():
            self.numbers[name][example] += count
            if is_coarse:
                self.too_exact[name].add(example)
