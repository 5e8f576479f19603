"""Tables as CSV, xlsx, Parquet or JSON, written a chunk at a time."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal, get_args

import orjson
import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.scratch import scratch_folder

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
CHUNK_ROWS = 50_000

Table = pl.DataFrame | pl.LazyFrame


def format_of(path: Path) -> Format:
    for name in get_args(Format):
        if path.suffix.lower() == f".{name}":
            return name
    raise Invalid(f"The name {path} does not end in a known format: {', '.join(get_args(Format))}.")


def save(table: Table, path: Path) -> None:
    """An existing file is replaced only by a whole new one."""
    with scratch_folder(path.parent) as scratch:
        with (draft := scratch / "draft").open("wb") as out:
            write(table, out, format_of(path))
        draft.replace(path)


def stage(table: pl.DataFrame, path: Path, row_group_size: int | None = None) -> None:
    """A scratch file of Parquet. If Polars wrote it itself, a full disk would not show as an OSError."""
    table.write_parquet(file := io.BytesIO(), compression="lz4", row_group_size=row_group_size)
    path.write_bytes(file.getbuffer())


def write(table: Table, out: IO[bytes], format: Format) -> None:
    table = table.cast({pl.Categorical: pl.String})
    if format == "parquet":
        table.lazy().sink_parquet(out)
    elif format == "jsonl":
        for chunk in _chunks(table):
            out.write(chunk.write_ndjson().encode())
    elif format == "json":
        for place, chunk in enumerate(_chunks(table)):
            out.write((b"," if place and len(chunk) else b"[" * (not place)) + chunk.write_json().encode()[1:-1])
        out.write(b"]")
    elif format == "xlsx":
        _workbook(table, out)
    else:
        _delimited(table, out, "," if format == "csv" else "\t")


def _chunks(table: Table) -> Iterator[pl.DataFrame]:
    """At least one."""
    chunks = iter(
        table.iter_slices(CHUNK_ROWS)
        if isinstance(table, pl.DataFrame)
        else table.collect_batches(chunk_size=CHUNK_ROWS)
    )
    yield next(chunks, table.collect_schema().to_frame())
    yield from chunks


def _delimited(table: Table, out: IO[bytes], separator: str) -> None:
    names = table.collect_schema().names()
    foreign = pl.any_horizontal(False, pl.col(pl.String).str.len_bytes() > pl.col(pl.String).str.len_chars()).any()
    if not "".join(names).isascii() or any(_flat(chunk).select(foreign).item() for chunk in _chunks(table)):
        out.write("\N{BYTE ORDER MARK}".encode())  # without it, Excel garbles all but ASCII
    header = pl.DataFrame({"name": names}).select(_inert(pl.col("name"))).to_series().to_list()
    for place, chunk in enumerate(_chunks(table)):
        chunk = _flat(chunk).with_columns(_inert(pl.col(pl.String)))
        chunk.columns = header
        out.write(chunk.write_csv(separator=separator, include_header=not place).encode())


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


def _workbook(table: Table, out: IO[bytes]) -> None:
    import xlsxwriter

    if (count := table.lazy().select(pl.len()).collect().item()) > SHEET_ROWS:
        raise TooLarge(f"A sheet holds {SHEET_ROWS:,} rows, and there are {count:,}. Write CSV or Parquet.")
    table = table.with_columns(pl.selectors.datetime(time_zone="*").dt.to_string("iso:strict"))
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with (
        scratch_folder() as scratch,
        xlsxwriter.Workbook(out, options | {"constant_memory": True, "tmpdir": scratch}) as book,
    ):
        sheet, schema = book.add_worksheet(), table.collect_schema()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # even {=…} stays text
        styles = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm"}
        for place, (name, dtype) in enumerate(schema.items()):
            style = book.add_format({"num_format": styles.get(dtype.base_type(), "General")})
            sheet.set_column(place, place, max(len(name) + 2, 20 if dtype.is_temporal() else 10), style)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, schema.names())
        for number, row in enumerate((row for chunk in _chunks(table) for row in _flat(chunk).iter_rows()), 1):
            sheet.write_row(number, 0, row)
