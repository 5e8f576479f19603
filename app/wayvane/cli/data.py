"""Commands that read and write files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from wayvane.cli.options import (
    ClockStyle,
    DateOrder,
    Decimal,
    Encoding,
    EngineName,
    Excluded,
    Ignored,
    Mapped,
    Master,
    Periods,
    SheetName,
    SkipBadRows,
    SparkConf,
    engine_for,
    given,
    named,
)
from wayvane.cli.output import print_table, progress_bars
from wayvane.errors import Invalid

if TYPE_CHECKING:
    from wayvane.ingest.report import Imported

commands = typer.Typer()

Kind = Annotated[
    str, Argument(help="fares, flights, weather, weather-forecasts, flow, flow-inputs, cards or card-totals.")
]
Files = Annotated[list[Path], Argument(help="Files, folders or archives; - is standard input.")]
Out = Annotated[Path, Option("--out", "-o", help="A .csv, .tsv, .xlsx, .parquet, .json or .jsonl file.")]
Constants = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Give rows without a NAME this one.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
First = Annotated[str | None, Option(metavar="DATE", help="The first day. A fare's day is its query_date.")]
Last = Annotated[str | None, Option(metavar="DATE", help="The last day.")]
Only = Annotated[str | None, Option(metavar="NAME", help="Only the rows with this one.")]


@commands.command("import")
def import_(
    context: typer.Context,
    kind: Kind,
    files: Files,
    column: Mapped = None,
    set: Constants = None,
    exclude: Excluded = None,
    ignore: Ignored = None,
    wide: Annotated[str | None, Option(metavar="hub|name|city|issuer", help="What the file's headers name.")] = None,
    cells: Annotated[str | None, Option(metavar="transactions|amount", help="What a wide matrix holds.")] = None,
    sheet: SheetName = None,
    date_order: DateOrder = None,
    periods: Periods = None,
    clock: ClockStyle = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sum: Annotated[bool, Option("--sum", help="Add up the rows that share a key.")] = False,
    replace: Annotated[bool, Option("--replace", help="Overwrite stored rows, to correct a mistake.")] = False,
    skip_bad_rows: SkipBadRows = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what was understood, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store observations: all of them, or none."""
    from wayvane.home import Home
    from wayvane.ingest.importing import import_files
    from wayvane.ingest.kinds import kind_named
    from wayvane.ingest.options import ImportOptions

    options = given(context, ImportOptions)
    with Home() as home, progress_bars() as progress:
        report = import_files(home, kind_named(kind), named(files), options, progress)
    if as_json:
        print(report.model_dump_json())
    else:
        _print_report(report)


@commands.command()
def predict(
    context: typer.Context,
    endpoint: Annotated[str, Argument(help="fares, advice, review, calendar, delay, connection, flow or cards.")],
    files: Files,
    out: Out,
    column: Mapped = None,
    set: Constants = None,
    exclude: Excluded = None,
    ignore: Ignored = None,
    sheet: SheetName = None,
    date_order: DateOrder = None,
    periods: Periods = None,
    clock: ClockStyle = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    engine: EngineName = "local",
    master: Master = None,
    conf: SparkConf = None,
) -> None:
    """Answer a file of requests, one to a row, with no server."""
    from wayvane.home import Home
    from wayvane.ingest import writing
    from wayvane.ingest.options import ReadOptions
    from wayvane.ingest.requests import read_requests
    from wayvane.scratch import scratch_folder
    from wayvane.serving import tables
    from wayvane.serving.answer_file import AnswerFile
    from wayvane.serving.service import Service
    from wayvane.tasks import all_tasks

    known = {each.name: (task, each) for task in all_tasks() for each in task.endpoints}
    if endpoint not in known:
        raise Invalid(f"There is no endpoint called {endpoint!r}. There are: {', '.join(known)}.")
    writing.format_of(out)
    (task, asked), options = known[endpoint], given(context, ReadOptions)
    if engine != "local" and not asked.respond_in_bulk:
        raise Invalid("--engine is for delay alone.")
    with Home() as home, engine_for(engine, master, conf) as chosen, scratch_folder() as scratch:
        kind, now = tables.requests_kind(task, asked), home.settings.now()
        sheets = read_requests(kind, named(files), options, now, home.settings.encoding)
        service, file = Service(home, [task], tables.days_asked(asked, sheets, now)), AnswerFile(asked, sheets, scratch)
        for refusal in service.refusals.values():
            typer.echo(refusal, err=True)
        live, cluster = service.serving(task.name), None if engine == "local" else chosen
        for number, requests in enumerate(sheets):
            for answers in tables.answers(live, asked, requests, now, cluster):
                file.add(number, answers)
        writing.save(file.joined(), out)
    if ignored := dict.fromkeys(name for sheet in sheets for name in sheet.ignored_columns):
        print(f"Kept, but not used for the answers: {', '.join(ignored)}.")
    for total in file.totals.iter_rows(named=True):
        print(total["total"])
    failures = f" {file.failed:,} have an error, such as: {file.first_error}" if file.failed else ""
    print(f"Wrote {file.rows + len(file.totals):,} rows to {out}.{failures}")


@commands.command()
def data(kind: Annotated[str | None, Argument(help="One kind only.")] = None, as_json: AsJson = False) -> None:
    """List the stored routes, airports, hubs and cities."""
    from wayvane.home import Home
    from wayvane.ingest.catalogue import inventory
    from wayvane.ingest.kinds import KINDS, kind_named

    with Home() as home:
        holdings = [inventory(home, each) for each in ([kind_named(kind)] if kind else KINDS.values())]
    if as_json:
        return print(f"[{','.join(each.model_dump_json() for each in holdings)}]")
    for each in holdings:
        title = f"{each.kind}: {each.rows:,} rows{', simulated' * each.simulated}"
        if each.set_aside:
            title += f", and {each.set_aside:,} that an upgrade set aside (see `wayvane export --set-aside`)"
        rows = [entry.names | entry.model_dump(exclude={"names"}) for entry in each.entries]
        print_table(title, rows) if rows else print(title)
    return None


@commands.command()
def export(
    context: typer.Context,
    kind: Kind,
    out: Out,
    first: First = None,
    last: Last = None,
    origin: Only = None,
    destination: Only = None,
    airline: Only = None,
    seller: Only = None,
    carrier: Only = None,
    airport: Only = None,
    hub: Only = None,
    issuer: Only = None,
    city: Only = None,
    set_aside: Annotated[bool, Option("--set-aside", help="The rows that an upgrade set aside, instead.")] = False,
) -> None:
    """Write stored rows to a file."""
    from wayvane.home import Home
    from wayvane.ingest import catalogue, writing
    from wayvane.ingest.kinds import kind_named
    from wayvane.ingest.selection import Export

    writing.format_of(out)
    with Home.in_use() as home:
        print(f"Wrote {catalogue.export(home, kind_named(kind), given(context, Export), out):,} rows to {out}.")


@commands.command()
def delete(
    context: typer.Context,
    kind: Kind,
    first: First = None,
    last: Last = None,
    origin: Only = None,
    destination: Only = None,
    airline: Only = None,
    seller: Only = None,
    carrier: Only = None,
    airport: Only = None,
    hub: Only = None,
    issuer: Only = None,
    city: Only = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the rows, and delete nothing.")] = False,
) -> None:
    """Delete the stored rows of a range of days, or of a route, hub or city."""
    from wayvane.home import Home
    from wayvane.ingest import catalogue
    from wayvane.ingest.kinds import kind_named
    from wayvane.ingest.selection import Selection

    with Home() as home:
        count = catalogue.delete(home, kind_named(kind), given(context, Selection), dry_run=dry_run)
    print(f"{count:,} rows would be deleted. Nothing was." if dry_run else f"Deleted {count:,} rows.")


def _print_report(report: "Imported") -> None:
    for file in report.files if report.dry_run else ():
        title = ", ".join(filter(None, (file.file, file.layout, file.encoding)))
        print_table(title, [{"column": name, "read from": source} for name, source in file.columns.items()])
    for file in report.files:
        readings = {"encoding": file.encoding if file.encoding != "utf_8" else None} | file.readings
        if said := [f"--{name.replace('_', '-')} {value}" for name, value in readings.items() if value]:
            print(f"{file.file} was read as with {' '.join(said)}")
    if report.ignored_columns:
        print(f"Ignored columns: {', '.join(report.ignored_columns)}.")
    for line in (*report.warnings, *report.bad_rows):
        print(line)
    if report.first:
        print(f"From {report.first} to {report.last}.")
    for after, before in report.gaps if report.dry_run else ():
        print(f"Nothing between {after} and {before}.")
    stored = () if report.dry_run else ("added", "updated", "unchanged", *(["removed"] if report.removed else []))
    counts = ", ".join(f"{getattr(report, name):,} {name}" for name in (*stored, "skipped", "rejected"))
    print(f"{report.rows_read:,} rows read: {counts}.{' Nothing was stored.' * report.dry_run}")
