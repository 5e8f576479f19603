"""A sheet's rows under our names, still unparsed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import totals, wide
from wayvane.ingest.headers import Matched, plain, title
from wayvane.ingest.kind import TEXTS, Kind
from wayvane.ingest.nested import part_of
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
class SheetRows:
    sheet: Sheet
    kind: Kind
    matched: Matched
    options: ReadOptions
    idle: set[int] = field(default_factory=set)
    """The places of columns without a header that hold something, and of wide columns that hold no counts."""

    def __iter__(self) -> Iterator[Chunk]:
        matched, excluded = self.matched, self._excluded()
        unnamed = [place for place, header in matched.unused.items() if not header]
        used = [place for places in matched.places.values() for place in places]
        others = [*(matched.unused if self.kind.counts else unnamed), *(p for p, _ in excluded if isinstance(p, int))]
        chunks = self.sheet.read(sorted({0, *used, *matched.labels, *others}))
        if matched.labels and len(self.kind.wide) > 1 and (tables := [cells for cells, _ in chunks]):
            chunks = iter([(pl.concat(tables, how="vertical_relaxed"), 1)])  # its margins are found in the whole
        for cells, share in chunks:
            self.idle.update(place for place in unnamed if _holds_anything(cells, str(place)))
            yield self._arranged(cells, list(map(str, used)), excluded), share

    def _excluded(self) -> list[tuple[str | int, str]]:
        """Each names one of our columns, or else the place of one of the sheet's."""
        places = {plain(header): place for place, header in enumerate(self.sheet.header)}
        known: dict[str, str | int] = {**places, **{plain(name): name for name in self.matched.sources}}
        if strange := [name for name, _ in pairs(self.options.exclude) if plain(name) not in known]:
            raise Invalid(f"{self.sheet.name} has no column {strange[0]!r} to leave rows out by.")
        return [(known[plain(name)], value) for name, value in pairs(self.options.exclude)]

    def _arranged(self, cells: pl.DataFrame, used: list[str], excluded: list[tuple[str | int, str]]) -> pl.DataFrame:
        labels = {str(place): label for place, label in self.matched.labels.items()}
        read, no_text = [*used, *labels] or ["0"], pl.lit(None, pl.String)
        first, last = (pl.col(place) if cells.schema[place] == pl.String else no_text for place in ("0", read[-1]))
        is_merged = (first == last).fill_null(False) & (read[-1] != "0")  # a note may span the table
        cells = cells.with_columns(
            first.alias(FIRST),
            no_text.alias(LEFT_OUT),
            (pl.col(SPILL) if SPILL in cells.columns else no_text).alias(SPILL),
            pl.sum_horizontal(_is_filled(cells, place) for place in read).alias(FILLED),
            self._part(cells).alias(PART),
            **{name: self._part_meant(name, _joined(cells, places)) for name, places in self.matched.places.items()},
        )
        is_full = (pl.col(FILLED) > min(len(read) // 2, len(used))) & ~is_merged
        cells = cells.filter(pl.col(FILLED) > 0).with_columns(is_full.alias(FILLED))
        if labels:
            cells = self._lengthened(cells, labels, used[-1] if used else "0")
        for name, value in self.matched.constants.items():
            # A constant fills gaps but never overrules a file: that would pool two currencies, say.
            given = pl.when(_is_filled(cells, name)).then(as_text(cells[name])) if name in cells.columns else None
            cells = cells.with_columns(pl.coalesce(given, pl.lit(value)).alias(name))
        for column, value in excluded:
            text = as_text(cells[str(column)]).str.strip_chars().str.strip_prefix(EXACT).str.to_lowercase()
            cells = _left_out(cells, pl.lit(text) == value.lower(), EXCLUDED)
        return cells.select(ROW, SPILL, FIRST, FILLED, PART, LEFT_OUT, *self.matched.sources)

    def _part_meant(self, name: str, cells: pl.Expr) -> pl.Expr:
        if name not in self.matched.parts:
            return cells
        are_names = any(column.name == name and column.cell in TEXTS for column in self.matched.columns)
        return part_of(cells, self.matched.parts[name], are_names)

    def _lengthened(self, cells: pl.DataFrame, labels: dict[str, str], name: str) -> pl.DataFrame:
        """A column of words, such as the weekday or remarks, is no hub or city."""
        wordy = [place for place in labels if _holds_anything(cells, place) and not _has_count(cells[place])]
        self.idle.update(map(int, wordy))
        labels = {place: label for place, label in labels.items() if place not in wordy}
        if not labels:
            raise Invalid(f"No column of {self.sheet.name} that could stand for a {self.options.wide} holds counts.")
        beside: list[str] = []
        if len(self.kind.wide) > 1:
            cells = cells.filter(pl.any_horizontal(pl.col(list(labels)).is_not_null()))
            below, beside = wide.margins(cells, labels, name)
            cells = _left_out(cells, pl.lit(below), TOTAL)
        label, count = self.matched.spread
        long = wide.lengthened(cells.drop(wordy), labels).rename({"variable": label, "value": count})
        is_beside = pl.col(label).is_in([labels[place] for place in beside])
        return _left_out(long, is_beside, TOTAL).filter(_is_filled(long, count))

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


def _left_out(cells: pl.DataFrame, where: pl.Expr, reason: str) -> pl.DataFrame:
    return cells.with_columns(pl.when(where).then(pl.lit(reason)).otherwise(LEFT_OUT).alias(LEFT_OUT))


def _is_filled(cells: pl.DataFrame, name: str) -> pl.Expr:
    if cells.schema[name] == pl.String:
        return (pl.col(name).str.strip_chars_start().str.len_bytes() > 0).fill_null(False)
    return pl.col(name).is_not_null()


def _holds_anything(cells: pl.DataFrame, name: str) -> bool:
    return cells.select(_is_filled(cells, name).any()).item()


def _has_count(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or as_text(cells).str.contains(r"(?i)^\W*(\d[\d\s.,']*|n/?a|null|nan|-+)$").any()


def _joined(cells: pl.DataFrame, places: list[int]) -> pl.Expr:
    if len(places) == 1:
        return pl.col(str(places[0]))
    # A workbook's date may have a time of midnight, and its time of day a date of 1899 or 1900.
    padding = rf"^{EXACT}|^(\d+)\.0$| 00:00:00(\.0+)?$|^1899-12-3. "
    parts = (as_text(cells[str(place)]).str.strip_chars().str.replace_all(padding, "$1") for place in places)
    return pl.concat_str(map(pl.lit, parts), separator=" ").str.replace(" 1900-01-01$", " 24:00")
