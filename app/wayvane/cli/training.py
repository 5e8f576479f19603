"""Commands that train and backtest."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from wayvane.cli import options
from wayvane.cli.output import print_table, progress_bars
from wayvane.errors import Invalid, Problem

if TYPE_CHECKING:
    from wayvane.registry.artifacts import Manifest
    from wayvane_models.training import Table

commands = typer.Typer()

TaskName = Annotated[str, Argument(help="fares, delay, flow, cards, or all that have data.")]
Methods = Annotated[
    list[str] | None, Option(metavar="NAME", help="A further method, or all; default drops those kept.")
]
Seed = Annotated[int | None, Option(min=0, max=2**31 - 1)]
Tune = Annotated[bool | None, Option("--tune/--no-tune", help="Search for better settings, where the task can.")]
Settings = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A setting of the task.")]
Data = Annotated[list[Path] | None, Option(metavar="FILES", help="Flights to read in place of the stored ones.")]
MORE_FILES = {"allow_extra_args": True}
"""A shell turns `--data *.zip` into one option and more words."""


@commands.command(
    "train",
    help="Backtest, fit and publish a new version. It goes live if it passes the gate.",
    context_settings=MORE_FILES,
)
@commands.command(
    "backtest",
    help="Compare the methods on past data, split by time. Nothing is published.",
    context_settings=MORE_FILES,
)
def train_or_backtest(
    context: typer.Context,
    task: TaskName,
    method: Methods = None,
    seed: Seed = None,
    tune: Tune = None,
    set: Settings = None,
    data: Data = None,
    column: options.Mapped = None,
    sheet: options.SheetName = None,
    date_order: options.DateOrder = None,
    clock: options.ClockStyle = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    engine: options.EngineName = "local",
    master: options.Master = None,
    conf: options.SparkConf = None,
) -> None:
    from wayvane.faults import FAULTS
    from wayvane.home import Home
    from wayvane.ingest.options import ImportOptions
    from wayvane.tasks import task_named
    from wayvane.training import pipeline
    from wayvane.training.data import Setup

    settings, reading = options.settings_of("--set", set), options.given(context, ImportOptions, but="set")
    if not data and (context.args or reading.model_fields_set):
        raise Invalid("Files to read, and the options for reading them, go with --data.")
    if (data or engine != "local") and (task == "all" or not task_named(task).archive):
        raise Invalid("--data and --engine are for the delay task alone.")
    request, failures = pipeline.Request(method or [], seed, tune, settings), []
    run = pipeline.train if context.info_name == "train" else pipeline.backtest
    with Home() as home:
        tasks = [task_named(task)] if data else pipeline.chosen_tasks(home, task)
        with options.engine_for(engine, master, conf) as chosen:
            setup = Setup(options.named([*(data or []), *map(Path, context.args)]), reading, chosen)
            for each in tasks:
                if task == "all" and run is pipeline.train and (why := pipeline.why_spared(home, each)):
                    print(why)
                    continue
                try:
                    with progress_bars() as progress:
                        outcome = run(home, each, replace(request, progress=progress), setup)
                except FAULTS as error:
                    if task != "all":
                        raise
                    failures.append(f"{each.name}: {error}")
                else:
                    _print_report(*outcome) if isinstance(outcome, pipeline.Report) else _print_version(outcome)
    if failures:
        raise Problem("\n".join(failures))


def _print_version(manifest: "Manifest") -> None:
    _print_report([table for table in manifest.report if not table.detail], manifest.simulated)
    fate = "is live" if manifest.passed_gate else "is kept, but not live"
    print(
        *manifest.notes,
        f"{manifest.task} version {manifest.version} ({manifest.method}) {fate}. {manifest.gate}",
        sep="\n",
    )


def _print_report(tables: list["Table"], simulated: bool) -> None:
    for table in tables:
        print_table(table.title + " (simulated data)" * simulated, table.rows)
