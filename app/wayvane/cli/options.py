"""The options that several commands share: how to read files, and where to run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer
from typer import Option

from wayvane.errors import Invalid

if TYPE_CHECKING:
    from pydantic import BaseModel

    from wayvane_models.engine import Engine

M = TypeVar("M", bound="BaseModel")

Mapped = Annotated[list[str] | None, Option(metavar="NAME=HEADER", help="Read NAME from this column.")]
SheetName = Annotated[str | None, Option(help="The sheet of a workbook.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/2026.")]
Periods = Annotated[str | None, Option(metavar="month|week|quarter|year", help="What the 04 in 2026-04 counts.")]
ClockStyle = Annotated[str | None, Option(metavar="hhmm|h.mm|hours|days", help="How to read a time such as 7.30.")]
Excluded = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Leave out these rows. NAME may be any header.")
]
Ignored = Annotated[list[str] | None, Option(metavar="HEADER", help="Do not read this column.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark, for a number such as 1,234.")]
Encoding = Annotated[str | None, Option(help="The encoding of a text file that is not Unicode.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Take the good rows, and leave out the rest.")]

EngineName = Annotated[Literal["local", "spark"], Option(help="Where the work on delays runs.")]
Master = Annotated[str | None, Option(metavar="URL", help="Spark's master, such as spark://host:7077 or yarn.")]
SparkConf = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A setting of Spark.")]


def given(context: typer.Context, options: type[M], but: str = "") -> M:
    """Empty text counts as given: an unset shell variable must not widen a deletion."""
    params: dict[str, Any] = {n: value for n, value in context.params.items() if (value or value == "") and n != but}
    return options(**{name: value for name, value in params.items() if name in options.model_fields})


def named(files: list[Path]) -> list[tuple[str, Path]]:
    return [("standard input", Path("/dev/stdin")) if str(file) == "-" else (str(file), file) for file in files]


def settings_of(option: str, texts: list[str] | None) -> dict[str, str]:
    from wayvane.ingest.options import pairs

    if any("=" not in text for text in texts or []):
        raise Invalid(f"{option} takes NAME=VALUE.")
    return dict(pairs(texts or []))


@contextmanager
def engine_for(name: str, master: str | None, conf: list[str] | None) -> Iterator["Engine"]:
    from wayvane_models.engine import Engine, EngineError
    from wayvane_models.spark import Spark

    if name == "local":
        if master or conf:
            raise Invalid("--master and --conf go with --engine spark.")
        yield Engine()
        return
    if not master:
        raise Invalid("--engine spark needs --master, such as spark://host:7077, yarn or 'local[*]'.")
    try:
        with Spark.connect(master, settings_of("--conf", conf)) as spark:
            yield spark
    except EngineError as error:
        raise Invalid(str(error)) from error
