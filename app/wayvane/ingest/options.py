"""What a user can tell the reader. The command line and the HTTP upload take the same options."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
Pair = Annotated[str, StringConstraints(pattern=r"^[^=]+=.+$", max_length=500)]


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    column: list[Pair] = Field([], description="NAME=HEADER reads NAME from HEADER. A+B joins the parts of a date.")
    set: list[Pair] = Field([], description="NAME=VALUE gives every row the same NAME.")
    exclude: list[Pair] = Field([], description="NAME=VALUE leaves out the rows whose NAME is VALUE.")
    wide: str | None = Field(None, description="The column whose values are the file's headers: hub, city or issuer.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    date_order: DateOrder | None = Field(None, description="How to read a date such as 03/04/2026.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark, for a number such as 1,234.")
    encoding: str | None = Field(None, description="The encoding of a text file, if it is not recognised.")


class ImportOptions(ReadOptions):
    sum: bool = Field(False, description="Add up the rows that share a key.")
    replace: bool = Field(False, description="Overwrite stored rows, even with a higher price or an empty cell.")
    skip_bad_rows: bool = Field(False, description="Store the good rows and report the bad ones.")
    dry_run: bool = Field(False, description="Report what was understood, and store nothing.")


def pairs(texts: list[str]) -> list[tuple[str, str]]:
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in texts)]
