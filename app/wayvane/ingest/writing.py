"""Tables as CSV, xlsx, Parquet or JSON."""

import io
from pathlib import Path
from typing import Literal, get_args

import orjson
import polars as pl

from wayvane.errors import Invalid, TooLarge

Format = Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl"]
MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "json": "application/json",
    "jsonl": "application/jsonl",
}
SHEET_ROWS = 1_048_575


def format_of(path: Path) -> Format:
    for name in get_args(Format):
        if path.suffix.lower() == f".{name}":
            return name
    raise Invalid(f"The name {path} does not end in a known format: {', '.join(get_args(Format))}.")


def save(table: pl.DataFrame, path: Path) -> None:
    """An existing file is replaced only by a whole new one."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(encode(table, format_of(path)))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def stage(table: pl.DataFrame, path: Path, row_group_size: int | None = None) -> None:
    """A scratch file of Parquet. If Polars wrote it itself, a full disk would not show as an OSError."""
    table.write_parquet(file := io.BytesIO(), compression="lz4", row_group_size=row_group_size)
    path.write_bytes(file.getbuffer())


def encode(table: pl.DataFrame, format: Format) -> bytes:
    out = io.BytesIO()
    table = table.cast({pl.Categorical: pl.String})
    if format == "parquet":
        table.write_parquet(out)
    elif format == "json":
        table.write_json(out)
    elif format == "jsonl":
        table.write_ndjson(out)
    elif format == "xlsx":
        _workbook(_flat(table), out)
    else:
        table = _flat(table).with_columns(_inert(pl.col(pl.String)))
        table.columns = pl.DataFrame({"name": table.columns}).select(_inert(pl.col("name"))).to_series().to_list()
        # Without a byte-order mark, Excel garbles all but ASCII.
        text = "".join(table.columns) + "".join(column.str.join().item() for column in table.select(pl.col(pl.String)))
        table.write_csv(out, separator="," if format == "csv" else "\t", include_bom=not text.isascii())
    return out.getvalue()


def _inert(text: pl.Expr) -> pl.Expr:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Signed numbers are no formulas."""
    runs = text.str.contains(r"^[=+\-@\t\r]") & ~text.str.contains(r"^[+-][\d.,]*$")
    return pl.when(runs).then("'" + text).otherwise(text).name.keep()


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Lists and objects as JSON text."""
    return table.with_columns(
        pl.Series(
            column.name, [None if cell is None else orjson.dumps(cell).decode() for cell in column.to_list()], pl.String
        )
        for column in table
        if column.dtype.is_nested()
    )


def _workbook(table: pl.DataFrame, out: io.BytesIO) -> None:
    import xlsxwriter

    if len(table) > SHEET_ROWS:
        raise TooLarge(f"A sheet holds {SHEET_ROWS:,} rows, and there are {len(table):,}. Write CSV or Parquet.")
    zoned = pl.selectors.datetime(time_zone="*")
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(out, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # even {=…} stays text
        styles = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm"}
        for place, column in enumerate(table.with_columns(zoned.dt.to_string("iso:strict"))):
            style = book.add_format({"num_format": styles.get(column.dtype.base_type(), "General")})
            sheet.write(0, place, column.name)
            sheet.write_column(1, place, column.to_list(), style)
            sheet.set_column(place, place, max(len(column.name) + 2, 20 if column.dtype.is_temporal() else 10))
        sheet.freeze_panes(1, 0)
