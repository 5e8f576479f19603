"""What a user can tell the reader. The command line and the HTTP upload take the same options."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, StringConstraints

DateOrder = Literal["dmy", "mdy", "ymd"]
PeriodUnit = Literal["month", "week", "quarter", "year"]
ClockStyle = Literal["hhmm", "h.mm", "hours", "days"]
DecimalMark = Literal[".", ","]
Pair = Annotated[str, StringConstraints(pattern=r"^[^=]+=.+$", max_length=500)]


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    column: list[Pair] = Field([], description="NAME=HEADER reads NAME from HEADER. A+B joins the parts of a date.")
    set: list[Pair] = Field([], description="NAME=VALUE gives every row without a NAME this one.")
    exclude: list[Pair] = Field([], description="NAME=VALUE leaves out these rows. NAME may be any header.")
    ignore: list[str] = Field([], description="Headers of columns that are not to be read.")
    wide: str | None = Field(
        None, description="The column whose values are the file's headers: hub, name, city or issuer."
    )
    cells: str | None = Field(None, description="What a wide matrix's cells hold: transactions, or amount.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    date_order: DateOrder | None = Field(None, description="How to read a date such as 03/04/2026.")
    periods: PeriodUnit | None = Field(None, description="What the 04 counts in a period such as 2026-04.")
    clock: ClockStyle | None = Field(None, description="How to read a time of day such as 7.30.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark, for a number such as 1,234.")
    encoding: str | None = Field(None, description="The encoding of a text file that is not Unicode.")

    _from_query: bool = PrivateAttr(False)

    def from_query(self) -> Self:
        self._from_query = True
        return self

    def spell(self, name: str, value: Any = True) -> str:
        """An option as its user would give it: as a flag, or as a query parameter."""
        if self._from_query:
            return f"{name}={'true' if value is True else value}"
        flag = f"--{name.replace('_', '-')}"
        return flag if value is True else f'{flag} "{value}"' if " " in str(value) else f"{flag} {value}"


class ImportOptions(ReadOptions):
    sum: bool = Field(False, description="Add up the rows that share a key.")
    replace: bool = Field(False, description="Overwrite stored rows, even with a higher price or an empty cell.")
    skip_bad_rows: bool = Field(False, description="Store the good rows and report the bad ones.")
    dry_run: bool = Field(False, description="Report what was understood, and store nothing.")


def pairs(texts: list[str]) -> list[tuple[str, str]]:
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in texts)]


def choice(option: str, value: Any, label: str) -> dict[str, Any]:
    """One of a refusal's `choices`: an option that would settle it, and what that means."""
    return {"option": option, "value": value, "label": label}
