"""The rows of a table that are not its data: totals, a repeated header, and notes under it."""

import polars as pl

from wayvane.ingest import dates, totals
from wayvane.ingest.headers import Matched
from wayvane.ingest.kind import PERIODS, Kind
from wayvane.ingest.rows import FIRST, LEFT_OUT, PART, TOTAL, is_total_part
from wayvane.ingest.sheets import ROW
from wayvane.ingest.survey import Survey, tidied

HEADER, NOTE = "as the header again", "as notes under the table"


def reasons(kind: Kind, matched: Matched, survey: Survey, cells: pl.DataFrame, is_faulty: pl.Series) -> pl.Series:
    """Why each row is left out, or null."""
    found = [pl.col(LEFT_OUT)]
    if kind.counts:
        found.append(pl.when(_is_total_among_counts(matched, survey, cells)).then(pl.lit(TOTAL)))
    if is_faulty.any():  # elsewhere, a row that can be read is data, whatever it is called
        texts = [name for name in (FIRST, *matched.places) if cells.schema[name] == pl.String]
        is_total = pl.any_horizontal(totals.is_label(pl.col(name).str.replace("^(ALL|SUM)$", "")) for name in texts)
        is_header = (
            pl.sum_horizontal(0, *(pl.col(n).str.strip_chars() == matched.headers.get(n, "") for n in texts)) > 1
        )
        is_note = (pl.col(ROW) > survey.last_full_row) & pl.col(FIRST).str.contains(r"\p{L}.*[\s:\uff1a]")
        found += [
            pl.when(pl.lit(is_faulty) & holds).then(pl.lit(reason))
            for reason, holds in {
                HEADER: is_header,
                TOTAL: is_total | is_total_part(pl.col(PART)),
                NOTE: is_note,
            }.items()
        ]
    return cells.select(pl.coalesce(found)).to_series()


def _is_total_among_counts(matched: Matched, survey: Survey, cells: pl.DataFrame) -> pl.Expr:
    """A hub or city called Total beside others, or a year's row among its months."""
    names = [name for name in survey.with_real_names if cells.schema[name] == pl.String]
    labelled = [pl.col(name).is_in(_total_labels(cells[name])) for name in names]
    for column in survey.dated:
        if column.cell in PERIODS and survey.days[column.name]:
            distinct = cells[column.name].unique()
            ranks = [text and dates.rank_of_length(text) for text in tidied(distinct).replace("", None)]
            length = pl.col(column.name).replace_strict(distinct, pl.Series(ranks, dtype=pl.Int8))
            labelled.append(length > (length.min().over(names) if names else length.min()))
    return pl.any_horizontal(False, *labelled).fill_null(False)


def _total_labels(names: pl.Series) -> list[str]:
    return names.unique().to_frame("name").filter(totals.is_label(pl.col("name")))["name"].to_list()
