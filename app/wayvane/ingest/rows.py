"""A sheet's rows under our names, still unparsed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import totals, wide
from wayvane.ingest.headers import Matched, plain, title
from wayvane.ingest.kind import Kind
from wayvane.ingest.options import ReadOptions, pairs
from wayvane.ingest.sheets import EXACT, ROW, SPILL, Chunk, Sheet, as_text

LEFT_OUT = "#left out"
"""Null, or why the row is not data."""
FIRST, FILLED = "#first", "#filled"
"""The row's first cell, and whether most of the cells that are read are filled."""
FILE = "#file"
PART = "#part"
"""Of counts: the words in the columns that are not read, such as `direction=In`, with `BETWEEN` between them."""
BETWEEN = "\x1f"
EXCLUDED, TOTAL = "as asked", "as totals"


@dataclass
class Rows:
    sheet: Sheet
    kind: Kind
    matched: Matched
    options: ReadOptions
    idle: set[int] = field(default_factory=set)
    """The places of columns without a header that hold something, and of wide columns that hold no counts."""
    _only: list[Chunk] | None = None

    def __iter__(self) -> Iterator[Chunk]:
        """A small sheet is read once, however often it is gone through."""
        if self._only is not None:
            yield from self._only
            return
        matched, excluded = self.matched, self._excluded()
        unnamed = [place for place, header in matched.unused.items() if not header]
        used = [place for places in matched.places.values() for place in places]
        others = [*(matched.unused if self.kind.counts else unnamed), *(p for p, _ in excluded if isinstance(p, int))]
        chunks = self.sheet.read(sorted({0, *used, *matched.labels, *others}))
        if matched.labels and len(self.kind.wide) > 1:
            chunks = iter(
                [(pl.concat(tables, how="vertical_relaxed"), 1)] if (tables := [c for c, _ in chunks]) else []
            )
        for number, (cells, share) in enumerate(chunks):
            self.idle.update(place for place in unnamed if _is_filled(cells[str(place)]).any())
            rows = self._arranged(cells, list(map(str, used)), excluded)
            self._only = [(rows, share)] if share == 1 and not number else None
            yield rows, share

    def _excluded(self) -> list[tuple[str | int, str]]:
        """Each names one of our columns, or else the place of one of the sheet's."""
        places = {plain(header): place for place, header in enumerate(self.sheet.header)}
        known: dict[str, str | int] = {**places, **{plain(name): name for name in self.matched.sources}}
        if strange := [name for name, _ in pairs(self.options.exclude) if plain(name) not in known]:
            raise Invalid(f"{self.sheet.name} has no column {strange[0]!r} to leave rows out by.")
        return [(known[plain(name)], value) for name, value in pairs(self.options.exclude)]

    def _arranged(self, cells: pl.DataFrame, used: list[str], excluded: list[tuple[str | int, str]]) -> pl.DataFrame:
        labels = {str(place): label for place, label in self.matched.labels.items()}
        read = [*used, *labels] or ["0"]
        count = pl.sum_horizontal(pl.lit(_is_filled(cells[place]).cast(pl.UInt16)) for place in read)
        first, last = (
            pl.lit(as_text(cells[place].alias(FIRST))) if cells.schema[place] == pl.String else pl.lit(None, pl.String)
            for place in ("0", read[-1])
        )
        is_merged = (first == last).fill_null(False) & (read[-1] != "0")  # a note may span the table
        cells = cells.with_columns(
            first.alias(FIRST),
            pl.lit(None, pl.String).alias(LEFT_OUT),
            ((count > min(len(read) // 2, len(used))) & ~is_merged).alias(FILLED),
            (pl.col(SPILL) if SPILL in cells.columns else pl.lit(None, pl.String)).alias(SPILL),
            self._part(cells).alias(PART),
        ).filter(count > 0)
        ours = {name: _joined(cells, places) for name, places in self.matched.places.items()}
        if labels:
            cells = self._lengthened(cells.with_columns(**ours), labels, used[-1] if used else "0")
        else:
            cells = cells.with_columns(**ours)
        for name, value in self.matched.constants.items():
            # A constant fills gaps but never overrules a file: that would pool two currencies, say.
            given = (
                pl.when(pl.lit(_is_filled(cells[name]))).then(as_text(cells[name])) if name in cells.columns else None
            )
            cells = cells.with_columns(pl.coalesce(given, pl.lit(value)).alias(name))
        for column, value in excluded:
            is_it = (
                as_text(cells[str(column)]).str.strip_chars().str.strip_prefix(EXACT).str.to_lowercase()
                == value.lower()
            )
            cells = cells.with_columns(
                pl.when(pl.lit(is_it)).then(pl.lit(EXCLUDED)).otherwise(LEFT_OUT).alias(LEFT_OUT)
            )
        return cells.select(ROW, SPILL, FIRST, FILLED, PART, LEFT_OUT, *self.matched.sources)

    def _lengthened(self, cells: pl.DataFrame, labels: dict[str, str], name: str) -> pl.DataFrame:
        """A column of words, such as the weekday or remarks, is no hub or city."""
        wordy = [place for place in labels if _is_filled(cells[place]).any() and not _has_count(cells[place])]
        self.idle.update(map(int, wordy))
        labels = {place: label for place, label in labels.items() if place not in wordy}
        if not labels:
            raise Invalid(f"No column of {self.sheet.name} that could stand for a {self.options.wide} holds counts.")
        beside: list[str] = []
        if len(self.kind.wide) > 1:
            cells = cells.filter(pl.any_horizontal(pl.col(list(labels)).is_not_null()))
            below, beside = wide.margins(cells, labels, name)
            cells = cells.with_columns(pl.when(pl.lit(below)).then(pl.lit(TOTAL)).alias(LEFT_OUT))
        label, count = self.matched.spread
        long = wide.lengthened(cells.drop(wordy), labels).rename({"variable": label, "value": count})
        is_beside = pl.col(label).is_in([labels[place] for place in beside])
        long = long.with_columns(pl.when(is_beside).then(pl.lit(TOTAL)).otherwise(LEFT_OUT).alias(LEFT_OUT))
        return long.filter(_is_filled(long[count]))

    def _part(self, cells: pl.DataFrame) -> pl.Expr:
        words = [
            pl.when(pl.col(str(place)).str.contains(r"\p{L}")).then(
                f"{title(self.sheet, place)}=" + pl.col(str(place)).str.strip_chars().str.head(80)
            )
            for place in (self.matched.unused if self.kind.counts else ())
            if cells.schema[str(place)] == pl.String
        ]
        return pl.concat_str(words, separator=BETWEEN, ignore_nulls=True) if words else pl.lit("")


def is_total_part(part: pl.Expr) -> pl.Expr:
    return part.str.split(BETWEEN).list.eval(totals.is_label(pl.element().str.replace("^[^=]*=", ""))).list.any()


def _is_filled(cells: pl.Series) -> pl.Series:
    return cells.str.contains(r"\S").fill_null(False) if cells.dtype == pl.String else cells.is_not_null()


def _has_count(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or as_text(cells).str.contains(r"(?i)^\W*(\d[\d\s.,']*|n/?a|null|nan|-+)$").any()


def _joined(cells: pl.DataFrame, places: list[int]) -> pl.Expr:
    if len(places) == 1:
        return pl.col(str(places[0]))
    # A workbook's date may have a time of midnight, and its time of day a date of 1899 or 1900.
    padding = rf"^{EXACT}|^(\d+)\.0$| 00:00:00(\.0+)?$|^1899-12-3. "
    parts = (as_text(cells[str(place)]).str.strip_chars().str.replace_all(padding, "$1") for place in places)
    return pl.concat_str(map(pl.lit, parts), separator=" ").str.replace(" 1900-01-01$", " 24:00")
