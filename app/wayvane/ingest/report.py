"""What an import says of itself."""

from collections import Counter
from datetime import date

from pydantic import BaseModel, Field

from wayvane.local_time import LocalTime

LISTED = 1000


class FileSummary(BaseModel):
    file: str
    layout: str | None
    encoding: str | None
    columns: dict[str, str]
    readings: dict[str, str] = Field({}, description="What the file settled, as the options that would say the same.")
    ignored_columns: list[str] = []


class BadRow(BaseModel):
    file: str
    row: int
    column: str
    value: str | None
    cause: str

    def __str__(self) -> str:
        value = repr(self.value) if self.value and self.value.strip() else "the cell"
        return f"{self.file}, row {self.row}, column {self.column}: {value} {self.cause}"


class Imported(BaseModel):
    kind: str
    dry_run: bool
    rows_read: int = Field(0, description="Without totals, notes and excluded rows, which `warnings` counts.")
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = Field(0, description="With `replace`: stored cells of a matrix's row that it leaves out.")
    skipped: int = Field(0, description="Rows that say nothing, such as a fare without a price.")
    rejected: int = 0
    bad_rows: list[BadRow] = Field([], description=f"The first {LISTED} rejected rows.")
    ignored_columns: list[str] = Field([], description="The headers of the columns that were not read.")
    warnings: list[str] = Field([], description="Whatever else was left out, merged or assumed.")
    first: date | LocalTime | None = None
    last: date | LocalTime | None = None
    gaps: list[tuple[date | LocalTime, date | LocalTime]] = Field([], description="Times with missing steps between.")
    files: list[FileSummary] = []


class Warnings:
    """Each is given once, with the number of rows that it is about and the first of them."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.examples: dict[str, str] = {}

    def add(self, text: str, rows: int, example: str = "") -> None:
        if rows:
            self.counts[text] += rows
            self.examples.setdefault(text, example and f" The first: {example}.")

    def texts(self) -> list[str]:
        return [f"{rows:,} row{'s' * (rows > 1)}: {text}.{self.examples[text]}" for text, rows in self.counts.items()]
